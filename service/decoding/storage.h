/* Unlinked files for uploads and replies, under one limit on all their bytes. Space is charged as
 * bytes arrive, so a client cannot hold any by promising a large upload. */
#ifndef SERVICE_DECODING_STORAGE_H
#define SERVICE_DECODING_STORAGE_H

#include "common/byte_writer.h"
#include "service/clients/account.h"

enum { STORAGE_EMPTY_FILES = 32 };

typedef struct storage_space {
    /* The spawner makes empty files in advance, so that nobody has to wait for it. Orders are
     * numbered from 1, and answered in turn. */
    int spawner;
    int empty_files[STORAGE_EMPTY_FILES];
    unsigned empty_count;
    uint64_t ordered, answered;
    uint64_t last_failure; /* the number of the latest order that failed, or 0 */
    uint64_t next_retry;

    uint64_t used, limit;
    /* Closes files of another client, or returns false if `asker` has no claim to their space. */
    bool (*make_room)(void *owner, const client_account *asker, uint64_t size);
    void *owner;
} storage_space;

/* Start from zeros. */
typedef struct stored_file {
    bool is_open;
    int fd;
    /* The first bytes of a reply stay in memory, and `fd` has the rest. Most replies are so small
     * that their file is never written, and can serve again. */
    pd_byte_writer start;
    uint64_t size; /* of both */
    client_account *account;
    uint64_t order; /* the first since it asked for a file; only a later failure refuses it */
} stored_file;

/* Orders the empty files that are missing. A busy server waits until half are, which saves the
 * spawner many wake-ups. While ordering fails, it only tries now and then. */
void storage_replenish(storage_space *space, bool is_busy);

/* Takes in the spawner's answers. False if it has gone. */
PD_MUST_USE bool storage_receive(storage_space *space);

/* Whether the latest answer was a failure. */
bool storage_is_failing(const storage_space *space);

/* Whether `size` more bytes would fit, once the clients that hold more had given way. */
bool storage_could_take(const storage_space *space, const account_list *accounts,
                        const client_account *asker, uint64_t size);

typedef enum file_opening { FILE_OPEN, FILE_TRY_LATER, FILE_FAILED } file_opening;

PD_MUST_USE file_opening stored_file_open(storage_space *space, client_account *account,
                                          stored_file *file);

/* False when the limit or the disk has no space. */
PD_MUST_USE bool stored_file_append(storage_space *space, stored_file *file, const void *bytes,
                                    size_t size);

/* Like pread. */
ssize_t stored_file_read(const stored_file *file, void *buffer, size_t size, uint64_t offset);

/* Does nothing to a file that is not open. */
void stored_file_close(storage_space *space, stored_file *file);

#endif
