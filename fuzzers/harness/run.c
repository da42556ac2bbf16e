/* Runs the library under the properties that hold for every input. */
#include <string.h>

#include "compressed/compressed_stream.h"
#include "harness/explained.h"
#include "harness/fuzz.h"
#include "support/host/late_executor.h"

enum {
    MAX_MEMORY = 24 << 20,
    MAX_EXPANSION = 128 << 10,
    EXPANSION_RATIO = 8,
    MAX_OUTPUT = 8 << 20,

    /* The bounds on a reading, per byte of input and of expanded records, and besides. */
    READ_PER_BYTE = 8,
    READ_BESIDES = 1 << 20,
    MEMORY_PER_BYTE = 64,
    MEMORY_BESIDES = 4 << 20,
    VALUES_PER_BYTE = 64,
    VALUES_BESIDES = 1 << 17
};

pd_options fuzz_options(void) {
    return (pd_options){.limits = {MAX_MEMORY, MAX_EXPANSION, EXPANSION_RATIO},
                        .seed = 1,
                        .executor = &test_late_executor,
                        .inflater = fuzz_inflate};
}

size_t fuzz_chunk(tw_choices *choices, size_t size) {
    static const size_t chunks[] = {1, 2, 3, 7, 8, 9, 17, 61, 256, 4099};
    return TW_ANY(choices, chunks) + size / 2048;
}

static uint64_t size_of(const test_source *source) {
    uint64_t size = 0;
    for (size_t i = 0; i < source->part_count; i++) size += source->parts[i].size;
    return size;
}

static void require_sound_verdict(const test_result *result) {
    pd_severity worst = PD_WARNING;
    for (size_t i = 0; i < result->problem_count; i++) {
        const pd_problem *problem = &result->problems[i];
        pd_bytes message = {(const uint8_t *)problem->message,
                            strnlen(problem->message, PD_MAX_MESSAGE)};
        REQUIRE(message.size && message.size < PD_MAX_MESSAGE && test_is_clean_text(message) &&
                    !strchr(problem->message, '\n') && problem->count,
                "a problem is one line of clean text");
        if (problem->severity > worst) worst = problem->severity;
    }
    bool stopped = result->status == PD_INVALID || result->status == PD_LIMIT;
    REQUIRE(worst == PD_FATAL ? stopped
                              : result->status == (worst == PD_DAMAGE ? PD_DAMAGED : PD_COMPLETE),
            "the status is that of the worst problem");
}

/* A zstd window is sized by its frame header, and is bounded by the memory limit alone. One is made
 * for a wrapper or a compressed record, which is handed out unless it is cut or ends the run. */
static bool has_zstd_window(const test_reading *reading, const test_source *source) {
    if (reading->wrapper == PD_WRAPPER_ZSTD) return true;
    for (size_t i = 0; i < reading->record_count; i++)
        if (pd_is_compressed_type(reading->records[i].type)) return true;
    for (size_t i = 0; reading->verdict.status != PD_COMPLETE && i < source->part_count; i++) {
        pd_bytes rest = source->parts[i];
        if (reading->wrapper ||
            fuzz_take_until(&rest, TW_BYTES(PD_ZSTD_MAGIC)).size < source->parts[i].size)
            return true;
    }
    return false;
}

/* If the last byte is accounted for, then one more cannot pass without a word. */
static void require_end_noticed(const test_reading *reading, pd_bytes input) {
    tw_buffer longer = {0};
    tw_append(&longer, input.data, input.size);
    tw_append(&longer, "\xff", 1);
    test_source source = test_source_over(tw_view(&longer));
    pd_options options = fuzz_options();
    test_reading second = test_read(&source, NULL, &options);
    REQUIRE(reading->wrapper || second.verdict.status != PD_COMPLETE ||
                test_problem(&second.verdict, "trailing-padding"),
            "a byte behind a complete recording is reported");
    test_reading_free(&second);
    tw_release(&longer);
}

test_reading fuzz_read(test_source source) {
    test_heap heap = {0};
    pd_options options = fuzz_options();
    options.seed += source.chunk;
    options.no_fast_paths = source.chunk % 2;
    test_reading reading = test_read(&source, &heap, &options);
    require_sound_verdict(&reading.verdict);
    fuzz_require_every_byte_explained(&reading, &source);
    if (reading.verdict.status == PD_COMPLETE && !reading.has_init_map && !source.is_directory)
        require_end_noticed(&reading, source.parts[0]);
    uint64_t size = size_of(&source), total = size + reading.expanded;
    if (reading.wrapper) total += MAX_EXPANSION + EXPANSION_RATIO * size;
    REQUIRE(reading.record_count <= total / 4, "there are no more records than bytes for them");
    REQUIRE(reading.values <= VALUES_PER_BYTE * total + VALUES_BESIDES,
            "fields are in proportion to the input");
    REQUIRE(reading.wrapper || source.bytes_read <= READ_PER_BYTE * size + READ_BESIDES,
            "reading is in proportion to the input");
    REQUIRE(heap.peak <= MEMORY_PER_BYTE * total + MEMORY_BESIDES ||
                (heap.peak <= MAX_MEMORY + (64 << 10) && has_zstd_window(&reading, &source)),
            "memory is in proportion to the input");
    return reading;
}

