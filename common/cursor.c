#include "common/cursor.h"

void pd_skip_blanks(pd_cursor *c) {
    /*@ loop invariant READABLE(*c);
        loop assigns MOVED(c); */
    while (pd_peek(c) == ' ' || pd_peek(c) == '\t') pd_skip(c, 1);
}

/* A table lookup has no branch to mispredict, and kallsyms is megabytes of random hex digits. */
static unsigned digit_value(uint8_t byte) {
    /* clang-format off */
    static const uint8_t values_from_1[256] = {
        ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
        ['A'] = 11, 12, 13, 14, 15, 16,
        ['a'] = 11, 12, 13, 14, 15, 16};
    /* clang-format on */
    return values_from_1[byte] - 1u;
}

uint64_t pd_take_number(pd_cursor *c, unsigned base) {
    pd_cursor rest = *c;
    uint64_t number = 0;
    bool fits = true;
    unsigned digit;
    /*@ loop invariant READABLE(rest);
        loop assigns MOVED(&rest), digit, number, fits; */
    for (; (digit = digit_value(pd_peek(&rest))) < base; pd_skip(&rest, 1))
        fits &= pd_multiply(number, base, &number) && pd_add(number, digit, &number);
    if (!fits || rest.left == c->left) pd_fail(&rest);
    *c = rest;
    return c->failed ? 0 : number;
}

static uint64_t leb128(pd_cursor *c, bool is_signed) {
    uint64_t value = 0;
    /*@ loop invariant READABLE(*c) && shift <= 70;
        loop assigns MOVED(c), shift, value; */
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
