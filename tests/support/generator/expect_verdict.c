#include "support/generator/expect_verdict.h"

#include <string.h>

#include "support/writer/writer_parts.h"

/* What the records that were read add up to. */
typedef struct totals {
    uint64_t samples, unpadded, unknown, compressed;
    uint64_t lost_in_buffers, lost_again, lost_in_hardware;
} totals;

/* perf's own LOST_SAMPLES have no time, and repeat what the LOST records have said. */
static void add_record(totals *sum, const tw_model *model, size_t index) {
    const tw_record *record = &model->recording->records[index];
    const tw_sample *sample = &record->sample;
    uint64_t fields = model->recording->events[sample->event].attr.sample_type;
    sum->unknown += !tw_is_known_type(record->type);
    sum->compressed += record->type < PD_RECORD_HEADER_ATTR;
    if (record->type == PD_RECORD_SAMPLE) {
        sum->samples++;
        sum->unpadded += sample->raw_unpadded && sample->raw.size % 8 != 4;
    } else if (record->type == PD_RECORD_LOST) {
        sum->lost_in_buffers += tw_last_value(model, index)->number;
    } else if (record->type == PD_RECORD_LOST_SAMPLES &&
               !(record->misc & PD_MISC_LOST_SAMPLES_BPF)) {
        bool has_time = record->has_trailer && fields & PD_SAMPLE_TIME;
        *(has_time ? &sum->lost_in_hardware : &sum->lost_again) +=
            tw_last_value(model, index)->number;
    }
}

static bool has_lost_one_percent(const totals *sum) {
    uint64_t lost =
        sum->lost_in_hardware +
        (sum->lost_again > sum->lost_in_buffers ? sum->lost_again : sum->lost_in_buffers);
    return lost && lost * 99 >= sum->samples;
}

static bool has_unknown_header(const tw_recording *r, const tw_layout *layout) {
    enum { NEWEST_ATTR = 144 };
    bool found = tw_attr_size(layout) > NEWEST_ATTR;
    for (size_t i = 0; i < r->event_count; i++)
        found |= r->events[i].attr.sample_type > PD_SAMPLE_KNOWN_BITS;
    for (size_t i = PD_FEATURE_BOOT_ID + 1; i < PD_FEATURE_COUNT && !layout->short_header; i++)
        found |= r->has_feature[i] && (i < PD_FEATURE_FILE || i > PD_FEATURE_INIT_MAP);
    return found;
}

/* A problem that the content of a recording causes, and the count that it must have. */
typedef struct warning {
    const char *code;
    uint64_t count;
} warning;

static uint64_t count_of(const pd_reader *reader, const char *code) {
    uint64_t count = 0;
    const pd_problem *problem;
    for (size_t i = 0; (problem = pd_reader_problem(reader, i)); i++)
        if (!strcmp(problem->code, code)) count += problem->count;
    return count;
}

static bool is_among(const char *code, const warning *warnings) {
    while (warnings->code && strcmp(warnings->code, code) != 0) warnings++;
    return warnings->code;
}

static bool matches(const pd_problem *got, const tw_problem *wanted) {
    return !strcmp(got->code, wanted->code) &&
           (wanted->offset == TW_ANYWHERE ||
            (got->offset == wanted->offset && got->length == wanted->length));
}

/* The problems besides `warnings` must be those of `cost`, in their order. */
static const char *compare_damage(const pd_reader *reader, const tw_cost *cost,
                                  const warning *warnings) {
    const tw_problem *next = cost->problems, *end = next + cost->problem_count;
    const pd_problem *got;
    for (size_t i = 0; (got = pd_reader_problem(reader, i)); i++) {
        if (is_among(got->code, warnings)) continue;
        if (next < end && matches(got, next))
            next++;
        else if (!cost->may_add || strcmp(got->code, cost->may_add) != 0)
            return got->code;
    }
    return next < end ? next->code : NULL;
}

const char *test_wrong_problem(const pd_reader *reader, const tw_model *model,
                               const tw_layout *layout, const tw_cost *cost, const bool *was_read) {
    totals sum = {0};
    for (size_t i = 0; i < model->recording->record_count; i++)
        if (was_read[i]) add_record(&sum, model, i);
    bool is_open = cost->status != PD_INVALID;
    bool is_unknown = is_open && has_unknown_header(model->recording, layout);

    /* A writer's fault shows in a compressed record, even if damage took the records in that. */
    uint64_t misframed = count_of(reader, "misframed-chain");
    bool may_be_misframed = layout->chain == TW_CHAIN_WRAPPED || layout->chain == TW_CHAIN_AIO;
    if (may_be_misframed ? sum.compressed && !misframed : misframed) return "misframed-chain";

    const warning warnings[] = {{"no-samples", is_open && !sum.samples},
                                {"unpadded-raw", sum.unpadded},
                                {"lost-samples", has_lost_one_percent(&sum)},
                                {"unknown-content", sum.unknown ? sum.unknown : is_unknown},
                                {"misframed-chain", misframed},
                                {0}};
    for (const warning *each = warnings; each->code; each++)
        if (count_of(reader, each->code) != each->count) return each->code;
    const char *wrong = compare_damage(reader, cost, warnings);
    if (wrong) return wrong;
    bool has_added = misframed || (cost->may_add && count_of(reader, cost->may_add));
    pd_status status = has_added && is_open ? PD_DAMAGED : cost->status;
    return pd_reader_status(reader) == status ? NULL : "the status";
}
