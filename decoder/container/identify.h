/* Names what people send in place of a perf.data file. */
#ifndef PD_CONTAINER_IDENTIFY_H
#define PD_CONTAINER_IDENTIFY_H

#include "base/context.h"
#include "base/cursor.h"

enum { PD_IDENTIFY_BYTES = 1024 };

/* Reports why an input that starts with `start`, and with no perf.data magic, is refused. */
void pd_refuse_foreign(pd_context *cx, pd_bytes start, bool wrapped);

/* Reports a perf.data file that a text-mode transfer has changed. False if `start` does not look
 * like one. */
bool pd_refuse_text_mode(pd_context *cx, pd_bytes start);

/* Whether it is printable ASCII, a tab or a line end. */
static inline bool pd_is_text_byte(uint8_t byte) {
    return (byte >= ' ' && byte < 0x7f) || byte == '\n' || byte == '\r' || byte == '\t';
}

static inline bool pd_is_text(pd_cursor c) {
    while (c.left)
        if (!pd_is_text_byte(pd_u8(&c))) return false;
    return !c.failed;
}

#endif
