/* The columns and frames of script. */
#include <string.h>

#include "support/fixtures/outputs.h"
#include "support/unit.h"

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
        test_expect_part(r, SCRIPT, cases[i].start);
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
        test_expect_part(r, SCRIPT, expected);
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
        test_expect_part(r, SCRIPT, expected);
        tw_free(r);
    }
}

TEST(script_gives_cpu_0_and_only_what_was_asked_for) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, PD_CONTEXT_USER, 0x1010, 0x2010);
    test_expect_part(r, (pd_job){.command = PD_COMMAND_SCRIPT, .json = true}, "\"cpu\": 0,");
    test_expect_presence(r, (pd_job){.command = PD_COMMAND_SCRIPT, .fields.removed = PD_FIELD_IP},
                         "libc", false);
    test_expect_part(r, (pd_job){.command = PD_COMMAND_SCRIPT, .header = true},
                     "# hostname : testhost\n");
    test_expect_presence(r, (pd_job){.command = PD_COMMAND_SCRIPT, .header = true}, "cmdline",
                         false);
    test_expect_part(r, SCRIPT, "libc");
    test_add_command_line(r);
    test_expect_part(r, JOB(SCRIPT, .header = true), "cmdline");
    tw_free(r);
}

TEST(script_gives_a_name_16_columns_where_no_stack_follows) {
    tw_recording *r = fixture_new();
    r->events[0].attr.sample_type &= ~(uint64_t)PD_SAMPLE_CALLCHAIN;
    fixture_sample(r, (tw_sample){.ip = LIBC});
    test_result result = test_run_with_symbols(r, JOB(SCRIPT, .fields.removed = PD_FIELD_IP));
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
    test_result result = test_run_with_symbols(r, JOB(SCRIPT, .fields.added = PD_FIELD_IP));
    const char *frame = "\t            9001 jitted+0x1 (",
               *first = strstr(test_output(&result), frame);
    assert_non_null(first);
    assert_non_null(strstr(first + 1, frame));
    test_result_free(&result);
    tw_free(r);
}

TEST(a_start_beyond_all_time_keeps_no_sample) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, PD_CONTEXT_USER, 0x1010);
    pd_job job = {.command = PD_COMMAND_SCRIPT,
                  .filter = {.from = UINT64_MAX, .from_is_relative = true}};
    test_expect_presence(r, job, "app", false);
    test_expect_part(r, SCRIPT, "app");
    tw_free(r);
}

/* The kernel's type 15 says that the type is in another field. */
TEST(script_names_each_type_of_branch_as_perf_does) {
    static const struct {
        uint8_t type, new_type;
        const char *end;
    } cases[] = {{0, 0, "/0/ \n"},       {1, 0, "/0/COND \n"},        {6, 0, "/0/RET \n"},
                 {14, 1, "/0/NO_TX \n"}, {15, 0, "/0/FAULT_ALGN \n"}, {15, 7, "/0/ARCH_5 \n"},
                 {15, 8, "/0/ \n"}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_recording *r = tw_new(false);
        tw_add_event(r, "cycles", &(pd_attr){.sample_type = PD_SAMPLE_BRANCH_STACK});
        pd_branch branch = {1, 2, .type = cases[i].type, .new_type = cases[i].new_type};
        fixture_sample(r, (tw_sample){.branches = &branch, .branch_count = 1});
        test_expect_part(r, JOB(SCRIPT, .fields.added = PD_FIELD_BRSTACK), cases[i].end);
        tw_free(r);
    }
}

TEST(timehist_has_no_line_for_a_recorded_event_of_that_name) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, "timehist", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    FIXTURE_STACK(r, APP);
    test_result result =
        fixture_run(r, JOB(SCRIPT, .json = true, .filter.event = "timehist"), NULL);
    assert_string_equal(test_output(&result), "");
    test_result_free(&result);
    tw_free(r);
}
