/* What the outputs say besides their rows, and when they leave it out. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/fixture.h"
#include "support/memory_files.h"
#include "support/unit.h"
#include "support/writer_go.h"
#include "timeline/off_cpu.h"

enum {
    APP = 0x1000,
    LIBC = 0x2000,
    JIT = 0x9000,
    UNMAPPED = 0x777777,
    INLINED = APP + TW_TEXT + TW_GO_SIZE - 1
};
#define JOB(name, ...) ((pd_job){.command = PD_COMMAND_##name, __VA_ARGS__})
#define SUMMARY JOB(SUMMARY, .json = false)
#define SUMMARY_JSON JOB(SUMMARY, .json = true)
#define FLAMEGRAPH JOB(FLAMEGRAPH, .schema_2 = true)

/* Whether the output or a problem has these words. Frees the result. */
static bool has(test_result result, const char *words) {
    bool is_there = strstr(test_output(&result), words) != NULL;
    for (size_t i = 0; i < result.problem_count; i++)
        is_there |= strstr(result.problems[i].message, words) != NULL;
    test_result_free(&result);
    return is_there;
}

/* /bin/app is a Go program, and the first 16 bytes of JIT code have a name. */
static test_result run(tw_recording *r, pd_job job) {
    tw_elf elf = tw_go_elf(tw_go_usual());
    test_files files = {.files = {{PD_FILE_ELF, "/bin/app", tw_elf_finish(&elf, r)},
                                  {PD_FILE_PERF_MAP, NULL, TW_BYTES("9000 10 jitted\n")}}};
    return test_run_with_files(r, job, &files);
}

#define SAYS(r, job, words) assert_true(has(run(r, job), words))
#define OMITS(r, job, words) assert_false(has(run(r, job), words))

/* A module whose name has 70 bytes, with samples in it. */
static void add_module(tw_recording *r, uint64_t number, int samples) {
    char path[80];
    (void)snprintf(path, sizeof path, "/%070d", (int)number);
    tw_mmap(r, FIXTURE_PID, (number + 1) << 16, 0x1000, 0, path);
    while (samples--) FIXTURE_STACK(r, (number + 1) << 16);
}

TEST(one_sample_has_a_time_and_a_duration) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, LIBC);
    SAYS(r, SUMMARY, "Duration  0.000 s");
    SAYS(r, SUMMARY_JSON, "\"first_time\": 1000");
    SAYS(r, FLAMEGRAPH, "\"duration_ns\": 0");
    OMITS(r, FLAMEGRAPH, "\"cpu\": []");
    OMITS(r, SUMMARY, "Bundle");
    OMITS(r, SUMMARY, "callers alone");
    OMITS(r, JOB(REPAIR, .scrub = false), "dropped");
    tw_free(r);
}

TEST(the_time_of_perfs_last_off_cpu_samples_is_on_no_axis) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, "offcpu-time",
                 &(pd_attr){PD_TYPE_SOFTWARE, .config = 10, .sample_type = TW_USUAL_FIELDS});
    fixture_sample(r, (tw_sample){.time = PD_OFF_CPU_END_TIME});
    OMITS(r, SUMMARY_JSON, "\"activity\"");
    OMITS(r, FLAMEGRAPH, "\"buckets\"");
    SAYS(r, FLAMEGRAPH, "\"unit\": \"ns\"");
    tw_free(r);
}

TEST(activity_is_drawn_from_two_columns_on) {
    tw_recording *r = fixture_new();
    fixture_sample(r, (tw_sample){.time = 1});
    test_result result = run(r, SUMMARY_JSON);
    uint64_t bucket =
        strtoull(strstr(test_output(&result), "\"bucket_ns\"") + sizeof "\"bucket_ns\"", NULL, 10);
    test_result_free(&result);
    fixture_sample(r, (tw_sample){.time = 1 + bucket});
    OMITS(r, SUMMARY, "Activity");
    fixture_sample(r, (tw_sample){.time = 1 + 2 * bucket});
    SAYS(r, SUMMARY, "Activity");
    tw_free(r);
}

TEST(switches_that_have_no_samples_give_the_graph_no_waits) {
    tw_recording *r = fixture_new();
    r->now.pid = r->now.tid = FIXTURE_PID;
    FIXTURE_STACK(r, LIBC);
    tw_begin(r, PD_RECORD_SWITCH, PD_MISC_SWITCH_OUT);
    tw_end(r);
    OMITS(r, FLAMEGRAPH, "off-cpu");
    tw_free(r);
}

