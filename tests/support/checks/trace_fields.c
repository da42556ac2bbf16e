#include "support/checks/trace_fields.h"

#include <string.h>

#include "support/checks/require.h"
#include "support/host/memory_host.h"
#include "support/writer/writer_tracing.h"

enum { MOST_FIELDS = 8, MOST_DATA = 24, MOST_OVERLAP = 4, AS_LONG = 16 };

static const struct type {
    const char *name;
    size_t width; /* 0 if only the kernel's source knows it */
} types[] = {{"char", 1},          {"const char", 1},
             {"unsigned char", 1}, {"u8", 1},
             {"bool", 1},          {"short", 2},
             {"__be16", 2},        {"int", 4},
             {"uint32_t", 4},      {"unsigned long", AS_LONG},
             {"long long", 8},     {"s64", 8},
             {"void *", AS_LONG},  {"char *", AS_LONG},
             {"struct page", 0}};

typedef enum form { PLAIN, COUNTED, COUNTED_BY_NAME, DATA_LOC, REL_LOC, FORMS } form;

struct field {
    const struct type *type;
    form form;
    size_t offset, size, count;
    bool is_signed;
    char name[2];
};

static struct field draw_field(tw_choices *choices, size_t number, tw_buffer *data) {
    static const size_t sizes[] = {1, 2, 4, 8, 0, 3, 12, 16};
    struct field field = {&TW_ANY(choices, types), .name = {(char)('a' + number)}};
    field.form = (form)tw_below(choices, FORMS);
    bool is_located = field.form == DATA_LOC || field.form == REL_LOC;
    field.offset = tw_one_in(choices, 2) ? tw_below(choices, data->size + 2) : 0;
    field.size = is_located ? 4 : TW_ANY(choices, sizes);
    field.count = field.form == COUNTED ? tw_below(choices, 5) : 0;
    field.is_signed = tw_one_in(choices, 2);
    size_t length = is_located ? tw_below(choices, data->size + 2) : 0;
    if (is_located) tw_set(data, field.offset, 4, length << 16 | tw_below(choices, 8));
    return field;
}

static void declare(tw_buffer *format, const struct field *field) {
    const char *location = field->form == DATA_LOC  ? "__data_loc "
                           : field->form == REL_LOC ? "__rel_loc "
                                                    : "";
    char bounds[32] = "", line[160];
    if (field->form == COUNTED) (void)snprintf(bounds, sizeof bounds, "[%zu]", field->count);
    if (field->form == COUNTED_BY_NAME) (void)snprintf(bounds, sizeof bounds, "[2 * LENGTH]");
    (void)snprintf(line, sizeof line, "\tfield:%s%s%s %s%s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n",
                   location, field->type->name, *location ? "[]" : "", field->name, bounds,
                   field->offset, field->size, field->is_signed);
    tw_append(format, line, strlen(line));
}

/* False if the field lies outside the data. One of size 0 takes the rest. */
static bool locate(const struct field *field, const tw_buffer *data, tw_buffer *content) {
    size_t start = field->offset, size = field->size;
    if (start + size > data->size) return false;
    if (!size) size = data->size - start;
    if (field->form == DATA_LOC || field->form == REL_LOC) {
        size_t location = (size_t)tw_get(data, start, 4);
        start = location % 0x10000 + (field->form == REL_LOC ? start + 4 : 0);
        size = location >> 16;
    }
    if (start + size > data->size) return false;
    *content = (tw_buffer){data->data + start, size, .big_endian = data->big_endian};
    return true;
}

static void list_value(void *list, const pd_value *value) {
    TW_PUT(list, "1811", value->kind, value->number, value->name.size, value->bytes.size);
    tw_append(list, value->name.data, value->name.size);
    tw_append(list, value->bytes.data, value->bytes.size);
}

static pd_value number_at(const struct field *field, const tw_buffer *content, size_t offset,
                          size_t width) {
    uint64_t number = tw_get(content, offset, width), sign = UINT64_C(1) << (8 * width - 1);
    if (strchr(field->type->name, '*')) return (pd_value){.kind = PD_VALUE_HEX, .number = number};
    if (!field->is_signed) return (pd_value){.kind = PD_VALUE_UNSIGNED, .number = number};
    return (pd_value){.kind = PD_VALUE_SIGNED, .number = (number ^ sign) - sign};
}

