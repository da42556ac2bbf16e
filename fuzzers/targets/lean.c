/* Any bytes, decoded once: as a file, as a cut one, or as the zstd stream inside sound compressed
 * records. It only touches what the reader hands out, so it tries many times the inputs that `file`
 * does, and leaves the judging to the sanitizers.
 *
 * fuzz: seeds=recordings,generated,file dict=recording max_len=8192 use_counters=0 tiny=1 */
#include <string.h>

#include "container/header.h"
#include "harness/fuzz.h"
#include "support/writer/writer_zstd.h"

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

/* Now and then the choices make the reads short, turn the fast paths off, or let an allocation or
 * read fail. */
static void read_once(test_source source, tw_choices *choices) {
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

/* The header and attr of a pipe stream, which are the same for every input. */
static pd_bytes opening(void) {
    static tw_image image;
    if (!image.part_count) {
        tw_recording *r = tw_new(false);
        tw_add_event(r, "cycles", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
        for (size_t i = 0; i < PD_FEATURE_COUNT; i++) r->has_feature[i] = false;
        image = tw_write(r, &(tw_layout){.container = PD_CONTAINER_PIPE});
        tw_free(r);
    }
    return tw_view(&image.parts[0]);
}

static void add_compressed_record(tw_buffer *file, pd_bytes payload, bool second_type) {
    size_t padding = second_type ? -payload.size % 8 : 0;
    size_t size = (second_type ? 16 : 8) + payload.size + padding;
    TW_PUT(file, "422", second_type ? PD_RECORD_COMPRESSED2 : PD_RECORD_COMPRESSED, 0, size);
    if (second_type) tw_uint(file, 8, payload.size);
    tw_append(file, payload.data, payload.size);
    tw_append(file, "\0\0\0\0\0\0\0", padding);
}

/* Bytes that are not zstd are stored in a frame, and so are read as records. */
static void read_as_stream(pd_bytes bytes, tw_choices *choices) {
    tw_buffer stream = {0}, file = {0};
    if (bytes.size && bytes.data[0] == 0x28)
        tw_append(&stream, bytes.data, bytes.size);
    else
        tw_zstd_flush(&(tw_zstd){0}, &stream, bytes);

    pd_bytes start = opening();
    tw_append(&file, start.data, start.size);
    bool second_type = tw_one_in(choices, 2);
    size_t longest = 1 + stream.size / 32 + tw_below(choices, 4096);
    for (size_t at = 0, piece; at < stream.size; at += piece) {
        piece = tw_least(1 + tw_below(choices, tw_least(longest, 60000)), stream.size - at);
        add_compressed_record(&file, (pd_bytes){stream.data + at, piece}, second_type);
    }
    read_once(test_source_over(tw_view(&file)), choices);
    tw_release(&stream);
    tw_release(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    test_source source = test_source_over(input.bytes);
    if (!pd_has_magic(input.bytes) && tw_below(&input.choices, 2) == 0) {
        read_as_stream(input.bytes, &input.choices);
        return 0;
    }
    if (tw_one_in(&input.choices, 3))
        source.parts[0].size = fuzz_cut(&input.choices, input.bytes.size);
    source.stream = tw_one_in(&input.choices, 4);
    read_once(source, &input.choices);
    return 0;
}
