#include "support/generator/print_formats.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* C's integer types after promotion, in the order in which the usual conversions prefer them. */
typedef enum c_type { INT, UNSIGNED, LONG, UNSIGNED_LONG } c_type;

typedef struct value {
    c_type type;
    uint64_t bits; /* as the value converts to uint64_t */
    bool is_missing;
} value;

static const struct integer {
    const char *name;
    size_t size;
    bool is_signed;
} integers[] = {{"s8", 1, true},    {"unsigned char", 1, false},
                {"short", 2, true}, {"u16", 2, false},
                {"int", 4, true},   {"unsigned int", 4, false},
                {"long", 8, true},  {"unsigned long long", 8, false}};

enum { BYTES = 16, ELEMENTS = 3, UNARY = 11 };

struct maker {
    tw_choices *choices;
    tw_print_format made;
    tw_buffer string, arguments;
    value numbers[TW_COUNT(integers)];
    uint8_t bytes[BYTES];
    uint32_t elements[ELEMENTS];
    char inline_text[9], dynamic_text[9];
};

__attribute__((format(printf, 2, 3))) static void say(tw_buffer *out, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    tw_append(out, text, strlen(text));
}

static value as(c_type type, uint64_t bits) {
    if (type == INT) return (value){type, .bits = (uint64_t)(int64_t)(int32_t)bits};
    return (value){type, .bits = type == UNSIGNED ? (uint32_t)bits : bits};
}

static value cast_to(const struct integer *integer, uint64_t bits) {
    switch (integer->size) {
    case 1: return as(INT, integer->is_signed ? (uint64_t)(int8_t)bits : (uint8_t)bits);
    case 2: return as(INT, integer->is_signed ? (uint64_t)(int16_t)bits : (uint16_t)bits);
    case 4: return as(integer->is_signed ? INT : UNSIGNED, bits);
    default: return as(integer->is_signed ? LONG : UNSIGNED_LONG, bits);
    }
}

static uint64_t any_bits(tw_choices *choices) {
    uint64_t power = UINT64_C(1) << (8 * tw_below(choices, 8) + 7);
    const uint64_t kinds[] = {tw_below(choices, 4), 0 - tw_below(choices, 4), power, power - 1,
                              tw_noise(choices)};
    return TW_ANY(choices, kinds);
}

static void add_field(struct maker *m, const char *declaration, size_t size, bool is_signed) {
    say(&m->made.format, "\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n", declaration,
        m->made.data.size, size, is_signed);
}

static void add_fields(struct maker *m) {
    tw_buffer *data = &m->made.data;
    say(&m->made.format, "name: one\nID: 300\nformat:\n");
    for (size_t i = 0; i < TW_COUNT(integers); i++) {
        char declaration[32];
        (void)snprintf(declaration, sizeof declaration, "%s n%zu", integers[i].name, i);
        add_field(m, declaration, integers[i].size, integers[i].is_signed);
        m->numbers[i] = cast_to(&integers[i], any_bits(m->choices));
        tw_uint(data, integers[i].size, m->numbers[i].bits);
    }
    add_field(m, "u8 bytes[16]", BYTES, false);
    for (size_t i = 0; i < BYTES; i += 2)
        if (tw_one_in(m->choices, 2)) m->bytes[i + tw_below(m->choices, 2)] = (uint8_t)(7 * i + 1);
    tw_append(data, m->bytes, BYTES);
    add_field(m, "u32 elements[3]", sizeof m->elements, false);
    for (size_t i = 0; i < ELEMENTS; i++)
        tw_uint(data, 4, m->elements[i] = (uint32_t)any_bits(m->choices));
    add_field(m, "char text[8]", 8, true);
    memcpy(m->inline_text, "abcdefgh", tw_below(m->choices, 9));
    tw_append(data, m->inline_text, 8);

    bool is_relative = tw_one_in(m->choices, 2);
    size_t length = tw_below(m->choices, 9);
    add_field(m, is_relative ? "__rel_loc char[] name" : "__data_loc char[] name", 4, true);
    memcpy(m->dynamic_text, "stuvwxyz", length);
    tw_uint(data, 4, (length + 1) << 16 | (is_relative ? 0 : data->size + 4));
    tw_cstring(data, m->dynamic_text);
}

