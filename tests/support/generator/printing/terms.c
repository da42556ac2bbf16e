/* Expressions, and their values in C. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "support/generator/printing/parts.h"

static value as(c_type type, uint64_t bits) {
    if (type == INT) return (value){type, .bits = (uint64_t)(int64_t)(int32_t)bits};
    return (value){type, .bits = type == UNSIGNED ? (uint32_t)bits : bits};
}

value tw_cast_to(const struct integer *integer, uint64_t bits) {
    switch (integer->size) {
    case 1: return as(INT, integer->is_signed ? (uint64_t)(int8_t)bits : (uint8_t)bits);
    case 2: return as(INT, integer->is_signed ? (uint64_t)(int16_t)bits : (uint16_t)bits);
    case 4: return as(integer->is_signed ? INT : UNSIGNED, bits);
    default: return as(integer->is_signed ? LONG : UNSIGNED_LONG, bits);
    }
}

uint64_t tw_any_bits(tw_choices *choices) {
    uint64_t power = UINT64_C(1) << (8 * tw_below(choices, 8) + 7);
    const uint64_t kinds[] = {tw_below(choices, 4), 0 - tw_below(choices, 4), power, power - 1,
                              tw_noise(choices)};
    return TW_ANY(choices, kinds);
}

static c_type long_type(const struct maker *m) {
    return m->made.long_size == 4 ? INT : LONG;
}

static value size_value(const struct maker *m, size_t size) {
    return as(long_type(m) == INT ? UNSIGNED : UNSIGNED_LONG, size);
}

/* A name that only the kernel's source defines counts as 0. */
static value add_constant(struct maker *m) {
    static const struct {
        const char *text;
        uint64_t number;
    } constants[] = {{"true", 1},     {"false", 0},    {"NULL", 0},     {"(UNDEFINED)", 0},
                     {"'z'", 'z'},    {"'\\n'", '\n'}, {"'\\t'", '\t'}, {"'\\0'", 0},
                     {"'\\''", '\''}, {"(9)", 9},      {"0XfF", 255}};
    size_t chosen = tw_below(m->choices, TW_COUNT(constants));
    tw_print(&m->arguments, "%s", constants[chosen].text);
    return as(INT, constants[chosen].number);
}

static value add_literal(struct maker *m) {
    static const char *const suffixes[] = {"", "U", "LL", "ull"};
    c_type type = (c_type)tw_below(m->choices, 4);
    uint64_t number = tw_any_bits(m->choices) & (type <= UNSIGNED ? UINT32_MAX : UINT64_MAX);
    size_t base = tw_below(m->choices, 3);
    if (!base && type == LONG) number &= INT64_MAX;
    tw_print(&m->arguments,
             base == 0   ? "%" PRIu64 "%s"
             : base == 1 ? "0x%" PRIx64 "%s"
                         : "0%" PRIo64 "%s",
             number, type == long_type(m) && tw_one_in(m->choices, 2) ? "L" : suffixes[type]);
    if (type == INT && number > INT32_MAX) type = base ? UNSIGNED : LONG;
    return as(type == LONG && number > INT64_MAX ? UNSIGNED_LONG : type, number);
}

static value divide(value a, value b, bool wants_remainder) {
    if (!b.bits) return (value){a.type, .is_missing = true};
    if (a.type == UNSIGNED || a.type == UNSIGNED_LONG)
        return as(a.type, wants_remainder ? a.bits % b.bits : a.bits / b.bits);
    int64_t x = (int64_t)a.bits, y = (int64_t)b.bits;
    if (y == -1) return as(a.type, wants_remainder ? 0 : 0 - a.bits);
    return as(a.type, (uint64_t)(wants_remainder ? x % y : x / y));
}

static value calculate(const char *token, value left, value right) {
    c_type type = left.type > right.type ? left.type : right.type;
    value a = as(type, left.bits), b = as(type, right.bits);
    int order = type == INT || type == LONG
                    ? ((int64_t)a.bits > (int64_t)b.bits) - ((int64_t)a.bits < (int64_t)b.bits)
                    : (a.bits > b.bits) - (a.bits < b.bits);
    bool includes_equal = token[1] == '=';
    switch (token[0]) {
    case '*': return as(type, a.bits * b.bits);
    case '+': return as(type, a.bits + b.bits);
    case '-': return as(type, a.bits - b.bits);
    case '^': return as(type, a.bits ^ b.bits);
    case '&': return token[1] ? as(INT, left.bits && right.bits) : as(type, a.bits & b.bits);
    case '|': return token[1] ? as(INT, left.bits || right.bits) : as(type, a.bits | b.bits);
    case '=': return as(INT, order == 0);
    case '!': return as(INT, order != 0);
    case '<': return as(INT, order < 0 || (includes_equal && !order));
    case '>': return as(INT, order > 0 || (includes_equal && !order));
    default: return divide(a, b, token[0] == '%');
    }
}

/* NOLINTBEGIN(misc-no-recursion): each call has less `depth` left. */

/* Brackets are written only where the operator binds less tightly than `outer`. */
static value add_term(struct maker *m, size_t depth, unsigned outer);

