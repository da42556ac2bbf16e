/* A tracepoint with fields of each kind in the manual's table, and the kernel's strings. */
#include <inttypes.h>
#include <string.h>

#include "support/generator/scrubbing/parts.h"
#include "support/writer/writer_tracing.h"

enum { ID = 7, COMMON_SIZE = 8, LONGEST_THREAD_NAME = 15 };

typedef enum fate { CLEARED, THREAD_NAME, CODE, AMOUNT, POINTER } fate;

static const struct tw_field_kind {
    const char *type, *name, *bounds;
    size_t size;
    fate fate;
} kinds[] = {{"int", "prev_pid", "", 4, CODE},
             {"long", "ret", "", 8, CODE},
             {"u16", "cpu", "", 2, CODE},
             {"size_t", "bytes_alloc", "", 8, AMOUNT},
             {"u32", "gfp_flags", "", 4, AMOUNT},
             {"unsigned long", "call_site", "", 8, POINTER},
             {"void *", "result", "", 8, POINTER},
             {"void *", "pages", "", 8, POINTER},
             {"u32", "pid_key", "", 4, CLEARED},
             {"u8", "rapid", "", 1, CLEARED},
             {"u64", "fd", "[1]", 8, CLEARED},
             {"u8", "oldcomm", "[8]", 8, CLEARED},
             {"char", "prev_comm", "[16]", 16, THREAD_NAME},
             {"char", "newcomm", "[4]", 4, THREAD_NAME},
             {"char", "reason", "[8]", 8, CLEARED},
             {"__data_loc char[]", "comm", "", 4, THREAD_NAME},
             {"__rel_loc char[]", "child_comm", "", 4, THREAD_NAME},
             {"__data_loc char[]", "filename", "", 4, CLEARED},
             {"__rel_loc u8[]", "id", "", 4, CLEARED}};

void tw_draw_tracepoint(tw_scrubbing *s) {
    /* The first two lie beyond any data, and the last has no place for its location. */
    static const char *const odd_fields[] = {TW_FIELD("int far", 4000, 4, 1),
                                             TW_FIELD("int far", 18446744073709551615, 4, 1),
                                             TW_FIELD("__data_loc char[] none", 2, 0, 0),
                                             "",
                                             "",
                                             ""};
    size_t odd = tw_below(&s->choices, TW_COUNT(odd_fields)), offset = COMMON_SIZE;
    const char *fields = odd_fields[odd];
    s->has_far_field = odd < 2;
    s->long_size = tw_one_in(&s->choices, 3) ? 4 : 8;
    s->is_system_call = tw_one_in(&s->choices, 4);
    s->field_count = 1 + tw_below(&s->choices, TW_MOST_FIELDS);
    for (size_t i = 0; i < s->field_count; i++) {
        const struct tw_field_kind *kind = s->fields[i] = &TW_ANY(&s->choices, kinds);
        fields = tw_format(s->r, "%s\tfield:%s %s%s;\toffset:%zu;\tsize:%zu;\tsigned:%zu;\n",
                           fields, kind->type, kind->name, kind->bounds, offset, kind->size,
                           tw_below(&s->choices, 2));
        offset += kind->size;
    }
    tw_add_tracepoint(s->r, s->is_system_call ? "syscalls:sys_exit" : "kmem:kmalloc", ID, fields);
}

/* A sample's data in both forms. The contents of dynamic fields go after the fixed part. */
struct data {
    tw_buffer original, scrubbed;
    size_t offset;
};

/* These two return whether the field loses a value. */
static bool set_number(tw_scrubbing *s, const struct tw_field_kind *kind, struct data *data) {
    static const uint64_t limits[] = {
        0, 1 << 22, UINT64_C(1) << 38, (uint64_t)-4095, (uint32_t)-4095, UINT64_C(1) << 32};
    uint64_t value = tw_one_in(&s->choices, kind->fate == POINTER ? 1 : 8)
                         ? tw_draw_address(s)
                         : tw_near(s, TW_ANY(&s->choices, limits));
    value &= UINT64_MAX >> (64 - 8 * kind->size);
    bool is_error = value >= (uint64_t)-4095 || (value >= (uint32_t)-4095 && value <= UINT32_MAX);
    bool is_harmless =
        is_error || kind->size < s->long_size || !(value >> (kind->fate == CODE ? 22 : 38));
    uint64_t kept = (kind->fate == CODE || kind->fate == AMOUNT) && is_harmless ? value : 0;
    if (kind->fate == POINTER && !s->is_system_call)
        kept = tw_moved(s, PD_CPUMODE_KERNEL, 0, value);
    tw_set(&data->original, data->offset, kind->size, value);
    tw_set(&data->scrubbed, data->offset, kind->size, kept);
    return value && !kept;
}