void fuzz_require_same(const test_reading *first, test_source source, const char *property) {
    test_reading second = fuzz_read(source);
    REQUIRE(first->verdict.status == PD_LIMIT || second.verdict.status == PD_LIMIT ||
                test_same_reading(first, &second),
            property);
    test_reading_free(&second);
}

static size_t choose_ordinal(tw_choices *choices) {
    return 1 + tw_below(choices, tw_one_in(choices, 4) ? 256 : 48);
}

void fuzz_choose_fault(tw_choices *choices, test_source *source, test_heap *heap) {
    if (tw_one_in(choices, 3))
        source->fail_at = choose_ordinal(choices);
    else
        heap->refuse_at = choose_ordinal(choices);
}

static bool was_refused(const test_heap *heap) {
    return heap->refuse_at && heap->requests >= heap->refuse_at;
}

static bool has_stopped(const test_result *result) {
    return result->status == PD_LIMIT || result->status == PD_INVALID;
}

static void require_fault_reported(const test_result *result, const test_source *source,
                                   const test_heap *heap) {
    bool read_failed = source->fail_at && source->reads >= source->fail_at;
    REQUIRE(!was_refused(heap) || has_stopped(result), "a refused allocation ends the run");
    REQUIRE(!read_failed || result->status != PD_COMPLETE, "a failed read is not called complete");
}

void fuzz_read_with_fault(test_source source, tw_choices *choices) {
    test_heap heap = {0};
    pd_options options = fuzz_options();
    fuzz_choose_fault(choices, &source, &heap);
    test_reading reading = test_read(&source, &heap, &options);
    if (heap.refuse_at != 1) require_sound_verdict(&reading.verdict); /* else there is no reader */
    require_fault_reported(&reading.verdict, &source, &heap);
    test_reading_free(&reading);
}

static void require_sound_output(const pd_job *job, const test_result *result) {
    pd_bytes output = tw_view(&result->output);
    pd_command command = job->command;
    bool verdict = command == PD_COMMAND_SUMMARY || command == PD_COMMAND_CHECK;
    bool whole = verdict || result->status == PD_COMPLETE || result->status == PD_DAMAGED;
    if (!whole || command == PD_COMMAND_REPAIR || command == PD_COMMAND_PPROF ||
        command == PD_COMMAND_FLAMEGRAPH || command == PD_COMMAND_PACK)
        return;
    if (command == PD_COMMAND_RECORDS ||
        (job->json && command != PD_COMMAND_FOLDED && command != PD_COMMAND_SCRIPT) ||
        (job->json && command == PD_COMMAND_SCRIPT && output.size))
        REQUIRE(test_is_json_lines(output), "JSON is valid");
    else
        REQUIRE(test_is_clean_text(output), "text has no control characters");
    if (command == PD_COMMAND_CHECK || (verdict && job->json))
        REQUIRE(output.size &&
                    memchr(output.data, '\n', output.size) == output.data + output.size - 1,
                "a verdict is one line");
}

typedef struct counted_sink {
    pd_output inner;
    bool failed;
} counted_sink;

static bool write_counted(void *context, pd_bytes bytes) {
    counted_sink *sink = context;
    REQUIRE(!sink->failed, "nothing is written after a failed write");
    sink->failed = !sink->inner.write(sink->inner.context, bytes);
    return !sink->failed;
}

static void forward_problem(void *context, const pd_problem *problem) {
    counted_sink *sink = context;
    sink->inner.problem(sink->inner.context, problem);
}

/* The source comes first, because its own functions get this as their context too. */
typedef struct archive_source {
    test_source source;
    pd_bytes unpacked;
    bool was_unpacked;
    size_t allocations; /* of the run that read it */
} archive_source;

static bool unpack(void *context, uint64_t *size) {
    archive_source *archive = context;
    REQUIRE(!archive->source.stream || archive->source.spooled, "only a file is unpacked");
    REQUIRE(!archive->was_unpacked, "an archive is unpacked once");
    archive->was_unpacked = true;
    archive->source.parts[0] = archive->unpacked;
    *size = archive->unpacked.size;
    return ++archive->source.reads != archive->source.fail_at;
}

