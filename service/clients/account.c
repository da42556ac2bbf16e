#include "service/clients/account.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_REMEMBERED = 1024 };

void accounts_init(account_list *accounts) {
    *accounts = (account_list){0};
    TAILQ_INIT(&accounts->connected);
    TAILQ_INIT(&accounts->remembered);
}

static client_account *find(const struct account_queue *queue, const client_identity *identity) {
    client_account *account = TAILQ_FIRST(queue);
    while (account && memcmp(&account->identity, identity, sizeof *identity) != 0) {
        account = TAILQ_NEXT(account, link);
    }
    return account;
}

static client_account *recall_or_make(account_list *accounts, const client_identity *identity) {
    client_account *account = find(&accounts->remembered, identity);
    if (account) {
        TAILQ_REMOVE(&accounts->remembered, account, link);
        accounts->remembered_count--;
        return account;
    }
    account = calloc(1, sizeof *account);
    if (account) account->identity = *identity;
    return account;
}

client_account *account_open(account_list *accounts, client_identity identity) {
    identity.address = identity.token ? (ip_address){0} : address_of_subscriber(identity.address);
    client_account *account = find(&accounts->connected, &identity);
    if (!account) {
        account = recall_or_make(accounts, &identity);
        if (!account) return NULL;
        TAILQ_INSERT_HEAD(&accounts->connected, account, link);
        accounts->count++;
    }
    account->references++;
    return account;
}

static void forget(account_list *accounts, client_account *account) {
    TAILQ_REMOVE(&accounts->remembered, account, link);
    accounts->remembered_count--;
    free(account);
}

void account_close(account_list *accounts, client_account *account) {
    if (--account->references > 0) return;
    TAILQ_REMOVE(&accounts->connected, account, link);
    accounts->count--;
    if (account->recent_work == 0) {
        free(account);
        return;
    }
    if (accounts->remembered_count == MAX_REMEMBERED)
        forget(accounts, TAILQ_LAST(&accounts->remembered, account_queue));
    TAILQ_INSERT_HEAD(&accounts->remembered, account, link);
    accounts->remembered_count++;
}
