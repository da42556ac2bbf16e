#include "container/tracepoint.h"

#include "common/words.h"

/* The format is applied to every sample, so these bound how far it can multiply the work. */
enum { MOST_FIELDS = PD_OR_TINY(256, 14), LONGEST_NAME = PD_OR_TINY(128, 24), MOST_OVERLAP = 4 };

/* The parts of a field's declaration, such as "__data_loc unsigned char[] name". */
struct declaration {
    pd_bytes name;
    uint64_t count; /* of an array, where it is given as a number */
    size_t width;   /* of the type, where it is a known one */
    bool is_char, is_unsigned, is_pointer;
};

size_t pd_width_of_type(pd_bytes word, size_t width, size_t long_size) {
    static const struct {
        const char *suffix;
        size_t width;
    } widths[] = {{"char", 1}, {"bool", 1}, {"8", 1},    {"8_t", 1}, {"short", 2}, {"16", 2},
                  {"16_t", 2}, {"32", 4},   {"32_t", 4}, {"64", 8},  {"64_t", 8}};
    if (pd_bytes_are(word, "long")) return width ? 8 : long_size;
    if (pd_bytes_are(word, "int") && !width) return 4;
    for (size_t i = 0; i < PD_COUNT_OF(widths); i++)
        if (pd_ends_with(word, widths[i].suffix)) width = widths[i].width;
    return width;
}

static void note_type_word(struct declaration *declared, pd_bytes word, size_t long_size) {
    declared->is_char |= pd_bytes_are(word, "char");
    declared->is_unsigned |= pd_bytes_are(word, "unsigned");
    declared->width = pd_width_of_type(word, declared->width, long_size);
}

static struct declaration parse_declaration(pd_cursor c, size_t long_size, pd_trace_field *field) {
    struct declaration declared = {0};
    if (pd_accept(&c, "__data_loc")) field->location = PD_TRACE_DATA_LOC;
    if (pd_accept(&c, "__rel_loc")) field->location = PD_TRACE_REL_LOC;
    field->is_array = field->location != PD_TRACE_INLINE;
    while (c.left) {
        pd_bytes word = pd_take_identifier(&c);
        if (word.size) {
            note_type_word(&declared, declared.name, long_size);
            declared.name = word;
        } else if (pd_accept(&c, "[")) {
            pd_cursor count = pd_cursor_over(pd_take_until(&c, ']'), false);
            declared.count = pd_take_number(&count, 10);
            if (count.left) declared.count = 0;
            field->is_array = true;
        } else {
            declared.is_pointer |= pd_u8(&c) == '*';
        }
    }
    return declared;
}

/* Takes a setting such as "\toffset:8;", and returns its number. */
static uint64_t take_setting(pd_cursor *line, const char *key) {
    pd_skip_blanks(line);
    if (!pd_accept(line, key)) pd_fail(line);
    pd_skip_blanks(line);
    uint64_t value = pd_take_number(line, 10);
    pd_accept(line, ";");
    return value;
}

static bool is_number_size(uint64_t size) {
    return size == 1 || size == 2 || size == 4 || size == 8;
}

static bool parse_field(pd_cursor line, size_t long_size, pd_trace_field *field) {
    pd_skip_blanks(&line);
    pd_cursor text = pd_cursor_over(pd_take_until(&line, ';'), false);
    struct declaration declared = parse_declaration(text, long_size, field);
    field->name = pd_bytes_at(declared.name.data, pd_clamp(declared.name.size, LONGEST_NAME));
    field->offset = take_setting(&line, "offset:");
    field->size = take_setting(&line, "size:");
    if (line.failed || !field->name.size) return false;

    field->shown = take_setting(&line, "signed:") ? PD_VALUE_SIGNED : PD_VALUE_UNSIGNED;
    if (declared.is_pointer) field->shown = PD_VALUE_HEX;
    field->is_array |= !is_number_size(field->size);
    uint64_t width = declared.is_pointer ? long_size : declared.width;
    if (declared.count && field->location == PD_TRACE_INLINE) width = field->size / declared.count;
    if (is_number_size(width)) field->element_size = (uint8_t)width;
    if (field->is_array && width == 1 && declared.is_char && !declared.is_unsigned)
        field->shown = PD_VALUE_TEXT;
    return true;
}

