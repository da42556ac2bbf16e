/* The tokens of --token-file. */
#ifndef SERVICE_CLIENTS_TOKENS_H
#define SERVICE_CLIENTS_TOKENS_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_TOKEN = 1024, MAX_TOKENS = 1024 };

typedef struct bearer_token {
    size_t size;
    char bytes[MAX_TOKEN]; /* zero after `size` */
} bearer_token;

/* The time taken does not depend on the token. `authorization` is the header's value, or NULL. */
bool token_matches(const bearer_token *token, const char *authorization);

typedef struct token_list {
    unsigned count; /* 0 when none is asked for */
    bearer_token all[MAX_TOKENS];
} token_list;

/* Exits on failure. */
void tokens_read(const char *path, token_list *tokens);

/* The number of the token that the header offers, counted from 1, or 0. The time taken does not
 * tell which. */
unsigned tokens_find(const token_list *tokens, const char *authorization);

/* For a forked process that has no use for them. */
void tokens_forget(token_list *tokens);

#endif
