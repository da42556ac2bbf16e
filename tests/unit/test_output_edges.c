/* The text and JSON outputs just below, at and past each of their bounds. */
#include <stdio.h>
#include <string.h>

#include "support/fixture.h"
#include "support/unit.h"

#define SUMMARY ((pd_job){.command = PD_COMMAND_SUMMARY})
#define SUMMARY_JSON ((pd_job){.command = PD_COMMAND_SUMMARY, .json = true})
#define SCRIPT ((pd_job){.command = PD_COMMAND_SCRIPT})
#define APPEND(text, ...)                                                                          \
    (void)snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static void expect_presence(const tw_recording *r, pd_job job, const char *part, bool is_there) {
    test_result result = fixture_run(r, job, NULL);
    if ((strstr(test_output(&result), part) != NULL) != is_there)
        fail_msg("%s %s\nin %s", is_there ? "no" : "unwanted", part, test_output(&result));
    test_result_free(&result);
}

static void expect_part(const tw_recording *r, pd_job job, const char *part) {
    expect_presence(r, job, part, true);
}

TEST(summary_lists_five_threads_and_modules_and_counts_the_rest) {
    for (int count = 4; count <= 7; count++) {
        tw_recording *r = fixture_new();
        char threads[400] = "threads, by period of cycles\n";
        char modules[400] = "modules, by period of cycles\n";
        for (int i = 0; i < count; i++) {
            char name[] = {'/', (char)('a' + i), 0};
            tw_comm(r, 20 + i, 20 + i, name + 1, true);
            tw_mmap(r, 20 + i, 0x1000, 0x1000, 0, name);
            for (int k = i; k < count; k++)
                fixture_sample(r, (tw_sample){.pid = 20 + i, .ip = 0x1000});
            double share = 200.0 * (count - i) / (count * (count + 1));
            if (i >= 5) continue;
            APPEND(threads, "%7.1f%%  %s  (tid %d)\n", share, name + 1, 20 + i);
            APPEND(modules, "%7.1f%%  %s\n", share, name);
        }
        char rest[32] = "";
        if (count > 5) APPEND(rest, "          and %d more\n", count - 5);
        APPEND(threads, "%s\n", rest);
        APPEND(modules, "%s\n", rest);
        expect_part(r, SUMMARY, threads);
        expect_part(r, SUMMARY, modules);
        tw_free(r);
    }
}

TEST(summary_leaves_out_what_was_not_recorded) {
    tw_recording *r = fixture_new();
    expect_part(r, SUMMARY, "\nMachine   testhost, Linux 6.12.0, x86_64\nHardware  2 CPUs\n");
    expect_presence(r, SUMMARY, "Command", false);
    expect_presence(r, SUMMARY, "Busiest", false);
    expect_part(r, SUMMARY_JSON, "\"features\": {\"HOSTNAME\": {");
    r->has_feature[PD_FEATURE_HOSTNAME] = r->has_feature[PD_FEATURE_OSRELEASE] = false;
    expect_part(r, SUMMARY, "\nMachine   x86_64\n");
    expect_part(r, SUMMARY_JSON, "\"features\": {\"VERSION\": {");
    tw_free(r);
}

TEST(summary_describes_no_recording_where_there_is_none) {
    /* The header of a pipe, and nothing after it. */
    pd_bytes header = TW_BYTES("PERFILE2\x10\0\0\0\0\0\0\0");
    for (int json = 0; json < 2; json++) {
        test_source source = test_source_over(header);
        test_result result = test_run(json ? &SUMMARY_JSON : &SUMMARY, &source, NULL, NULL);
        assert_null(strstr(test_output(&result), json ? "\"format\"" : "Recorder"));
        test_result_free(&result);
    }
}

TEST(a_count_is_scaled_by_the_time_that_it_ran) {
    static const struct {
        uint64_t value, enabled, running;
        const char *count;
    } cases[] = {{50, 10, 0, "\"count\": 0,"},
                 {50, 10, 5, "\"count\": 100,"},
                 {50, 10, 10, "\"count\": 50,"},
                 {50, 10, 11, "\"count\": 50,"},
                 {UINT64_MAX - 1, 10, 10, "\"count\": 18446744073709551614,"},
                 {UINT64_C(1) << 63, 10, 5, "\"count\": 18446744073709551615,"}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_recording *r = fixture_new();
        TW_RECORD(r, PD_RECORD_STAT, "844888", r->events[0].ids[0], 0, 0, cases[i].value,
                  cases[i].enabled, cases[i].running);
        expect_part(r, SUMMARY_JSON, cases[i].count);
        tw_free(r);
    }
}

