#include "sandbox/supervisor/output/text_filter.h"

#include <stdio.h>

#include "common/byte_writer.h"
#include "common/escape.h"
#include "sandbox/supervisor/output/ascii_prefix.h"

/* Whether more bytes could still turn these into one character. */
static bool is_unfinished(pd_bytes rest) {
    uint8_t lead = rest.data[0];
    size_t whole = lead > 0xf4 ? 1 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc2 ? 2 : 1;
    if (rest.size >= whole) return false;
    for (size_t i = 1; i < rest.size; i++)
        if ((rest.data[i] & 0xc0) != 0x80) return false;
    return true;
}

static void write_character(const text_filter *filter, pd_byte_writer *out, pd_cursor *text) {
    char escape[PD_MAX_ESCAPE];
    pd_cursor ahead = *text;
    uint32_t character = pd_take_character(&ahead);
    pd_bytes shown = pd_take_escaped(text, escape);
    if (filter->json && character >= PD_STRAY_BYTE) {
        pd_write_u8(out, '\\');
    } else if (filter->json && character < 0x80) {
        (void)snprintf(escape, sizeof escape, "\\u%04x", (unsigned)character);
        shown = pd_string(escape);
    }
    pd_write_bytes(out, shown);
}

static void release_held(text_filter *filter, pd_byte_writer *out) {
    pd_cursor held = pd_cursor_over(pd_bytes_at(filter->held, filter->held_size), false);
    while (held.left) write_character(filter, out, &held);
    filter->held_size = 0;
}

static void complete_held(text_filter *filter, pd_byte_writer *out, pd_cursor *text) {
    while (is_unfinished(pd_bytes_at(filter->held, filter->held_size))) {
        if (!text->left) return;
        if ((pd_peek(text) & 0xc0) != 0x80) break;
        filter->held[filter->held_size++] = pd_u8(text);
    }
    release_held(filter, out);
}

pd_bytes text_filter_piece(text_filter *filter, uint8_t *buffer, pd_bytes piece) {
    pd_cursor text = pd_cursor_over(piece, false);
    pd_byte_writer out = pd_byte_writer_over(buffer, TEXT_FILTER_MAX_OUTPUT(piece.size));
    if (filter->held_size) complete_held(filter, &out, &text);
    while (text.left) {
        pd_bytes plain = pd_take_bytes(&text, text_ascii_prefix(pd_rest(&text)));
        if (plain.size == piece.size && out.used == 0) return piece;
        pd_write_bytes(&out, plain);
        if (!text.left) break;
        if (is_unfinished(pd_rest(&text))) {
            filter->held_size = (uint8_t)text.left;
            pd_copy_into(filter->held, sizeof filter->held, pd_rest(&text));
            break;
        }
        write_character(filter, &out, &text);
    }
    PD_ASSERT(!out.failed);
    return pd_written(&out);
}

pd_bytes text_filter_end(text_filter *filter, uint8_t *buffer) {
    pd_byte_writer out = pd_byte_writer_over(buffer, TEXT_FILTER_MAX_OUTPUT(0));
    release_held(filter, &out);
    PD_ASSERT(!out.failed);
    return pd_written(&out);
}