TEST(losses_stop_at_the_largest_number) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, LIBC);
    TW_RECORD(r, PD_RECORD_LOST, "88", 0, UINT64_MAX);
    TW_RECORD(r, PD_RECORD_LOST_SAMPLES, "8", 2);
    SAYS(r, FLAMEGRAPH, "\"lost\": 18446744073709551615");
    tw_free(r);
}

TEST(each_kind_of_gap_has_its_own_advice) {
    static const struct {
        uint64_t address;
        const char *advice;
    } cases[] = {{FIXTURE_KERNEL, "a copy of /proc/kallsyms"},
                 {JIT + 0x100, "the JIT's map file"},
                 {APP, "the debug file"},
                 {LIBC, "the file itself"},
                 {UNMAPPED, NULL}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_recording *r = fixture_new();
        TW_RECORD(r, PD_RECORD_LOST, "88", 0, 1);
        FIXTURE_STACK(r, cases[i].address);
        if (cases[i].advice)
            SAYS(r, SUMMARY_JSON, cases[i].advice);
        else
            OMITS(r, SUMMARY_JSON, "the file itself");
        tw_free(r);
    }
}

TEST(symbols_are_missed_in_more_than_one_sample_of_a_hundred_and_only_in_modules) {
    tw_recording *r = fixture_new();
    for (int i = 0; i < 99; i++) FIXTURE_STACK(r, UNMAPPED);
    FIXTURE_STACK(r, LIBC);
    OMITS(r, JOB(FOLDED, .lines = false), "without symbols");
    FIXTURE_STACK(r, LIBC);
    SAYS(r, JOB(FOLDED, .lines = false), "without symbols");
    tw_free(r);
}

TEST(summary_lists_twenty_gaps_ten_problems_and_a_thousand_threads) {
    tw_recording *r = fixture_new();
    for (uint64_t i = 0; i < 20; i++) add_module(r, i, i < 19 ? 2 : 1);
    SAYS(r, SUMMARY, "019");
    OMITS(r, SUMMARY, "and 0 more");
    for (int i = 0; i < 9; i++) { /* the tenth problem is that the stacks have one frame */
        TW_RECORD(r, PD_RECORD_STAT_ROUND, "8", 0); /* it lacks its time */
        FIXTURE_STACK(r, JIT);
    }
    test_result result = run(r, SUMMARY);
    assert_int_equal(result.problem_count, 10);
    assert_false(has(result, "and 0 more"));
    tw_free(r);
    r = fixture_new();
    for (int32_t i = 1; i <= 1001; i++)
        fixture_sample(r, (tw_sample){.tid = 5000 + i, .period = 2000 - (uint64_t)i});
    SAYS(r, SUMMARY_JSON, "\"tid\": 6000");
    OMITS(r, SUMMARY_JSON, "\"tid\": 6001");
    tw_free(r);
}

TEST(summary_ranks_by_the_busiest_event_and_knows_a_thread_again) {
    tw_recording *r = fixture_new();
    tw_add_event(r, "faults", &r->events[0].attr);
    FIXTURE_STACK(r, APP);
    tw_comm(r, FIXTURE_PID, FIXTURE_PID, "app", false);
    FIXTURE_STACK(r, APP);
    fixture_sample(r, (tw_sample){.event = 1, .ip = LIBC});
    SAYS(r, SUMMARY_JSON, "\"module_count\": 1,");
    SAYS(r, SUMMARY_JSON, "\"thread_count\": 1,");
    tw_free(r);
}

TEST(an_event_with_no_samples_is_neither_merged_nor_left_out) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cpu_core/cycles/", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    tw_add_event(r, "cpu_atom/cycles/", &r->events[0].attr);
    for (int32_t cpu = 0; cpu < 2; cpu++) fixture_sample(r, (tw_sample){.event = 1, .cpu = cpu});
    SAYS(r, SUMMARY_JSON, "\"busiest_event\": \"cpu_atom/cycles/\"");
    pd_job job = JOB(FOLDED, .filter = {.event = "cpu_atom/cycles/", .cpus.count = 1});
    SAYS(r, job, "keep 1 of the 2");
    OMITS(r, job, "left out");
    SAYS(r, JOB(FOLDED, .filter = {.to = UINT64_MAX, .to_is_relative = true}), ":10;[unknown] 2\n");
    tw_free(r);
}

