/* What all kinds of damage share, and damage to the container. */
#include "support/generator/damage.h"

#include <string.h>

#include "support/writer/writer_parts.h"

enum { HEADER_SIZE_AT = 8, ATTR_SIZE_AT = 16, ATTRS_AT = 24, DATA_AT = 40, DATA_SIZE_AT = 48 };

test_source tw_source_of_damaged(const tw_damaged *d) {
    test_source source = test_source_of(&d->image);
    if (!d->missing_part) return source;
    source.part_count--;
    for (size_t i = d->missing_part; i < source.part_count; i++) {
        source.parts[i] = source.parts[i + 1];
        source.part_numbers[i - 1]++;
    }
    return source;
}

/* One file with no wrapper, whose attrs come first. */
static void simplify(tw_layout *layout) {
    if (layout->container == PD_CONTAINER_DIRECTORY) layout->container = PD_CONTAINER_FILE;
    layout->wrapper = PD_WRAPPER_NONE;
    layout->attrs_last = false;
}

void tw_write_for_damage(tw_damaged *d) {
    simplify(&d->layout);
    d->image = tw_write(d->model->recording, &d->layout);
}

static tw_buffer *write_file(tw_damaged *d) {
    d->layout.container = PD_CONTAINER_FILE;
    tw_write_for_damage(d);
    return &d->image.parts[0];
}

void tw_expect(tw_damaged *d, const char *code, uint64_t offset, uint64_t length) {
    d->cost.problems[d->cost.problem_count++] = (tw_problem){code, offset, length};
    d->cost.status = PD_DAMAGED;
}

static void expect_refusal(tw_damaged *d, const char *code, uint64_t offset) {
    tw_expect(d, code, offset, 0);
    d->cost.status = PD_INVALID;
    for (size_t i = 0; i < d->model->recording->record_count; i++) d->cost.records[i] = TW_LOST;
}

void tw_lose_after(tw_damaged *d, size_t size, size_t end) {
    const size_t *whole_at = d->image.whole_at;
    size_t first = 0;
    while (first < end && whole_at[first] <= size) first++;
    for (size_t i = first; i < end; i++) {
        bool is_in_same_block = d->layout.chain != TW_PLAIN && whole_at[i] == whole_at[first];
        d->cost.records[i] = is_in_same_block ? TW_MAY_BE_LOST : TW_LOST;
    }
    d->cost.break_offset = size;
}

size_t tw_boundary_before(const tw_image *image, size_t offset) {
    size_t at = image->data_offset;
    for (size_t size; at < image->data_end; at += size) {
        size = (size_t)tw_get(&image->parts[0], at + 6, 2);
        if (at + size > offset) break;
    }
    return at;
}

static void lose_all_features(tw_damaged *d) {
    memset(d->cost.lost_features, true, sizeof d->cost.lost_features);
}

static void cut_in_features(tw_damaged *d, size_t cut) {
    size_t end = d->image.parts[0].size;
    for (size_t feature = PD_FEATURE_COUNT; feature-- && end > cut;) {
        d->cost.lost_features[feature] = true;
        if (d->image.feature_offsets[feature]) end = d->image.feature_offsets[feature];
    }
    tw_expect(d, "truncated-features", TW_ANYWHERE, 0);
    d->cost.may_add = "truncated-features";
}

/* Without a size for the data, a cut between two records shows only in a compressed stream. */
static void cut_in_records(tw_damaged *d, size_t cut) {
    size_t start = tw_boundary_before(&d->image, cut);
    bool is_pipe = d->layout.container == PD_CONTAINER_PIPE;
    tw_lose_after(d, cut, d->model->recording->record_count);
    if (!is_pipe) lose_all_features(d);
    if (!is_pipe && !d->layout.unfinished)
        tw_expect(d, "truncated-data", start, 0);
    else if (start < cut)
        tw_expect(d, "truncated-record", start, cut - start);
    else if (is_pipe && d->layout.chain != TW_PLAIN)
        d->cost.may_add = "zstd-error";
}

/* Often near the end of a record or of the file. */
static size_t choose_cut(tw_damaged *d) {
    size_t last = d->image.parts[0].size - 1;
    size_t record = tw_below(d->choices, d->model->recording->record_count);
    switch (tw_below(d->choices, 4)) {
    case 0: return tw_least(d->image.whole_at[record] + 17 - tw_below(d->choices, 27), last);
    case 1: return last - tw_below(d->choices, tw_least(last, 200));
    case 2: return tw_below(d->choices, tw_least(last, 120));
    default: return tw_below(d->choices, last);
    }
}

bool tw_cut_anywhere(tw_damaged *d) {
    if (d->layout.chain == TW_CHAIN_WRAPPED) d->layout.chain = TW_CHAIN_AIO;
    tw_write_for_damage(d);
    tw_buffer *file = &d->image.parts[0];
    size_t cut = choose_cut(d), header_size = (size_t)tw_get(file, HEADER_SIZE_AT, 8);
    if (cut < header_size)
        expect_refusal(d, cut ? "truncated-header" : "empty-input", cut);
    else if (cut < d->image.data_end)
        cut_in_records(d, cut);
    else
        cut_in_features(d, cut);
    file->size = cut;
    return cut < header_size || cut >= d->image.whole_at[0];
}

bool tw_leave_unfinished(tw_damaged *d) {
    bool is_cut = d->layout.chain != TW_CHAIN_WRAPPED && tw_one_in(d->choices, 2);
    d->layout.unfinished = true;
    tw_buffer *file = write_file(d);
    tw_expect(d, "unfinished-recording", DATA_SIZE_AT, 0);
    lose_all_features(d);
    if (!is_cut) return true;
    size_t cut = file->size - tw_below(d->choices, file->size - d->image.whole_at[0]);
    cut_in_records(d, cut);
    file->size = cut;
    return true;
}

