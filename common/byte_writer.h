/* The one way to fill a buffer, and the twin of the cursor. A write that does not fit writes
 * nothing and fails the writer for good, so a caller writes straight down and checks `failed` once.
 *
 *     uint8_t packet[64];
 *     pd_byte_writer w = pd_byte_writer_over(packet, sizeof packet);
 *     pd_write_u8(&w, kind);
 *     pd_write_bytes(&w, name);
 *     if (!w.failed) send(pd_written(&w));
 */
#ifndef PD_COMMON_BYTE_WRITER_H
#define PD_COMMON_BYTE_WRITER_H

#include "common/bytes.h"

typedef struct pd_byte_writer {
    uint8_t *buffer;
    size_t used, capacity;
    bool big_endian;
    bool failed;
} pd_byte_writer;

/* Numbers are little-endian unless the caller sets `big_endian`. */
static inline pd_byte_writer pd_byte_writer_over(void *buffer, size_t capacity) {
    return (pd_byte_writer){.buffer = buffer, .capacity = capacity};
}

static inline pd_bytes pd_written(const pd_byte_writer *w) {
    return pd_bytes_at(w->buffer, w->used);
}

/* How many more bytes fit. */
static inline size_t pd_space_left(const pd_byte_writer *w) {
    return w->capacity - w->used;
}

/* Whether `size` more bytes fit. If not, the writer fails, and no later byte will fit either. */
static inline PD_MUST_USE bool pd_require_space(pd_byte_writer *w, size_t size) {
    if (PD_UNLIKELY(size > pd_space_left(w))) {
        w->failed = true;
        w->capacity = w->used;
        return false;
    }
    return true;
}

static inline void pd_write_u8(pd_byte_writer *w, uint8_t byte) {
    if (pd_require_space(w, 1)) w->buffer[w->used++] = byte;
}

static inline void pd_write_bytes(pd_byte_writer *w, pd_bytes bytes) {
    if (bytes.size == 0 || !pd_require_space(w, bytes.size)) return;
    memcpy(w->buffer + w->used, bytes.data, bytes.size);
    w->used += bytes.size;
}

/* Writes the characters of `string`, without its NUL. */
static inline void pd_write_string(pd_byte_writer *w, const char *string) {
    pd_write_bytes(w, pd_string(string));
}

enum { PD_MAX_LEB128 = 10 };

/* LEB128, which is also protobuf's varint. If it does not fit, its first bytes may be written. */
static inline void pd_write_uleb128(pd_byte_writer *w, uint64_t number) {
    /*@ loop invariant STILL_WRITABLE(w);
        loop assigns FILLED(w), number; */
    for (; number >= 0x80; number >>= 7) pd_write_u8(w, (uint8_t)(number | 0x80));
    pd_write_u8(w, (uint8_t)number);
}

enum { PD_MAX_DIGITS = 20 };

/* Writes a number in base 10 or 16. `fill` pads it on the left to `width`. */
static inline void pd_write_digits(pd_byte_writer *w, uint64_t number, unsigned base, size_t width,
                                   char fill) {
    static const uint8_t digits[] = "0123456789abcdef";
    size_t count = 1;
    /*@ loop assigns rest, count; */
    for (uint64_t rest = number; rest >= base; rest /= base) count++;
    size_t size = count > width ? count : width;
    if (!pd_require_space(w, size)) return;
    uint8_t *start = w->buffer + w->used;
    w->used += size;
    /*@ loop invariant i <= size;
        loop assigns i, number, start[0 .. size - 1]; */
    for (size_t i = size; i > size - count; number /= base) start[--i] = digits[number % base];
    /*@ loop assigns i, start[0 .. size - 1]; */
    for (size_t i = 0; i < size - count; i++) start[i] = (uint8_t)fill;
}

void pd_write_zeros(pd_byte_writer *w, size_t count);

/* Writes the low `width` bytes of `number`. A width above 8 fails. */
void pd_write_uint(pd_byte_writer *w, uint64_t number, size_t width);

/* Writes two hex digits for each byte. */
void pd_write_hex(pd_byte_writer *w, pd_bytes bytes);

/* Like printf. It needs one byte more than the text, for a NUL that is not counted as written. */
void pd_write_format(pd_byte_writer *w, const char *format, ...) PD_PRINTF(2);

#endif
