/* Joins the stages into a reader, and gives the verdict on the recording as a whole. */
#include "reader/reader.h"

#include <inttypes.h>

#include "base/expansion.h"
#include "container/identify.h"
#include "container/read_header.h"
#include "container/sections.h"
#include "reader/fast_sample.h"

struct pd_reader {
    bool needs_seeking;
    pd_context *cx;
    pd_source source;
    pd_header header;
    pd_metadata meta;
    pd_record_counter counter;
    pd_record record;
    pd_bytes fence; /* poisoned, after the record */

    pd_cursor initial_records; /* simpleperf's INIT_MAP feature */
    pd_stream *streams;
    uint32_t part_count, current_part;
    bool finished;
};

/* What pd_open allocates. It lies outside the budget, so that it exists even if the budget allows
 * nothing. */
struct standalone {
    pd_reader reader;
    pd_context cx;
};

/* This uses the header's bitmap, which survives when the features are lost. `perf stat record`
 * starts with every bit set, so it is excluded. */
static bool was_recorded_with_threads(const pd_reader *reader) {
    return reader->header.features[PD_FEATURE_DIR_FORMAT] &&
           !reader->header.features[PD_FEATURE_STAT];
}

static void report_missing_parts(pd_context *cx, uint64_t first, uint64_t end) {
    if (first < end)
        pd_report_each(cx, PD_CODE_MISSING_PARTS, (pd_place){(uint32_t)first, 0}, 0,
                       "the directory lacks %" PRIu64 " of its parts, from data.%" PRIu64
                       " on; the others were read",
                       end - first, first);
}

static void check_parts(pd_reader *reader) {
    const pd_input *input = &reader->source.raw.input;
    if (!input->part_count && was_recorded_with_threads(reader))
        pd_report(reader->cx, PD_CODE_MISSING_PARTS, pd_at(0),
                  "the directory has none of the parts data.0, data.1 ... that hold its samples");
    uint64_t expected = 0;
    for (uint32_t i = 0; i < input->part_count; i++) {
        report_missing_parts(reader->cx, expected, input->part_numbers[i]);
        expected = (uint64_t)input->part_numbers[i] + 1;
    }
}

/* perf writes one part for each ring buffer, and the records of `data` tell how many there were. */
static void check_last_parts(pd_reader *reader) {
    const pd_input *input = &reader->source.raw.input;
    if (!input->part_count || !was_recorded_with_threads(reader)) return;
    report_missing_parts(reader->cx, (uint64_t)input->part_numbers[input->part_count - 1] + 1,
                         reader->meta.ring_buffers);
}

/* `perf sched stats record` opens no event, and has only records that need no attr. */
static bool needs_attrs(const pd_reader *reader) {
    const pd_record_counter *counter = &reader->counter;
    return counter->totals.samples || !counter->common[PD_RECORD_SCHEDSTAT_CPU];
}

static void open_streams(pd_reader *reader, uint64_t data_end) {
    const pd_input *input = &reader->source.raw.input;
    uint32_t count = 1 + input->part_count;
    reader->streams = pd_allocate(reader->cx, count, sizeof *reader->streams);
    if (!reader->streams) return;
    reader->part_count = count;
    pd_stream_open(reader->streams, &reader->meta, &reader->source, 0, reader->header.data.offset,
                   data_end);
    for (uint32_t part = 1; part < count; part++)
        pd_stream_open(&reader->streams[part], &reader->meta, &reader->source, part, 0,
                       PD_OPEN_END);
    reader->initial_records =
        pd_cursor_over(reader->meta.features[PD_FEATURE_INIT_MAP].bytes, reader->header.big_endian);
}

static void open_reader(pd_reader *reader, pd_context *cx, const pd_input *input) {
    reader->cx = reader->meta.cx = cx;
    reader->counter.totals.first_time = UINT64_MAX;
    if (input->part_count > PD_MAX_PARTS)
        pd_report(cx, PD_CODE_PART_LIMIT, pd_at(0),
                  "the directory has more parts than the fixed limit of %d", PD_MAX_PARTS);
    if (!pd_source_open(&reader->source, cx, input) ||
        !pd_read_header(&reader->source, &reader->header))
        return;
    if (reader->needs_seeking && !pd_raw_require_seeking(&reader->source.raw)) return;

    pd_recording *recording = &reader->meta.recording;
    bool pipe = reader->header.size == PD_PIPE_HEADER_SIZE;
    recording->big_endian = reader->header.big_endian;
    recording->wrapper = reader->source.wrapper;
    recording->container = pipe                  ? PD_CONTAINER_PIPE
                           : input->is_directory ? PD_CONTAINER_DIRECTORY
                                                 : PD_CONTAINER_FILE;
    uint64_t data_end =
        pipe ? PD_OPEN_END : pd_load_sections(&reader->source, &reader->header, &reader->meta);
    if (input->is_directory) check_parts(reader);
    open_streams(reader, data_end);
}

