/* Damage among the records. A record that is framed well but does not fit its layout costs itself
 * alone. Other damage costs all bytes up to the next three sound records in a row, or up to those
 * that end the data; after a line of text, one record is enough. */
#include <string.h>

#include "support/generator/damage.h"
#include "support/generator/generator_parts.h"

enum { CONVINCING_RUN = 3, HEADER = 8 };

/* Offsets count within the recording's data, which is spoiled from front to back. */
typedef struct spoiler {
    tw_damaged *d;
    tw_recording *r;
    size_t index;       /* of the record that is spoiled, or that gets something before it */
    size_t first_sound; /* after the latest damage */
    size_t run_needed;  /* to end the latest damage; 0 if no bytes were skipped for it */
    bool may_merge;     /* with the next damage, whose cost is known even if it comes soon */
} spoiler;

static size_t start_of(const spoiler *s, size_t index) {
    return index < s->r->record_count ? s->r->records[index].offset : s->r->data.size;
}

static size_t size_of(const spoiler *s) {
    return start_of(s, s->index + 1) - start_of(s, s->index);
}

/* Changes the bytes just before record `index`. */
static void splice_before(spoiler *s, size_t index, size_t removed, pd_bytes inserted) {
    tw_splice(&s->r->data, start_of(s, index) - removed, removed, inserted);
    for (size_t i = index; i < s->r->record_count; i++)
        s->r->records[i].offset += inserted.size - removed;
}

static void expect_gap(spoiler *s, size_t start, size_t first_sound, size_t run_needed) {
    tw_cost *cost = &s->d->cost;
    bool merges = s->index - s->first_sound < s->run_needed;
    if (!merges) tw_expect(s->d, "skipped-bytes", start, 0);
    for (size_t i = merges ? s->first_sound : s->index; i < first_sound; i++)
        cost->records[i] = TW_LOST;
    tw_problem *gap = &cost->problems[cost->problem_count - 1];
    gap->length = start_of(s, first_sound) - gap->offset;
    s->first_sound = first_sound;
    s->run_needed = merges ? CONVINCING_RUN : run_needed;
    s->may_merge = true;
}

static void expect_bad_record(spoiler *s, size_t start, size_t first_sound) {
    tw_expect(s->d, "bad-record", start, start_of(s, first_sound) - start);
    for (size_t i = s->index; i < first_sound; i++) s->d->cost.records[i] = TW_LOST;
    s->first_sound = first_sound;
    s->run_needed = 0;
    s->may_merge = false;
}

static void insert_junk(spoiler *s) {
    static const uint8_t fillers[] = {0, 0xff, 'w'};
    tw_choices *choices = s->d->choices;
    size_t start = start_of(s, s->index);
    tw_buffer junk = {0};
    tw_fill(&junk, TW_ANY(choices, fillers), HEADER + tw_below(choices, 300));
    bool is_line = junk.data[0] == 'w' && !tw_one_in(choices, 4);
    if (is_line) junk.data[junk.size - 1] = '\n';
    splice_before(s, s->index, 0, tw_view(&junk));
    tw_release(&junk);
    expect_gap(s, start, s->index, is_line ? 1 : CONVINCING_RUN);
}

static void lose_header(spoiler *s) {
    tw_choices *choices = s->d->choices;
    size_t start = start_of(s, s->index);
    if (tw_one_in(choices, 2))
        memset(s->r->data.data + start, 0, HEADER + tw_below(choices, size_of(s) - HEADER + 1));
    else
        tw_set(&s->r->data, start + 6, 2, tw_below(choices, HEADER));
    expect_gap(s, start, s->index + 1, CONVINCING_RUN);
}

/* The sample claims some of the next records, or more than there is. */
static void raise_size(spoiler *s) {
    size_t start = start_of(s, s->index), last = s->index + CONVINCING_RUN;
    size_t room = start_of(s, last + 1) - start_of(s, s->index + 1);
    if (last >= s->r->record_count) room += 16;
    tw_set(&s->r->data, start + 6, 2, size_of(s) + 1 + tw_below(s->d->choices, room));
    expect_gap(s, start, s->index + 1, CONVINCING_RUN);
    s->may_merge = false;
}

/* In a compressed stream there is no search, but a sample shows in the bytes that another claims.
 */
static void swallow_next(spoiler *s) {
    size_t start = start_of(s, s->index);
    tw_set(&s->r->data, start + 6, 2, start_of(s, s->index + 2) - start);
    expect_bad_record(s, start, s->index + 2);
}

