/* The writers on locations that have several lines. This file's pd_symbolize takes the place of the
 * library's, and pretends that functions were inlined. */
#include <stdio.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/protobuf.h"
#include "profile/symbolize.h"
#include "support/fixtures/fixture.h"
#include "support/unit.h"

/* Positions in /bin/app. `step` is inlined into `walk`, and into itself. */
enum { BASE = 0x1000, MAIN = 0x10, WALK = 0x100, STEP = 0x110, STEP_IN_STEP = 0x120 };

enum { MAIN_FUNCTION, WALK_FUNCTION, STEP_FUNCTION };

const pd_source_function *pd_source_function_of(const pd_symbols *symbols, uint32_t identity) {
    static const char *const names[] = {"main", "walk", "step"};
    static pd_source_function function;
    (void)symbols;
    function.name = function.mangled_name = pd_string(names[identity]);
    return &function;
}

static bool wants_lines;

void pd_symbols_want_lines(pd_symbols *symbols) {
    wants_lines = true;
    (void)symbols;
}

bool pd_symbolize(const pd_module_finder *modules, const pd_location *location, bool wants_frames,
                  pd_symbolized *found) {
    static pd_source_frame frames[3];
    uint64_t position = location->position;
    bool is_walk = position >= WALK;
    pd_bytes name = pd_string(is_walk ? "walk" : "main"), file = pd_string("app.c");
    size_t count = 0;
    (void)modules;
    if (position == STEP_IN_STEP) frames[count++] = (pd_source_frame){STEP_FUNCTION, 31, file};
    if (position >= STEP) frames[count++] = (pd_source_frame){STEP_FUNCTION, 30, file};
    frames[count++] =
        (pd_source_frame){is_walk ? WALK_FUNCTION : MAIN_FUNCTION, is_walk ? 20 : 10, file};
    for (size_t i = 0; i < count && !wants_lines; i++)
        frames[i] = (pd_source_frame){.function = frames[i].function};
    *found = (pd_symbolized){{name, name, is_walk ? position - WALK : position},
                             {frames, wants_frames ? count : 0}};
    return true;
}

static test_result run(pd_job job) {
    wants_lines = false;
    job.inlining = PD_INLINE_ON;
    tw_recording *r = fixture_new();
    fixture_sample(
        r, (tw_sample){.callchain = TW_WORDS(BASE + STEP_IN_STEP, BASE + MAIN), .period = 60});
    fixture_sample(
        r, (tw_sample){.callchain = TW_WORDS(BASE + WALK, BASE + STEP, BASE + MAIN), .period = 40});
    test_result result = fixture_run(r, job, NULL);
    assert_int_equal(result.status, PD_COMPLETE);
    tw_free(r);
    return result;
}

static void expect_part(pd_job job, const char *part) {
    test_result result = run(job);
    if (!strstr(test_output(&result), part)) fail_msg("no %s\nin %s", part, test_output(&result));
    test_result_free(&result);
}

TEST(folded_has_a_frame_for_each_line) {
    expect_part((pd_job){.command = PD_COMMAND_FOLDED},
                "app;main;walk;step;step 60\napp;main;walk;step;walk 40\n");
}

TEST(script_has_a_frame_for_each_line) {
    expect_part((pd_job){.command = PD_COMMAND_SCRIPT},
                "\t             100 walk+0x0 (/bin/app)\n"
                "\t             110 step+0x10 (inlined)\n"
                "\t             110 walk+0x10 (/bin/app)\n"
                "\t              10 main+0x10 (/bin/app)\n\n");
}

TEST(report_gives_self_to_the_innermost_and_total_once_to_each) {
    pd_job job = {.command = PD_COMMAND_REPORT, .json = true};
    expect_part(job, "\"step\", \"module\": \"/bin/app\", \"self\": 60, \"total\": 100,");
    expect_part(job, "\"walk\", \"module\": \"/bin/app\", \"self\": 40, \"total\": 100,");
    expect_part(job, "\"main\", \"module\": \"/bin/app\", \"self\": 0, \"total\": 100,");
}

TEST(the_flame_graph_has_a_frame_for_each_line) {
    pd_job job = {.command = PD_COMMAND_FLAMEGRAPH};
    expect_part(job, "[[\"[truncated]\", -1, 0], [\"step\", 0, 0], [\"walk\", 0, 0], "
                     "[\"main\", 0, 0]], \"files\": [\"\", \"app.c\"]");
    /* Function, whether it is inlined, file and line. They are the frames from 4 on. */
    expect_part(job, "\"lines\": [[2, 0, 1, 20], [1, 1, 1, 30], [1, 1, 1, 31], [3, 0, 1, 10]]");
    /* Event, thread, shared frames, new frames, those frames, and one span of time with its
     * bucket, samples and period. The samples are 1,001 ns apart, so a bucket is 1 ns, and
     * the second is number 1,001. */
    static const uint8_t rows[] = {0, 0, 0, 4, 7, 4, 5, 6, 1,    0, 1, 60,
                                   0, 0, 1, 3, 4, 5, 4, 1, 0xe9, 7, 1, 40};
    test_result result = run(job);
    assert_memory_equal(result.output.data + result.output.size - sizeof rows, rows, sizeof rows);
    test_result_free(&result);
}

static void add_line_numbers(char *numbers, pd_cursor location) {
    enum { LOCATION_LINE = 4, LINE_NUMBER = 2 };
    while (location.left) {
        pd_protobuf_field line = pd_take_protobuf_field(&location);
        while (line.number == LOCATION_LINE && line.bytes.left) {
            pd_protobuf_field field = pd_take_protobuf_field(&line.bytes);
            if (field.number == LINE_NUMBER)
                sprintf(numbers + strlen(numbers), "%d ", (int)field.value);
        }
    }
    sprintf(numbers + strlen(numbers), "| ");
}

TEST(pprof_has_the_lines_innermost_first) {
    enum { PROFILE_LOCATION = 4, PROFILE_STRING = 6, GZIP = 16 + 15 };
    test_result result = run((pd_job){.command = PD_COMMAND_PPROF});
    uint8_t plain[4096];
    z_stream zlib = {.next_in = result.output.data,
                     .avail_in = (unsigned)result.output.size,
                     .next_out = plain,
                     .avail_out = sizeof plain};
    assert_int_equal(inflateInit2(&zlib, GZIP), Z_OK);
    assert_int_equal(inflate(&zlib, Z_FINISH), Z_STREAM_END);

    char numbers[256] = "";
    bool names_the_file = false;
    for (pd_cursor c = pd_cursor_over(pd_bytes_at(plain, zlib.total_out), false); c.left;) {
        pd_protobuf_field field = pd_take_protobuf_field(&c);
        if (field.number == PROFILE_LOCATION) add_line_numbers(numbers, field.bytes);
        if (field.number == PROFILE_STRING)
            names_the_file |= pd_bytes_are(pd_rest(&field.bytes), "app.c");
    }
    assert_string_equal(numbers, "| 31 30 20 | 10 | 20 | 30 20 | ");
    assert_true(names_the_file);
    inflateEnd(&zlib);
    test_result_free(&result);
}
