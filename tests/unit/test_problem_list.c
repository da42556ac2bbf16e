/* How problems are merged and ordered. */
#include "base/problems.h"
#include "support/fixtures/fixture.h"
#include "support/host/context.h"
#include "support/unit.h"

TEST(messages_that_differ_only_in_numbers_are_one_problem) {
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    static const char *const texts[] = {"at 1234567890.", "at 9876543210.", "at 7.", "at x."};
    for (size_t i = 0; i < PD_COUNT_OF(texts); i++)
        pd_report(&cx, PD_CODE_BAD_RECORD, pd_at(0), "%s", texts[i]);
    assert_int_equal(cx.problem_count, 2);
    assert_int_equal(cx.problems[0].count, 3);
    pd_context_close(&cx);
}

TEST(a_cause_moves_to_the_front_and_each_count_stays_with_its_problem) {
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    pd_report(&cx, PD_CODE_BAD_RECORD, pd_at(0), "effect");
    pd_report(&cx, PD_CODE_BAD_WRAPPER, pd_at(0), "cause");
    pd_recount(&cx, PD_CODE_BAD_RECORD, 5);
    pd_recount(&cx, PD_CODE_SKIPPED_BYTES, 9);
    assert_string_equal(cx.problems[0].message, "cause");
    assert_int_equal(cx.problems[0].count, 1);
    assert_int_equal(cx.problems[1].count, 5);
    pd_context_close(&cx);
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
