#include "writers/format/out.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/escape.h"

static const char hex_digits[] = "0123456789abcdef";

void pd_out_open(pd_out *out, pd_context *cx, pd_output sink) {
    *out = (pd_out){.cx = cx, .sink = sink, .capacity = sizeof out->spare};
    out->buffer = out->spare;
}

bool pd_out_enlarge(pd_out *out, size_t capacity) {
    if (capacity <= out->capacity) return true;
    uint8_t *buffer = pd_resize(out->cx, NULL, capacity, 1);
    if (!buffer) return false;
    memcpy(buffer, out->buffer, out->used);
    if (out->buffer != out->spare) pd_release(out->cx, out->buffer);
    out->buffer = buffer;
    out->capacity = capacity;
    return true;
}

void pd_out_flush(pd_out *out) {
    pd_bytes bytes = pd_bytes_at(out->buffer, out->used);
    out->used = 0;
    if (out->failed || !bytes.size) return;
    out->failed = !out->sink.write(out->sink.context, bytes);
    if (out->failed)
        pd_report(out->cx, PD_CODE_WRITE_FAILED, out->cx->reached,
                  "the output could not be written after %" PRIu64 " bytes", out->flushed);
    out->flushed += bytes.size;
}

void pd_out_overflow(pd_out *out, pd_bytes bytes) {
    for (pd_cursor c = pd_cursor_over(bytes, false); c.left;) {
        if (out->used == out->capacity) pd_out_flush(out);
        pd_bytes piece = pd_take_bytes(&c, pd_min(c.left, out->capacity - out->used));
        pd_copy(out->buffer + out->used, piece);
        out->used += piece.size;
    }
}

void pd_out_text(pd_out *out, pd_bytes text) {
    for (pd_cursor c = pd_cursor_over(text, false); c.left;) {
        char buffer[PD_MAX_ESCAPE];
        if (pd_peek(&c) >= 0x20 && pd_peek(&c) < 0x7f)
            pd_out_char(out, (char)pd_u8(&c));
        else
            pd_out_bytes(out, pd_take_escaped(&c, buffer));
    }
}

void pd_out_repeat(pd_out *out, char character, size_t count) {
    for (size_t i = 0; i < count; i++) pd_out_char(out, character);
}

static inline void put_digits(pd_out *out, uint64_t number, unsigned base) {
    char digits[20];
    size_t first = sizeof digits;
    do digits[--first] = hex_digits[number % base];
    while (number /= base);
    pd_out_bytes(out, pd_bytes_at(digits + first, sizeof digits - first));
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
        uint8_t byte = pd_u8(&c);
        char pair[] = {hex_digits[byte >> 4], hex_digits[byte & 15]};
        pd_out_bytes(out, pd_bytes_at(pair, sizeof pair));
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
