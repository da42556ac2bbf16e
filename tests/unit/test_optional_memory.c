/* Optional memory gives way to the run. */
#include "base/allocate.h"
#include "base/optional.h"
#include "support/host/context.h"
#include "support/unit.h"

enum { MIB = 1 << 20, LIMIT = 16 * MIB };

static pd_context limited(test_heap *heap) {
    pd_context run = test_context_over(heap);
    run.budget.limit = LIMIT;
    return run;
}

static bool grow(pd_optional *optional, size_t size) {
    assert_true(pd_optional_enter(optional));
    bool is_granted = pd_allocate(optional->cx, size, 1);
    assert_int_equal(pd_optional_leave(optional), is_granted);
    return is_granted;
}

static bool open_with(pd_optional *optional, pd_context *run, size_t size) {
    return pd_optional_open(optional, run) && grow(optional, size);
}

TEST(the_run_gets_all_of_its_limit_and_the_newest_gives_way_first) {
    test_heap heap = {0};
    pd_context run = limited(&heap);
    pd_optional older = {0}, newer = {0};
    assert_true(open_with(&older, &run, 6 * MIB) && open_with(&newer, &run, 6 * MIB));
    assert_non_null(pd_allocate(&run, 8 * MIB, 1));
    assert_true(older.cx && !newer.cx);
    assert_non_null(pd_allocate(&run, 8 * MIB - 256, 1));
    assert_null(older.cx);
    assert_false(run.stopped);
    assert_in_range(heap.peak, 0, LIMIT);
    pd_context_close(&run);
    assert_int_equal(heap.held, 0);
}

TEST(an_optional_context_pushes_out_only_newer_ones_and_never_stops_the_run) {
    test_heap heap = {0};
    pd_context run = limited(&heap);
    pd_optional first = {0}, second = {0}, third = {0};
    assert_true(open_with(&first, &run, 6 * MIB) && open_with(&second, &run, 6 * MIB));
    assert_false(open_with(&third, &run, 3 * MIB)); /* an eighth stays free */
    assert_true(first.cx && second.cx && !third.cx);
    assert_true(grow(&first, 6 * MIB));
    assert_false(pd_optional_enter(&second));
    assert_int_equal(run.problem_count + run.stopped, 0);
    pd_context_close(&run);
    assert_int_equal(heap.held, 0);
}

TEST(an_entered_context_stays_open) {
    test_heap heap = {0};
    pd_context run = limited(&heap);
    pd_optional older = {0}, entered = {0};
    assert_true(open_with(&older, &run, 6 * MIB) && open_with(&entered, &run, 6 * MIB));
    assert_true(pd_optional_enter(&entered));
    assert_non_null(pd_allocate(&run, 8 * MIB, 1));
    assert_true(!older.cx && entered.cx);
    pd_context_close(&run);
}

TEST(a_refusal_by_the_host_is_met_in_the_same_way) {
    test_heap heap = {0};
    pd_context run = limited(&heap);
    pd_optional optional;
    assert_true(open_with(&optional, &run, MIB));
    heap.refuse_at = heap.requests + 1;
    assert_non_null(pd_allocate(&run, 1, 1));
    assert_true(!optional.cx && !run.stopped);
    pd_context_close(&run);
}

TEST(a_context_stays_open_while_an_eighth_of_the_limit_is_free) {
    test_heap heap = {0};
    pd_context run = limited(&heap);
    pd_optional optional;
    assert_true(open_with(&optional, &run, 7 * MIB));
    uint64_t held = run.budget.held;
    run.budget.limit = held + held / 7;
    assert_int_equal(run.budget.limit - held, run.budget.limit / 8);
    assert_true(pd_optional_enter(&optional) && pd_optional_leave(&optional));
    pd_context_close(&run);
}

TEST(an_optional_block_may_shrink_and_its_context_be_closed_twice) {
    test_heap heap = {0};
    pd_context run = limited(&heap);
    pd_optional optional;
    assert_true(pd_optional_open(&optional, &run));
    assert_non_null(pd_resize(optional.cx, pd_allocate(optional.cx, MIB, 1), 1, 1));
    assert_true(pd_optional_leave(&optional));
    pd_optional_close(&optional);
    pd_optional_close(&optional);
    assert_int_equal(heap.held, 0);
    pd_context_close(&run);
}

TEST(a_small_context_takes_no_whole_block_for_its_arena) {
    test_heap heap = {0};
    pd_context run = limited(&heap);
    pd_optional optional;
    assert_true(pd_optional_open(&optional, &run));
    assert_non_null(pd_arena_allocate(optional.cx, 8));
    assert_in_range(optional.cx->budget.held, 8, 1024);
    pd_context_close(&run);
}
