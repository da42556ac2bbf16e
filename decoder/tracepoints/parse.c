/* Parses the part of C that tracepoint formats use, by recursive descent. */
#include "tracepoints/expression.h"

#include "common/words.h"

typedef pd_expression_parser parser;

static const pd_integer_type int_type = {4, true};

/* NOLINTBEGIN(misc-no-recursion): parse_unary and parse_binary count the depth. */

void pd_refuse_format(parser *p, const char *fault) {
    if (!p->fault) {
        p->fault = fault;
        p->left_at_fault = p->text.left;
    }
    pd_fail(&p->text);
}

static uint8_t peek(parser *p) {
    while (pd_accept(&p->text, " ") || pd_accept(&p->text, "\t") || pd_accept(&p->text, "\n"))
        continue;
    return pd_peek(&p->text);
}

bool pd_accept_token(parser *p, const char *token) {
    return peek(p) && pd_accept(&p->text, token);
}

static void expect(parser *p, const char *token) {
    if (!pd_accept_token(p, token)) pd_refuse_format(p, "syntax that is not supported");
}

static pd_bytes take_word(parser *p) {
    (void)peek(p);
    return pd_take_identifier(&p->text);
}

static uint8_t take_character(pd_cursor *text) {
    if (pd_accept(text, "\\n")) return '\n';
    if (pd_accept(text, "\\t")) return '\t';
    if (pd_accept(text, "\\0")) return 0;
    (void)pd_accept(text, "\\");
    return pd_u8(text);
}

pd_bytes pd_parse_string(parser *p) {
    pd_buffer text = {0};
    do {
        expect(p, "\"");
        while (p->text.left && pd_peek(&p->text) != '"')
            if (!PD_APPEND(p->cx, &text, take_character(&p->text))) break;
        if (!pd_accept(&p->text, "\"")) pd_refuse_format(p, "a string with no end");
    } while (peek(p) == '"');
    pd_bytes kept = pd_keep(p->cx, pd_buffer_bytes(&text));
    PD_VECTOR_RELEASE(p->cx, &text);
    return kept;
}

/* After a fault there may be no such expression, and then this gives a zero. */
static pd_expression at(const parser *p, uint32_t index) {
    return index < p->expressions->all.count ? PD_AT(&p->expressions->all, index)
                                             : (pd_expression){.type = int_type};
}

static bool has_room(parser *p) {
    if (p->expressions->all.count + p->expressions->names.count >= PD_MAX_FORMAT_ITEMS)
        pd_refuse_format(p, "too many terms");
    return !p->fault;
}

static uint32_t add(parser *p, pd_expression expression) {
    if (has_room(p) && !PD_APPEND(p->cx, &p->expressions->all, expression))
        pd_refuse_format(p, "no memory");
    return (uint32_t)p->expressions->all.count - 1;
}

static uint32_t add_number(parser *p, uint64_t number, pd_integer_type type) {
    return add(p, (pd_expression){PD_OP_NUMBER, type, .number = pd_convert(number, type)});
}

/* The operands are the last expressions that were added, so a constant can take their place. */
static uint32_t combine(parser *p, pd_expression expression, size_t operand_count) {
    bool is_constant = !pd_is_helper(expression.operation);
    for (size_t i = 0; i < operand_count; i++) {
        pd_expression operand = at(p, expression.operands[i]);
        is_constant &= operand.operation == PD_OP_NUMBER;
        expression.depth = (uint8_t)pd_max(expression.depth, operand.depth + 1u);
    }
    if (expression.depth > PD_MAX_EXPRESSION_DEPTH) pd_refuse_format(p, "too deep an expression");
    if (p->fault || !is_constant) return add(p, expression);

    pd_evaluation evaluation = {.expressions = p->expressions};
    uint64_t number = pd_evaluate_number(&evaluation, &expression);
    if (evaluation.fault) return add(p, expression);
    PD_TRUNCATE(&p->expressions->all, p->expressions->all.count - operand_count);
    return add_number(p, number, expression.type);
}