static value add_literal(struct maker *m) {
    static const char *const suffixes[] = {"", "U", "L", "ULL"};
    c_type type = (c_type)tw_below(m->choices, 4);
    uint64_t number = any_bits(m->choices) & (type <= UNSIGNED ? UINT32_MAX : UINT64_MAX);
    size_t base = tw_below(m->choices, 3);
    if (!base && type == LONG) number &= INT64_MAX;
    say(&m->arguments,
        base == 0   ? "%" PRIu64 "%s"
        : base == 1 ? "0x%" PRIx64 "%s"
                    : "0%" PRIo64 "%s",
        number, suffixes[type]);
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
    if (precedence < outer) say(&m->arguments, "(");
    value left = add_term(m, depth, precedence), result;
    say(&m->arguments, " %s ", token);
    if (precedence == 8) {
        unsigned count = (unsigned)tw_below(m->choices, left.type <= UNSIGNED ? 32 : 64);
        say(&m->arguments, "%u", count);
        bool is_signed = left.type == INT || left.type == LONG;
        result = as(left.type, token[0] == '<' ? left.bits << count
                               : is_signed     ? (uint64_t)((int64_t)left.bits >> count)
                                               : left.bits >> count);
    } else {
        value right = add_term(m, depth, precedence + 1);
        bool is_skipped = precedence <= 2 && (left.bits != 0) == (token[0] == '|');
        result = calculate(token, left, right);
        result.is_missing |= right.is_missing && !is_skipped;
    }
    if (precedence < outer) say(&m->arguments, ")");
    result.is_missing |= left.is_missing;
    return result;
}

static value add_choice(struct maker *m, size_t depth, unsigned outer) {
    if (outer) say(&m->arguments, "(");
    value condition = add_term(m, depth, 1);
    say(&m->arguments, " ? ");
    value first = add_term(m, depth, 0);
    say(&m->arguments, " : ");
    value second = add_term(m, depth, 0), chosen = condition.bits ? first : second;
    if (outer) say(&m->arguments, ")");
    value result = as(first.type > second.type ? first.type : second.type, chosen.bits);
    result.is_missing = condition.is_missing || chosen.is_missing;
    return result;
}

static value add_prefixed(struct maker *m, size_t depth) {
    const struct integer *integer = &TW_ANY(m->choices, integers);
    size_t kind = tw_below(m->choices, 5);
    const char *const prefixes[] = {"- ", "~", "!", "(bool)"};
    if (kind < 4)
        say(&m->arguments, "%s", prefixes[kind]);
    else
        say(&m->arguments, "(%s)", integer->name);
    value operand = add_term(m, depth, UNARY);
    const value results[] = {as(operand.type, 0 - operand.bits), as(operand.type, ~operand.bits),
                             as(INT, !operand.bits), as(INT, operand.bits != 0),
                             cast_to(integer, operand.bits)};
    return (value){results[kind].type, results[kind].bits, operand.is_missing};
}

static value add_element(struct maker *m, size_t depth) {
    say(&m->arguments, "REC->elements[");
    value index = add_term(m, depth, 0);
    say(&m->arguments, "]");
    if (index.is_missing || index.bits >= ELEMENTS) return (value){UNSIGNED, .is_missing = true};
    return as(UNSIGNED, m->elements[index.bits]);
}

static value add_term(struct maker *m, size_t depth, unsigned outer) {
    size_t field = tw_below(m->choices, TW_COUNT(integers));
    switch (tw_below(m->choices, depth ? 16 : 4)) {
    case 0:
    case 1: say(&m->arguments, "REC->n%zu", field); return m->numbers[field];
    case 2: return add_literal(m);
    case 3:
        say(&m->arguments, field % 2 ? "sizeof(REC->n%zu)" : "sizeof( REC->n%zu )", field);
        return as(UNSIGNED_LONG, integers[field].size);
    case 4:
        say(&m->arguments, "__get_dynamic_array_len(name)");
        return as(UNSIGNED, strlen(m->dynamic_text) + 1);
    case 5: return add_element(m, depth - 1);
    case 6:
    case 7: return add_choice(m, depth - 1, outer);
    case 8:
    case 9: return add_prefixed(m, depth - 1);
    default: return add_binary(m, depth - 1, outer);
    }
}

