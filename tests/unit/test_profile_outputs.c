/* The exact text of script, folded, report and summary's lists. */
#include <string.h>

#include "support/fixtures/fixture.h"
#include "support/unit.h"

static const char names[] = "9000 10 main\n9010 10 walk\n9020 10 leaf\n9030 10 walk(int)\n";
enum { MAIN = 0x9004, WALK = 0x9018, LEAF = 0x9020, WALK_INT = 0x9030 };

static void expect(const tw_recording *r, pd_job job, const char *map, const char *expected) {
    test_result result = fixture_run(r, job, map);
    assert_string_equal(test_output(&result), expected);
    test_result_free(&result);
}

static void expect_part(const tw_recording *r, pd_job job, const char *part) {
    test_result result = fixture_run(r, job, names);
    if (!strstr(test_output(&result), part)) fail_msg("no %s\nin %s", part, test_output(&result));
    test_result_free(&result);
}

static tw_recording *small_profile(void) {
    tw_recording *r = fixture_new();
    tw_add_build_id(r, "/lib/libc.so", PD_CPUMODE_USER, TW_BYTES("\x12\x34\x56\x78"));
    fixture_sample(r, (tw_sample){.callchain = TW_WORDS(LEAF, WALK, WALK, MAIN), .period = 60});
    fixture_sample(r, (tw_sample){.callchain = TW_WORDS(WALK, MAIN), .period = 25});
    fixture_sample(r, (tw_sample){.callchain = TW_WORDS(0x2010, MAIN), .period = 5});
    fixture_sample(r, (tw_sample){.callchain = TW_WORDS(0x2020, MAIN), .period = 10});
    return r;
}

TEST(script_has_the_layout_of_perf) {
    tw_recording *r = fixture_new();
    fixture_sample(r, (tw_sample){.callchain = TW_WORDS(PD_CONTEXT_KERNEL, FIXTURE_KERNEL + 1,
                                                        PD_CONTEXT_USER, 0x2010, WALK, 7),
                                  .time = 468771661999,
                                  .period = 250000,
                                  .cpu = 3});
    expect(r, (pd_job){.command = PD_COMMAND_SCRIPT}, names,
           "app    10 [003]   468.771661:     250000 cycles: \n"
           "\tffffffff81000001 [unknown] ([kernel.kallsyms])\n"
           "\t            5010 [unknown] (/lib/libc.so)\n"
           "\t            9018 walk+0x8 (/tmp/perf-10.map)\n"
           "\t               7 [unknown] ([unknown])\n\n");
    tw_free(r);
}

TEST(script_prints_the_fields_of_a_tracepoint) {
    tw_recording *r = tw_new(false);
    tw_add_tracepoint(r, "a:b", 7,
                      TW_FIELD("int n", 8, 4, 1) TW_FIELD("char s[4]", 12, 4, 0)
                          TW_FIELD("u16 v[2]", 16, 4, 0));
    fixture_add_process(r);
    fixture_sample(r,
                   (tw_sample){.ip = 0x1000,
                               .raw = TW_BYTES("\7\0\0\0\0\0\0\0\xfe\xff\xff\xffx\ny\0\1\0\2\0")});
    expect(r, (pd_job){.command = PD_COMMAND_SCRIPT}, NULL,
           "app    10 [000]     0.000001: a:b: n=-2 s=x\\x0ay v=[1,2]\n"
           "\t               0 [unknown] (/bin/app)\n\n");
    tw_free(r);
}

TEST(folded_weighs_by_period_or_by_samples) {
    tw_recording *r = small_profile();
    expect(r, (pd_job){.command = PD_COMMAND_FOLDED}, names,
           "app;main;[libc.so] 15\napp;main;walk 25\napp;main;walk;walk;leaf 60\n");
    expect(r, (pd_job){.command = PD_COMMAND_FOLDED, .weigh_by_samples = true}, names,
           "app;main;[libc.so] 2\napp;main;walk 1\napp;main;walk;walk;leaf 1\n");
    tw_free(r);
}

TEST(folded_lines_are_distinct_and_in_byte_order) {
    tw_recording *r = fixture_new();
    tw_mmap(r, 10, 0x3000, 0x1000, 0, "/other/app");
    FIXTURE_STACK(r, LEAF, WALK);
    FIXTURE_STACK(r, WALK_INT);
    FIXTURE_STACK(r, WALK);
    FIXTURE_STACK(r, 0x1000);
    FIXTURE_STACK(r, 0x3000);
    expect(r, (pd_job){.command = PD_COMMAND_FOLDED}, names,
           "app;[app] 2\napp;walk 1\napp;walk(int) 1\napp;walk;leaf 1\n");
    tw_free(r);
}