TEST(json_has_every_finite_number_and_no_other) {
    enum { UPDATE_SCALE = 1 };
    static const struct {
        uint64_t bits;
        const char *text;
    } cases[] = {{0x7fefffffffffffff, "\"scale\": 1.797693134862"},
                 {0xffefffffffffffff, "\"scale\": -1.797693134862"},
                 {0x7ff0000000000000, "\"scale\": null"},
                 {0xfff0000000000000, "\"scale\": null"},
                 {0x7ff8000000000000, "\"scale\": null"}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_recording *r = fixture_new();
        TW_RECORD(r, PD_RECORD_EVENT_UPDATE, "888", UPDATE_SCALE, r->events[0].ids[0],
                  cases[i].bits);
        expect_part(r, (pd_job){.command = PD_COMMAND_RECORDS}, cases[i].text);
        tw_free(r);
    }
}

TEST(bytes_come_out_whole_at_any_length) {
    uint8_t raw[100];
    for (size_t i = 0; i < sizeof raw; i++) raw[i] = (uint8_t)(i * 7);
    for (size_t size = 4; size <= sizeof raw; size += 8) {
        tw_recording *r = tw_new(false);
        tw_add_event(r, "cycles", &(pd_attr){.sample_type = TW_USUAL_FIELDS | PD_SAMPLE_RAW});
        fixture_sample(r, (tw_sample){.raw = {raw, size}});
        char expected[256] = "\"";
        for (size_t i = 0; i < size; i++) APPEND(expected, "%02x", raw[i]);
        APPEND(expected, "\"");
        expect_part(r, (pd_job){.command = PD_COMMAND_RECORDS}, expected);
        tw_free(r);
    }
}

TEST(script_keeps_a_short_name_apart_from_a_long_tid) {
    static const struct {
        const char *name;
        int32_t tid;
        const char *start;
    } cases[] = {{"a", 9999, "a  9999 ["}, {"a", 10000, "a  10000 ["}, {"ab", 10000, "ab 10000 ["}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_recording *r = fixture_new();
        tw_comm(r, FIXTURE_PID, cases[i].tid, cases[i].name, false);
        fixture_sample(r, (tw_sample){.tid = cases[i].tid});
        expect_part(r, SCRIPT, cases[i].start);
        tw_free(r);
    }
}

TEST(script_aligns_event_names_up_to_64_bytes) {
    for (int length = 63; length <= 65; length++) {
        char name[80] = "", expected[100] = "";
        memset(name, 'e', (size_t)length);
        tw_recording *r = tw_new(false);
        tw_add_event(r, "x", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
        tw_add_event(r, name, &(pd_attr){.sample_type = TW_USUAL_FIELDS});
        fixture_sample(r, (tw_sample){.period = 7});
        APPEND(expected, " 7 %*s: \n", length < 64 ? length : 64, "x");
        expect_part(r, SCRIPT, expected);
        tw_free(r);
    }
}

TEST(script_repeats_a_frame_of_any_length) {
    for (int length = 25; length <= 40; length++) {
        char path[64] = "/", line[100] = "", expected[400] = "";
        memset(path + 1, 'p', (size_t)length);
        tw_recording *r = fixture_new();
        tw_mmap(r, FIXTURE_PID, 0x3000, 0x1000, 0, path);
        FIXTURE_STACK(r, 0x3000, 0x3000, 0x3000);
        APPEND(line, "\t               0 [unknown] (%s)\n", path);
        APPEND(expected, ": \n%s%s%s\n", line, line, line);
        expect_part(r, SCRIPT, expected);
        tw_free(r);
    }
}

TEST(weights_that_would_overflow_keep_their_shares) {
    tw_recording *r = fixture_new();
    tw_mmap(r, FIXTURE_PID, 0x3000, 0x1000, 0, "/other/app");
    const uint64_t addresses[] = {0x1000, 0x3000, 0x2000, 0x2000};
    for (size_t i = 0; i < TW_COUNT(addresses); i++)
        fixture_sample(r, (tw_sample){.ip = addresses[i], .period = UINT64_C(1) << 63});
    expect_part(r, (pd_job){.command = PD_COMMAND_FOLDED},
                "app;[app] 2305843009213693952\napp;[libc.so] 2305843009213693952\n");
    tw_free(r);
}

TEST(report_gives_the_three_hottest_places_of_all_processes) {
    static const uint64_t periods[] = {20, 50, 30, 10, 25, 5};
    tw_recording *r = fixture_new();
    for (size_t i = 0; i < TW_COUNT(periods); i++)
        fixture_sample(r, (tw_sample){.ip = 0x1001 + i, .period = periods[i]});
    expect_part(r, (pd_job){.command = PD_COMMAND_REPORT}, "hottest at 0x2, 0x3, 0x5\n");
    tw_mmap(r, 20, 0x7000, 0x1000, 0, "/bin/app");
    fixture_sample(r, (tw_sample){.pid = 20, .ip = 0x7001, .period = 20});
    expect_part(r, (pd_job){.command = PD_COMMAND_REPORT}, "hottest at 0x2, 0x1, 0x3\n");
    tw_free(r);
}

TEST(callers_are_of_the_shown_event_alone) {
    tw_recording *r = fixture_new();
    tw_add_event(r, "faults", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    for (int i = 0; i < 2; i++) FIXTURE_STACK(r, PD_CONTEXT_USER, 0x1010);
    fixture_sample(r,
                   (tw_sample){.event = 1, .callchain = TW_WORDS(PD_CONTEXT_USER, 0x1010, 0x2010)});
    pd_job job = {.command = PD_COMMAND_REPORT, .json = true, .function = "[app]"};
    expect_part(r, job, "\"callers\": []");
    tw_free(r);
}

TEST(the_first_byte_of_a_function_has_an_offset) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, PD_CONTEXT_USER, 0x9000);
    test_result result =
        fixture_run(r, (pd_job){.command = PD_COMMAND_REPORT, .function = "f"}, "9000 10 f\n");
    assert_non_null(strstr(test_output(&result), "0x9000  (+0x0)\n"));
    test_result_free(&result);
    tw_free(r);
}

