#include "writers/format/out.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/escape.h"

/* `spare` is left alone, because poison on the stack would outlive the function. */
static void discard_unused(const pd_out *out) {
    const pd_byte_writer *w = &out->pending;
    if (w->buffer != out->spare) pd_discard(w->buffer + w->used, pd_space_left(w));
}

void pd_out_open(pd_out *out, pd_context *cx, pd_output sink) {
    size_t capacity = PD_OR_TINY(sizeof out->spare, 24);
    *out = (pd_out){.cx = cx, .sink = sink, .pending = pd_byte_writer_over(out->spare, capacity)};
}

bool pd_out_enlarge(pd_out *out, size_t capacity) {
    pd_byte_writer old = out->pending;
    if (capacity <= old.capacity) return true;
    void *buffer = pd_resize(out->cx, NULL, capacity, 1);
    if (!buffer) return false;
    out->pending = pd_byte_writer_over(buffer, capacity);
    pd_write_bytes(&out->pending, pd_written(&old));
    discard_unused(out);
    if (old.buffer != out->spare) pd_release(out->cx, old.buffer);
    return true;
}

static void give_to_sink(pd_out *out, pd_bytes bytes) {
    out->failed = !out->sink.write(out->sink.context, bytes);
    if (out->failed)
        pd_report(out->cx, PD_CODE_WRITE_FAILED, out->cx->reached,
                  "the output could not be written after %" PRIu64 " bytes", out->flushed);
    out->flushed += bytes.size;
}

void pd_out_flush(pd_out *out) {
    if (!out->failed && out->pending.used) give_to_sink(out, pd_written(&out->pending));
    out->pending.used = 0;
    discard_unused(out);
}

void pd_out_overflow(pd_out *out, pd_bytes bytes) {
    for (pd_cursor c = pd_cursor_over(bytes, false); c.left;) {
        if (!pd_space_left(&out->pending)) pd_out_flush(out);
        pd_out_fitting(out, pd_take_bytes(&c, pd_min(c.left, pd_space_left(&out->pending))));
    }
}

/* Whether all 8 bytes are from 0x20 to 0x7e. Below 0x80, neither sum carries into the next byte. */
static bool is_plain_word(uint64_t word) {
    const uint64_t ones = UINT64_MAX / 255, high_bits = 0x80 * ones;
    return (~word & (word + 0x60 * ones) & ~(word + ones) & high_bits) == high_bits;
}

void pd_out_text(pd_out *out, pd_bytes text) {
    for (pd_cursor c = pd_cursor_over(text, false); c.left;) {
        pd_cursor plain = c;
        for (pd_cursor next = c; next.left >= 8 && is_plain_word(pd_u64(&next));) plain = next;
        while (pd_peek(&plain) >= 0x20 && pd_peek(&plain) < 0x7f) pd_skip(&plain, 1);
        pd_out_bytes(out, pd_take_bytes(&c, c.left - plain.left));
        char buffer[PD_MAX_ESCAPE];
        if (c.left) pd_out_bytes(out, pd_take_escaped(&c, buffer));
    }
}

void pd_out_repeat(pd_out *out, char character, size_t count) {
    for (size_t i = 0; i < count; i++) pd_out_char(out, character);
}

static inline void put_digits(pd_out *out, uint64_t number, unsigned base) {
    char digits[PD_MAX_DIGITS];
    pd_byte_writer w = pd_byte_writer_over(digits, sizeof digits);
    pd_write_digits(&w, number, base, 1, ' ');
    pd_out_bytes(out, pd_written(&w));
}

void pd_out_decimal(pd_out *out, uint64_t number) {
    put_digits(out, number, 10);
}

void pd_out_signed(pd_out *out, int64_t number) {
    if (number < 0) pd_out_char(out, '-');
    pd_out_decimal(out, number < 0 ? 0 - (uint64_t)number : (uint64_t)number);
}

void pd_out_hex(pd_out *out, uint64_t number) {
    put_digits(out, number, 16);
}

void pd_out_hex_bytes(pd_out *out, pd_bytes bytes) {
    for (pd_cursor c = pd_cursor_over(bytes, false); c.left;) {
        char digits[64];
        pd_byte_writer w = pd_byte_writer_over(digits, sizeof digits);
        pd_write_hex(&w, pd_take_bytes(&c, pd_min(c.left, sizeof digits / 2)));
        pd_out_bytes(out, pd_written(&w));
    }
}

void pd_out_format(pd_out *out, const char *format, ...) {
    char text[PD_OUT_SMALLEST];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pd_out_string(out, text);
}
