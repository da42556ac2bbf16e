/* The part of DWARF's stack machine that call-frame information may use. */
#include "symbols/dwarf/cfi.h"

/* DW_OP. */
enum {
    DEREF = 0x06,
    CONST1U = 0x08,
    CONST8S = 0x0f,
    CONSTU,
    CONSTS,
    DUP,
    DROP,
    OVER,
    PICK,
    SWAP,
    AND = 0x1a,
    MINUS = 0x1c,
    MUL = 0x1e,
    NEG,
    NOT,
    OR,
    PLUS,
    PLUS_UCONST,
    SHL,
    SHR,
    XOR = 0x27,
    BRA,
    EQ,
    GE,
    GT,
    LE,
    LT,
    NE,
    SKIP,
    LIT0,
    LIT31 = 0x4f,
    BREG0 = 0x70,
    BREG31 = 0x8f,
    BREGX = 0x92,
    NOP = 0x96
};

/* Real expressions have under 20 steps. */
enum { MAX_DEPTH = 16, MAX_STEPS = 64 };

/* Any fault fails `code`. */
struct machine {
    pd_cursor start, code;
    pd_call_frame *frame;
    uint64_t values[MAX_DEPTH];
    size_t depth;
};

static void push(struct machine *m, uint64_t value) {
    if (m->depth == MAX_DEPTH)
        pd_fail(&m->code);
    else
        m->values[m->depth++] = value;
}

static uint64_t pick(struct machine *m, size_t index) {
    if (index < m->depth) return m->values[m->depth - 1 - index];
    pd_fail(&m->code);
    return 0;
}

static uint64_t pop(struct machine *m) {
    uint64_t value = pick(m, 0);
    m->depth -= m->depth > 0;
    return value;
}

static void push_register(struct machine *m, uint64_t column) {
    uint64_t value = 0;
    if (!pd_call_frame_register(m->frame, column, &value)) pd_fail(&m->code);
    push(m, value + (uint64_t)pd_sleb128(&m->code));
}

static void push_constant(struct machine *m, uint8_t op) {
    size_t width = (size_t)1 << (op - CONST1U) / 2;
    push(m, op & 1 ? (uint64_t)pd_sint(&m->code, width) : pd_uint(&m->code, width));
}

static void dereference(struct machine *m) {
    uint64_t value;
    if (!pd_call_frame_read(m->frame, pop(m), &value)) pd_fail(&m->code);
    push(m, value);
}

static void jump(struct machine *m, bool is_taken) {
    uint64_t distance = (uint64_t)pd_sint(&m->code, 2);
    if (is_taken && !m->code.failed)
        m->code = pd_after(m->start, m->start.left - m->code.left + distance);
}

static void combine(struct machine *m, uint8_t op) {
    uint64_t b = pop(m), a = pop(m);
    switch (op) {
    case AND: push(m, a & b); break;
    case OR: push(m, a | b); break;
    case XOR: push(m, a ^ b); break;
    case PLUS: push(m, a + b); break;
    case MINUS: push(m, a - b); break;
    case MUL: push(m, a * b); break;
    case SHL: push(m, b < 64 ? a << b : 0); break;
    case SHR: push(m, b < 64 ? a >> b : 0); break;
    case EQ: push(m, a == b); break;
    case NE: push(m, a != b); break;
    case GE: push(m, (int64_t)a >= (int64_t)b); break;
    case GT: push(m, (int64_t)a > (int64_t)b); break;
    case LE: push(m, (int64_t)a <= (int64_t)b); break;
    case LT: push(m, (int64_t)a < (int64_t)b); break;
    case SWAP:
        push(m, b);
        push(m, a);
        break;
    default: pd_fail(&m->code);
    }
}

static void execute(struct machine *m, uint8_t op) {
    switch (op) {
    case NOP: break;
    case DEREF: dereference(m); break;
    case CONSTU: push(m, pd_uleb128(&m->code)); break;
    case CONSTS: push(m, (uint64_t)pd_sleb128(&m->code)); break;
    case DUP: push(m, pick(m, 0)); break;
    case OVER: push(m, pick(m, 1)); break;
    case PICK: push(m, pick(m, pd_u8(&m->code))); break;
    case DROP: (void)pop(m); break;
    case NEG: push(m, 0 - pop(m)); break;
    case NOT: push(m, ~pop(m)); break;
    case PLUS_UCONST: {
        uint64_t addend = pd_uleb128(&m->code);
        push(m, pop(m) + addend);
        break;
    }
    case BRA: jump(m, pop(m) != 0); break;
    case SKIP: jump(m, true); break;
    case BREGX: push_register(m, pd_uleb128(&m->code)); break;
    default:
        if (op >= LIT0 && op <= LIT31)
            push(m, (uint64_t)op - LIT0);
        else if (op >= BREG0 && op <= BREG31)
            push_register(m, (uint64_t)op - BREG0);
        else if (op >= CONST1U && op <= CONST8S)
            push_constant(m, op);
        else
            combine(m, op);
    }
}

bool pd_evaluate(pd_cursor code, pd_call_frame *frame, const uint64_t *first, uint64_t *result) {
    struct machine m = {.start = code, .code = code, .frame = frame};
    if (first) push(&m, *first);
    for (int steps = 0; m.code.left; steps++) {
        if (steps == MAX_STEPS) return false;
        execute(&m, pd_u8(&m.code));
    }
    *result = pop(&m);
    return !m.code.failed;
}
