/* What each client holds of the service. An account outlasts its client's connections for a while,
 * so that a client cannot hide its past work by connecting again. */
#ifndef SERVICE_CLIENTS_ACCOUNT_H
#define SERVICE_CLIENTS_ACCOUNT_H

#include <sys/queue.h>

#include "service/clients/address.h"

/* A token of its own, or else an address. */
typedef struct client_identity {
    unsigned token; /* counted from 1 */
    ip_address address;
} client_identity;

typedef struct client_account {
    client_identity identity;
    uint64_t references;
    uint64_t connections, upload_slots;
    uint64_t stored_bytes;
    uint64_t queued, running;
    uint64_t turn;        /* among equals, the lowest gets the next worker */
    uint64_t recent_work; /* microseconds of decoding, in which the latest decodes count most */
    TAILQ_ENTRY(client_account) link;
} client_account;

typedef struct account_list {
    TAILQ_HEAD(account_queue, client_account) all; /* the latest to be opened or closed is first */
    uint64_t count;                                /* of those that have a reference */
    uint64_t remembered;                           /* the others */
} account_list;

/* Finds or makes the account, and takes a reference. NULL if there is no memory. */
PD_MUST_USE client_account *account_open(account_list *accounts, client_identity identity);
void account_close(account_list *accounts, client_account *account);

/* Whether a client that has `few` of something may take one from a client that has `many`. It may
 * not if the two would only change places. */
static inline bool may_take_one(uint64_t few, uint64_t many) {
    return few + 1 < many;
}

#endif
