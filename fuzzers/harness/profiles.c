#include "harness/profiles.h"

#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

#include "common/cursor.h"
#include "common/keys.h"
#include "support/fixtures/fixture.h"

#define NOT_COUNTED UINT64_MAX

static const char jit_map[] =
    "9000 10 f\n9010 10 f(int)\n9020 10 a;b\t\xff\n9030 10 f\n"
    "9040 40 </script> \xe2\x80\xae a name that is longer than most are\n";

static uint64_t count_script(pd_bytes output) {
    uint64_t samples = 0;
    for (pd_cursor c = pd_cursor_over(output, false); c.left; samples++) {
        REQUIRE(!strchr("\t\n #{", pd_peek(&c)), "a sample starts with a name");
        (void)pd_take_until(&c, '\n');
        do {
            pd_bytes frame = pd_take_until(&c, '\n');
            REQUIRE(pd_starts_with(frame, "\t") && pd_ends_with(frame, ")"), "a frame is one line");
        } while (!pd_accept(&c, "\n"));
    }
    return samples;
}

static uint64_t count_lines(pd_bytes output) {
    uint64_t lines = 0;
    for (pd_cursor c = pd_cursor_over(output, false); c.left; lines++)
        (void)pd_take_until(&c, '\n');
    return lines;
}

static uint64_t count_folded(pd_bytes output) {
    uint64_t samples = 0;
    pd_bytes before = {0};
    for (pd_cursor c = pd_cursor_over(output, false); c.left;) {
        pd_bytes line = pd_take_until(&c, '\n');
        size_t size = line.size;
        while (size && line.data[size - 1] != ' ') size--;
        pd_cursor weight = pd_after(pd_cursor_over(line, false), size);
        samples += pd_take_number(&weight, 10);
        REQUIRE(size && !weight.failed && !weight.left, "a line ends in its weight");
        line.size = size;
        REQUIRE(pd_bytes_order(before, line) < 0, "stacks are distinct and sorted");
        before = line;
    }
    return samples;
}

static uint64_t count_flamegraph(pd_bytes output) {
    pd_cursor c = pd_cursor_over(output, false);
    size_t head = pd_take_until(&c, '\n').size + 1;
    REQUIRE(head <= output.size && test_is_json_lines(pd_bytes_at(output.data, head)),
            "the head is JSON");
    uint64_t samples = 0;
    for (uint64_t depth = 0; c.left;) {
        (void)pd_uleb128(&c); /* event */
        (void)pd_uleb128(&c); /* thread */
        uint64_t shared = pd_uleb128(&c), fresh = pd_uleb128(&c);
        REQUIRE(shared <= depth && fresh <= c.left, "a stack's frames exist");
        for (depth = shared + fresh; fresh; fresh--) (void)pd_uleb128(&c);
        uint64_t spans = pd_uleb128(&c);
        REQUIRE(spans && spans <= c.left, "a stack has samples");
        for (; spans; spans--) {
            REQUIRE(pd_uleb128(&c) < 128, "a bucket is on the time axis");
            samples += pd_uleb128(&c);
            (void)pd_uleb128(&c); /* period */
        }
    }
    REQUIRE(!c.failed, "the last stack is whole");
    return samples;
}

static tw_buffer gunzip(pd_bytes packed) {
    tw_buffer plain = {0};
    z_stream zlib = {.next_in = packed.data, .avail_in = (unsigned)packed.size};
    int result = inflateInit2(&zlib, 16 + 15);
    while (result == Z_OK) {
        uint8_t block[4096] = {0};
        zlib.next_out = block;
        zlib.avail_out = sizeof block;
        result = inflate(&zlib, Z_NO_FLUSH);
        tw_append(&plain, block, sizeof block - zlib.avail_out);
    }
    REQUIRE(result == Z_STREAM_END && !zlib.avail_in, "the output is one gzip stream");
    (void)inflateEnd(&zlib);
    return plain;
}