pd_reader *pd_reader_open(pd_context *cx, const pd_input *input) {
    pd_reader *reader = pd_allocate(cx, 1, sizeof *reader);
    if (reader) open_reader(reader, cx, input);
    return reader;
}

pd_reader *pd_reader_open_seekable(pd_context *cx, pd_input *input) {
    pd_reader *reader = pd_allocate(cx, 1, sizeof *reader);
    if (!reader) return NULL;
    reader->needs_seeking = true;
    open_reader(reader, cx, input);
    input->seekable = reader->source.raw.input.seekable;
    return reader;
}

pd_reader *pd_reader_create(const pd_memory *memory, const pd_options *options) {
    struct standalone *whole = memory->resize(memory->context, NULL, 0, sizeof *whole);
    if (!whole) return NULL;
    whole->reader = (pd_reader){.cx = &whole->cx};
    pd_context_open(&whole->cx, memory, options);
    return &whole->reader;
}

void pd_reader_start(pd_reader *reader, const pd_input *input) {
    open_reader(reader, reader->cx, input);
}

pd_reader *pd_open(const pd_memory *memory, const pd_input *input, const pd_options *options) {
    pd_reader *reader = pd_reader_create(memory, options);
    if (reader) pd_reader_start(reader, input);
    return reader;
}

void pd_close(pd_reader *reader) {
    if (!reader) return;
    pd_memory memory = reader->cx->budget.memory;
    pd_context_close(reader->cx);
    memory.resize(memory.context, reader, sizeof(struct standalone), 0);
}

pd_context *pd_reader_context(pd_reader *reader) {
    return reader->cx;
}

pd_cursor pd_record_body(const pd_reader *reader, const pd_record *record) {
    return pd_body_of(&reader->meta, record);
}

void pd_decode_again(const pd_reader *reader, pd_bytes bytes, pd_record *record) {
    pd_cursor whole = pd_cursor_over(bytes, reader->meta.recording.big_endian), header = whole;
    pd_frame frame = {pd_u32(&header), .size = bytes.size, .own_size = bytes.size};
    frame.misc = pd_u16(&header);
    (void)pd_decode(&reader->meta, &frame, whole, record);
}

const pd_event *pd_event_at(const pd_reader *reader, size_t index) {
    return PD_AT(&reader->meta.events, index);
}

pd_data_size pd_reader_data_size(const pd_reader *reader) {
    pd_data_size sum = {0};
    for (uint32_t part = 0; part < reader->part_count; part++) {
        const pd_stream *stream = &reader->streams[part];
        sum.size = pd_add_capped(sum.size, stream->end - stream->start);
        sum.lost = pd_add_capped(sum.lost, stream->lost_bytes);
    }
    return sum;
}

bool pd_reader_can_restart(const pd_reader *reader) {
    return reader->source.raw.input.seekable;
}

static void *resize_in_context(void *cx, void *block, size_t old_size, size_t new_size) {
    (void)old_size;
    if (new_size) return pd_resize(cx, block, new_size, 1);
    pd_release(cx, block);
    return NULL;
}

pd_reader *pd_reader_open_again(const pd_reader *first) {
    pd_options options = pd_options_for_rereading(first->cx);
    return pd_open(&(pd_memory){first->cx, resize_in_context}, &first->source.raw.input, &options);
}

void pd_reader_close_again(pd_context *cx, pd_reader *again, const char *purpose) {
    if (again && pd_reported(again->cx, PD_CODE_READ_FAILED) &&
        !pd_reported(cx, PD_CODE_READ_FAILED))
        pd_report(cx, PD_CODE_READ_FAILED, again->cx->reached,
                  "the input had to be read again %s, and that failed; the result may lack a part",
                  purpose);
    pd_close(again);
}

