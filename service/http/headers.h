/* Reads the headers that describe a body. libmicrohttpd does the rest of HTTP. */
#ifndef SERVICE_HTTP_HEADERS_H
#define SERVICE_HTTP_HEADERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/compiler.h"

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