/* The id stays, since without it the sample might fit another event. */
static void shorten_sample(spoiler *s, size_t least) {
    size_t start = start_of(s, s->index), most = size_of(s) - least;
    size_t removed =
        1 + tw_below(s->d->choices, tw_one_in(s->d->choices, 2) ? most : tw_least(most, 8));
    splice_before(s, s->index + 1, removed, (pd_bytes){0});
    tw_set(&s->r->data, start + 6, 2, size_of(s));
    expect_bad_record(s, start, s->index + 1);
}

/* A bit that gives no known type. */
static void flip_type(spoiler *s) {
    size_t start = start_of(s, s->index);
    uint32_t type = PD_RECORD_SAMPLE ^ UINT32_C(1) << tw_below(s->d->choices, 32);
    tw_set(&s->r->data, start, 4, tw_is_known_type(type) ? PD_RECORD_SAMPLE ^ 16 : type);
    expect_bad_record(s, start, s->index + 1);
}

static size_t words_of(uint64_t bits) {
    return (size_t)__builtin_popcountll(bits);
}

/* The offset in the sample of one of its 64-bit counts; 0 if it has none. */
static size_t find_count(const spoiler *s, const tw_sample *sample, const pd_attr *attr) {
    enum {
        HEAD = PD_SAMPLE_ADDR | PD_SAMPLE_ID | PD_SAMPLE_STREAM_ID |
               (TW_USUAL_FIELDS & ~PD_SAMPLE_CALLCHAIN)
    };
    uint64_t has = attr->sample_type, format = attr->read_format;
    size_t at = HEADER + 8 * words_of(has & HEAD), counts[3], found = 0;
    if (has & PD_SAMPLE_READ) {
        if (format & PD_READ_GROUP) counts[found++] = at;
        at += 8 * (words_of(format & (PD_READ_GROUP | PD_READ_ENABLED | PD_READ_RUNNING)) +
                   sample->counter_count * (1 + words_of(format & (PD_READ_ID | PD_READ_LOST))));
    }
    if (has & PD_SAMPLE_CALLCHAIN) {
        counts[found++] = at;
        at += 8 + 8 * sample->callchain.count;
    }
    if (has & PD_SAMPLE_BRANCH_STACK && !(has & PD_SAMPLE_RAW)) counts[found++] = at;
    return found ? counts[tw_below(s->d->choices, found)] : 0;
}

/* With a high bit set, the count times the size of an item wraps around to the true size. */
static void raise_count(spoiler *s, size_t offset) {
    size_t start = start_of(s, s->index);
    uint64_t high_bit = UINT64_C(1) << (63 - tw_below(s->d->choices, 5));
    tw_set(&s->r->data, start + offset, 8, tw_get(&s->r->data, start + offset, 8) | high_bit);
    expect_bad_record(s, start, s->index + 1);
}

static void insert_impossible_record(spoiler *s) {
    static const struct {
        uint32_t type;
        uint16_t misc;
        const char *shape;
    } forms[] = {
        {PD_RECORD_COMM, 0, "4=1 4=1 8=0x6161616161616161"},
        {PD_RECORD_MMAP2, PD_MISC_MMAP_BUILD_ID, "8 8 8 8 1=21 1=0 2=0 byte20 4=5 4=2 path"},
        {PD_RECORD_NAMESPACES, 0, "8 8=0x1000000000000001 8 8"},
        {PD_RECORD_TEXT_POKE, 0, "address 2=2 2=3 byte4"},
        {PD_RECORD_CALLCHAIN_DEFERRED, 0, "8 8=0x2000000000000001 8"},
        {PD_RECORD_HEADER_ATTR, 0, "4=1 4=56 byte56"},
        {PD_RECORD_HEADER_ATTR, 0, "4=1 4=72 byte56"},
        {PD_RECORD_HEADER_BUILD_ID, PD_MISC_BUILD_ID_SIZE, "4 byte20 1=21 1=0 2=0 path"},
        {PD_RECORD_ID_INDEX, 0, "8=0x0800000000000001 8 8 8 8"},
        {PD_RECORD_THREAD_MAP, 0, "8=0x2000000000000001 8 char16"},
        {PD_RECORD_CPU_MAP, 0, "2=0 2=3 2 2"},
        {PD_RECORD_CPU_MAP, 0, "2=1 2=1 2=2 2"},
        {PD_RECORD_CPU_MAP, 0, "2=2 2=0 2=4 2=3"},
        {PD_RECORD_STAT, 0, "8 8 8 8 4 2 1"},
        {PD_RECORD_BPF_METADATA, 0, "char512 8=1 char64"},
    };
    size_t row = tw_below(s->d->choices, TW_COUNT(forms)), start = start_of(s, s->index);
    tw_buffer record = {.big_endian = s->r->data.big_endian};
    TW_PUT(&record, "422", forms[row].type, forms[row].misc, 0);
    tw_put_shape(&(tw_generator){s->d->choices, s->d->model, .r = s->r}, &record, forms[row].shape);
    tw_set(&record, 6, 2, record.size);
    splice_before(s, s->index, 0, tw_view(&record));
    tw_release(&record);
    expect_bad_record(s, start, s->index);
}

