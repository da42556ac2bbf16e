#include "common/byte_writer.h"

#include <stdarg.h>
#include <stdio.h>

void pd_write_zeros(pd_byte_writer *w, size_t count) {
    if (count == 0 || !pd_require_space(w, count)) return;
    memset(w->buffer + w->used, 0, count);
    w->used += count;
}

void pd_write_uint(pd_byte_writer *w, uint64_t number, size_t width) {
    if (!pd_require_space(w, width <= sizeof number ? width : SIZE_MAX)) return;
    /*@ loop invariant STILL_WRITABLE(w);
        loop assigns FILLED(w), i; */
    for (size_t i = 0; i < width; i++)
        pd_write_u8(w, (uint8_t)(number >> 8 * (w->big_endian ? width - 1 - i : i)));
}

void pd_write_hex(pd_byte_writer *w, pd_bytes bytes) {
    static const uint8_t digits[] = "0123456789abcdef";
    /*@ loop invariant STILL_WRITABLE(w);
        loop assigns FILLED(w), i; */
    for (size_t i = 0; i < bytes.size; i++) {
        pd_write_u8(w, digits[bytes.data[i] / 16]);
        pd_write_u8(w, digits[bytes.data[i] % 16]);
    }
}

void pd_write_format(pd_byte_writer *w, const char *format, ...) {
    if (!pd_require_space(w, 1)) return;
    char *text = (char *)w->buffer + w->used;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, pd_space_left(w), format, arguments);
    va_end(arguments);
    if (pd_require_space(w, length < 0 ? SIZE_MAX : (size_t)length + 1))
        w->used += (size_t)length;
    else
        *text = 0;
}
