/* Works out an expression for one sample. Each term is visited at most once. */
#include "tracepoints/expression.h"

/* NOLINTBEGIN(misc-no-recursion): the parser bounds the depth of a tree. */

static PD_ALWAYS_INLINE uint64_t operand(pd_evaluation *e, const pd_expression *expression,
                                         size_t number) {
    return pd_evaluate_number(e, &PD_AT(&e->expressions->all, expression->operands[number]));
}

static pd_integer_type operand_type(const pd_evaluation *e, const pd_expression *expression,
                                    size_t number) {
    return PD_AT(&e->expressions->all, expression->operands[number]).type;
}

static pd_cursor operand_bytes(pd_evaluation *e, const pd_expression *expression, size_t number) {
    return pd_evaluate_bytes(e, pd_chosen_expression(e, expression->operands[number]));
}

const pd_expression *pd_follow_choices(pd_evaluation *e, const pd_expression *expression) {
    while (expression->operation == PD_OP_CHOICE)
        expression =
            &PD_AT(&e->expressions->all, expression->operands[operand(e, expression, 0) ? 1 : 2]);
    return expression;
}

static uint64_t divide(pd_evaluation *e, pd_operation operation, bool is_signed, uint64_t a,
                       uint64_t b) {
    if (!b) {
        e->fault = "a division by zero";
        return 0;
    }
    /* Dividing the magnitudes cannot overflow, as INT64_MIN / -1 would. */
    bool a_is_negative = is_signed && (int64_t)a < 0, b_is_negative = is_signed && (int64_t)b < 0;
    if (a_is_negative) a = 0 - a;
    if (b_is_negative) b = 0 - b;
    if (operation == PD_OP_REMAINDER) return a_is_negative ? 0 - a % b : a % b;
    return a_is_negative != b_is_negative ? 0 - a / b : a / b;
}

static uint64_t shift_right(uint64_t number, bool is_signed, uint64_t count) {
    uint64_t sign = is_signed && (int64_t)number < 0 ? UINT64_MAX : 0;
    return count < 64 ? ((number ^ sign) >> count) ^ sign : sign;
}

static uint64_t calculate(pd_evaluation *e, const pd_expression *expression) {
    uint64_t a = operand(e, expression, 0), b = operand(e, expression, 1);
    if (expression->operation == PD_OP_SHIFT_LEFT) return b < 64 ? a << b : 0;
    if (expression->operation == PD_OP_SHIFT_RIGHT)
        return shift_right(a, expression->type.is_signed, b);
    pd_integer_type type =
        pd_common_type(operand_type(e, expression, 0), operand_type(e, expression, 1));
    a = pd_convert(a, type);
    b = pd_convert(b, type);
    bool is_less = type.is_signed ? (int64_t)a < (int64_t)b : a < b;
    switch (expression->operation) {
    case PD_OP_MULTIPLY: return a * b;
    case PD_OP_ADD: return a + b;
    case PD_OP_SUBTRACT: return a - b;
    case PD_OP_LESS: return is_less;
    case PD_OP_AT_MOST: return is_less || a == b;
    case PD_OP_GREATER: return !is_less && a != b;
    case PD_OP_AT_LEAST: return !is_less;
    case PD_OP_EQUAL: return a == b;
    case PD_OP_UNEQUAL: return a != b;
    case PD_OP_BIT_AND: return a & b;
    case PD_OP_BIT_XOR: return a ^ b;
    case PD_OP_BIT_OR: return a | b;
    default: return divide(e, expression->operation, type.is_signed, a, b);
    }
}

/* The address of text or of an array is not known, but it is not NULL. */
enum { SOME_ADDRESS = 1 };

static uint64_t unconverted_number(pd_evaluation *e, const pd_expression *x) {
    switch (x->operation) {
    case PD_OP_LENGTH: return operand_bytes(e, x, 0).left;
    case PD_OP_ELEMENT: {
        pd_cursor items = operand_bytes(e, x, 0);
        uint64_t offset = pd_multiply_capped(operand(e, x, 1), x->type.size);
        return pd_take_operand(e, pd_after(items, offset), x->type.size);
    }
    case PD_OP_CAST: return operand(e, x, 0);
    case PD_OP_CHOICE: return operand(e, x, operand(e, x, 0) ? 1 : 2);
    case PD_OP_AND: return operand(e, x, 0) && operand(e, x, 1);
    case PD_OP_OR: return operand(e, x, 0) || operand(e, x, 1);
    case PD_OP_FIELD:
    case PD_OP_STRING: return SOME_ADDRESS;
    default: return pd_is_helper(x->operation) ? SOME_ADDRESS : calculate(e, x);
    }
}