TEST(script_gives_cpu_0_and_only_what_was_asked_for) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, PD_CONTEXT_USER, 0x1010, 0x2010);
    expect_part(r, (pd_job){.command = PD_COMMAND_SCRIPT, .json = true}, "\"cpu\": 0,");
    expect_presence(r, (pd_job){.command = PD_COMMAND_SCRIPT, .fields.removed = PD_FIELD_IP},
                    "libc", false);
    expect_part(r, (pd_job){.command = PD_COMMAND_SCRIPT, .header = true},
                "# hostname : testhost\n");
    expect_presence(r, (pd_job){.command = PD_COMMAND_SCRIPT, .header = true}, "cmdline", false);
    tw_free(r);
}

TEST(a_start_beyond_all_time_keeps_no_sample) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, PD_CONTEXT_USER, 0x1010);
    pd_job job = {.command = PD_COMMAND_SCRIPT,
                  .filter = {.from = UINT64_MAX, .from_is_relative = true}};
    expect_presence(r, job, "app", false);
    tw_free(r);
}

TEST(a_problem_that_comes_once_has_no_count) {
    tw_recording *r = fixture_new();
    expect_part(r, SUMMARY, "[no-samples]\n");
    tw_free(r);
}

TEST(diff_explains_its_mark_only_where_it_shows_one) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, PD_CONTEXT_USER, 0x1010);
    tw_image image = tw_write(r, &(tw_layout){0});
    for (uint32_t rows = 0; rows < 2; rows++) {
        test_source source = test_source_of(&image);
        source.twice = true;
        test_result result =
            test_run(&(pd_job){.command = PD_COMMAND_DIFF, .rows = rows}, &source, NULL, NULL);
        assert_int_equal(strstr(test_output(&result), "marked ~") != NULL, rows);
        test_result_free(&result);
    }
    tw_image_free(&image);
    tw_free(r);
}

TEST(summary_json_lists_a_thousand_modules) {
    tw_recording *r = fixture_new();
    for (uint64_t i = 1; i <= 1001; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "/m%d", (int)i);
        tw_mmap(r, FIXTURE_PID, i << 16, 0x1000, 0, name);
        fixture_sample(r, (tw_sample){.ip = i << 16, .period = 2000 - i});
    }
    expect_part(r, SUMMARY_JSON, "\"period\": 1000,");
    expect_presence(r, SUMMARY_JSON, "\"period\": 999,", false);
    tw_free(r);
}

