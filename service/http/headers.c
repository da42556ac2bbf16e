#include "service/http/headers.h"

#include <string.h>
#include <strings.h>

bool parse_decimal(const char *digits, uint64_t *number) {
    *number = 0;
    for (const char *at = digits; *at; at++) {
        if (*at < '0' || *at > '9' || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, (unsigned)(*at - '0'), number)) {
            return false;
        }
    }
    return *digits != '\0';
}

void body_headers_add(body_headers *body, const char *name, const char *value) {
    bool understood = !strpbrk(name, " \t"); /* "Transfer-Encoding : chunked" */
    if (strcasecmp(name, "Content-Length") == 0) {
        body->framings++;
        understood = parse_decimal(value, &body->length);
    } else if (strcasecmp(name, "Transfer-Encoding") == 0) {
        body->framings++;
        understood = body->is_chunked = strcasecmp(value, "chunked") == 0;
    } else if (strcasecmp(name, "Content-Type") == 0) {
        body->is_multipart = strncasecmp(value, "multipart/", strlen("multipart/")) == 0;
    }
    if (!understood || body->framings > 1) body->is_ambiguous = true;
}