static uint32_t combine_two(parser *p, pd_operation operation, uint32_t left, uint32_t right) {
    pd_integer_type type = pd_common_type(at(p, left).type, at(p, right).type);
    switch (operation) {
    case PD_OP_SHIFT_LEFT:
    case PD_OP_SHIFT_RIGHT: type = pd_common_type(at(p, left).type, int_type); break;
    case PD_OP_LESS:
    case PD_OP_AT_MOST:
    case PD_OP_GREATER:
    case PD_OP_AT_LEAST:
    case PD_OP_EQUAL:
    case PD_OP_UNEQUAL:
    case PD_OP_AND:
    case PD_OP_OR: type = int_type; break;
    default: break;
    }
    return combine(p, (pd_expression){operation, type, .operands = {left, right}}, 2);
}

static pd_integer_type long_type(const parser *p, bool is_signed) {
    return (pd_integer_type){p->expressions->tracepoint.long_size, is_signed};
}

/* A literal has the first type that holds it, of those that its base and suffix allow. */
static uint32_t parse_integer(parser *p) {
    pd_cursor word = pd_cursor_over(take_word(p), false);
    bool is_hex = pd_accept(&word, "0x") || pd_accept(&word, "0X");
    unsigned base = is_hex ? 16 : pd_peek(&word) == '0' ? 8 : 10;
    uint64_t number = pd_take_number(&word, base), longs = 0;
    pd_integer_type type = int_type;
    while (word.left) {
        if (pd_accept(&word, "u") || pd_accept(&word, "U"))
            type.is_signed = false;
        else if (pd_accept(&word, "l") || pd_accept(&word, "L"))
            type.size = longs++ ? 8 : long_type(p, true).size;
        else
            pd_fail(&word);
    }
    if (word.failed) pd_refuse_format(p, "a malformed number");
    if (number > (base == 10 && type.is_signed ? INT32_MAX : UINT32_MAX)) type.size = 8;
    type.is_signed &= !(number >> (8 * type.size - 1));
    return add_number(p, number, type);
}

struct type_name {
    pd_integer_type type; /* its size is 0 for a typedef that only the kernel's source defines */
    bool is_pointer, is_bool;
    size_t words;
};

static struct type_name take_type_name(parser *p) {
    struct type_name name = {.type.is_signed = true};
    for (pd_bytes word; (word = take_word(p)).size; name.words++) {
        pd_cursor letters = pd_cursor_over(word, false);
        (void)pd_accept(&letters, "__");
        name.type.size = (uint8_t)pd_width_of_type(word, name.type.size, long_type(p, true).size);
        name.type.is_signed &= pd_peek(&letters) != 'u' && !pd_bytes_are(word, "size_t");
        name.is_bool |= pd_is_word_in(word, "bool _Bool");
        if (pd_is_word_in(word, "unsigned uint") && !name.type.size) name.type.size = 4;
    }
    while (pd_accept_token(p, "*")) name.is_pointer = true;
    return name;
}

static bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

/* After an opening bracket. No typedef is declared, so a lone word that is no known type counts as
 * one only if what follows the bracket cannot be an operator. */
static bool take_cast(parser *p, struct type_name *name) {
    pd_cursor start = p->text;
    *name = is_digit(peek(p)) ? (struct type_name){0} : take_type_name(p);
    if (name->words && pd_accept_token(p, ")")) {
        bool is_type = name->words > 1 || name->is_pointer || name->type.size;
        (void)peek(p);
        pd_cursor next = p->text;
        if (is_type || pd_take_identifier(&next).size || pd_accept(&next, "(") ||
            pd_accept(&next, "~"))
            return true;
    }
    p->text = start;
    return false;
}

static uint32_t parse_unary(parser *p);

