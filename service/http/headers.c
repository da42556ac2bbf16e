#include "service/http/headers.h"

#include <strings.h>

#include "common/cursor.h"

bool parse_decimal(const char *digits, uint64_t *number) {
    pd_cursor text = pd_cursor_over(pd_string(digits), false);
    *number = pd_take_number(&text, 10);
    return !text.failed && !text.left;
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