/* Gives the field's number. `content` is empty unless the field has a length. */
static uint64_t take_field(pd_cursor *message, pd_cursor *content) {
    uint64_t tag = pd_uleb128(message), value = pd_uleb128(message);
    *content = pd_take(message, tag % 8 == 2 ? value : 0);
    REQUIRE(!message->failed && (tag % 8 == 0 || tag % 8 == 2), "a field is well formed");
    return tag / 8;
}

struct pprof_counts {
    uint64_t samples, types, locations, highest_location;
};

static void count_pprof_sample(struct pprof_counts *counts, pd_cursor sample) {
    uint64_t values = 0;
    for (pd_cursor list; sample.left;) {
        uint64_t field = take_field(&sample, &list);
        while (field == 1 && list.left)
            counts->highest_location = pd_max(counts->highest_location, pd_uleb128(&list));
        for (; field == 2 && list.left; values++) counts->samples += pd_uleb128(&list);
    }
    REQUIRE(values == counts->types, "a sample has a value for each type");
}

static uint64_t count_pprof(pd_bytes output) {
    tw_buffer plain = gunzip(output);
    struct pprof_counts counts = {0};
    for (pd_cursor c = pd_cursor_over(tw_view(&plain), false), content; c.left;) {
        uint64_t field = take_field(&c, &content);
        counts.types += field == 1;
        counts.locations += field == 4;
        if (field == 2) count_pprof_sample(&counts, content);
        if (field == 6) REQUIRE(test_is_clean_text(pd_rest(&content)), "strings are clean text");
    }
    REQUIRE(counts.types && counts.highest_location <= counts.locations, "locations exist");
    tw_release(&plain);
    return counts.samples;
}

static uint64_t count_report(test_result *result) {
    static const char key[] = "\"samples\": ";
    const char *member = strstr(test_output(result), key);
    return member ? strtoull(member + strlen(key), NULL, 10) : NOT_COUNTED;
}

/* The sum of the weights in a job's output. */
static uint64_t run_and_count(pd_job job, test_source source, tw_choices *faults) {
    pd_files files = fixture_jit_map(jit_map);
    test_result result = fuzz_run(job, source, faults, &files);
    pd_bytes output = tw_view(&result.output);
    uint64_t count = NOT_COUNTED;
    if (result.status == PD_COMPLETE || result.status == PD_DAMAGED) {
        switch (job.command) {
        case PD_COMMAND_SCRIPT:
            count = job.json ? count_lines(output) : count_script(output);
            break;
        case PD_COMMAND_FOLDED: count = count_folded(output); break;
        case PD_COMMAND_PPROF: count = count_pprof(output); break;
        case PD_COMMAND_FLAMEGRAPH: count = count_flamegraph(output); break;
        default: count = count_report(&result);
        }
    }
    test_result_free(&result);
    return count;
}

/* The number of samples that the library's iterator gives. */
static uint64_t iterate_and_count(pd_job job, test_source source) {
    test_heap heap = {0};
    job.options = fuzz_options();
    pd_host host = {.memory = test_heap_memory(&heap),
                    .input = test_source_input(&source),
                    .files = fixture_jit_map(jit_map)};
    pd_samples *samples = job.settings ? pd_samples_open_job(&job, &host)
                                       : pd_samples_open(&host, &job.options, &job.filter);
    uint64_t count = 0;
    for (const pd_named_sample *sample; (sample = pd_samples_next(samples)); count++) {
        pd_value value;
        for (size_t key = 0; key < PD_KEY_COUNT; key++)
            REQUIRE(!pd_samples_key(samples, pd_keys[key].name, &value) || key != PD_KEY_thread ||
                        pd_bytes_equal(value.bytes, sample->thread_name),
                    "the key thread is the sample's thread");
        REQUIRE(pd_samples_frame(samples, sample->frame_count - 1) &&
                    !pd_samples_frame(samples, sample->frame_count),
                "a sample has as many frames as it says, and at least one");
    }
    if (pd_reader_status(pd_samples_reader(samples)) == PD_LIMIT) count = NOT_COUNTED;
    pd_samples_close(samples);
    REQUIRE(heap.held == 0, "the iterator frees all that it allocated");
    return count;
}