static void report_no_samples(const pd_reader *reader) {
    const pd_record_counter *counter = &reader->counter;
    const char *reason = counter->common[PD_RECORD_STAT] ? "; perf stat record stores only totals"
                         : counter->common[PD_RECORD_AUXTRACE]
                             ? "; its hardware trace is counted, not decoded"
                         : counter->common[PD_RECORD_SCHEDSTAT_CPU]
                             ? "; perf sched stats record stores only the scheduler's counters"
                             : "";
    pd_report(reader->cx, PD_CODE_NO_SAMPLES, pd_at(reader->header.data.offset),
              "the recording holds no samples%s", reason);
}

/* A recording that is only cut, unfinished or mis-framed has not had its bytes changed. */
static bool has_garbled_bytes(const pd_context *cx) {
    static const pd_code signs[] = {PD_CODE_SKIPPED_BYTES, PD_CODE_BAD_RECORD,  PD_CODE_BAD_FEATURE,
                                    PD_CODE_BAD_ATTR,      PD_CODE_BAD_SECTION, PD_CODE_ZSTD_ERROR};
    for (size_t i = 0; i < PD_COUNT_OF(signs); i++)
        if (pd_reported(cx, signs[i])) return true;
    return false;
}

static void finish(pd_reader *reader) {
    pd_context *cx = reader->cx;
    const pd_metadata *meta = &reader->meta;
    const pd_tally *totals = &reader->counter.totals;
    reader->finished = true;
    check_last_parts(reader);
    pd_close_tally(&reader->counter, cx);
    if (meta->recording.container != PD_CONTAINER_PIPE && !reader->header.attrs.size &&
        needs_attrs(reader))
        pd_report(cx, PD_CODE_BAD_SECTION, pd_at(32),
                  "the attr table is empty, so no event describes the records");
    pd_report_unknown(&reader->counter, meta);
    if (cx->status == PD_DAMAGED && has_garbled_bytes(cx)) pd_report_text_mode(&reader->source);
    pd_report_losses(totals, cx);

    if (!totals->records && (cx->status == PD_DAMAGED || !meta->events.count))
        pd_report(cx, PD_CODE_NO_RECORDS, pd_at(reader->header.data.offset),
                  "not one whole record could be read from byte %" PRIu64 " on",
                  reader->header.data.offset);
    else if (!totals->samples && was_recorded_with_threads(reader) &&
             !reader->source.raw.input.is_directory)
        pd_report(cx, PD_CODE_DIRECTORY_DATA_ONLY, pd_at(0),
                  "this is only the `data` file of a recording that is a directory; its samples "
                  "are in data.0, data.1 ... beside it, so give the whole directory");
    else if (!totals->samples)
        report_no_samples(reader);
    else if (meta->sampling_events > 1 && (!meta->id_words || !meta->event_of_id.count))
        pd_report(cx, PD_CODE_AMBIGUOUS_EVENTS, pd_at(reader->header.attrs.offset),
                  "the samples have no ids to tell %zu events apart; all were given to the first",
                  meta->sampling_events);
}

/* The feature describes the processes that ran before the recording began. A sample there would be
 * counted although nothing measured it. */
static bool belongs_in_init_map(uint32_t type) {
    return type == PD_RECORD_MMAP || type == PD_RECORD_MMAP2 || type == PD_RECORD_COMM;
}

static bool next_initial(pd_reader *reader) {
    pd_cursor *rest = &reader->initial_records;
    pd_frame frame;
    if (!rest->left) return false;
    if (pd_parse_frame(&(pd_framer){0}, *rest, &frame) == PD_FRAME_FOUND &&
        belongs_in_init_map(frame.type) && frame.size <= rest->left &&
        pd_decode(&reader->meta, &frame, pd_take(rest, frame.size), &reader->record) !=
            PD_MALFORMED) {
        reader->record.part = PD_MAIN_PART;
        reader->record.offset = reader->header.data.offset;
        return true;
    }
    pd_fail(rest);
    pd_report(reader->cx, PD_CODE_BAD_FEATURE, pd_at(pd_section_end(reader->header.data)),
              "the INIT_MAP feature is malformed; its records up to the fault were kept");
    return false;
}

/* Shows ASan where the current record ends, for as long as it is current. */
static inline void fence_record(pd_reader *reader) {
    if (!PD_ASAN) return;
    const pd_record *record = &reader->record;
    pd_bytes bytes = record->bytes;
    if (record->type == PD_RECORD_HEADER_TRACING_DATA) bytes.size += (size_t)record->payload_size;
    reader->fence = pd_fence_after(bytes);
}

