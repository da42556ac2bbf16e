#include "service/account.h"

#include <stdlib.h>
#include <string.h>

client_account *account_open(account_list *accounts, client_identity identity) {
    identity.address = identity.token ? (ip_address){0} : address_of_subscriber(identity.address);
    client_account *account = LIST_FIRST(&accounts->all);
    while (account && memcmp(&account->identity, &identity, sizeof identity) != 0) {
        account = LIST_NEXT(account, link);
    }
    if (!account) {
        account = calloc(1, sizeof *account);
        if (!account) return NULL;
        account->identity = identity;
        LIST_INSERT_HEAD(&accounts->all, account, link);
        accounts->count++;
    }
    account->references++;
    return account;
}

void account_close(account_list *accounts, client_account *account) {
    if (--account->references > 0) return;
    LIST_REMOVE(account, link);
    accounts->count--;
    free(account);
}