/* Does nothing if the damage that it chooses does not suit the record. */
static void spoil_record(spoiler *s) {
    const tw_record *record = &s->r->records[s->index];
    const pd_attr *attr = &s->r->events[record->sample.event].attr;
    bool is_plain = s->d->layout.chain == TW_PLAIN, is_sample = record->type == PD_RECORD_SAMPLE;
    /* No quirk of a writer could explain another size. */
    bool has_one_size =
        is_sample && !record->sample.raw_unpadded && !(attr->sample_type & PD_SAMPLE_BRANCH_STACK);
    size_t least = s->r->event_count > 1 ? HEADER + 40 : HEADER, count_at;
    bool is_near = s->d->cost.problem_count && s->index - s->first_sound < CONVINCING_RUN;
    if (is_near && !s->may_merge) return;

    switch (tw_below(s->d->choices, is_near ? 2 : 7)) {
    case 0:
        if (is_plain) insert_junk(s);
        break;
    case 1:
        if (is_plain) lose_header(s);
        break;
    case 2:
        if (!has_one_size || s->index + 1 == s->r->record_count) break;
        if (is_plain)
            raise_size(s);
        else if (record[1].type == PD_RECORD_SAMPLE)
            swallow_next(s);
        break;
    case 3:
        if (has_one_size && size_of(s) > least) shorten_sample(s, least);
        break;
    case 4:
        if (is_sample) flip_type(s);
        break;
    case 5:
        count_at = is_sample ? find_count(s, &record->sample, attr) : 0;
        if (count_at) raise_count(s, count_at);
        break;
    default:
        if (is_plain || record[-1].type < PD_RECORD_HEADER_ATTR) insert_impossible_record(s);
    }
}

/* Whether a header that is followed by another could be seen here. It errs towards yes. */
static bool looks_like_record(const tw_buffer *data, size_t at) {
    uint32_t type = (uint32_t)tw_get(data, at, 4);
    size_t end = at + (size_t)tw_get(data, at + 6, 2);
    if (!tw_is_known_type(type) || end < at + HEADER || end > data->size) return false;
    return type == PD_RECORD_HEADER_TRACING_DATA || type == PD_RECORD_AUXTRACE ||
           end + 2 * HEADER > data->size || tw_get(data, end, 4) - 1 < UINT16_MAX;
}

static bool hides_false_record(const spoiler *s, const tw_problem *damage) {
    size_t next = 0;
    for (size_t at = (size_t)damage->offset + 1; at < damage->offset + damage->length; at++) {
        while (start_of(s, next) < at) next++;
        if (at != start_of(s, next) && looks_like_record(&s->r->data, at)) return true;
    }
    return false;
}

bool tw_spoil_records(tw_damaged *d) {
    spoiler s = {d, .r = d->model->recording};
    if (!tw_one_in(d->choices, 2)) d->layout.chain = TW_PLAIN;
    size_t odds = 1 + tw_below(d->choices, 4);
    for (s.index = 1; s.index < s.r->record_count; s.index++)
        if (d->cost.problem_count < TW_MAX_PROBLEMS && s.index > s.first_sound &&
            tw_one_in(d->choices, odds))
            spoil_record(&s);
    tw_write_for_damage(d);

    bool is_known = true;
    for (tw_problem *each = d->cost.problems; each < d->cost.problems + d->cost.problem_count;
         each++) {
        if (d->layout.chain == TW_PLAIN) is_known &= !hides_false_record(&s, each);
        each->offset =
            d->layout.chain == TW_PLAIN ? each->offset + d->image.data_offset : TW_ANYWHERE;
    }
    return is_known;
}