TEST(names_cannot_forge_lines_or_frames) {
    tw_recording *r = fixture_new();
    tw_comm(r, 10, 10, "#a;b\nc\xff", false);
    tw_mmap(r, 10, 0x3000, 0x1000, 0, "/x y;\x1b");
    FIXTURE_STACK(r, MAIN, 0x3000);
    const char *map = "9000 10 f<[u8; 4]> \xe2\x80\xae\n";
    expect(r, (pd_job){.command = PD_COMMAND_FOLDED}, map,
           "#a:b\\x0ac\\xff;[x y:\\x1b];f<[u8: 4]> \\u202e 1\n");
    expect(r, (pd_job){.command = PD_COMMAND_SCRIPT}, map,
           "\\x23a;b\\x0ac\\xff    10 [000]     0.000001:          1 cycles: \n"
           "\t            9004 f<[u8; 4]> \\u202e+0x4 (/tmp/perf-10.map)\n"
           "\t               0 [unknown] (/x\\x20y;\\x1b)\n\n");
    tw_free(r);
}

TEST(functions_that_share_a_name_or_a_start_keep_their_own_rows) {
    tw_recording *r = fixture_new();
    fixture_sample(r, (tw_sample){.ip = 0x9004, .period = 50});
    fixture_sample(r, (tw_sample){.ip = 0x9008, .period = 20});
    fixture_sample(r, (tw_sample){.ip = 0x9014, .period = 15});
    fixture_sample(r, (tw_sample){.ip = 0x9038, .period = 10});
    fixture_sample(r, (tw_sample){.ip = 0x9024, .period = 5});
    const char *map = "9000 10 helper\n9010 10 helper\n9020 20 old\n9020 10 new\n";
    expect(r, (pd_job){.command = PD_COMMAND_REPORT}, map,
           "cycles: 5 samples, period 100; shares are by period\n\n"
           "   Self    Total     Samples  Module       Function\n"
           " 70.00%   70.00%           2  perf-10.map  helper\n"
           " 15.00%   15.00%           1  perf-10.map  helper\n"
           " 10.00%   10.00%           1  perf-10.map  old\n"
           "  5.00%    5.00%           1  perf-10.map  new\n");
    expect(r, (pd_job){.command = PD_COMMAND_FOLDED}, map,
           "app;helper 85\napp;new 5\napp;old 10\n");
    tw_free(r);
}

TEST(report_speaks_of_one_sample_in_the_singular) {
    tw_recording *r = fixture_new();
    fixture_sample(r, (tw_sample){.ip = 0x9004, .period = 50});
    expect_part(r, (pd_job){.command = PD_COMMAND_REPORT}, "cycles: 1 sample, period 50;");
    tw_free(r);
}

TEST(report_counts_recursion_once) {
    tw_recording *r = small_profile();
    expect(r, (pd_job){.command = PD_COMMAND_REPORT, .rows = 3}, names,
           "cycles: 4 samples, period 100; shares are by period\n\n"
           "   Self    Total     Samples  Module       Function\n"
           " 60.00%   60.00%           1  perf-10.map  leaf\n"
           " 25.00%   85.00%           1  perf-10.map  walk\n"
           " 15.00%   15.00%           2  libc.so      [libc.so]  hottest at 0x5020, 0x5010\n"
           "\n1 more\n");
    expect_part(
        r, (pd_job){.command = PD_COMMAND_REPORT, .json = true},
        "{\"name\": \"main\", \"module\": \"/tmp/perf-10.map\", \"self\": 0, \"total\": 100, "
        "\"self_samples\": 0, \"total_samples\": 4}");
    tw_free(r);
}

TEST(report_trusts_a_precise_address_and_stacks_trust_the_callchain) {
    tw_recording *r = fixture_new();
    fixture_sample(r, (tw_sample){.ip = LEAF, .callchain = TW_WORDS(PD_CONTEXT_USER, WALK, MAIN)});
    expect(r, (pd_job){.command = PD_COMMAND_FOLDED}, names, "app;main;walk 1\n");
    expect_part(r, (pd_job){.command = PD_COMMAND_REPORT},
                "100.00%  100.00%           1  perf-10.map  leaf\n");
    tw_free(r);
}

