/* Allocations, vectors, the hash index and sorting: sizes that wrap around, and the work they do.
 */
#include "base/hash_index.h"
#include "base/vector.h"
#include "support/host/context.h"
#include "support/unit.h"

TEST(a_size_that_wraps_around_is_refused) {
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    assert_null(pd_resize(&cx, NULL, UINT64_C(1) << 61, 8));
    pd_hash_index index = {0};
    assert_true(pd_hash_index_reserve(&cx, &index, 1));
    pd_hash_probe probe = pd_hash_probe_for(&index, 0);
    pd_hash_index_add(&index, &probe, 0);
    assert_false(pd_hash_index_reserve(&cx, &index, SIZE_MAX));
    pd_context_close(&cx);
}

TEST(no_budget_is_enough_for_an_index_of_over_a_quarter_of_all_numbers) {
    for (size_t more = 0; more < 2; more++) {
        test_heap heap = {0};
        pd_context cx = test_context_over(&heap);
        assert_false(pd_hash_index_reserve(&cx, &(pd_hash_index){0}, PD_NONE / 4 + more));
        assert_int_equal(cx.budget.refused_size == UINT64_MAX, more);
        pd_context_close(&cx);
    }
}

TEST(a_vector_fills_its_capacity_before_it_grows) {
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    pd_index_list list = {0};
    assert_true(PD_RESERVE(&cx, &list, 10u) && PD_EXTEND(&cx, &list, list.capacity));
    assert_int_equal(heap.requests, 1);
    pd_context_close(&cx);
}

static int count_comparison(const void *a, const void *b, void *comparisons) {
    ++*(size_t *)comparisons;
    return *(const int *)a - *(const int *)b;
}

TEST(sorted_items_take_one_comparison_each_and_one_item_takes_no_memory) {
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    int equal[64] = {0}, pair[] = {2, 1};
    size_t comparisons = 0;
    assert_true(pd_sort(&cx, equal, 1, sizeof(int), count_comparison, &comparisons));
    assert_int_equal(heap.requests, 0);
    assert_true(pd_sort(&cx, equal, 64, sizeof(int), count_comparison, &comparisons));
    assert_int_equal(comparisons, 63);
    assert_true(pd_sort(&cx, pair, 2, sizeof(int), count_comparison, &comparisons));
    assert_int_equal(pair[0], 1);
    pd_context_close(&cx);
}

TEST(a_block_may_fill_the_limit_exactly) {
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    void *block = pd_resize(&cx, NULL, 100, 1);
    cx.budget.limit = heap.held;
    pd_release(&cx, block);
    block = pd_resize(&cx, NULL, 100, 1);
    assert_non_null(block);
    assert_null(pd_resize(&cx, block, 101, 1));
    pd_context_close(&cx);
}

static void *refuse(void *context, void *block, size_t old_size, size_t new_size) {
    (void)context, (void)block, (void)old_size, (void)new_size;
    return NULL;
}

TEST(the_host_is_asked_for_no_more_than_a_pointer_difference_can_hold) {
    pd_budget budget = {.memory.resize = refuse, .limit = UINT64_MAX};
    for (uint64_t size = PTRDIFF_MAX - 256; size <= PTRDIFF_MAX; size++) {
        assert_null(pd_budget_try_resize(&budget, NULL, size, 1));
        assert_int_equal(budget.refused_by_host, budget.refused_size <= PTRDIFF_MAX);
    }
}
