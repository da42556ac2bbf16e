#include "harness/batches.h"

#include <string.h>

#include "reader/reader.h"

static bool same_event(const pd_event *a, const pd_event *b) {
    return a && b ? a->index == b->index : a == b;
}

static bool same_sample(const pd_batched_sample *a, const pd_record *b) {
    const pd_sample_id *who = &b->sample_id;
    const pd_sample *sample = &b->sample;
    return b->type == PD_RECORD_SAMPLE && a->misc == b->misc && a->size == b->bytes.size &&
           same_event(a->event, b->event) && a->time == who->time && a->id == who->id &&
           a->pid == who->pid && a->tid == who->tid && a->cpu == who->cpu && a->ip == sample->ip &&
           a->period == sample->period && tw_same(a->raw, sample->raw) &&
           tw_same(a->callchain, (pd_bytes){sample->callchain.data, sample->callchain.count * 8});
}

static bool same_record(const pd_record *a, const pd_record *b) {
    return a->offset == b->offset && a->part == b->part && a->compressed == b->compressed &&
           a->decoded == b->decoded && a->extra_size == b->extra_size &&
           same_event(a->event, b->event) && tw_same(a->bytes, b->bytes);
}

static bool same_records(pd_reader *fast, pd_reader *plain, size_t most) {
    static pd_sample_batch batch;
    for (uint32_t part = 0; part < pd_reader_part_count(fast); part++) {
        for (const pd_record *record, *twin; (record = pd_next_in_part(fast, part));) {
            if (!(twin = pd_next(plain)) || !same_record(record, twin)) return false;
            while (record->type == PD_RECORD_SAMPLE && pd_peek_samples(fast, part, most, &batch)) {
                REQUIRE(batch.count <= most, "a batch is no larger than was asked");
                for (size_t i = 0; i < batch.count; i++)
                    if (!(twin = pd_next(plain)) || !same_sample(&batch.samples[i], twin))
                        return false;
                pd_pass_samples(fast, part, &batch);
            }
        }
    }
    return !pd_next(fast) && !pd_next(plain);
}

static bool same_totals(const pd_reader *fast, const pd_reader *plain) {
    const pd_tally *a = pd_reader_tally(fast), *b = pd_reader_tally(plain);
    for (size_t i = 0; i < pd_reader_recording(fast)->event_count; i++) {
        const pd_event *event = pd_event_at(fast, i), *twin = pd_event_at(plain, i);
        if (event->samples != twin->samples || event->period != twin->period) return false;
    }
    return a->records == b->records && a->samples == b->samples && a->first_time == b->first_time &&
           a->last_time == b->last_time;
}

static bool same_problems(const pd_reader *fast, const pd_reader *plain) {
    for (size_t i = 0;; i++) {
        const pd_problem *a = pd_reader_problem(fast, i), *b = pd_reader_problem(plain, i);
        if (!a || !b) return a == b;
        if (a->count != b->count || strcmp(a->message, b->message) != 0) return false;
    }
}

void fuzz_require_same_in_batches(test_source source, tw_choices *choices) {
    static const size_t sizes[] = {SIZE_MAX, 1, 2, 3};
    test_source second = source;
    test_heap heap = {0};
    pd_memory memory = test_heap_memory(&heap);
    pd_input inputs[] = {test_source_input(&source), test_source_input(&second)};
    pd_options options = fuzz_options();
    options.executor = NULL; /* its buffers are large, which is slow under ASan */
    pd_reader *fast = pd_open(&memory, &inputs[0], &options);
    options.no_fast_paths = true;
    pd_reader *plain = pd_open(&memory, &inputs[1], &options);
    bool is_same = same_records(fast, plain, TW_ANY(choices, sizes)) && same_totals(fast, plain) &&
                   same_problems(fast, plain);
    REQUIRE(is_same || pd_reader_status(fast) == PD_LIMIT || pd_reader_status(plain) == PD_LIMIT,
            "batches change nothing");
    pd_close(fast);
    pd_close(plain);
}