TEST(a_stack_that_cannot_be_unwound_is_marked_and_counted) {
    tw_recording *r = tw_new(false);
    tw_add_event(
        r, "cycles",
        &(pd_attr){.sample_type = TW_USUAL_FIELDS | PD_SAMPLE_REGS_USER | PD_SAMPLE_STACK_USER,
                   .sample_regs_user = 7 << 6 /* BP, SP and IP */});
    fixture_add_process(r);
    tw_sample sample = {.user_registers = {2, TW_WORDS(0, 0x7000, 0x2010)},
                        .user_stack = TW_BYTES("01234567")};
    sample.ip = 0x2010;
    fixture_sample(r, sample);
    sample.ip = FIXTURE_KERNEL;
    fixture_sample(r, sample);
    test_result result = fixture_run(r, (pd_job){.command = PD_COMMAND_FOLDED}, NULL);
    assert_string_equal(test_output(&result), "app;[truncated];[libc.so] 1\n"
                                              "app;[truncated];[libc.so];[kernel.kallsyms] 1\n");
    assert_string_equal(
        test_problem(&result, "truncated-stacks")->message,
        "2 of 2 unwound stacks (100.00%) end early, and start at [truncated]: no-file 2");
    test_result_free(&result);
    tw_free(r);
}

TEST(summary_lists_threads_modules_and_missing_symbols) {
    tw_recording *r = small_profile();
    pd_job job = {.command = PD_COMMAND_SUMMARY, .json = true};
    expect_part(r, job,
                "\"threads\": [{\"name\": \"app\", \"pid\": 10, \"tid\": 10, \"samples\": 4, "
                "\"period\": 100}]");
    expect_part(r, job,
                "{\"module\": \"/lib/libc.so\", \"build_id\": \"12345678\", \"samples\": 2, "
                "\"period\": 15, \"symbols\": \"missing\"}]");
    expect_part(r, job,
                "\"missing_symbols\": [{\"module\": \"/lib/libc.so\", \"build_id\": \"12345678\", "
                "\"samples\": 2,");
    job.json = false;
    expect_part(r, job, "85.0%  /tmp/perf-10.map");
    expect_part(r, job, "50.0%  /lib/libc.so  12345678\n");
    expect_part(r, job, "perf archive");
    tw_free(r);
}

TEST(no_output_depends_on_the_seed_and_any_allocation_may_fail) {
    tw_recording *r = small_profile();
    tw_image image = tw_write(r, &(tw_layout){0});
    static pd_job jobs[] = {
        {.command = PD_COMMAND_SCRIPT},
        {.command = PD_COMMAND_SCRIPT, .json = true},
        {.command = PD_COMMAND_SCRIPT, .hides_callchains = true, .header = true},
        {.command = PD_COMMAND_FOLDED},
        {.command = PD_COMMAND_REPORT},
        {.command = PD_COMMAND_REPORT, .sort = {PD_BY_THREAD, PD_BY_LINE}},
        {.command = PD_COMMAND_REPORT, .function = "libc"},
        {.command = PD_COMMAND_PPROF},
        {.command = PD_COMMAND_FLAMEGRAPH},
        {.command = PD_COMMAND_DIFF, .json = true}};
    for (pd_job *job = jobs; job < jobs + TW_COUNT(jobs); job++) {
        test_heap heap = {0};
        test_source unread = test_source_of(&image);
        unread.twice = job->command == PD_COMMAND_DIFF;
        test_source source = unread;
        test_result whole = test_run(job, &source, &heap, NULL);
        for (size_t refused = 1; refused <= heap.requests + 8; refused++) {
            source = unread;
            job->options.seed = refused;
            test_result result = test_run(job, &source, &(test_heap){.refuse_at = refused}, NULL);
            assert_int_equal(result.status, refused <= heap.requests ? PD_LIMIT : PD_COMPLETE);
            if (result.status == PD_COMPLETE) {
                assert_int_equal(result.output.size, whole.output.size);
                assert_memory_equal(result.output.data, whole.output.data, whole.output.size);
            }
            test_result_free(&result);
        }
        test_result_free(&whole);
    }
    tw_image_free(&image);
    tw_free(r);
}