uint64_t pd_evaluate_operation(pd_evaluation *e, const pd_expression *expression) {
    return pd_convert(unconverted_number(e, expression), expression->type);
}

/* NOLINTEND(misc-no-recursion) */

/* The first operand's type without its sign. A table's values are compared at that width. */
static pd_integer_type width_of_value(const pd_evaluation *e, const pd_expression *call) {
    return (pd_integer_type){operand_type(e, call, 0).size, false};
}

static void write_nameless(pd_byte_writer *w, uint64_t value) {
    pd_write_string(w, "0x");
    pd_write_digits(w, value, 16, 1, '0');
}

static void write_flags(pd_evaluation *e, const pd_expression *call, pd_byte_writer *w) {
    uint64_t flags = pd_convert(operand(e, call, 0), width_of_value(e, call));
    pd_cursor between = operand_bytes(e, call, 1);
    pd_bytes separator = {0};
    for (size_t i = 0; i < call->name_count && flags; i++) {
        const pd_value_name *row = &PD_AT(&e->expressions->names, call->first_name + i);
        if (!row->value || (flags & row->value) != row->value) continue;
        flags &= ~row->value;
        pd_write_bytes(w, separator);
        pd_write_bytes(w, row->name);
        separator = pd_rest(&between);
    }
    if (!flags) return;
    pd_write_bytes(w, separator);
    write_nameless(w, flags);
}

static bool write_symbolic(pd_evaluation *e, const pd_expression *call, pd_byte_writer *w) {
    uint64_t value = operand(e, call, 0), bits = pd_convert(value, width_of_value(e, call));
    for (size_t i = 0; i < call->name_count; i++) {
        const pd_value_name *row = &PD_AT(&e->expressions->names, call->first_name + i);
        if (row->value != value && row->value != bits) continue;
        pd_write_bytes(w, row->name);
        return true;
    }
    write_nameless(w, bits);
    return false;
}

static void write_hex(pd_evaluation *e, const pd_expression *call, pd_byte_writer *w) {
    pd_cursor bytes = operand_bytes(e, call, 0);
    bytes = pd_take(&bytes, operand(e, call, 1));
    pd_require_whole(e, &bytes);
    while (bytes.left && !w->failed) {
        pd_write_hex(w, pd_take_bytes(&bytes, 1));
        if (bytes.left && call->operation == PD_OP_HEX) pd_write_u8(w, ' ');
    }
}

/* In decimal, as perf has it. */
static void write_array(pd_evaluation *e, const pd_expression *call, pd_byte_writer *w) {
    pd_cursor items = operand_bytes(e, call, 0);
    uint64_t count = operand(e, call, 1), size = operand(e, call, 2);
    for (uint64_t i = 0; i < count && !items.failed && !w->failed; i++) {
        if (i) pd_write_u8(w, ' ');
        pd_write_digits(w, pd_uint(&items, pd_clamp(size, 16)), 10, 1, '0');
    }
    pd_require_whole(e, &items);
}

/* The mask is an array of longs. It prints in groups of 32 bits, the highest first. */
static void write_bitmask(pd_evaluation *e, const pd_expression *call, pd_byte_writer *w) {
    pd_cursor mask = operand_bytes(e, call, 0);
    size_t swap = mask.big_endian && e->expressions->tracepoint.long_size == 8;
    for (size_t group = mask.left / 4; group-- && !w->failed;) {
        pd_write_digits(w, pd_take_operand(e, pd_after(mask, 4 * (group ^ swap)), 4), 16, 8, '0');
        if (group) pd_write_u8(w, ',');
    }
}

bool pd_evaluate_helper(pd_evaluation *e, const pd_expression *call, pd_byte_writer *w) {
    switch (call->operation) {
    case PD_OP_FLAGS: write_flags(e, call, w); break;
    case PD_OP_SYMBOLIC: return write_symbolic(e, call, w);
    case PD_OP_ARRAY: write_array(e, call, w); break;
    case PD_OP_BITMASK: write_bitmask(e, call, w); break;
    default: write_hex(e, call, w);
    }
    return true;
}