/* Near the true value as often as anywhere. */
static size_t any_distance(tw_damaged *d) {
    return 1 + tw_below(d->choices, tw_one_in(d->choices, 2) ? 17 : 2 * d->image.parts[0].size);
}

/* An offset before the records could be that of records which were zeroed, so it only grows. */
bool tw_misplace_data(tw_damaged *d) {
    d->layout.short_header = false;
    tw_buffer *file = write_file(d);
    size_t at = tw_one_in(d->choices, 2) ? DATA_AT : DATA_SIZE_AT, distance = any_distance(d);
    uint64_t value = tw_get(file, at, 8);
    bool shrinks = at == DATA_SIZE_AT && distance < value && tw_one_in(d->choices, 2);
    tw_set(file, at, 8, shrinks ? value - distance : value + distance);
    tw_expect(d, "bad-section", at, 0);
    return true;
}

bool tw_spoil_header(tw_damaged *d) {
    static const struct {
        size_t at;
        uint64_t least, most;
    } impossible[] = {{HEADER_SIZE_AT, 0, 15},
                      {HEADER_SIZE_AT, 17, 71},
                      {HEADER_SIZE_AT, 105, UINT64_MAX},
                      {ATTR_SIZE_AT, 0, 79},
                      {ATTR_SIZE_AT, (1 << 20) + 1, UINT64_MAX},
                      {ATTRS_AT, 0, 71}};
    d->layout.old_magic = false; /* with which the header's size tells the byte order */
    tw_buffer *file = write_file(d);
    size_t row = tw_below(d->choices, TW_COUNT(impossible)), step = tw_below(d->choices, 8);
    tw_set(file, impossible[row].at, 8,
           tw_one_in(d->choices, 2) ? impossible[row].least + step : impossible[row].most - step);
    expect_refusal(d, "bad-header", impossible[row].at);
    return true;
}

bool tw_spoil_attr_size(tw_damaged *d) {
    tw_buffer *file = write_file(d);
    size_t size = tw_attr_size(&d->layout), step = tw_below(d->choices, 63);
    size_t event = tw_below(d->choices, d->model->recording->event_count);
    size_t at = d->image.attrs_offset + event * (size + 16);
    size_t wrong = tw_one_in(d->choices, 2) ? 63 - step : size + 1 + step;
    tw_set(file, at + 4, 4, wrong);
    tw_expect(d, "bad-attr", at, 0);
    d->cost.spoiled_attr_size = wrong;
    return true;
}

/* Each feature whose values are remembered ends with a field that it cannot do without. */
bool tw_spoil_feature(tw_damaged *d) {
    enum { PIPED_FEATURE_HEADER = 16 };
    size_t feature = tw_below(d->choices, PD_FEATURE_BOOT_ID + 1);
    while (feature && !d->model->features[feature].count) feature--;
    if (!feature) feature = PD_FEATURE_VERSION;
    tw_buffer *body = &d->model->recording->features[feature];
    body->size -= 1 + tw_below(d->choices, 3);
    d->layout.short_header = false;
    d->layout.misalign = 0;
    tw_write_for_damage(d);
    size_t at = d->image.feature_offsets[feature];
    if (d->layout.container == PD_CONTAINER_PIPE) at -= PIPED_FEATURE_HEADER;
    tw_expect(d, "bad-feature", at, body->size);
    d->cost.lost_features[feature] = true;
    return true;
}

/* perf's messages can come before a pipe stream, in colour and in any language. */
static void add_text_before(tw_damaged *d, size_t size) {
    static const char characters[] = "w \t\n~\x1b\x80\xff";
    tw_buffer text = {0};
    while (text.size < size)
        tw_append(&text, &characters[tw_noise(d->choices) % strlen(characters)], 1);
    tw_splice(&d->image.parts[0], 0, 0, tw_view(&text));
    tw_release(&text);
    d->image.data_offset += size;
    tw_expect(d, "skipped-bytes", 0, size);
}

/* Zeros are padding, and so is what is too short for a record, or follows simpleperf's file. */
static void add_bytes_behind(tw_damaged *d, size_t size) {
    tw_buffer *file = &d->image.parts[0];
    bool is_zeros = tw_one_in(d->choices, 2);
    bool is_padding = is_zeros || size < 8 || d->model->simpleperf;
    tw_expect(d, is_padding ? "trailing-padding" : "stray-bytes", file->size, size);
    if (is_padding) d->cost.status = PD_COMPLETE;
    tw_fill(file, 0, size);
    if (!is_zeros) file->data[file->size - 1 - tw_below(d->choices, size)] = 1;
}

bool tw_add_stray_bytes(tw_damaged *d) {
    size_t size = 1 + tw_below(d->choices, tw_one_in(d->choices, 2) ? 17 : 900);
    d->layout.short_header = false;
    tw_write_for_damage(d);
    (d->layout.container == PD_CONTAINER_PIPE ? add_text_before : add_bytes_behind)(d, size);
    return true;
}

/* Only a gap in the numbers shows that a part is missing. */
bool tw_lose_part(tw_damaged *d) {
    const tw_recording *r = d->model->recording;
    simplify(&d->layout);
    d->layout.container = PD_CONTAINER_DIRECTORY;
    d->layout.short_header = false;
    d->image = tw_write(r, &d->layout);
    if (d->image.part_count < 3) return !d->model->simpleperf;
    d->missing_part = 1 + tw_below(d->choices, d->image.part_count - 2);
    for (size_t i = 0; i < r->record_count; i++)
        if (r->records[i].part == d->missing_part) d->cost.records[i] = TW_LOST;
    tw_expect(d, "missing-parts", 0, 0);
    return true;
}