static uint32_t parse_cast(parser *p, struct type_name name) {
    uint32_t operand = parse_unary(p);
    if (name.is_pointer && !p->fault) {
        PD_AT(&p->expressions->all, operand).element_size = name.type.size;
        return operand;
    }
    if (name.is_bool) return combine_two(p, PD_OP_UNEQUAL, operand, add_number(p, 0, int_type));
    if (!name.type.size) return operand;
    return combine(p, (pd_expression){PD_OP_CAST, name.type, .operands = {operand}}, 1);
}

static uint32_t parse_field_name(parser *p) {
    const pd_trace_field *field = pd_trace_field_named(&p->expressions->tracepoint, take_word(p));
    if (!field) {
        pd_refuse_format(p, "a field that the tracepoint lacks");
        return 0;
    }
    pd_integer_type type = {(uint8_t)field->size, field->shown == PD_VALUE_SIGNED};
    return add(p, (pd_expression){PD_OP_FIELD, field->is_array ? long_type(p, false) : type,
                                  field->element_size, .field = field});
}

static uint32_t parse_sizeof(parser *p) {
    pd_cursor start = p->text;
    struct type_name name = take_type_name(p);
    uint64_t size = name.is_pointer ? long_type(p, false).size : name.type.size;
    if (peek(p) != ')') {
        p->text = start;
        pd_expression operand = at(p, pd_parse_expression(p));
        size = operand.field ? operand.field->size : operand.type.size;
    }
    if (!size) pd_refuse_format(p, "the size of an unknown type");
    return add_number(p, size, long_type(p, false));
}

/* A row that has no name ends the table. As in perf, one whose value is an undefined name
 * matches nothing. */
static void parse_table(parser *p, pd_expression *call) {
    pd_expressions *expressions = p->expressions;
    call->first_name = (uint32_t)expressions->names.count;
    for (bool has_ended = false; pd_accept_token(p, ",") && peek(p) != ')';) {
        size_t count = expressions->all.count;
        expect(p, "{");
        pd_expression value = {0}, name = {0};
        if (peek(p) != '}') value = at(p, pd_parse_expression(p));
        if (pd_accept_token(p, ",")) name = at(p, pd_parse_expression(p));
        expect(p, "}");
        if (value.operation != PD_OP_NUMBER ||
            (name.operation != PD_OP_STRING && name.operation != PD_OP_NUMBER))
            pd_refuse_format(p, "a table that is not constant");
        PD_TRUNCATE(&expressions->all, count);
        has_ended |= name.operation != PD_OP_STRING;
        if (has_ended || value.is_undefined || !has_room(p)) continue;
        if (call->operation == PD_OP_FLAGS && value.type.size == 4) value.number &= UINT32_MAX;
        call->name_count +=
            PD_APPEND(p->cx, &expressions->names, ((pd_value_name){value.number, name.text}));
    }
}

static uint32_t parse_arguments(parser *p, pd_operation operation, size_t count) {
    pd_expression call = {operation, .type = int_type};
    for (size_t i = 0; i < count; i++) {
        if (i) expect(p, ",");
        call.operands[i] = pd_parse_expression(p);
    }
    if (operation == PD_OP_FLAGS || operation == PD_OP_SYMBOLIC) parse_table(p, &call);
    return combine(p, call, count);
}

static uint32_t of_field(parser *p, pd_operation operation, uint32_t field) {
    return combine(p, (pd_expression){operation, {4, false}, .operands = {field}}, 1);
}

/* Like __print_array, with as many elements as the field holds. */
static uint32_t parse_dynamic_array(parser *p) {
    uint32_t field = parse_field_name(p), length = of_field(p, PD_OP_LENGTH, field);
    expect(p, ",");
    uint32_t size = pd_parse_expression(p), count = combine_two(p, PD_OP_DIVIDE, length, size);
    return combine(p, (pd_expression){PD_OP_ARRAY, int_type, .operands = {field, count, size}}, 3);
}