TEST(a_count_has_a_scale_only_if_that_is_a_sensible_number) {
    enum { UPDATE_UNIT, UPDATE_SCALE };
    const uint64_t zero = 0, two = 0x4000000000000000, a_billion = 0x41cdcd6500000000;
    const uint64_t scales[] = {zero, two, a_billion};
    for (size_t i = 0; i < TW_COUNT(scales); i++) {
        tw_recording *r = fixture_new();
        TW_RECORD(r, PD_RECORD_EVENT_UPDATE, "888", UPDATE_UNIT, r->events[0].ids[0], 'J');
        TW_RECORD(r, PD_RECORD_EVENT_UPDATE, "888", UPDATE_SCALE, r->events[0].ids[0], scales[i]);
        TW_RECORD(r, PD_RECORD_STAT, "844888", r->events[0].ids[0], 0, 0, 4, 1, 1);
        assert_int_equal(has(run(r, SUMMARY), " J)"), scales[i] == two);
        assert_int_equal(has(run(r, SUMMARY_JSON), "\"scale\""), scales[i] != zero);
        OMITS(r, SUMMARY, "scaled up");
        tw_free(r);
    }
}

TEST(a_report_of_no_samples_has_no_headings) {
    tw_recording *r = fixture_new();
    OMITS(r, JOB(REPORT, .json = false), "Module");
    OMITS(r, JOB(REPORT, .sort = {PD_BY_MODULE}), "Module");
    tw_free(r);
}

TEST(only_a_place_with_samples_of_its_own_is_hot) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, LIBC + 0x10, LIBC + 0x20);
    SAYS(r, JOB(REPORT, .json = false), "hottest at 0x5010\n");
    tw_free(r);
}

TEST(rows_go_by_files_and_lines_and_a_column_is_at_most_64_wide) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, INLINED);
    add_module(r, 1, 1);
    SAYS(r, JOB(REPORT, .sort = {PD_BY_FILE}), " f.go\n");
    SAYS(r, JOB(REPORT, .sort = {PD_BY_LINE}), " f.go:1");
    SAYS(r, JOB(REPORT, .sort = {PD_BY_LINE}), " [unknown]\n");
    char heading[80];
    (void)snprintf(heading, sizeof heading, "%-64s  CPU", "Module");
    SAYS(r, JOB(REPORT, .sort = {PD_BY_MODULE, PD_BY_CPU}), heading);
    pd_job script = JOB(SCRIPT, .json = true, .inlining = PD_INLINE_ON);
    SAYS(r, script, "\"inlined\": true}, {\"name\": \"main.f\"");
    OMITS(r, script, "\"inlined\": true}]");
    tw_free(r);
}

/* `second` may be NULL. */
static test_result run_on(const tw_image *first, const tw_image *second, pd_job job) {
    test_source source = test_source_of(first);
    source.twice = second != NULL;
    if (second) source.second = tw_view(second->parts);
    return test_run(&job, &source, NULL, NULL);
}

TEST(diff_lists_forty_changes_with_32_bytes_of_their_modules) {
    tw_recording *r = fixture_new();
    for (int i = 0; i < 2000; i++) FIXTURE_STACK(r, LIBC);
    tw_image before = tw_write(r, &(tw_layout){0});
    for (uint64_t i = 0; i < 40; i++) add_module(r, i, 50);
    tw_image after = tw_write(r, &(tw_layout){0});
    char heading[80];
    (void)snprintf(heading, sizeof heading, "%-32s  Function", "Module");
    assert_true(has(run_on(&before, &after, JOB(DIFF, .rows = 0)), heading));
    assert_true(has(run_on(&before, &after, JOB(DIFF, .rows = 0)), "\n1 more\n"));
    assert_false(has(run_on(&before, &after, JOB(DIFF, .rows = 41)), "0 more"));
    tw_image_free(&before);
    tw_image_free(&after);
    tw_free(r);
}

