#include "service/clients/account.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_REMEMBERED = 1024 };

client_account *account_open(account_list *accounts, client_identity identity) {
    identity.address = identity.token ? (ip_address){0} : address_of_subscriber(identity.address);
    client_account *account = TAILQ_FIRST(&accounts->all);
    while (account && memcmp(&account->identity, &identity, sizeof identity) != 0) {
        account = TAILQ_NEXT(account, link);
    }
    if (account) {
        TAILQ_REMOVE(&accounts->all, account, link);
        if (!account->references) accounts->remembered--;
    } else {
        account = calloc(1, sizeof *account);
        if (!account) return NULL;
        account->identity = identity;
    }
    TAILQ_INSERT_HEAD(&accounts->all, account, link);
    if (account->references++ == 0) accounts->count++;
    return account;
}

static void forget(account_list *accounts, client_account *account) {
    TAILQ_REMOVE(&accounts->all, account, link);
    accounts->remembered--;
    free(account);
}

void account_close(account_list *accounts, client_account *account) {
    if (--account->references > 0) return;
    accounts->count--;
    accounts->remembered++;
    TAILQ_REMOVE(&accounts->all, account, link);
    TAILQ_INSERT_HEAD(&accounts->all, account, link);
    if (account->recent_work == 0) {
        forget(accounts, account);
    } else if (accounts->remembered > MAX_REMEMBERED) {
        client_account *oldest = TAILQ_LAST(&accounts->all, account_queue);
        while (oldest->references) oldest = TAILQ_PREV(oldest, account_queue, link);
        forget(accounts, oldest);
    }
}
