#include "sandbox/supervisor/text_filter.h"

#include <stdio.h>

#include "common/byte_writer.h"
#include "common/escape.h"

static bool is_plain_ascii(uint8_t byte) {
    return (byte >= 0x20 && byte < 0x7f) || byte == '\n' || byte == '\t';
}

size_t text_ascii_prefix_plain(pd_bytes text) {
    size_t size = 0;
    while (size < text.size && is_plain_ascii(text.data[size])) size++;
    return size;
}

/* Defines a function that skips whole blocks of plain ASCII, `width` bytes to a vector. Adding 1
 * makes 0x7f and above negative or zero, so that one signed comparison covers both ends. */
#define DEFINE_SKIP(name, width)                                                                   \
    static size_t name(pd_bytes text) {                                                            \
        typedef uint8_t bytes __attribute__((vector_size(width)));                                 \
        typedef int8_t lanes __attribute__((vector_size(width)));                                  \
        typedef uint64_t words __attribute__((vector_size(width)));                                \
        size_t size = 0;                                                                           \
        for (; text.size - size >= BLOCK; size += BLOCK) {                                         \
            lanes plain = ~(lanes){0};                                                             \
            _Pragma("GCC unroll 8") for (size_t at = 0; at < BLOCK; at += (width)) {               \
                bytes v;                                                                           \
                memcpy(&v, text.data + size + at, width);                                          \
                plain &= ((lanes)(v + 1) > 0x20) | (lanes)(v == '\n') | (lanes)(v == '\t');        \
            }                                                                                      \
            uint64_t all = UINT64_MAX;                                                             \
            for (size_t i = 0; i < (width) / 8; i++) all &= ((words)plain)[i];                     \
            if (all != UINT64_MAX) break;                                                          \
        }                                                                                          \
        return size;                                                                               \
    }

enum { BLOCK = 128 };

DEFINE_SKIP(skip_by_16, 16) /* SSE2, NEON, or whatever the baseline has */

#ifdef __x86_64__
__attribute__((target("avx2"))) DEFINE_SKIP(skip_by_32, 32)
#endif

    static size_t skip_blocks(pd_bytes text) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) return skip_by_32(text);
#endif
    return skip_by_16(text);
}

size_t text_ascii_prefix(pd_bytes text) {
    if (text.size == 0 || !is_plain_ascii(text.data[0])) return 0;
    size_t size = skip_blocks(text);
    return size + text_ascii_prefix_plain(pd_bytes_at(text.data + size, text.size - size));
}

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