static value add_binary(struct maker *m, size_t depth, unsigned outer) {
    static const struct {
        const char *token;
        unsigned precedence;
    } operators[] = {{"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}, {"<", 7},
                     {">", 7}, {"<=", 7}, {">=", 7}, {"==", 6}, {"!=", 6}, {"&", 5},
                     {"^", 4}, {"|", 3},  {"&&", 2}, {"||", 1}, {"<<", 8}, {">>", 8}};
    size_t chosen = tw_below(m->choices, TW_COUNT(operators));
    const char *token = operators[chosen].token;
    unsigned precedence = operators[chosen].precedence;
    if (precedence < outer) tw_print(&m->arguments, "(");
    value left = add_term(m, depth, precedence), result;
    tw_print(&m->arguments, " %s ", token);
    if (precedence == 8) {
        /* C leaves a shift by the whole width undefined. Here all the bits are shifted out. */
        unsigned count = (unsigned)(tw_one_in(m->choices, 4) ? 62 + tw_below(m->choices, 4)
                                                             : tw_below(m->choices, 64));
        tw_print(&m->arguments, "%u", count);
        uint64_t sign = left.type == INT || left.type == LONG ? left.bits >> 63 << 63 : 0,
                 bits = left.bits;
        while (count--) bits = token[0] == '<' ? bits << 1 : bits >> 1 | sign;
        result = as(left.type, bits);
    } else {
        value right = add_term(m, depth, precedence + 1);
        bool is_skipped = precedence <= 2 && (left.bits != 0) == (token[0] == '|');
        result = calculate(token, left, right);
        result.is_missing |= right.is_missing && !is_skipped;
    }
    if (precedence < outer) tw_print(&m->arguments, ")");
    result.is_missing |= left.is_missing;
    return result;
}

static value add_choice(struct maker *m, size_t depth, unsigned outer) {
    if (outer) tw_print(&m->arguments, "(");
    value condition = add_term(m, depth, 1);
    tw_print(&m->arguments, " ? ");
    value first = add_term(m, depth, 0);
    tw_print(&m->arguments, " : ");
    value second = add_term(m, depth, 0), chosen = condition.bits ? first : second;
    if (outer) tw_print(&m->arguments, ")");
    value result = as(first.type > second.type ? first.type : second.type, chosen.bits);
    result.is_missing = condition.is_missing || chosen.is_missing;
    return result;
}

static value add_prefixed(struct maker *m, size_t depth) {
    const struct integer *integer = &m->integers[tw_below(m->choices, INTEGERS)];
    size_t kind = tw_below(m->choices, 5);
    const char *const prefixes[] = {"- ", "~", "!", "(bool)"};
    if (kind < 4)
        tw_print(&m->arguments, "%s", prefixes[kind]);
    else
        tw_print(&m->arguments, "(%s)", integer->name);
    value operand = add_term(m, depth, UNARY);
    const value results[] = {as(operand.type, 0 - operand.bits), as(operand.type, ~operand.bits),
                             as(INT, !operand.bits), as(INT, operand.bits != 0),
                             tw_cast_to(integer, operand.bits)};
    return (value){results[kind].type, results[kind].bits, operand.is_missing};
}

/* None of these changes a value. */
static value add_wrapped(struct maker *m, size_t depth) {
    static const char *const wrappings[][2] = {
        {"(gfp_t)(", ")"}, {"(enum state)+(", ")"}, {"__builtin_expect(", ", 1)"}, {"(\t", "\n)"}};
    const char *const *wrapping = TW_ANY(m->choices, wrappings);
    tw_print(&m->arguments, "%s0 | ", wrapping[0]);
    value inner = add_term(m, depth, UNARY);
    tw_print(&m->arguments, "%s", wrapping[1]);
    return inner;
}

static value add_element(struct maker *m, size_t depth) {
    tw_print(&m->arguments,
             tw_one_in(m->choices, 2) ? "((u32 *)REC->elements)[" : "REC->elements[");
    value index = add_term(m, depth, 0);
    tw_print(&m->arguments, "]");
    if (index.is_missing || index.bits >= ELEMENTS) return (value){UNSIGNED, .is_missing = true};
    return as(UNSIGNED, m->elements[index.bits]);
}

static value add_term(struct maker *m, size_t depth, unsigned outer) {
    size_t field = tw_below(m->choices, INTEGERS);
    switch (tw_below(m->choices, depth ? 17 : 4)) {
    case 0: tw_print(&m->arguments, "REC->n%zu", field); return m->numbers[field];
    case 1:
        if (tw_one_in(m->choices, 2)) return add_constant(m);
        tw_print(&m->arguments, "(REC)->n%zu", field);
        return m->numbers[field];
    case 2: return add_literal(m);
    case 3:
        if (tw_one_in(m->choices, 2))
            tw_print(&m->arguments, "sizeof(%s)", m->integers[field].name);
        else
            tw_print(&m->arguments, field % 2 ? "sizeof(REC->n%zu)" : "sizeof( REC->n%zu )", field);
        return size_value(m, m->integers[field].size);
    case 4:
        tw_print(&m->arguments, "__get_dynamic_array_len(name)");
        return as(UNSIGNED, strlen(m->dynamic_text) + 1);
    case 5: return add_element(m, depth - 1);
    case 6:
    case 7: return add_choice(m, depth - 1, outer);
    case 8:
    case 9: return add_prefixed(m, depth - 1);
    case 10: return add_wrapped(m, depth - 1);
    default: return add_binary(m, depth - 1, outer);
    }
}

/* NOLINTEND(misc-no-recursion) */

value tw_add_argument(struct maker *m, unsigned outer) {
    tw_print(&m->arguments, ", ");
    value result = add_term(m, tw_below(m->choices, 5), outer);
    m->made.has_no_text |= result.is_missing;
    return result;
}