static __attribute__((noinline)) const pd_record *next_of_any_kind(pd_reader *reader,
                                                                   uint32_t part) {
    pd_record *record = &reader->record;
    if (!next_initial(reader) && !pd_stream_next(&reader->streams[part], record)) return NULL;
    fence_record(reader);
    pd_count_record(&reader->counter, &reader->meta, record);
    if (record->type >= PD_RECORD_HEADER_ATTR) pd_apply_record(&reader->meta, record);
    return record;
}

static inline void lift_fence(pd_reader *reader) {
    pd_lift_fence(reader->fence);
    if (PD_ASAN) reader->fence.size = 0;
}

const pd_record *pd_next_in_part(pd_reader *reader, uint32_t part) {
    lift_fence(reader);
    if (reader->cx->stopped || part >= reader->part_count) return NULL;
    if (reader->cx->options.no_fast_paths || reader->initial_records.left ||
        !pd_take_similar_sample(&reader->streams[part], &reader->record))
        return next_of_any_kind(reader, part);
    fence_record(reader);
    pd_count_sample(&reader->counter.totals, &reader->meta, &reader->record);
    return &reader->record;
}

const pd_record *pd_next(pd_reader *reader) {
    for (; reader->current_part < reader->part_count; reader->current_part++) {
        const pd_record *record = pd_next_in_part(reader, reader->current_part);
        if (record) return record;
    }
    if (!reader->finished) finish(reader);
    return NULL;
}

bool pd_peek_samples(pd_reader *reader, uint32_t part, size_t most, pd_sample_batch *batch) {
    if (reader->cx->stopped || reader->cx->options.no_fast_paths) return false;
    lift_fence(reader);
    pd_peek_sample_batch(&reader->streams[part], &reader->record, most, batch);
    return batch->count > 0;
}

void pd_pass_samples(pd_reader *reader, uint32_t part, const pd_sample_batch *batch) {
    pd_pass_sample_batch(&reader->streams[part], batch, &reader->counter.totals);
}

const pd_record *pd_next_but_samples(pd_reader *reader) {
    const pd_record *record;
    while ((record = pd_next(reader)) && record->type == PD_RECORD_SAMPLE)
        for (pd_sample_batch batch;
             pd_peek_samples(reader, reader->current_part, SIZE_MAX, &batch);)
            pd_pass_samples(reader, reader->current_part, &batch);
    return record;
}

uint32_t pd_reader_part_count(const pd_reader *reader) {
    return reader->part_count ? reader->part_count : 1;
}

const pd_tally *pd_reader_tally(const pd_reader *reader) {
    return &reader->counter.totals;
}

pd_metadata *pd_reader_metadata(pd_reader *reader) {
    return &reader->meta;
}

pd_status pd_reader_status(const pd_reader *reader) {
    return reader->cx->status;
}

const pd_problem *pd_reader_problem(const pd_reader *reader, size_t index) {
    return pd_problem_at(reader->cx, index);
}

const pd_recording *pd_reader_recording(const pd_reader *reader) {
    return &reader->meta.recording;
}

const pd_event *pd_event_of_id(const pd_reader *reader, uint64_t id) {
    return pd_find_event(&reader->meta, id);
}

void pd_visit_record(const pd_reader *reader, const pd_record *record, const pd_visitor *visitor) {
    pd_emit_record(visitor, &reader->meta, record);
}

bool pd_visit_tracepoint(const pd_reader *reader, const pd_event *event, pd_bytes raw,
                         const pd_visitor *visitor) {
    const pd_tracepoint *format = pd_find_tracepoint(&reader->meta, &event->attr);
    if (format) pd_emit_tracepoint(visitor, format, raw);
    return format != NULL;
}

bool pd_feature_bytes(const pd_reader *reader, uint32_t feature, pd_bytes *bytes) {
    if (feature >= PD_FEATURE_COUNT || !reader->meta.features[feature].present) return false;
    *bytes = reader->meta.features[feature].bytes;
    return true;
}

bool pd_visit_feature(const pd_reader *reader, uint32_t feature, const pd_visitor *visitor) {
    pd_bytes body;
    return pd_feature_bytes(reader, feature, &body) &&
           pd_walk_feature(&reader->meta, feature, body, visitor);
}
