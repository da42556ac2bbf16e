/* The rows, columns and hottest places of report, and the weights behind them. */
#include <stdio.h>
#include <string.h>

#include "common/keys.h"
#include "support/fixtures/outputs.h"
#include "support/unit.h"

TEST(weights_that_would_overflow_keep_their_shares) {
    tw_recording *r = fixture_new();
    tw_mmap(r, FIXTURE_PID, 0x3000, 0x1000, 0, "/other/app");
    const uint64_t addresses[] = {0x1000, 0x3000, 0x2000, 0x2000};
    for (size_t i = 0; i < TW_COUNT(addresses); i++)
        fixture_sample(r, (tw_sample){.ip = addresses[i], .period = UINT64_C(1) << 63});
    test_expect_part(r, (pd_job){.command = PD_COMMAND_FOLDED},
                     "app;[app] 2305843009213693952\napp;[libc.so] 2305843009213693952\n");
    tw_free(r);
}

TEST(report_gives_the_three_hottest_places_of_all_processes) {
    static const uint64_t periods[] = {20, 50, 30, 10, 25, 5};
    tw_recording *r = fixture_new();
    for (size_t i = 0; i < TW_COUNT(periods); i++)
        fixture_sample(r, (tw_sample){.ip = 0x1001 + i, .period = periods[i]});
    test_expect_part(r, (pd_job){.command = PD_COMMAND_REPORT}, "hottest at 0x2, 0x3, 0x5\n");
    tw_mmap(r, 20, 0x7000, 0x1000, 0, "/bin/app");
    fixture_sample(r, (tw_sample){.pid = 20, .ip = 0x7001, .period = 20});
    test_expect_part(r, (pd_job){.command = PD_COMMAND_REPORT}, "hottest at 0x2, 0x1, 0x3\n");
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

TEST(the_column_of_modules_is_at_most_32_wide) {
    tw_recording *r = fixture_new();
    tw_mmap(r, FIXTURE_PID, 0x4000, 0x1000, 0, "/a-module-whose-name-is-longer-than-its-column");
    FIXTURE_STACK(r, PD_CONTEXT_USER, 0x4010);
    char heading[64] = "";
    APPEND(heading, "%-32s  Function\n", "Module");
    test_expect_part(r, (pd_job){.command = PD_COMMAND_REPORT}, heading);
    tw_free(r);
}

TEST(a_report_of_no_samples_has_no_headings) {
    tw_recording *r = fixture_new();
    OMITS(r, JOB(REPORT, .json = false), "Module");
    OMITS(r, JOB(REPORT, .sort = {PD_BY_MODULE}), "Module");
    FIXTURE_STACK(r, LIBC);
    SAYS(r, JOB(REPORT, .json = false), "Module");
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
    test_add_module(r, 1, 1);
    SAYS(r, JOB(REPORT, .sort = {PD_BY_FILE}), " f.go\n");
    SAYS(r, JOB(REPORT, .sort = {PD_BY_LINE}), " f.go:1");
    SAYS(r, JOB(REPORT, .sort = {PD_BY_LINE}), " [unknown]\n");
    char heading[80];
    (void)snprintf(heading, sizeof heading, "%-64s  CPU", "Module");
    SAYS(r, JOB(REPORT, .sort = {PD_BY_MODULE, PD_BY_CPU}), heading);
    pd_job script = JOB(SCRIPT, .json = true, .inlining = PD_INLINE_ON);
    SAYS(r, script, "\"inlined\": true}, {\"name\": \"main.f\"");
    assert_int_equal(
        test_count_mentions(test_run_with_symbols(r, script), "\"inlined\": true"),
        test_count_mentions(test_run_with_symbols(r, script), "\"inlined\": true}, {"));
    tw_free(r);
}

TEST(the_last_part_of_a_name_is_a_better_match_than_any_other_part) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, JIT);
    for (int i = 0; i < 2; i++) FIXTURE_STACK(r, JIT + 0x10);
    test_result result =
        fixture_run(r, JOB(REPORT, .function = "run"), "9000 10 a::run\n9010 10 running\n");
    assert_non_null(strstr(test_output(&result), "a::run"));
    assert_false(test_mentions(result, "running"));
    result = fixture_run(r, JOB(REPORT, .function = "runn"), "9000 10 a::run\n9010 10 running\n");
    assert_true(test_mentions(result, "running"));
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

TEST(a_report_has_columns_for_all_keys_at_once) {
    tw_buffer settings = {0};
    for (size_t key = 0; key < PD_KEY_ROWS; key++) {
        char setting[64] = "sort=";
        if (key < PD_KEY_COUNT)
            APPEND(setting, "%s", pd_keys[key].name);
        else
            APPEND(setting, "field:f%zu", key - PD_KEY_COUNT + 1);
        tw_cstring(&settings, setting);
    }
    tw_cstring(&settings, "");
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, LIBC);
    SAYS(r, JOB(REPORT, .json = true, .settings = (const char *)settings.data), "\"rows\": [");
    tw_release(&settings);
    tw_free(r);
}

TEST(no_children_drops_callers_that_outweigh_a_sample_of_period_zero) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, PD_CONTEXT_USER, APP, LIBC);
    tw_add_sample(r, &(tw_sample){.pid = FIXTURE_PID, .tid = FIXTURE_PID, .time = 9000, .ip = JIT});
    test_expect_part(r, JOB(REPORT, .json = true, .children = PD_CHILDREN_NONE),
                     "\"function_count\": 2,");
    tw_free(r);
}

TEST(a_sample_with_no_address_has_no_hot_place) {
    tw_recording *r = fixture_new();
    for (int i = 0; i < 2; i++) fixture_sample(r, (tw_sample){.ip = 0});
    test_expect_part(r, JOB(REPORT, .json = false), "  [unknown]\n");
    test_expect_part(r, JOB(REPORT, .json = true), "\"hottest\": []");
    test_expect_part(r, JOB(REPORT, .function = "unknown"), "  no address\n");
    FIXTURE_STACK(r, UNMAPPED);
    test_expect_part(r, JOB(REPORT, .json = false), "[unknown]  hottest at 0x777777\n");
    tw_free(r);
}
