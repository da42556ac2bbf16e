/* Writes DWARF expressions that come to a given value, by any operators. */
#include "harness/symbols/call_frames.h"

struct expression {
    fuzz_case *c;
    tw_buffer *out;
    const fuzz_registers *registers;
};

static void put_constant(struct expression *e, uint64_t value) {
    size_t power = FUZZ_BELOW(e->c, 4), unused = 64 - (8u << power);
    bool is_signed = FUZZ_ONE_IN(e->c, 2);
    uint64_t kept =
        is_signed ? (uint64_t)((int64_t)(value << unused) >> unused) : value << unused >> unused;
    if (value < 32 && FUZZ_ONE_IN(e->c, 2)) {
        tw_uint(e->out, 1, DW_OP_lit0 + value);
    } else if (kept == value) {
        tw_uint(e->out, 1, DW_OP_const1u + 2 * power + is_signed);
        tw_uint(e->out, 1u << power, value);
    } else if (is_signed) {
        tw_uint(e->out, 1, DW_OP_consts);
        fuzz_sleb(e->out, (int64_t)value);
    } else {
        tw_uint(e->out, 1, DW_OP_constu);
        fuzz_uleb(e->out, value);
    }
}

static void put_operand(struct expression *e, uint64_t value) {
    size_t column = FUZZ_BELOW(e->c, 32);
    if (!(e->registers->known >> column & 1) || FUZZ_ONE_IN(e->c, 2)) {
        put_constant(e, value);
        return;
    }
    if (FUZZ_ONE_IN(e->c, 3))
        TW_PUT(e->out, "11", DW_OP_bregx, column);
    else
        tw_uint(e->out, 1, DW_OP_breg0 + column);
    fuzz_sleb(e->out, (int64_t)(value - e->registers->values[column]));
}

uint64_t fuzz_result_of(uint8_t op, uint64_t a, uint64_t b) {
    switch (op) {
    case DW_OP_and: return a & b;
    case DW_OP_or: return a | b;
    case DW_OP_xor: return a ^ b;
    case DW_OP_plus: return a + b;
    case DW_OP_minus: return a - b;
    case DW_OP_mul: return a * b;
    case DW_OP_shl: return b < 64 ? a << b : 0;
    case DW_OP_shr: return b < 64 ? a >> b : 0;
    case DW_OP_eq: return a == b;
    case DW_OP_ne: return a != b;
    case DW_OP_ge: return (int64_t)a >= (int64_t)b;
    case DW_OP_gt: return (int64_t)a > (int64_t)b;
    case DW_OP_le: return (int64_t)a <= (int64_t)b;
    default: return (int64_t)a < (int64_t)b;
    }
}

/* Applies any operator to the top of the stack, and returns the new top. */
static uint64_t put_step(struct expression *e, uint64_t top) {
    static const uint8_t binary[] = {DW_OP_and, DW_OP_or,  DW_OP_xor, DW_OP_plus, DW_OP_minus,
                                     DW_OP_mul, DW_OP_shl, DW_OP_shr, DW_OP_eq,   DW_OP_ne,
                                     DW_OP_ge,  DW_OP_gt,  DW_OP_le,  DW_OP_lt};
    uint64_t bits = fuzz_bits(e->c, 64);
    uint64_t other = FUZZ_PICK(e->c, top, bits, ~bits, 0, fuzz_swept(e->c, 65));
    switch (FUZZ_BELOW(e->c, 12)) {
    case 0: tw_uint(e->out, 1, DW_OP_neg); return 0 - top;
    case 1: tw_uint(e->out, 1, DW_OP_not); return ~top;
    case 2: TW_PUT(e->out, "11", DW_OP_dup, DW_OP_plus); return 2 * top;
    case 3: TW_PUT(e->out, "121", DW_OP_skip, 1, DW_OP_not); return top;
    case 4:
        put_operand(e, other);
        TW_PUT(e->out, "121", DW_OP_bra, 1, DW_OP_not);
        return other ? top : ~top;
    case 6:
        put_operand(e, e->registers->values[e->registers->sp]);
        TW_PUT(e->out, "11", DW_OP_deref, DW_OP_xor);
        return top ^ e->registers->word_at_sp;
    case 5:
        put_operand(e, other);
        TW_PUT(e->out, "1111", DW_OP_over, DW_OP_minus, DW_OP_swap, DW_OP_drop);
        return other - top;
    default: {
        uint8_t op = FUZZ_ANY(e->c, binary);
        put_operand(e, other);
        tw_uint(e->out, 1, op);
        return fuzz_result_of(op, top, other);
    }
    }
}

/* The stack is as deep, and the expression as long, as the decoder allows; or a little more in a
 * damaged case. */
static void put_largest(struct expression *e, size_t depth, uint64_t value) {
    size_t excess = e->c->condition == FUZZ_DAMAGED ? FUZZ_BELOW(e->c, 3) : 0;
    size_t fillers = FUZZ_DEEPEST_STACK + excess - depth - 2;
    put_constant(e, value);
    tw_fill(e->out, DW_OP_lit0, fillers);
    TW_PUT(e->out, "11", DW_OP_pick, fillers);
    tw_fill(e->out, DW_OP_nop, FUZZ_MOST_STEPS + excess - fillers - 2);
}

void fuzz_put_expression(fuzz_case *c, tw_buffer *out, const fuzz_registers *registers,
                         const uint64_t *cfa, uint64_t value) {
    struct expression e = {c, fuzz_buffer(c, out->big_endian), registers};
    if (FUZZ_ONE_IN(c, 12)) {
        put_largest(&e, cfa != NULL, value);
    } else {
        uint64_t top = cfa && FUZZ_ONE_IN(c, 2) ? *cfa : fuzz_bits(c, 64);
        if (!cfa || top != *cfa) put_operand(&e, top);
        for (size_t count = FUZZ_BELOW(c, 4); count--;) top = put_step(&e, top);
        tw_uint(e.out, 1, DW_OP_plus_uconst);
        fuzz_uleb(e.out, value - top);
    }
    fuzz_maybe_damage(c, e.out, 8);
    fuzz_uleb(out, e.out->size);
    fuzz_put_bytes(out, e.out);
}