static pd_filter any_filter(tw_choices *choices) {
    static const pd_filter filters[] = {
        {.event = "cycles"},     {.event = "sched"},       {.comm = "app,a,b"},
        {.comm = "a,b"},         {.pids = {1, {{9, 10}}}}, {.tids = {1, {{11, 1 << 30}}}},
        {.cpus = {1, {{0, 0}}}}, {.from = 5000},           {.to = 9000}};
    return tw_one_in(choices, 3) ? TW_ANY(choices, filters) : (pd_filter){0};
}

const char *fuzz_any_settings(tw_choices *choices) {
    static const char *const settings[] = {
        "where=tid=10\0", "where=thread=app\0where=cpu=0\0sort=tid\0",
        "sort=cgroup\0sort=address\0field=cgroup\0field=address\0",
        "where=cgroup=\0where=module=app\0", "where=function=f\0where=address=0x0\0"};
    return tw_one_in(choices, 3) ? TW_ANY(choices, settings) : NULL;
}

pd_files fuzz_jit_map(void) {
    return fixture_jit_map(jit_map);
}

void fuzz_run_any_profile(test_source source, tw_choices *choices) {
    static const pd_command commands[] = {PD_COMMAND_SCRIPT,     PD_COMMAND_FOLDED,
                                          PD_COMMAND_REPORT,     PD_COMMAND_PPROF,
                                          PD_COMMAND_FLAMEGRAPH, PD_COMMAND_SUMMARY};
    pd_job job = {.command = TW_ANY(choices, commands)};
    size_t flags = tw_below(choices, 64);
    job.json = flags & 1;
    job.weigh_by_samples = flags & 2;
    job.rows = flags & 4 ? 2 : 0;
    job.settings = fuzz_any_settings(choices);
    job.options.strict = flags >= 56;
    job.filter = any_filter(choices);
    (void)run_and_count(job, source, choices);
}

void fuzz_compare_profiles(test_source source, tw_choices *choices) {
    pd_job job = {.json = true, .weigh_by_samples = true, .filter = any_filter(choices)};
    job.settings = tw_one_in(choices, 4) ? "where=tid=10\0where=tid=11\0field=cgroup\0" : NULL;
    uint64_t counts[PD_COMMAND_COUNT];
    for (job.command = PD_COMMAND_SCRIPT; job.command <= PD_COMMAND_FLAMEGRAPH; job.command++)
        if ((counts[job.command] = run_and_count(job, source, NULL)) == NOT_COUNTED) return;
    job = (pd_job){PD_COMMAND_SCRIPT, .filter = job.filter, .settings = job.settings};
    uint64_t in_text = run_and_count(job, source, NULL);
    REQUIRE(in_text == NOT_COUNTED || in_text == counts[PD_COMMAND_SCRIPT],
            "script's text and JSON hold the same samples");
    REQUIRE(counts[PD_COMMAND_SCRIPT] == counts[PD_COMMAND_FLAMEGRAPH] &&
                counts[PD_COMMAND_SCRIPT] == counts[PD_COMMAND_PPROF],
            "the outputs of all events hold the same samples");
    uint64_t iterated = iterate_and_count(job, source);
    REQUIRE(iterated == NOT_COUNTED || iterated == counts[PD_COMMAND_SCRIPT],
            "the iterator gives the samples of script");
    REQUIRE(counts[PD_COMMAND_FOLDED] == counts[PD_COMMAND_REPORT] &&
                counts[PD_COMMAND_FOLDED] <= counts[PD_COMMAND_SCRIPT],
            "the outputs of one event hold the same samples");
}