bool fuzz_gave_up_symbols(const test_result *result) {
    return test_problem(result, "missing-debug-info") || test_problem(result, "incomplete-symbols");
}

static test_result run_job(pd_job job, archive_source *archive, tw_choices *faults,
                           const pd_files *files);

/* Symbol files bring optional memory. A run that outlives its refusal may lose debug information if
 * it says so, or else only a cache. `archive` is as it was before that run. */
/* NOLINTNEXTLINE(misc-no-recursion): the second run has no fault. */
static void require_loss_reported(const test_result *result, pd_job job, archive_source archive,
                                  const pd_files *files) {
    if (fuzz_gave_up_symbols(result)) return;
    test_result whole = run_job(job, &archive, NULL, files);
    REQUIRE(whole.status == result->status &&
                pd_bytes_equal(tw_view(&whole.output), tw_view(&result->output)),
            "a refused allocation ends the run, is reported, or changes nothing");
    test_result_free(&whole);
}

/* A job makes hundreds of allocations, so a trial run counts them, and any may be the one. */
/* NOLINTNEXTLINE(misc-no-recursion): the trial has no fault. */
static size_t any_allocation(pd_job job, archive_source archive, tw_choices *choices,
                             const pd_files *files) {
    test_result whole = run_job(job, &archive, NULL, files);
    test_result_free(&whole);
    return 1 + tw_below(choices, archive.allocations + 1);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static test_result run_job(pd_job job, archive_source *archive, tw_choices *faults,
                           const pd_files *files) {
    const archive_source unread = *archive;
    test_source *source = &archive->source;
    test_heap heap = {0};
    test_result result = {.write_limit = MAX_OUTPUT};
    job.options.limits = fuzz_options().limits;
    job.options.executor = fuzz_options().executor;
    switch (faults ? tw_below(faults, 12) : 0) {
    case 8: heap.refuse_at = any_allocation(job, unread, faults, files); break;
    case 9: fuzz_choose_fault(faults, source, &heap); break;
    case 10: result.write_limit = choose_ordinal(faults); break;
    case 11: job.options.limits.max_memory = choose_ordinal(faults) << 14; break;
    default: break;
    }
    counted_sink sink = {.inner = test_result_sink(&result)};
    pd_host host = {
        .memory = test_heap_memory(&heap),
        .input = test_source_input(source),
        .output = {.context = &sink, .write = write_counted, .problem = forward_problem},
        .files = files ? *files : (pd_files){0}};
    if (source->twice) host.next_input = test_source_again;
    if (archive->unpacked.size) host.input.unpack = unpack;
    result.status = pd_run(&job, &host);
    archive->allocations = heap.requests;
    if (archive->was_unpacked) source->fail_at = 0; /* a symbol file's failure costs only names */
    REQUIRE(heap.held == 0, "a job frees all that it allocated");
    REQUIRE(heap.peak <= job.options.limits.max_memory, "a job keeps to its memory limit");
    require_sound_verdict(&result);
    if ((files || archive->was_unpacked) && was_refused(&heap) && !has_stopped(&result)) {
        require_loss_reported(&result, job, unread, files);
        heap.refuse_at = 0;
    }
    require_fault_reported(&result, source, &heap);
    if (sink.failed)
        REQUIRE(result.status == PD_INVALID || result.status == PD_LIMIT,
                "a failed write ends the job");
    else
        require_sound_output(&job, &result);
    return result;
}

test_result fuzz_run(pd_job job, test_source source, tw_choices *faults, const pd_files *files) {
    return run_job(job, &(archive_source){.source = source}, faults, files);
}

test_result fuzz_run_unpacking(pd_job job, test_source source, pd_bytes unpacked,
                               tw_choices *faults) {
    return run_job(job, &(archive_source){source, .unpacked = unpacked}, faults, NULL);
}

void fuzz_require_same_output(pd_job job, test_source source, const pd_files *files) {
    test_result fast = fuzz_run(job, source, NULL, files);
    job.options.no_fast_paths = true;
    job.options.seed++;
    test_result plain = fuzz_run(job, source, NULL, files);
    REQUIRE(
        fast.status == PD_LIMIT || plain.status == PD_LIMIT ||
            (fast.status == plain.status &&
             (fast.status == PD_INVALID || tw_same(tw_view(&fast.output), tw_view(&plain.output)))),
        "fast paths and the hash seed change nothing");
    test_result_free(&fast);
    test_result_free(&plain);
}