static pd_bytes join_name(pd_context *cx, pd_bytes system, pd_bytes name) {
    char joined[2 * LONGEST_NAME + 1];
    pd_byte_writer w = pd_byte_writer_over(joined, sizeof joined);
    pd_write_bytes(&w, pd_bytes_at(system.data, pd_clamp(system.size, LONGEST_NAME)));
    pd_write_u8(&w, ':');
    pd_write_bytes(&w, pd_bytes_at(name.data, pd_clamp(name.size, LONGEST_NAME)));
    return pd_keep(cx, pd_written(&w));
}

bool pd_parse_tracepoint(pd_context *cx, pd_bytes system, pd_cursor text, size_t long_size,
                         pd_tracepoint *tracepoint) {
    *tracepoint =
        (pd_tracepoint){.big_endian = text.big_endian, .long_size = long_size == 4 ? 4 : 8};
    if (!pd_accept(&text, "name:")) return false;
    pd_skip_blanks(&text);
    pd_bytes name = pd_take_until(&text, '\n');
    tracepoint->id = take_setting(&text, "ID:");
    if (text.failed) return false;
    tracepoint->name = join_name(cx, system, name);

    while (text.left && !pd_accept(&text, "print fmt:")) {
        pd_cursor line = pd_cursor_over(pd_take_until(&text, '\n'), false);
        pd_skip_blanks(&line);
        pd_trace_field field = {0};
        if (tracepoint->fields.count == MOST_FIELDS || !pd_accept(&line, "field:") ||
            !parse_field(line, long_size, &field))
            continue;
        if (!PD_APPEND(cx, &tracepoint->fields, field)) return false;
    }
    tracepoint->print_format = pd_rest(&text);
    return true;
}

const pd_trace_field *pd_trace_field_named(const pd_tracepoint *tracepoint, pd_bytes name) {
    for (size_t i = 0; i < tracepoint->fields.count; i++)
        if (pd_bytes_equal(PD_AT(&tracepoint->fields, i).name, name))
            return &PD_AT(&tracepoint->fields, i);
    return NULL;
}

static uint64_t take_number(pd_cursor *c, const pd_trace_field *field, size_t size) {
    return field->shown == PD_VALUE_SIGNED ? (uint64_t)pd_sint(c, size) : pd_uint(c, size);
}

static pd_value value_of(const pd_trace_field *field, pd_cursor data) {
    pd_value value = {.kind = field->shown, .name = field->name};
    if (!field->is_array) {
        PD_ASSERT(data.left); /* a field with no size counts as an array */
        value.number = take_number(&data, field, data.left);
    } else if (field->shown == PD_VALUE_TEXT) {
        value.bytes = pd_take_until(&data, 0);
    } else {
        value.kind = field->element_size > 1 ? PD_VALUE_ARRAY : PD_VALUE_BYTES;
        value.bytes = pd_rest(&data);
    }
    return value;
}

static void emit_field(const pd_visitor *visitor, const pd_trace_field *field, pd_cursor data) {
    pd_value value = value_of(field, data);
    visitor->visit(visitor->context, &value);
    if (value.kind != PD_VALUE_ARRAY) return;
    while (data.left >= field->element_size)
        pd_emit_number(visitor, field->shown, NULL, take_number(&data, field, field->element_size));
    pd_emit_end(visitor);
}

void pd_emit_tracepoint(const pd_visitor *visitor, const pd_tracepoint *tracepoint, pd_bytes raw) {
    uint64_t allowance = pd_multiply_capped(raw.size, MOST_OVERLAP);
    for (size_t i = 0; i < tracepoint->fields.count; i++) {
        const pd_trace_field *field = &PD_AT(&tracepoint->fields, i);
        pd_cursor data = pd_locate_trace_field(field, pd_cursor_over(raw, tracepoint->big_endian));
        uint64_t cost = pd_max(data.left, 1);
        if (data.failed || cost > allowance) continue;
        allowance -= cost;
        emit_field(visitor, field, data);
    }
}

bool pd_read_trace_field(const pd_trace_field *field, pd_cursor raw, pd_value *value) {
    pd_cursor data = pd_locate_trace_field(field, raw);
    if (!data.failed) *value = value_of(field, data);
    return !data.failed;
}