TEST(summary_tells_of_compression_and_check_of_what_stopped_it) {
    tw_recording *r = fixture_new();
    tw_image image = tw_write(r, &(tw_layout){.chain = TW_CHAIN_81});
    assert_true(has(run_on(&image, NULL, SUMMARY_JSON), "\"compressed\": true"));
    image.parts[0].size = image.data_offset + 4;
    assert_true(has(run_on(&image, NULL, JOB(CHECK, .json = false)), ": invalid (no-records)"));
    tw_image_free(&image);
    tw_free(r);
    r = tw_new(false);
    tw_round(r);
    image = tw_write(r, &(tw_layout){.container = PD_CONTAINER_PIPE});
    assert_false(has(run_on(&image, NULL, SUMMARY), "Period  Event"));
    tw_image_free(&image);
    tw_free(r);
}

/* The samples lie in /lib/libc.so or in JIT code, as the letters say, and a millisecond apart. */
static size_t size_of_stacks(const char *letters) {
    tw_recording *r = fixture_new();
    for (uint64_t i = 0; letters[i]; i++)
        fixture_sample(r,
                       (tw_sample){.time = 1 + i * 1000000, .ip = letters[i] == 'l' ? LIBC : JIT});
    test_result result = run(r, FLAMEGRAPH);
    size_t size = result.output.size - strcspn(test_output(&result), "\n");
    test_result_free(&result);
    tw_free(r);
    return size;
}

TEST(the_graph_has_each_stack_once_with_a_row_for_each_time) {
    assert_true(size_of_stacks("lll") > size_of_stacks("ll"));
    assert_true(size_of_stacks("llj") > size_of_stacks("lll"));
    assert_int_equal(size_of_stacks("ljl"), size_of_stacks("llj"));
}

static size_t allocations_of_summary(uint64_t addresses) {
    tw_recording *r = fixture_new();
    for (uint64_t i = 0; i < 4096; i++) fixture_sample(r, (tw_sample){.ip = LIBC + i % addresses});
    tw_image image = tw_write(r, &(tw_layout){0});
    test_source source = test_source_of(&image);
    test_heap heap = {0};
    test_result result = test_run(&SUMMARY, &source, &heap, NULL);
    test_result_free(&result);
    tw_image_free(&image);
    tw_free(r);
    return heap.requests;
}

TEST(summary_keeps_nothing_for_each_address) {
    assert_int_equal(allocations_of_summary(4096), allocations_of_summary(2));
}

/* Whether the output has both texts, in this order. Frees the result. */
static bool has_in_order(test_result result, const char *first, const char *second) {
    const char *one = strstr(test_output(&result), first),
               *other = strstr(test_output(&result), second);
    bool is_ordered = one && other && one < other;
    test_result_free(&result);
    return is_ordered;
}

TEST(equal_changes_go_by_name_and_equally_hot_places_as_they_came) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, LIBC + 0x10);
    FIXTURE_STACK(r, LIBC + 0x20);
    assert_true(has_in_order(run(r, JOB(REPORT, .json = false)), "0x5010", "0x5020"));
    tw_image before = tw_write(r, &(tw_layout){0});
    for (uint64_t i = 0; i < 3; i++) add_module(r, (i + 1) % 3, 1);
    tw_image after = tw_write(r, &(tw_layout){0});
    assert_true(has_in_order(run_on(&before, &after, JOB(DIFF, .json = true)), "000]", "001]"));
    assert_true(has_in_order(run_on(&before, &after, JOB(DIFF, .json = true)), "001]", "002]"));
    tw_image_free(&before);
    tw_image_free(&after);
    tw_free(r);
}

TEST(the_last_part_of_a_name_is_a_better_match_than_any_other_part) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, JIT);
    for (int i = 0; i < 2; i++) FIXTURE_STACK(r, JIT + 0x10);
    test_result result =
        fixture_run(r, JOB(REPORT, .function = "run"), "9000 10 a::run\n9010 10 running\n");
    assert_non_null(strstr(test_output(&result), "a::run"));
    assert_false(has(result, "running"));
    tw_free(r);
}

TEST(a_file_with_symbols_may_lack_those_of_one_sample_or_caller_in_a_hundred) {
    enum { NAMED = APP + TW_TEXT + 1, NAMELESS = APP + 1 };
    for (int is_caller = 0; is_caller < 2; is_caller++) {
        tw_recording *r = fixture_new();
        for (int i = 0; i < 100; i++) FIXTURE_STACK(r, NAMED, NAMED);
        for (int count = 1; count <= 2; count++) {
            if (is_caller)
                FIXTURE_STACK(r, JIT, NAMELESS);
            else
                FIXTURE_STACK(r, NAMELESS);
            assert_int_equal(has(run(r, SUMMARY_JSON), "the debug file"), count > 1);
        }
        tw_free(r);
    }
}