/* What stands between the brackets of a call. */
static uint32_t parse_call(parser *p, pd_bytes name) {
    if (pd_is_word_in(name, "__print_flags __print_flags_u64"))
        return parse_arguments(p, PD_OP_FLAGS, 2);
    if (pd_is_word_in(name, "__print_symbolic __print_symbolic_u64"))
        return parse_arguments(p, PD_OP_SYMBOLIC, 1);
    if (pd_bytes_are(name, "__print_hex")) return parse_arguments(p, PD_OP_HEX, 2);
    if (pd_bytes_are(name, "__print_hex_str")) return parse_arguments(p, PD_OP_HEX_STRING, 2);
    if (pd_bytes_are(name, "__print_array")) return parse_arguments(p, PD_OP_ARRAY, 3);
    if (pd_bytes_are(name, "__print_dynamic_array")) return parse_dynamic_array(p);
    if (pd_bytes_are(name, "sizeof")) return parse_sizeof(p);
    if (pd_is_word_in(name, "__get_str __get_rel_str __get_dynamic_array __get_rel_dynamic_array "
                            "__get_sockaddr __get_rel_sockaddr"))
        return parse_field_name(p);
    if (pd_is_word_in(name, "__get_dynamic_array_len __get_rel_dynamic_array_len"))
        return of_field(p, PD_OP_LENGTH, parse_field_name(p));
    if (pd_is_word_in(name, "__get_bitmask __get_rel_bitmask __get_cpumask __get_rel_cpumask"))
        return of_field(p, PD_OP_BITMASK, parse_field_name(p));
    if (pd_bytes_are(name, "__builtin_expect")) {
        uint32_t value = pd_parse_expression(p);
        expect(p, ",");
        (void)take_word(p);
        return value;
    }
    pd_refuse_format(p, "a call of a function of the kernel's");
    return 0;
}

/* The kernel leaves some enumerators and variables by name. As in perf, they count as 0. */
static uint32_t parse_name(parser *p) {
    pd_bytes name = take_word(p);
    if (!name.size) pd_refuse_format(p, "syntax that is not supported");
    if (pd_bytes_are(name, "REC")) {
        expect(p, "->");
        return parse_field_name(p);
    }
    if (!pd_accept_token(p, "(")) {
        bool is_known = pd_is_word_in(name, "true false NULL");
        return add(p, (pd_expression){PD_OP_NUMBER, int_type, .is_undefined = !is_known,
                                      .number = pd_bytes_are(name, "true")});
    }
    uint32_t call = parse_call(p, name);
    expect(p, ")");
    return call;
}

static uint32_t parse_primary(parser *p) {
    if (is_digit(peek(p))) return parse_integer(p);
    if (peek(p) == '"')
        return add(p, (pd_expression){PD_OP_STRING, int_type, 1, .text = pd_parse_string(p)});
    if (pd_accept_token(p, "'")) {
        uint8_t character = take_character(&p->text);
        expect(p, "'");
        return add_number(p, character, int_type);
    }
    if (pd_accept_token(p, "(REC)->")) return parse_field_name(p);
    if (!pd_accept_token(p, "(")) return parse_name(p);
    struct type_name name;
    if (take_cast(p, &name)) return parse_cast(p, name);
    uint32_t inner = pd_parse_expression(p);
    expect(p, ")");
    return inner;
}

static uint32_t element_of(parser *p, uint32_t array, uint32_t index) {
    pd_expression items = at(p, array);
    if (!items.element_size) pd_refuse_format(p, "an array of an unknown type");
    pd_integer_type type = {items.element_size,
                            items.field && items.field->shown == PD_VALUE_SIGNED};
    return combine(p, (pd_expression){PD_OP_ELEMENT, type, .operands = {array, index}}, 2);
}

