/* Unlinked files for uploads and replies, under one limit on all their bytes. Space is charged as
 * bytes arrive, so a client cannot hold any by promising a large upload. */
#ifndef SERVICE_SPOOL_H
#define SERVICE_SPOOL_H

#include "service/account.h"
#include "service/file_stock.h"

typedef struct spool_space {
    file_stock stock;
    uint64_t used, limit;
    /* Closes files of another client, or returns false if `asker` has no claim to their space. */
    bool (*make_room)(void *owner, const client_account *asker, uint64_t size);
    void *owner;
} spool_space;

/* Start from zeros. */
typedef struct spool_file {
    bool is_open;
    int fd;
    uint64_t size;
    client_account *account;
    uint64_t order; /* while it waits for the stock */
} spool_file;

/* Whether `size` more bytes would fit, once the clients that hold more had given way. */
bool spool_could_take(const spool_space *space, const account_list *accounts,
                      const client_account *asker, uint64_t size);

typedef enum spool_opening { SPOOL_OPEN, SPOOL_TRY_LATER, SPOOL_FAILED } spool_opening;

PD_MUST_USE spool_opening spool_file_open(spool_space *space, client_account *account,
                                          spool_file *file);

/* False when the limit or the disk has no space. */
PD_MUST_USE bool spool_file_append(spool_space *space, spool_file *file, const void *bytes,
                                   size_t size);

/* Does nothing to a file that is not open. */
void spool_file_close(spool_space *space, spool_file *file);

#endif
