/* Recognises what people send instead of a perf.data file, so that the error can name it. */
#ifndef PD_CONTAINER_IDENTIFY_H
#define PD_CONTAINER_IDENTIFY_H

#include "common/cursor.h"
#include "container/source.h"

enum { PD_IDENTIFY_BYTES = 1024 };

/* Reports why an input that starts with `start`, and with no perf.data magic, is refused. */
void pd_refuse_foreign(pd_context *cx, pd_bytes start, bool wrapped);

/* For a recording that has turned out to be corrupt: reports a text-mode transfer, if its start
 * shows the signs of one. It reads from byte 0 again. */
void pd_report_text_mode(pd_source *source);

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
