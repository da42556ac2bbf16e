/* Values, and the little language that lays them out. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "support/generator/generator_parts.h"

void tw_remember(tw_generator *g, tw_value value) {
    tw_model *model = g->model;
    if (model->value_count % 256 == 0)
        model->values = tw_resize(model->values, (model->value_count + 256) * sizeof value);
    model->values[model->value_count++] = value;
}

size_t tw_any_size(tw_generator *g, size_t usual, size_t most) {
    return tw_below(g->choices, tw_one_in(g->choices, 8) ? most + 1 : usual);
}

uint64_t tw_any_number(tw_generator *g, size_t width) {
    uint64_t bits = tw_noise(g->choices), sign = UINT64_C(1) << (width * 8 - 1);
    const uint64_t extremes[] = {0, 1, sign - 1, sign, sign - 1 + sign};
    return g->wanted.unusual && bits % 4 == 0 ? extremes[bits / 4 % TW_COUNT(extremes)] : bits;
}

/* From small sets, so that samples meet their threads and maps. */
int32_t tw_any_pid(tw_generator *g) {
    static const int32_t pids[] = {10, 10, 10, 11, 12, 4000000, 0, -1};
    return pids[tw_noise(g->choices) % TW_COUNT(pids)];
}

uint64_t tw_any_address(tw_generator *g) {
    static const uint64_t areas[] = {0x400000, 0x400000, 0x7f0000000000, 0xffffffff81000000};
    uint64_t bits = tw_noise(g->choices);
    return areas[bits % TW_COUNT(areas)] + (bits >> 8) % 32 * 0x200;
}

pd_bytes tw_any_bytes(tw_generator *g, size_t size) {
    uint8_t *bytes = tw_keep(g->r, NULL, size);
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)tw_noise(g->choices);
    return (pd_bytes){bytes, size};
}

static const char *remember_text(tw_generator *g, const char *text) {
    tw_remember(g, (tw_value){.bytes = {(const uint8_t *)text, strlen(text)}});
    return text;
}

/* Any length, so that the NUL falls at every place in the padding. */
static const char *any_text(tw_generator *g, size_t usual, size_t longest) {
    static const char *const awkward[] = {"\x1b[2J", "a\nb",  "\xff\xfe", "\xe2\x80\x8f",
                                          "\"\\",    "a;b c", "\xc3\xa9", "</script>"};
    size_t size = tw_any_size(g, usual, longest);
    char *text = tw_keep(g->r, NULL, size);
    for (size_t i = 0; i < size; i++) text[i] = (char)('a' + tw_noise(g->choices) % 26);
    const char *insert = awkward[tw_noise(g->choices) % TW_COUNT(awkward)];
    if (tw_noise(g->choices) % 4 == 0)
        for (size_t i = 0; i < size && insert[i]; i++) text[i] = insert[i];
    return remember_text(g, text);
}

static const char *any_path(tw_generator *g) {
    static const char *const paths[] = {"/bin/app",
                                        "/lib/libc.so.6",
                                        "[vdso]",
                                        "//anon",
                                        "[heap]",
                                        "[kernel.kallsyms]_text",
                                        "/lib/modules/ext4.ko.xz",
                                        "[nf_tables]",
                                        "/bin/old (deleted)"};
    return tw_one_in(g->choices, 4) ? any_text(g, 40, 300)
                                    : remember_text(g, TW_ANY(g->choices, paths));
}

static void put_number(tw_generator *g, tw_buffer *out, size_t width, uint64_t number) {
    if (width < 8) number &= (UINT64_C(1) << width * 8) - 1;
    tw_remember(g, (tw_value){.width = width, .number = number});
    tw_uint(out, width, number);
}

static void put_bytes(tw_generator *g, tw_buffer *out, size_t size) {
    pd_bytes bytes = tw_any_bytes(g, size);
    tw_remember(g, (tw_value){.bytes = bytes});
    tw_append(out, bytes.data, bytes.size);
}

static void put_fixed_text(tw_generator *g, tw_buffer *out, size_t size) {
    size_t start = out->size;
    tw_cstring(out, any_text(g, tw_least(40, size), size - 1));
    tw_pad(out, start, size);
}

static void put_counted(tw_generator *g, tw_buffer *out, size_t width, bool text) {
    size_t start = out->size;
    tw_uint(out, width, 0);
    if (text) {
        const char *note = any_text(g, 40, 300);
        tw_append(out, note, strlen(note));
    } else {
        put_bytes(g, out, tw_below(g->choices, 20));
    }
    tw_set(out, start, width, out->size - start - width);
}

