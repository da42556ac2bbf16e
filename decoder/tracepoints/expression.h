/* The C expressions that follow the string in a tracepoint's `print fmt`.
 *
 * They are parsed into trees, with all that is constant worked out in advance. Numbers have C's
 * types, so a result is what the kernel itself would print. There are no loops, and no pointers
 * other than those into the sample's data. */
#ifndef PD_TRACEPOINTS_EXPRESSION_H
#define PD_TRACEPOINTS_EXPRESSION_H

#include "container/tracepoint.h"

/* These bound the work for each sample. Real formats have at most a quarter as much. */
enum { PD_MAX_FORMAT_ITEMS = 2048, PD_MAX_EXPRESSION_DEPTH = 128 };

/* The comments give the operands. */
typedef enum pd_operation {
    PD_OP_NUMBER,
    PD_OP_STRING,
    PD_OP_FIELD,
    PD_OP_LENGTH,   /* an array */
    PD_OP_ELEMENT,  /* an array and an index */
    PD_OP_CAST,     /* a number */
    PD_OP_CHOICE,   /* a condition and two results */
    PD_OP_FLAGS,    /* a number and a separator; it has a table */
    PD_OP_SYMBOLIC, /* a number; it has a table */
    PD_OP_HEX,      /* an array and a size */
    PD_OP_HEX_STRING,
    PD_OP_ARRAY,   /* an array, a count and the size of an element */
    PD_OP_BITMASK, /* an array */
    /* The rest take two numbers. */
    PD_OP_MULTIPLY,
    PD_OP_DIVIDE,
    PD_OP_REMAINDER,
    PD_OP_ADD,
    PD_OP_SUBTRACT,
    PD_OP_SHIFT_LEFT,
    PD_OP_SHIFT_RIGHT,
    PD_OP_LESS,
    PD_OP_AT_MOST,
    PD_OP_GREATER,
    PD_OP_AT_LEAST,
    PD_OP_EQUAL,
    PD_OP_UNEQUAL,
    PD_OP_BIT_AND,
    PD_OP_BIT_XOR,
    PD_OP_BIT_OR,
    PD_OP_AND,
    PD_OP_OR
} pd_operation;

/* The kernel's helpers that give text. */
static inline bool pd_is_helper(pd_operation operation) {
    return operation == PD_OP_FLAGS || operation == PD_OP_SYMBOLIC || operation == PD_OP_HEX ||
           operation == PD_OP_HEX_STRING || operation == PD_OP_ARRAY || operation == PD_OP_BITMASK;
}

typedef struct pd_integer_type {
    uint8_t size;
    bool is_signed;
} pd_integer_type;

/* A number is held in 64 bits: with its sign extended if its type has one, and else with zeros. */
static inline uint64_t pd_convert(uint64_t number, pd_integer_type type) {
    uint64_t sign = UINT64_C(1) << (8 * type.size - 1);
    number &= sign | (sign - 1);
    return type.is_signed ? (number ^ sign) - sign : number;
}

/* C's usual arithmetic conversions. */
static inline pd_integer_type pd_common_type(pd_integer_type a, pd_integer_type b) {
    uint8_t size = (uint8_t)pd_max(pd_max(a.size, b.size), 4);
    bool is_signed = (a.is_signed || a.size < size) && (b.is_signed || b.size < size);
    return (pd_integer_type){size, is_signed};
}

typedef struct pd_expression {
    pd_operation operation;
    pd_integer_type type;
    uint8_t element_size; /* of what it points at */
    uint8_t depth;
    bool is_undefined; /* a name with no definition */
    uint32_t operands[3];
    uint64_t number;
    pd_bytes text;
    const pd_trace_field *field;
    uint32_t first_name, name_count; /* its table */
} pd_expression;

/* A row in the table of __print_flags or __print_symbolic. */
typedef struct pd_value_name {
    uint64_t value;
    pd_bytes name;
} pd_value_name;

/* The expressions of one format. They refer to each other by index. */
typedef struct pd_expressions {
    pd_tracepoint tracepoint;
    PD_VECTOR(pd_expression) all;
    PD_VECTOR(pd_value_name) names;
} pd_expressions;

/* parse.c */

/* Start one with its first three members. */
typedef struct pd_expression_parser {
    pd_context *cx;
    pd_expressions *expressions;
    pd_cursor text;
    unsigned depth;
    const char *fault; /* the first; NULL if there is none */
    size_t left_at_fault;
} pd_expression_parser;

/* Notes the fault, and ends the text. */
void pd_refuse_format(pd_expression_parser *parser, const char *fault);

/* Skips white space, and takes `token` if that comes next. */
bool pd_accept_token(pd_expression_parser *parser, const char *token);

/* Takes one string literal, or several in a row. */
pd_bytes pd_parse_string(pd_expression_parser *parser);

/* Returns the index of the expression, which exists unless the run has stopped. */
uint32_t pd_parse_expression(pd_expression_parser *parser);

/* evaluate.c */

typedef struct pd_evaluation {
    const pd_expressions *expressions;
    pd_cursor data;    /* the sample's */
    const char *fault; /* NULL if there is none */
} pd_evaluation;

const pd_expression *pd_follow_choices(pd_evaluation *evaluation, const pd_expression *expression);
uint64_t pd_evaluate_operation(pd_evaluation *evaluation, const pd_expression *expression);

/* Most arguments and operands are plain fields or numbers, so what reads those is inline. */

static PD_ALWAYS_INLINE void pd_require_whole(pd_evaluation *e, const pd_cursor *c) {
    if (c->failed) e->fault = "a read beyond the data";
}

static PD_ALWAYS_INLINE uint64_t pd_take_operand(pd_evaluation *e, pd_cursor bytes, size_t size) {
    uint64_t number = size == 4   ? pd_u32(&bytes)
                      : size == 8 ? pd_u64(&bytes)
                                  : pd_uint(&bytes, size);
    pd_require_whole(e, &bytes);
    return number;
}

/* NOLINTBEGIN(misc-no-recursion): the parser bounds the depth of a tree. */

/* Follows each `?:` to the operand that it chooses. */
static PD_ALWAYS_INLINE const pd_expression *pd_chosen_expression(pd_evaluation *e,
                                                                  uint32_t index) {
    const pd_expression *expression = &PD_AT(&e->expressions->all, index);
    return expression->operation == PD_OP_CHOICE ? pd_follow_choices(e, expression) : expression;
}

/* The bytes of a string or of a field. */
static PD_ALWAYS_INLINE pd_cursor pd_evaluate_bytes(pd_evaluation *e,
                                                    const pd_expression *expression) {
    if (expression->operation == PD_OP_STRING) return pd_cursor_over(expression->text, false);
    if (expression->operation != PD_OP_FIELD) {
        e->fault = "a pointer to something other than a field";
        return (pd_cursor){0};
    }
    pd_cursor bytes = pd_locate_trace_field(expression->field, e->data);
    pd_require_whole(e, &bytes);
    return bytes;
}

static PD_ALWAYS_INLINE uint64_t pd_evaluate_number(pd_evaluation *e, const pd_expression *x) {
    if (x->operation == PD_OP_NUMBER) return pd_convert(x->number, x->type);
    if (x->operation != PD_OP_FIELD || x->field->is_array) return pd_evaluate_operation(e, x);
    return pd_convert(pd_take_operand(e, pd_evaluate_bytes(e, x), x->type.size), x->type);
}

/* NOLINTEND(misc-no-recursion) */

/* False if it has written a number for want of a name. */
bool pd_evaluate_helper(pd_evaluation *evaluation, const pd_expression *call, pd_byte_writer *w);

#endif