/* Each operator of one operand is written as one of two. */
static uint32_t parse_prefixed(parser *p) {
    static const struct {
        const char *token;
        int left;
        pd_operation operation;
    } prefixes[] = {{"-", 0, PD_OP_SUBTRACT},
                    {"+", 0, PD_OP_ADD},
                    {"~", -1, PD_OP_BIT_XOR},
                    {"!", 0, PD_OP_EQUAL}};
    for (size_t i = 0; i < PD_COUNT_OF(prefixes); i++) {
        if (!pd_accept_token(p, prefixes[i].token)) continue;
        uint32_t left = add_number(p, (uint64_t)prefixes[i].left, int_type);
        return combine_two(p, prefixes[i].operation, left, parse_unary(p));
    }
    /* Any field gives its bytes where a pointer is wanted. */
    (void)pd_accept_token(p, "&");
    uint32_t result = parse_primary(p);
    while (pd_accept_token(p, "[")) {
        result = element_of(p, result, pd_parse_expression(p));
        expect(p, "]");
    }
    return result;
}

static bool descend(parser *p) {
    if (++p->depth > PD_MAX_EXPRESSION_DEPTH) pd_refuse_format(p, "too deep an expression");
    return !p->fault;
}

static uint32_t parse_unary(parser *p) {
    uint32_t result = descend(p) ? parse_prefixed(p) : 0;
    p->depth--;
    return result;
}

/* A token comes before any other that it starts with. */
static const struct binary_operator {
    const char *token;
    unsigned precedence;
    pd_operation operation;
} binary_operators[] = {
    {"||", 1, PD_OP_OR},       {"&&", 2, PD_OP_AND},        {"|", 3, PD_OP_BIT_OR},
    {"^", 4, PD_OP_BIT_XOR},   {"&", 5, PD_OP_BIT_AND},     {"==", 6, PD_OP_EQUAL},
    {"!=", 6, PD_OP_UNEQUAL},  {"<<", 8, PD_OP_SHIFT_LEFT}, {">>", 8, PD_OP_SHIFT_RIGHT},
    {"<=", 7, PD_OP_AT_MOST},  {">=", 7, PD_OP_AT_LEAST},   {"<", 7, PD_OP_LESS},
    {">", 7, PD_OP_GREATER},   {"+", 9, PD_OP_ADD},         {"-", 9, PD_OP_SUBTRACT},
    {"*", 10, PD_OP_MULTIPLY}, {"/", 10, PD_OP_DIVIDE},     {"%", 10, PD_OP_REMAINDER}};

static const struct binary_operator *next_operator(parser *p) {
    (void)peek(p);
    for (size_t i = 0; i < PD_COUNT_OF(binary_operators); i++)
        if (pd_starts_with(pd_rest(&p->text), binary_operators[i].token))
            return &binary_operators[i];
    return NULL;
}

/* Takes operands for as long as the operators between them bind more tightly than `outer`. */
static uint32_t parse_binary(parser *p, unsigned outer) {
    uint32_t left = descend(p) ? parse_unary(p) : 0;
    for (const struct binary_operator *next;
         (next = next_operator(p)) && next->precedence > outer;) {
        expect(p, next->token);
        left = combine_two(p, next->operation, left, parse_binary(p, next->precedence));
    }
    p->depth--;
    return left;
}

uint32_t pd_parse_expression(parser *p) {
    uint32_t condition = parse_binary(p, 0);
    if (!pd_accept_token(p, "?")) return condition;
    (void)descend(p);
    uint32_t chosen = pd_parse_expression(p);
    expect(p, ":");
    uint32_t otherwise = pd_parse_expression(p);
    p->depth--;
    pd_integer_type type = pd_common_type(at(p, chosen).type, at(p, otherwise).type);
    return combine(
        p, (pd_expression){PD_OP_CHOICE, type, .operands = {condition, chosen, otherwise}}, 3);
}

/* NOLINTEND(misc-no-recursion) */
