#include "writers/format/text.h"

#include <stdio.h>

#include "common/escape.h"

enum { LONGEST_VALUE = 200 };

static bool is_among(uint8_t byte, const char *set) {
    while (*set && (uint8_t)*set != byte) set++;
    return *set;
}

/* Takes the printable ASCII that comes next. */
static pd_bytes take_plain(pd_cursor *text, const char *but) {
    pd_cursor ahead = *text;
    while (pd_peek(&ahead) >= 0x20 && pd_peek(&ahead) < 0x7f && !is_among(pd_peek(&ahead), but))
        pd_skip(&ahead, 1);
    return pd_take_bytes(text, text->left - ahead.left);
}

void pd_add_escaped(pd_context *cx, pd_buffer *buffer, pd_bytes text, const char *also) {
    for (pd_cursor c = pd_cursor_over(text, false); c.left;) {
        char escape[PD_MAX_ESCAPE];
        pd_bytes piece = take_plain(&c, also);
        if (!piece.size && is_among(pd_peek(&c), also)) {
            (void)snprintf(escape, sizeof escape, "\\x%02x", pd_u8(&c));
            piece = pd_string(escape);
        } else if (!piece.size) {
            piece = pd_take_escaped(&c, escape);
        }
        PD_IGNORE(pd_buffer_add(cx, buffer, piece));
    }
}

void pd_out_padded(pd_out *out, pd_bytes text, size_t width) {
    size_t columns = 0;
    for (pd_cursor c = pd_cursor_over(text, false); c.left;) {
        char buffer[PD_MAX_ESCAPE];
        pd_bytes piece = pd_take_escaped(&c, buffer);
        pd_out_bytes(out, piece);
        columns += piece.data == (const uint8_t *)buffer ? piece.size : 1;
    }
    pd_out_repeat(out, ' ', width - pd_clamp(columns, width));
}

void pd_out_shortened(pd_out *out, pd_bytes text) {
    pd_cursor c = pd_cursor_over(text, false);
    for (size_t i = 0; i < LONGEST_VALUE && c.left; i++) pd_take_character(&c);
    pd_out_text(out, pd_bytes_at(text.data, text.size - c.left));
    if (c.left) pd_out_string(out, " ...");
}