TEST(one_file_without_a_build_id_is_named_alone) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, INLINED);
    SAYS(r, SUMMARY, "/bin/app was matched by name alone");
    tw_free(r);
}

TEST(the_graph_names_the_cpus_that_were_chosen) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, INLINED);
    SAYS(r, JOB(FLAMEGRAPH, .schema_2 = true, .filter.cpus = {.count = 1, .ranges = {{0, 3}}}),
         "[[0, 3]]");
    tw_free(r);
}

TEST(both_software_clocks_count_time) {
    enum { PAGE_FAULTS = 2 };
    for (uint64_t config = 0; config <= PAGE_FAULTS; config++) {
        tw_recording *r = fixture_new();
        r->events[0].attr.type = PD_TYPE_SOFTWARE;
        r->events[0].attr.config = config;
        FIXTURE_STACK(r, LIBC);
        assert_int_equal(has(run(r, FLAMEGRAPH), "\"unit\": \"ns\""), config < PAGE_FAULTS);
        tw_free(r);
    }
}

TEST(summary_shows_twelve_events_ten_problems_and_200_characters_of_a_name) {
    char name[202] = "";
    memset(name, 'n', 199);
    memcpy(name + 199, "xy", sizeof "xy");
    tw_recording *r = tw_new(false);
    for (int i = 0; i < 13; i++)
        tw_add_event(r,
                     i == 12 ? "last"
                     : i     ? "event"
                             : name,
                     &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    size_t last_fault = 0;
    for (uint32_t i = 0; i < 13; i++) {
        if (i < 11) {
            last_fault = r->data.size;
            TW_RECORD(r, PD_RECORD_STAT_ROUND, "8", 0); /* it lacks its time */
        }
        fixture_sample(r, (tw_sample){.event = i});
    }
    SAYS(r, SUMMARY, "nx ...");
    OMITS(r, SUMMARY, "  last\n");
    tw_image image = tw_write(r, &(tw_layout){0});
    char place[40];
    (void)snprintf(place, sizeof place, "at byte %zu ", image.data_offset + last_fault);
    test_result result = run_on(&image, NULL, SUMMARY);
    assert_null(strstr(test_output(&result), place));
    assert_true(has(result, place));
    tw_image_free(&image);
    tw_free(r);
}

TEST(every_sort_key_of_a_job_may_be_set) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, LIBC);
    pd_job job = JOB(REPORT, .json = false);
    memset(job.sort, PD_BY_MODULE, sizeof job.sort);
    job.sort[sizeof job.sort - 1] = PD_BY_CPU;
    SAYS(r, job, "  CPU\n");
    tw_free(r);
}

TEST(script_gives_a_name_16_columns_where_no_stack_follows) {
    tw_recording *r = fixture_new();
    r->events[0].attr.sample_type &= ~(uint64_t)PD_SAMPLE_CALLCHAIN;
    fixture_sample(r, (tw_sample){.ip = LIBC});
    test_result result = run(r, JOB(SCRIPT, .fields.removed = PD_FIELD_IP));
    assert_int_equal(strspn(test_output(&result), " "), 16 - strlen("app"));
    test_result_free(&result);
    tw_free(r);
}

/* A sample with no stack is formatted behind the stored frames, and taken away again. */
TEST(script_repeats_its_newest_frame_after_a_sample_on_one_line) {
    tw_recording *r = fixture_new();
    tw_add_event(r, "faults", &(pd_attr){.sample_type = TW_USUAL_FIELDS & ~PD_SAMPLE_CALLCHAIN});
    for (uint32_t i = 0; i < 4; i++)
        fixture_sample(r, (tw_sample){.event = i % 2 == 0, .callchain = TW_WORDS(JIT, JIT + 1)});
    test_result result = run(r, JOB(SCRIPT, .fields.added = PD_FIELD_IP));
    const char *frame = "\t            9001 jitted+0x1 (",
               *first = strstr(test_output(&result), frame);
    assert_non_null(first);
    assert_non_null(strstr(first + 1, frame));
    test_result_free(&result);
    tw_free(r);
}
