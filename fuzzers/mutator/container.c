/* Changes to the header and the sections of a file. */
#include <string.h>

#include "mutator/mutator.h"

enum { ATTRS = 24, DATA = 40, BITMAP = 72, MOST_ATTRS = 8 };

/* The places where a file holds a section's offset and size. */
typedef struct sections {
    size_t pairs[2 + MOST_ATTRS + PD_FEATURE_COUNT];
    size_t count, attr_count, feature_count;
} sections;

static size_t number_at(const tw_buffer *file, size_t at) {
    return tw_least(tw_get(file, at, 8), file->size);
}

static bool has_feature(const tw_buffer *file, size_t feature) {
    return tw_get(file, BITMAP + feature / 64 * 8, 8) >> feature % 64 & 1;
}

static size_t feature_table(const tw_buffer *file) {
    return number_at(file, DATA) + number_at(file, DATA + 8);
}

static sections find_sections(const tw_buffer *file) {
    sections s = {.pairs = {ATTRS, DATA}, .count = 2};
    size_t entry = number_at(file, 16), table = feature_table(file);
    s.attr_count = entry < 16 ? 0 : tw_least(number_at(file, ATTRS + 8) / entry, MOST_ATTRS);
    for (size_t i = 1; i <= s.attr_count; i++)
        s.pairs[s.count++] = number_at(file, ATTRS) + i * entry - 16;
    if (number_at(file, 8) != 104 || !number_at(file, DATA + 8)) return s;
    for (size_t i = 0; i < PD_FEATURE_COUNT; i++)
        if (has_feature(file, i) && table + 16 * s.feature_count + 16 <= file->size)
            s.pairs[s.count++] = table + 16 * s.feature_count++;
    return s;
}

/* Moves every section after the replaced bytes, but for the one at `own`. */
static void replace_bytes(tw_buffer *file, size_t at, size_t removed, pd_bytes bytes, size_t own) {
    sections s = find_sections(file);
    for (size_t i = 0; i < s.count; i++) {
        uint64_t offset = tw_get(file, s.pairs[i], 8);
        if (s.pairs[i] != own && offset >= at + removed)
            tw_set(file, s.pairs[i], 8, offset + bytes.size - removed);
    }
    if (own) tw_set(file, own + 8, 8, bytes.size);
    tw_splice(file, at, removed, bytes);
}

static void edit_bytes(fuzz_mutator *m, tw_buffer *file, size_t at, size_t size, size_t pair,
                       fuzz_body_edit *edit) {
    tw_buffer section = {.big_endian = file->big_endian};
    tw_append(&section, file->data + at, size);
    edit(m, &section);
    if (pair)
        replace_bytes(file, at, size, tw_view(&section), pair);
    else
        tw_splice(file, at, size, tw_view(&section));
    tw_release(&section);
}

static void edit_section(fuzz_mutator *m, tw_buffer *file, size_t pair, fuzz_body_edit *edit) {
    size_t at = number_at(file, pair), size = tw_least(number_at(file, pair + 8), file->size - at);
    if (pair == DATA && !size) /* an unfinished recording */
        edit_bytes(m, file, at, file->size - at, 0, edit);
    else
        edit_bytes(m, file, at, size, pair, edit);
}

static void add_feature(fuzz_mutator *m, tw_buffer *file) {
    size_t feature = tw_below(&m->choices, PD_FEATURE_BOOT_ID + 2), pair = feature_table(file);
    if (tw_one_in(&m->choices, 4)) feature = PD_FEATURE_FILE + tw_below(&m->choices, 8);
    if (tw_one_in(&m->choices, 8)) feature = tw_below(&m->choices, PD_FEATURE_COUNT);
    for (size_t i = 0; i < feature; i++) pair += has_feature(file, i) ? 16 : 0;
    if (has_feature(file, feature) || pair > file->size) return;

    tw_model *model = tw_generate(
        &m->choices, (tw_generator_options){.big_endian = file->big_endian, .max_records = 1});
    const tw_recording *r = model->recording;
    const tw_buffer *body = r->has_feature[feature] ? &r->features[feature] : &r->data;
    tw_buffer entry = {.big_endian = file->big_endian};
    TW_PUT(&entry, "88", file->size + 16, body->size);
    replace_bytes(file, pair, 0, tw_view(&entry), 0);
    tw_append(file, body->data, body->size);
    size_t word = BITMAP + feature / 64 * 8;
    tw_set(file, word, 8, tw_get(file, word, 8) | UINT64_C(1) << feature % 64);
    tw_release(&entry);
    tw_model_free(model);
}

/* A bad feature costs only itself, so one execution can try a change to each. */
static void edit_every_feature(fuzz_mutator *m, tw_buffer *file) {
    for (size_t i = 0;; i++) {
        sections s = find_sections(file);
        if (i >= s.feature_count) return;
        edit_section(m, file, s.pairs[s.count - 1 - i], fuzz_edit_feature);
    }
}

static void edit_file(fuzz_mutator *m, tw_buffer *file) {
    tw_choices *choices = &m->choices;
    sections s = find_sections(file);
    size_t any_pair = s.pairs[tw_below(choices, s.count)];
    size_t attr = number_at(file, ATTRS) + tw_below(choices, s.attr_count) * number_at(file, 16);
    switch (tw_below(choices, 16)) {
    case 0: fuzz_edit_range(m, file, 8, tw_least(96, file->size - 8)); break;
    case 1: fuzz_edit_integer(m, file, any_pair + tw_below(choices, 2) * 8, 8, file->size); break;
    case 2: add_feature(m, file); break;
    case 3:
    case 4: fuzz_edit_attr(m, file, attr); break;
    case 5:
    case 6:
    case 7: edit_section(m, file, any_pair, fuzz_edit_body); break;
    case 8:
    case 9: edit_every_feature(m, file); break;
    default: edit_section(m, file, DATA, fuzz_edit_records);
    }
}

bool fuzz_is_container(const tw_buffer *file) {
    return file->size >= 16 && (!memcmp(file->data, "PERF", 4) || !memcmp(file->data, "2ELI", 4));
}

bool fuzz_edit_container(fuzz_mutator *m, tw_buffer *file) {
    if (!fuzz_is_container(file)) return false;
    file->big_endian = file->data[8] == 0;
    if (tw_get(file, 8, 8) == 16)
        edit_bytes(m, file, 16, file->size - 16, 0, fuzz_edit_records);
    else
        edit_file(m, file);
    return true;
}
