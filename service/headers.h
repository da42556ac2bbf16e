/* The few header values that we read ourselves. libmicrohttpd does the rest of HTTP. */
#ifndef SERVICE_HEADERS_H
#define SERVICE_HEADERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/compiler.h"

enum { MAX_TOKEN = 1024 };

typedef struct bearer_token {
    size_t size;           /* 0 when none is asked for */
    char bytes[MAX_TOKEN]; /* zero after `size` */
} bearer_token;

/* The time taken does not depend on the token. `authorization` is the header's value, or NULL. */
bool token_matches(const bearer_token *token, const char *authorization);

/* Digits only, and no overflow. */
PD_MUST_USE bool parse_decimal(const char *digits, uint64_t *number);

/* What the headers say of the body. Start from zeros. */
typedef struct body_headers {
    unsigned framings; /* Content-Length and Transfer-Encoding headers seen */
    /* A proxy in front of us could see the body end elsewhere than we do. */
    bool is_ambiguous;
    bool is_chunked;
    bool is_multipart;
    uint64_t length;
} body_headers;

void body_headers_add(body_headers *body, const char *name, const char *value);

#endif