static bool is_number_size(size_t size) {
    return size == 1 || size == 2 || size == 4 || size == 8;
}

/* A count in the declaration says more of the elements' width than the type's name does. */
static void predict(tw_buffer *list, const struct field *field, const tw_buffer *content,
                    size_t long_size) {
    size_t width = field->type->width == AS_LONG ? long_size : field->type->width;
    if (field->count) width = field->size / field->count;
    pd_value value = {.kind = PD_VALUE_BYTES, .bytes = tw_view(content)};
    if (field->form == PLAIN && is_number_size(field->size)) {
        value = number_at(field, content, 0, field->size);
    } else if (width == 1 && strstr(field->type->name, "char") &&
               !strstr(field->type->name, "unsigned")) {
        value.kind = PD_VALUE_TEXT;
        value.bytes.size = strnlen((const char *)content->data, content->size);
    } else if (width > 1 && is_number_size(width)) {
        value.kind = PD_VALUE_ARRAY;
    }
    value.name = (pd_bytes){(const uint8_t *)field->name, 1};
    list_value(list, &value);
    if (value.kind != PD_VALUE_ARRAY) return;
    for (size_t offset = 0; offset + width <= content->size; offset += width) {
        value = number_at(field, content, offset, width);
        list_value(list, &value);
    }
    list_value(list, &(pd_value){.kind = PD_VALUE_END});
}

static tw_buffer decode(const tw_buffer *format, const tw_buffer *data, size_t long_size) {
    tw_recording *r = tw_new(data->big_endian);
    tw_add_tracepoint(r, "sched:one", 300, "")->format = tw_view(format);
    tw_set_tracing_data(r, long_size, "", "", "");
    tw_round(r);
    tw_image image = tw_write(r, &(tw_layout){0});
    test_source source = test_source_of(&image);
    test_heap heap = {0};
    pd_memory memory = test_heap_memory(&heap);
    pd_input input = test_source_input(&source);
    pd_reader *reader = pd_open(&memory, &input, NULL);
    tw_buffer list = {0};
    REQUIRE(pd_visit_tracepoint(reader, pd_reader_recording(reader)->events[0], tw_view(data),
                                &(pd_visitor){&list, list_value}),
            "a tracepoint has its format");
    pd_close(reader);
    tw_image_free(&image);
    tw_free(r);
    return list;
}

void test_check_trace_fields(tw_choices choices) {
    static const uint8_t bytes[] = {0, 0, 0x80, 0xff, 0x7f, 'x'};
    tw_buffer data = {.big_endian = tw_one_in(&choices, 2)}, format = {0}, wanted = {0};
    size_t long_size = tw_one_in(&choices, 2) ? 4 : 8, count = 1 + tw_below(&choices, MOST_FIELDS);
    for (size_t left = 1 + tw_below(&choices, MOST_DATA); left; left--)
        tw_uint(&data, 1, TW_ANY(&choices, bytes));
    struct field fields[MOST_FIELDS];
    tw_append(&format, "name: one\nID: 300\n", strlen("name: one\nID: 300\n"));
    for (size_t i = 0; i < count; i++) {
        fields[i] = draw_field(&choices, i, &data);
        declare(&format, &fields[i]);
    }
    /* Fields may cover the data a few times over, and an empty one counts as a byte. */
    for (size_t i = 0, covered = 0; i < count; i++) {
        tw_buffer content;
        if (!locate(&fields[i], &data, &content)) continue;
        size_t cost = content.size ? content.size : 1;
        if (covered + cost > MOST_OVERLAP * data.size) continue;
        covered += cost;
        predict(&wanted, &fields[i], &content, long_size);
    }
    tw_buffer got = decode(&format, &data, long_size);
    REQUIRE(tw_same(tw_view(&got), tw_view(&wanted)), "each field has the value at its place");
    tw_release(&got);
    tw_release(&wanted);
    tw_release(&format);
    tw_release(&data);
}
