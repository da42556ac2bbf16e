#include "harness/lean.h"

#include <string.h>

static volatile uint8_t last_touched;

/* Bytes that start and end inside an object lie inside it. */
static void touch(const void *data, size_t size) {
    const uint8_t *bytes = data;
    if (size) last_touched = bytes[0] ^ bytes[size - 1];
}

static void touch_value(void *context, const pd_value *value) {
    (void)context;
    if (value->kind >= PD_VALUE_TEXT && value->kind < PD_VALUE_OBJECT)
        touch(value->bytes.data, value->bytes.size);
}

static const pd_visitor toucher = {.visit = touch_value};

static void touch_sample(const pd_sample *sample) {
    touch(sample->callchain.data, sample->callchain.count * 8);
    touch(sample->read.words.data, sample->read.words.count * 8);
    touch(sample->branches.entries.data, sample->branches.count * 24);
    touch(sample->user_registers.values.data, sample->user_registers.values.count * 8);
    touch(sample->user_stack.data, sample->user_stack.size);
    touch(sample->raw.data, sample->raw.size);
    touch(sample->aux.data, sample->aux.size);
    uint64_t value, mask = sample->user_registers.mask;
    if (mask &&
        pd_register_at(&sample->user_registers, 63 - (unsigned)__builtin_clzll(mask), &value))
        last_touched = (uint8_t)value;
}

/* Listing a record's fields takes several times as long as decoding it, and runs the same code for
 * each record of a type. So only the first of a run of equal records is listed. */
static void read_records(pd_reader *reader) {
    uint32_t last_type = 0;
    const pd_event *last_event = NULL;
    for (const pd_record *record; (record = pd_next(reader));) {
        touch(record->bytes.data, record->bytes.size);
        if (record->type == PD_RECORD_SAMPLE && record->decoded) touch_sample(&record->sample);
        if (record->type != last_type || record->event != last_event)
            pd_visit_record(reader, record, &toucher);
        last_type = record->type;
        last_event = record->event;
    }
}

static void read_verdict(const pd_reader *reader) {
    size_t count = 0;
    for (const pd_problem *problem; (problem = pd_reader_problem(reader, count)); count++)
        touch(problem->message, strlen(problem->message));
    REQUIRE(count || pd_reader_status(reader) == PD_COMPLETE, "a bad status has a problem");
    touch(pd_reader_recording(reader), sizeof(pd_recording));
}

void fuzz_read_once(test_source source, tw_choices *choices) {
    test_heap heap = {0};
    pd_options options = fuzz_options();
    const pd_executor *executor = options.executor;
    options.executor = NULL; /* its buffers are large, which is slow under ASan */
    switch (tw_below(choices, 16)) {
    case 11: options.executor = executor; break;
    case 12: source.chunk = fuzz_chunk(choices, source.parts[0].size * 32); break;
    case 13: options.no_fast_paths = true; break;
    case 14:
    case 15: fuzz_choose_fault(choices, &source, &heap); break;
    default: break;
    }
    pd_memory memory = test_heap_memory(&heap);
    pd_input input = test_source_input(&source);
    pd_reader *reader = pd_open(&memory, &input, &options);
    if (!reader) return;
    read_records(reader);
    for (uint32_t feature = 0; feature < PD_FEATURE_COUNT; feature++)
        pd_visit_feature(reader, feature, &toucher);
    read_verdict(reader);
    pd_close(reader);
    REQUIRE(heap.held == 0, "a reader frees all that it allocated");
}