/* NOLINTEND(misc-no-recursion) */

static value add_argument(struct maker *m, unsigned outer) {
    say(&m->arguments, ", ");
    value result = add_term(m, tw_below(m->choices, 5), outer);
    m->made.has_no_text |= result.is_missing;
    return result;
}

/* Adds a width or a precision to the format, and the number that it stands for to `plain`. */
static void add_amount(struct maker *m, tw_buffer *plain, const char *mark) {
    int amount = 1 + (int)tw_below(m->choices, 24) - !!*mark;
    if (tw_one_in(m->choices, 2)) return;
    say(plain, "%s%d", mark, amount);
    if (tw_one_in(m->choices, 3)) {
        say(&m->string, "%s*", mark);
        say(&m->arguments, ", %d", amount);
    } else {
        say(&m->string, "%s%d", mark, amount);
    }
}

/* Gives the start of the same conversion for the host's printf. */
static tw_buffer begin_conversion(struct maker *m, const char *flags, bool takes_precision) {
    tw_buffer plain = {0};
    say(&plain, "%%");
    for (; *flags; flags++)
        if (tw_one_in(m->choices, 4)) say(&plain, "%c", *flags);
    tw_append(&m->string, plain.data, plain.size);
    add_amount(m, &plain, "");
    if (takes_precision) add_amount(m, &plain, ".");
    return plain;
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void add_integer(struct maker *m) {
    static const char *const lengths[] = {"hh", "hh", "h", "h", "", "", "l", "z"};
    size_t type = tw_below(m->choices, TW_COUNT(integers));
    const char *letters = integers[type].is_signed ? "didi" : "uxXo";
    char letter = letters[tw_below(m->choices, 4)];
    tw_buffer plain = begin_conversion(m,
                                       integers[type].is_signed ? "-0+ "
                                       : letter == 'u'          ? "-0"
                                                                : "-0#",
                                       true);
    say(&m->string, "%s%c", lengths[type], letter);
    say(&plain, "ll%c", letter);
    tw_uint(&plain, 1, 0);
    unsigned long long bits = cast_to(&integers[type], add_argument(m, 0).bits).bits;
    say(&m->made.text, (const char *)plain.data, bits);
    tw_release(&plain);
}

static void add_flags(struct maker *m, tw_buffer *text) {
    size_t field = 2 * tw_below(m->choices, 4) + 1;
    uint64_t left = m->numbers[field].bits;
    say(&m->arguments, ", __print_flags(REC->n%zu, \"|\"", field);
    for (size_t i = 0, count = tw_below(m->choices, 6); i < count; i++) {
        uint64_t mask = (uint64_t)tw_below(m->choices, 4) << tw_below(m->choices, 9);
        say(&m->arguments, ", { (gfp_t)(%" PRIu64 "), \"F%zu\" }", mask, i);
        if (!mask || (left & mask) != mask) continue;
        say(text, "%sF%zu", text->size ? "|" : "", i);
        left &= ~mask;
    }
    say(&m->arguments, ")");
    if (left) say(text, "%s0x%" PRIx64, text->size ? "|" : "", left);
}

static void add_symbolic(struct maker *m, tw_buffer *text) {
    int32_t number = (int32_t)m->numbers[4].bits;
    say(&m->arguments, ", __print_symbolic(REC->n4, { UNDEFINED, \"never\" }");
    for (size_t i = 0, count = tw_below(m->choices, 6); i < count; i++) {
        int32_t row = (int32_t)tw_below(m->choices, 7) - 3;
        say(&m->arguments, ", { %" PRId32 ", \"S%zu\" }", row, i);
        if (row == number && !text->size) say(text, "S%zu", i);
    }
    say(&m->arguments, tw_one_in(m->choices, 2) ? ", { -1, ((void *)0) })" : ")");
    if (!text->size) say(text, "0x%" PRIx32, (uint32_t)number);
}

static void add_dump(struct maker *m, tw_buffer *text) {
    size_t kind = tw_below(m->choices, 3), most = kind ? BYTES : ELEMENTS;
    size_t count = tw_below(m->choices, most + 2);
    m->made.has_no_text |= count > most;
    say(&m->arguments,
        kind == 0   ? ", __print_array(REC->elements, %zu, sizeof(u32))"
        : kind == 1 ? ", __print_hex(REC->bytes, %zu)"
                    : ", __print_hex_str(REC->bytes, %zu)",
        count);
    for (size_t i = 0; i < count && i < most; i++)
        say(text, kind ? "%s%02x" : "%s%u", i && kind < 2 ? " " : "",
            kind ? m->bytes[i] : m->elements[i]);
}

static void add_plain_string(struct maker *m, tw_buffer *text) {
    const char *const terms[] = {"REC->text", "__get_str(name)", "\"a\\\"\" \"b\""};
    const char *const texts[] = {m->inline_text, m->dynamic_text, "a\"b"};
    size_t first = tw_below(m->choices, 3), second = tw_below(m->choices, 3);
    bool is_first = add_argument(m, 1).bits;
    say(&m->arguments, " ? %s : %s", terms[first], terms[second]);
    say(text, "%s", texts[is_first ? first : second]);
}

/* inet_ntop also takes six groups of zeros for the start of an address of IPv4. */
static void add_address(struct maker *m, tw_buffer *text) {
    static const uint8_t zeros[12];
    char address[INET6_ADDRSTRLEN];
    bool is_ipv4 = tw_one_in(m->choices, 4) || !memcmp(m->bytes, zeros, sizeof zeros);
    say(&m->string, is_ipv4 ? "pI4" : "pI6c");
    say(&m->arguments, ", REC->bytes");
    say(text, "%s", inet_ntop(is_ipv4 ? AF_INET : AF_INET6, m->bytes, address, sizeof address));
}

static void add_text(struct maker *m) {
    void (*const kinds[])(struct maker *, tw_buffer *) = {add_plain_string, add_flags, add_symbolic,
                                                          add_dump, add_address};
    void (*add)(struct maker *, tw_buffer *) = TW_ANY(m->choices, kinds);
    tw_buffer plain = begin_conversion(m, "-", add == add_plain_string), text = {0};
    if (add != add_address) say(&m->string, "s");
    add(m, &text);
    tw_cstring(&plain, "s");
    tw_uint(&text, 1, 0);
    bool is_nameless = add == add_symbolic && text.data[0] == '0'; /* which perf does not pad */
    say(&m->made.text, is_nameless ? "%s" : (const char *)plain.data, (const char *)text.data);
    tw_release(&plain);
    tw_release(&text);
}

tw_print_format tw_make_print_format(tw_choices *choices, bool big_endian,
                                     const pd_bytes *print_fmt) {
    struct maker m = {choices, .made.data.big_endian = big_endian};
    add_fields(&m);
    for (size_t left = print_fmt ? 0 : 1 + tw_below(choices, 4); left; left--) {
        (tw_one_in(choices, 3) ? add_text : add_integer)(&m);
        bool has_percent = tw_one_in(choices, 4);
        say(&m.string, "%s", has_percent ? "%% " : ";");
        say(&m.made.text, "%s", has_percent ? "% " : ";");
    }
    say(&m.made.format, "\nprint fmt: ");
    if (print_fmt) {
        tw_append(&m.made.format, print_fmt->data, print_fmt->size);
    } else {
        say(&m.made.format, "\"");
        tw_append(&m.made.format, m.string.data, m.string.size);
        say(&m.made.format, "\"");
        tw_append(&m.made.format, m.arguments.data, m.arguments.size);
    }
    tw_release(&m.string);
    tw_release(&m.arguments);
    return m.made;
}

void tw_print_format_free(tw_print_format *made) {
    tw_release(&made->format);
    tw_release(&made->data);
    tw_release(&made->text);
}
