#include "base/cursor.h"

void pd_skip_blanks(pd_cursor *c) {
    while (pd_peek(c) == ' ' || pd_peek(c) == '\t') pd_skip(c, 1);
}

static unsigned digit_value(uint8_t byte) {
    if (byte >= '0' && byte <= '9') return byte - (unsigned)'0';
    unsigned lower = byte | 0x20u;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : 16;
}

uint64_t pd_take_number(pd_cursor *c, unsigned base) {
    if (digit_value(pd_peek(c)) >= base) pd_fail(c);
    uint64_t number = 0;
    for (unsigned digit; (digit = digit_value(pd_peek(c))) < base;) {
        pd_skip(c, 1);
        if (!pd_multiply(number, base, &number) || !pd_add(number, digit, &number)) pd_fail(c);
    }
    return c->failed ? 0 : number;
}

static uint64_t leb128(pd_cursor *c, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = pd_u8(c);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80) continue;
        if (is_signed && (byte & 0x40) && shift + 7 < 64) value |= UINT64_MAX << (shift + 7);
        return c->failed ? 0 : value;
    }
    pd_fail(c);
    return 0;
}

uint64_t pd_uleb128(pd_cursor *c) {
    return leb128(c, false);
}

int64_t pd_sleb128(pd_cursor *c) {
    return (int64_t)leb128(c, true);
}

uint64_t pd_word_at(pd_words words, size_t index) {
    pd_cursor c = pd_cursor_over_words(words);
    pd_take_array(&c, index, 8);
    return pd_u64(&c);
}
