/* The one way to read input. A read past the end fails the cursor for good and gives zeros, so a
 * parser reads straight down and checks `failed` once, before it trusts what it got. */
#ifndef PD_COMMON_CURSOR_H
#define PD_COMMON_CURSOR_H

#include "common/bytes.h"

#define PD_HOST_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

typedef struct pd_cursor {
    const uint8_t *at;
    size_t left;
    bool big_endian;
    bool failed;
} pd_cursor;

static inline pd_cursor pd_cursor_over(pd_bytes bytes, bool big_endian) {
    return (pd_cursor){.at = bytes.data, .left = bytes.size, .big_endian = big_endian};
}

static inline pd_cursor pd_cursor_over_words(pd_words words) {
    return pd_cursor_over(pd_bytes_at(words.data, words.count * 8), words.big_endian);
}

/* What is left, without taking it. */
static inline pd_bytes pd_rest(const pd_cursor *c) {
    return pd_bytes_at(c->at, c->left);
}

static inline void pd_fail(pd_cursor *c) {
    c->failed = true;
    c->left = 0;
}

static inline __attribute__((always_inline)) pd_bytes pd_take_bytes(pd_cursor *c, uint64_t size) {
    if (PD_UNLIKELY(size > c->left)) {
        pd_fail(c);
        return pd_bytes_at(c->at, 0);
    }
    pd_bytes bytes = pd_bytes_at(c->at, (size_t)size);
    if (size) c->at += bytes.size;
    c->left -= bytes.size;
    return bytes;
}

static inline void pd_skip(pd_cursor *c, uint64_t size) {
    (void)pd_take_bytes(c, size);
}

/* Takes the next `size` bytes as a cursor of their own, which cannot read beyond them. If there are
 * too few, both cursors fail. */
static inline pd_cursor pd_take(pd_cursor *c, uint64_t size) {
    pd_cursor child = pd_cursor_over(pd_take_bytes(c, size), c->big_endian);
    child.failed = c->failed;
    return child;
}

static inline pd_cursor pd_take_array(pd_cursor *c, uint64_t count, size_t width) {
    return pd_take(c, pd_multiply_capped(count, width));
}

static inline pd_words pd_take_words(pd_cursor *c, uint64_t count) {
    pd_cursor words = pd_take_array(c, count, 8);
    return (pd_words){words.at, words.left / 8, c->big_endian};
}

/* A cursor over `size` bytes, `offset` bytes ahead of `c`. If they do not fit, only the new cursor
 * fails. */
static inline pd_cursor pd_slice(pd_cursor c, uint64_t offset, uint64_t size) {
    pd_skip(&c, offset);
    return pd_take(&c, size);
}

/* A copy of `c`, moved on by `offset`. */
static inline pd_cursor pd_after(pd_cursor c, uint64_t offset) {
    pd_skip(&c, offset);
    return c;
}

/* Fills `to` with the next `size` bytes, or with zeros if there are too few. */
static inline void pd_load(pd_cursor *c, uint8_t *to, size_t size) {
    memset(to, 0, size);
    pd_copy_into(to, size, pd_take_bytes(c, size));
}

static inline uint8_t pd_u8(pd_cursor *c) {
    pd_bytes bytes = pd_take_bytes(c, 1);
    return bytes.size ? bytes.data[0] : 0;
}

/* These copy with memcpy, because a record can start at any alignment. */
static inline uint16_t pd_u16(pd_cursor *c) {
    uint16_t value = 0;
    pd_bytes bytes = pd_take_bytes(c, sizeof value);
    if (bytes.size) memcpy(&value, bytes.data, sizeof value);
    return c->big_endian == PD_HOST_BIG_ENDIAN ? value : __builtin_bswap16(value);
}

static inline uint32_t pd_u32(pd_cursor *c) {
    uint32_t value = 0;
    pd_bytes bytes = pd_take_bytes(c, sizeof value);
    if (bytes.size) memcpy(&value, bytes.data, sizeof value);
    return c->big_endian == PD_HOST_BIG_ENDIAN ? value : __builtin_bswap32(value);
}

static inline uint64_t pd_u64(pd_cursor *c) {
    uint64_t value = 0;
    pd_bytes bytes = pd_take_bytes(c, sizeof value);
    if (bytes.size) memcpy(&value, bytes.data, sizeof value);
    return c->big_endian == PD_HOST_BIG_ENDIAN ? value : __builtin_bswap64(value);
}

static inline int32_t pd_s32(pd_cursor *c) {
    return (int32_t)pd_u32(c);
}

/* An integer of 1, 2, 4 or 8 bytes. Any other width fails. */
static inline uint64_t pd_uint(pd_cursor *c, size_t width) {
    switch (width) {
    case 1: return pd_u8(c);
    case 2: return pd_u16(c);
    case 4: return pd_u32(c);
    case 8: return pd_u64(c);
    default: pd_fail(c); return 0;
    }
}

static inline int64_t pd_sint(pd_cursor *c, size_t width) {
    uint64_t value = pd_uint(c, width);
    if (c->failed) return 0;
    uint64_t sign = UINT64_C(1) << (width * 8 - 1);
    return (int64_t)((value ^ sign) - sign);
}

/* Takes the bytes before `delimiter`, and the delimiter. Without one it takes all that is left. */
static inline pd_bytes pd_take_until(pd_cursor *c, uint8_t delimiter) {
    const uint8_t *found = c->left ? memchr(c->at, delimiter, c->left) : NULL;
    pd_bytes bytes = pd_take_bytes(c, found ? (size_t)(found - c->at) : c->left);
    if (found) pd_skip(c, 1);
    return bytes;
}

/* Takes text and its NUL. Without a NUL it fails. */
static inline pd_bytes pd_take_string(pd_cursor *c) {
    size_t before = c->left;
    pd_bytes text = pd_take_until(c, 0);
    if (text.size < before) return text;
    pd_fail(c);
    return pd_bytes_at(text.data, 0);
}

/* Takes `literal` if it comes next. */
static inline bool pd_accept(pd_cursor *c, const char *literal) {
    if (!pd_starts_with(pd_rest(c), literal)) return false;
    pd_skip(c, strlen(literal));
    return true;
}

/* The next byte, or 0 at the end, without taking it. */
static inline uint8_t pd_peek(const pd_cursor *c) {
    return c->left ? *c->at : 0;
}

/* Takes spaces and tabs. */
void pd_skip_blanks(pd_cursor *c);

/* Takes digits in base 10 or 16. It fails if there are none, or if they overflow. */
uint64_t pd_take_number(pd_cursor *c, unsigned base);

/* LEB128, which is also protobuf's varint. More than ten bytes fail. */
uint64_t pd_uleb128(pd_cursor *c);
int64_t pd_sleb128(pd_cursor *c);

#endif