TEST(summary_lists_events_without_samples_while_all_twelve_fit) {
    for (size_t count = 12; count <= 13; count++) {
        tw_recording *r = fixture_new();
        while (r->event_count < count) tw_add_event(r, "unsampled", &r->events[0].attr);
        FIXTURE_STACK(r, PD_CONTEXT_USER, 0x1010);
        expect_presence(r, SUMMARY, "0  unsampled\n", count == 12);
        tw_free(r);
    }
}

TEST(summary_asks_first_for_the_file_with_most_samples) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, PD_CONTEXT_USER, 0x1010);
    for (int i = 0; i < 2; i++) FIXTURE_STACK(r, PD_CONTEXT_USER, 0x2010, 0x1020);
    test_result result = fixture_run(r, SUMMARY_JSON, NULL);
    const char *gaps = strstr(test_output(&result), "\"missing_symbols\"");
    assert_non_null(gaps);
    assert_non_null(strstr(gaps, "/lib/libc.so"));
    assert_non_null(strstr(strstr(gaps, "/lib/libc.so"), "/bin/app"));
    test_result_free(&result);
    tw_free(r);
}

TEST(the_column_of_modules_is_at_most_32_wide) {
    tw_recording *r = fixture_new();
    tw_mmap(r, FIXTURE_PID, 0x4000, 0x1000, 0, "/a-module-whose-name-is-longer-than-its-column");
    FIXTURE_STACK(r, PD_CONTEXT_USER, 0x4010);
    char heading[64] = "";
    APPEND(heading, "%-32s  Function\n", "Module");
    expect_part(r, (pd_job){.command = PD_COMMAND_REPORT}, heading);
    tw_free(r);
}

TEST(only_an_event_update_scales_a_count) {
    const uint64_t update_scale = 1, two_and_a_half = 0x4004000000000000;
    const uint32_t types[] = {PD_RECORD_EVENT_UPDATE, PD_RECORD_TIME_CONV};
    for (size_t i = 0; i < TW_COUNT(types); i++) {
        tw_recording *r = fixture_new();
        TW_RECORD(r, types[i], "888", update_scale, r->events[0].ids[0], two_and_a_half);
        TW_RECORD(r, PD_RECORD_STAT, "844888", r->events[0].ids[0], 0, 0, 4, 1, 1);
        expect_presence(r, SUMMARY_JSON, "\"scale\": 2.5", i == 0);
        tw_free(r);
    }
}

TEST(the_total_of_a_groups_counter_stops_at_the_largest_number) {
    tw_recording *r = tw_new(false);
    pd_attr attr = {.sample_type = TW_USUAL_FIELDS | PD_SAMPLE_READ,
                    .read_format = PD_READ_GROUP | PD_READ_ID};
    const tw_event *leader = tw_add_event(r, "cycles", &attr);
    const tw_event *member = tw_add_event(r, "misses", &attr);
    fixture_add_process(r);
    for (size_t cpu = 0; cpu < 2; cpu++) {
        pd_counter counters[] = {{1, leader->ids[cpu], 0}, {UINT64_MAX - 1, member->ids[cpu], 0}};
        fixture_sample(r, (tw_sample){.ip = 0x1000, .counters = counters, .counter_count = 2});
    }
    expect_part(r, SUMMARY, "18,446,744,073,709,551,615  misses");
    tw_free(r);
}

TEST(an_event_of_no_kind_of_core_is_not_merged_with_its_namesake) {
    tw_recording *r = fixture_new();
    tw_add_event(r, "cpu_core/cycles/", &r->events[0].attr);
    fixture_sample(r, (tw_sample){.ip = 0x1000, .period = 100});
    fixture_sample(r, (tw_sample){.event = 1, .ip = 0x1000, .period = 20});
    expect_part(r, (pd_job){.command = PD_COMMAND_FOLDED}, "app;[app] 100\n");
    tw_free(r);
}

TEST(the_thousandth_problem_of_a_kind_counts_the_rest) {
    enum { LISTED = 1000 };
    tw_recording *r = fixture_new();
    for (int i = 0; i < LISTED + 2; i++) {
        TW_RECORD(r, PD_RECORD_STAT_ROUND, "8", 0); /* it lacks its time */
        FIXTURE_STACK(r, PD_CONTEXT_USER, 0x1010);
    }
    test_result result = fixture_run(r, (pd_job){.command = PD_COMMAND_CHECK}, NULL);
    assert_int_equal(result.problem_count, LISTED);
    assert_int_equal(result.problems[LISTED - 1].count, 3);
    test_result_free(&result);
    tw_free(r);
}
