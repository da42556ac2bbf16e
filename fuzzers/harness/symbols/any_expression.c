/* Draws, writes and evaluates DWARF expressions, which may fail in any way. */
#include "harness/symbols/any_rules.h"

enum { DW_OP_const8s = DW_OP_const1u + 7, DW_OP_reg0 = DW_OP_lit0 + 32 };

static bool is_constant(uint8_t op) {
    return op >= DW_OP_const1u && op <= DW_OP_const8s;
}

static bool is_breg(uint8_t op) {
    return op >= DW_OP_breg0 && op < DW_OP_breg0 + 32;
}

static bool is_jump(uint8_t op) {
    return op == DW_OP_skip || op == DW_OP_bra;
}

static bool is_binary(uint8_t op) {
    return op == DW_OP_and || op == DW_OP_minus || op == DW_OP_mul || op == DW_OP_or ||
           op == DW_OP_plus || op == DW_OP_shl || op == DW_OP_shr || op == DW_OP_xor ||
           (op >= DW_OP_eq && op <= DW_OP_ne);
}

static size_t width_of(uint8_t constant) {
    return (size_t)1 << (constant - DW_OP_const1u) / 2;
}

static uint64_t any_number(fuzz_case *c) {
    uint64_t bits = fuzz_bits(c, 64);
    return FUZZ_PICK(c, bits, ~bits, 0, 1, 63 + FUZZ_BELOW(c, 3), INT64_MAX, UINT64_C(1) << 63);
}

static struct fuzz_operation any_operand(fuzz_case *c, const fuzz_processor *p) {
    uint64_t number = any_number(c), offset = 4 * FUZZ_BELOW(c, 16) - 8;
    uint8_t column = FUZZ_PICK(c, p->sp, p->fp, FUZZ_BELOW(c, 32));
    uint8_t op = DW_OP_const1u + FUZZ_BELOW(c, 8);
    size_t unused = 64 - 8 * width_of(op);
    switch (FUZZ_BELOW(c, 6)) {
    case 0: return (struct fuzz_operation){DW_OP_lit0 + column, .operand = column};
    case 1: return (struct fuzz_operation){DW_OP_constu + op % 2, .operand = number};
    case 2: return (struct fuzz_operation){DW_OP_breg0 + column, offset, column};
    case 3:
        return (struct fuzz_operation){DW_OP_bregx, offset,
                                       column + FUZZ_PICK(c, 0, 0, 0, 2, 64, UINT64_C(1) << 32)};
    default:
        number <<= unused;
        number = op % 2 ? (uint64_t)((int64_t)number >> unused) : number >> unused;
        return (struct fuzz_operation){op, .operand = number};
    }
}

static void add(fuzz_expression *e, uint8_t op, uint64_t operand) {
    e->operations[e->count++] = (struct fuzz_operation){op, .operand = operand};
}

static void add_step(fuzz_case *c, const fuzz_processor *p, fuzz_expression *e) {
    static const uint8_t others[] = {DW_OP_deref, DW_OP_dup, DW_OP_drop, DW_OP_over, DW_OP_pick,
                                     DW_OP_swap,  DW_OP_neg, DW_OP_not,  DW_OP_bra,  DW_OP_skip};
    static const uint8_t invalid[] = {0, DW_OP_const1u - 1, DW_OP_reg0, DW_OP_breg0 - 1,
                                      DW_OP_breg0 + 32};
    if (FUZZ_ONE_IN(c, 6))
        add(e, DW_OP_dup, 0);
    else if (!FUZZ_ONE_IN(c, 6))
        e->operations[e->count++] = any_operand(c, p);
    uint8_t op = DW_OP_and + FUZZ_BELOW(c, DW_OP_ne - DW_OP_and + 1);
    if (op == DW_OP_plus_uconst)
        add(e, op, any_number(c));
    else if (is_binary(op) && !FUZZ_ONE_IN(c, 4))
        add(e, op, 0);
    else
        add(e, FUZZ_ONE_IN(c, 24) ? FUZZ_ANY(c, invalid) : FUZZ_ANY(c, others), FUZZ_BELOW(c, 4));
}

/* Returns where it starts. */
static size_t put_operation(tw_buffer *out, struct fuzz_operation o) {
    size_t start = out->size;
    tw_uint(out, 1, o.op);
    if (is_constant(o.op)) tw_uint(out, width_of(o.op), o.operand);
    if (is_jump(o.op)) tw_uint(out, 2, 0);
    if (o.op == DW_OP_pick) tw_uint(out, 1, o.operand);
    if (o.op == DW_OP_bregx) fuzz_uleb(out, o.column);
    if (o.op == DW_OP_constu || o.op == DW_OP_plus_uconst) fuzz_uleb(out, o.operand);
    if (o.op == DW_OP_consts || o.op == DW_OP_bregx || is_breg(o.op))
        fuzz_sleb(out, (int64_t)o.operand);
    return start;
}