static void put_build_id(tw_generator *g, tw_buffer *out, bool size_comes_first) {
    size_t size = 1 + tw_below(g->choices, PD_MAX_BUILD_ID);
    if (size_comes_first) TW_PUT(out, "112", size, 0, 0);
    put_bytes(g, out, size);
    tw_fill(out, 0, PD_MAX_BUILD_ID - size);
    if (!size_comes_first) TW_PUT(out, "112", size, 0, 0);
}

/* The values are the numbers of the CPUs. */
static void put_cpu_mask(tw_generator *g, tw_buffer *out) {
    size_t count = tw_below(g->choices, 4), width = tw_one_in(g->choices, 2) ? 8 : 4;
    TW_PUT(out, "22", count, width);
    tw_fill(out, 0, width - 4);
    for (size_t i = 0; i < count; i++) {
        uint64_t word = tw_noise(g->choices);
        word &= tw_noise(g->choices);
        tw_uint(out, width, word);
        for (size_t bit = 0; bit < width * 8; bit++)
            if (word >> bit & 1)
                tw_remember(g, (tw_value){.width = 8, .number = i * width * 8 + bit});
    }
}

static void put_integer(tw_generator *g, tw_buffer *out, const char *word) {
    size_t width = (size_t)(word[0] - '0');
    if (word[1] == '=')
        tw_uint(out, width, strtoull(word + 2, NULL, 0));
    else if (word[1] == '<')
        put_number(g, out, width, tw_below(g->choices, strtoul(word + 2, NULL, 0)));
    else
        put_number(g, out, width, tw_any_number(g, width));
}

static bool starts(const char *word, const char *prefix) {
    return word[0] == prefix[0] && !strncmp(word, prefix, strlen(prefix));
}

static size_t size_in(const char *word) {
    return strtoul(word + 4, NULL, 10);
}

static void put_word(tw_generator *g, tw_buffer *out, const char *word) {
    if (word[0] >= '1' && word[0] <= '8')
        put_integer(g, out, word);
    else if (starts(word, "pid"))
        put_number(g, out, 4, (uint32_t)tw_any_pid(g));
    else if (starts(word, "address"))
        put_number(g, out, 8, tw_any_address(g));
    else if (starts(word, "length"))
        put_number(g, out, 8, (1 + tw_noise(g->choices) % 32) * 0x200);
    else if (starts(word, "id"))
        put_number(g, out, 8, g->r->events[g->r->now.event].ids[0]);
    else if (starts(word, "time"))
        put_number(g, out, 8, g->r->now.time);
    else if (starts(word, "text"))
        tw_text(out, any_text(g, 40, 300));
    else if (starts(word, "path"))
        tw_text(out, any_path(g));
    else if (starts(word, "known"))
        tw_text(out, remember_text(g, tw_one_in(g->choices, 2) ? "/bin/app" : "[vdso]"));
    else if (starts(word, "str"))
        tw_str(out, any_text(g, 70, 130));
    else if (starts(word, "cstr"))
        tw_cstring(out, any_text(g, 20, 130));
    else if (starts(word, "char"))
        put_fixed_text(g, out, size_in(word));
    else if (starts(word, "byte"))
        put_bytes(g, out, size_in(word));
    else if (starts(word, "mapid") || starts(word, "fileid"))
        put_build_id(g, out, word[0] == 'm');
    else if (starts(word, "mask"))
        put_cpu_mask(g, out);
    else if (starts(word, "blob") || starts(word, "note"))
        put_counted(g, out, size_in(word), word[0] == 'n');
    else
        abort();
}

static const char *next_word(const char *word) {
    word += strcspn(word, " ");
    return word + strspn(word, " ");
}

static const char *after_group(const char *word) {
    for (size_t depth = 1; depth; word = next_word(word))
        depth += word[0] == ']' ? SIZE_MAX : word[1] == '[';
    return word;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the shapes in our own tables
void tw_put_shape(tw_generator *g, tw_buffer *out, const char *shape) {
    while (*shape && *shape != ']') {
        const char *rest = next_word(shape);
        if (shape[1] == '[') {
            size_t count = shape[0] == '='   ? g->repeats
                           : shape[0] == 'c' ? g->model->cpus_available
                                             : tw_any_size(g, 4, 10);
            if (isdigit(shape[0])) tw_uint(out, (size_t)(shape[0] - '0'), count);
            for (size_t i = 0; i < count; i++) tw_put_shape(g, out, rest);
            g->repeats = count;
            rest = after_group(rest);
        } else {
            put_word(g, out, shape);
        }
        shape = rest;
    }
}