static void set_location(tw_buffer *out, const struct tw_field_kind *kind, size_t offset,
                         size_t size) {
    size_t base = strstr(kind->type, "__rel_loc") ? offset + 4 : 0;
    tw_set(out, offset, 4, size << 16 | (out->size - base));
}

static bool set_array(tw_scrubbing *s, const struct tw_field_kind *kind, struct data *data) {
    char text[] = "abcdefghijklmnopq";
    bool is_text = strstr(kind->type, "char");
    size_t size = *kind->bounds ? kind->size : sizeof text - 1;
    size_t length =
        tw_one_in(&s->choices, 2) ? size - tw_below(&s->choices, 4) : tw_below(&s->choices, 2);
    size_t kept = kind->fate == THREAD_NAME ? tw_least(length, LONGEST_THREAD_NAME) : 0;
    text[length] = 0;
    if (*kind->bounds) {
        memcpy(data->original.data + data->offset, text, size);
        memcpy(data->scrubbed.data + data->offset, text, kept);
        return kind->fate == CLEARED && (length || !is_text);
    }
    set_location(&data->original, kind, data->offset, is_text ? size : length);
    tw_append(&data->original, text, size);
    set_location(&data->scrubbed, kind, data->offset, kept + is_text);
    tw_append(&data->scrubbed, text, kept);
    tw_fill(&data->scrubbed, 0, is_text);
    return kind->fate == CLEARED && length;
}

void tw_draw_trace_data(tw_scrubbing *s, tw_buffer *out) {
    enum { MOST_DYNAMIC = 17 * TW_MOST_FIELDS };
    struct data data = {*out, *out, COMMON_SIZE};
    size_t fixed = COMMON_SIZE;
    for (size_t i = 0; i < s->field_count; i++) fixed += s->fields[i]->size;
    size_t whole = (fixed + MOST_DYNAMIC) / 8 * 8 + 12;
    TW_PUT(&data.original, "2114", ID, 0, 1, 2);
    TW_PUT(&data.scrubbed, "2114", ID, 0, 1, 2);
    tw_fill(&data.original, 0, fixed - COMMON_SIZE);
    tw_fill(&data.scrubbed, 0, (s->has_far_field ? whole : fixed) - COMMON_SIZE);
    for (size_t i = 0; i < s->field_count; i++) {
        const struct tw_field_kind *kind = s->fields[i];
        bool is_array = *kind->bounds || strchr(kind->type, '[');
        if ((is_array ? set_array : set_number)(s, kind, &data))
            tw_number_of(&s->cleared_fields, kind->name);
        data.offset += kind->size;
    }
    tw_fill(&data.original, 's', whole - data.original.size);
    *out = s->is_scrubbed ? data.scrubbed : data.original;
    tw_release(s->is_scrubbed ? &data.original : &data.scrubbed);
}

void tw_draw_kernel_strings(tw_scrubbing *s) {
    static const char *const endings[] = {" : \"Begin\"", " : \"End\\n\"", " : unquoted",
                                          "\"no colon\""};
    const char *strings = "";
    for (size_t left = tw_below(&s->choices, 4); left; left--) {
        uint64_t address = tw_moved(s, PD_CPUMODE_KERNEL, 0, tw_draw_address(s));
        size_t ending = tw_below(&s->choices, TW_COUNT(endings));
        if (!s->is_scrubbed || (address && ending < 2))
            strings = tw_format(s->r, "%s0x%" PRIx64 "%s\n", strings, address, endings[ending]);
    }
    tw_set_tracing_data(s->r, s->long_size, s->is_scrubbed ? "" : "ffffffff81000000 T _text\n",
                        strings, s->is_scrubbed ? "" : "1 init\n");
}