/* Each jump gets its target here, once the operations have their places. */
static void put_block(fuzz_case *c, fuzz_expression *e, tw_buffer *out) {
    tw_buffer *code = fuzz_buffer(c, out->big_endian);
    size_t starts[TW_COUNT(e->operations) + 2];
    for (size_t i = 0; i < e->count; i++) starts[i] = put_operation(code, e->operations[i]);
    starts[e->count] = code->size;
    starts[e->count + 1] = FUZZ_ONE_IN(c, 2) ? code->size + 1 : SIZE_MAX;
    for (size_t i = 0; i < e->count; i++) {
        if (!is_jump(e->operations[i].op)) continue;
        size_t target = FUZZ_BELOW(c, e->count + 2);
        e->operations[i].operand = target;
        tw_set(code, starts[i] + 1, 2, starts[target] - starts[i + 1]);
    }
    fuzz_uleb(out, code->size);
    fuzz_put_bytes(out, code);
}

const fuzz_expression *fuzz_put_any_expression(fuzz_case *c, const fuzz_processor *p, size_t depth,
                                               tw_buffer *out) {
    fuzz_expression *e = fuzz_zeros(c, sizeof *e);
    if (FUZZ_ONE_IN(c, 16))
        while (e->count + depth < FUZZ_DEEPEST_STACK - 2) add(e, DW_OP_lit0, 0);
    if (depth ? FUZZ_ONE_IN(c, 2) : !FUZZ_ONE_IN(c, 16))
        e->operations[e->count++] = any_operand(c, p);
    for (size_t count = FUZZ_BELOW(c, 4); count--;) add_step(c, p, e);
    if (FUZZ_ONE_IN(c, 16))
        for (size_t count = FUZZ_MOST_STEPS + FUZZ_BELOW(c, 2); e->count < count;)
            add(e, DW_OP_nop, 0);
    put_block(c, e, out);
    return e;
}

struct values {
    uint64_t items[FUZZ_DEEPEST_STACK + 1];
    size_t count;
    bool has_failed;
};

static uint64_t below_top(struct values *v, uint64_t index) {
    v->has_failed |= index >= v->count;
    return v->has_failed ? 0 : v->items[v->count - 1 - index];
}

static uint64_t pop(struct values *v) {
    uint64_t top = below_top(v, 0);
    v->count -= !v->has_failed;
    return top;
}

static void push(struct values *v, uint64_t value) {
    v->items[v->count++] = value;
    v->has_failed |= v->count > FUZZ_DEEPEST_STACK;
}

/* For the operations that push one value, after they have popped their operands. */
static uint64_t value_of(struct fuzz_operation o, struct values *v, fuzz_thread *t) {
    uint64_t value = 0;
    switch (o.op) {
    case DW_OP_deref: v->has_failed |= !fuzz_stack_word(t, pop(v), &value); return value;
    case DW_OP_dup: return below_top(v, 0);
    case DW_OP_over: return below_top(v, 1);
    case DW_OP_pick: return below_top(v, o.operand);
    case DW_OP_neg: return 0 - pop(v);
    case DW_OP_not: return ~pop(v);
    case DW_OP_plus_uconst: return pop(v) + o.operand;
    case DW_OP_constu:
    case DW_OP_consts: return o.operand;
    default: break;
    }
    if (is_binary(o.op)) {
        value = pop(v);
        return fuzz_result_of(o.op, pop(v), value);
    }
    if (is_breg(o.op) || o.op == DW_OP_bregx)
        v->has_failed |= !fuzz_register(t, o.column, &value);
    else
        v->has_failed |= !is_constant(o.op) && (o.op < DW_OP_lit0 || o.op >= DW_OP_reg0);
    return value + o.operand;
}

bool fuzz_evaluate(const fuzz_expression *e, fuzz_thread *t, const uint64_t *cfa,
                   uint64_t *result) {
    struct values v = {0};
    if (cfa) push(&v, *cfa);
    for (size_t next = 0, steps = 0; next != e->count && !v.has_failed; steps++) {
        if (next > e->count || steps == FUZZ_MOST_STEPS) return false;
        struct fuzz_operation o = e->operations[next++];
        if (is_jump(o.op)) {
            if (o.op == DW_OP_skip || pop(&v)) next = (size_t)o.operand;
        } else if (o.op == DW_OP_swap) {
            uint64_t top = pop(&v), second = pop(&v);
            push(&v, top);
            push(&v, second);
        } else if (o.op == DW_OP_drop) {
            pop(&v);
        } else if (o.op != DW_OP_nop) {
            push(&v, value_of(o, &v, t));
        }
    }
    *result = pop(&v);
    return !v.has_failed;
}
