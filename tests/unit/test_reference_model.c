/* Any job on a generated recording gives the values that the reference model has. The fuzz target
 * `answers` goes on from here. MODEL_SEEDS=FIRST-LAST tries other seeds. */
#include "support/model/check.h"
#include "support/unit.h"

static void for_each_seed(uint64_t usual_count, void (*check)(tw_choices *, tw_choices *)) {
    char *range = getenv("MODEL_SEEDS");
    uint64_t first = range ? strtoull(range, &range, 10) : 1;
    uint64_t last = !range ? usual_count : *range ? strtoull(range + 1, NULL, 10) : first;
    for (uint64_t seed = first; seed <= last; seed++) {
        if (range) print_error("seed %" PRIu64 "\n", seed);
        check(&(tw_choices){.state = seed}, &(tw_choices){.state = seed << 32});
    }
}

static void check_story(tw_choices *for_job, tw_choices *for_story) {
    model_trial *trial = model_draw_trial(for_job, for_story);
    test_result result = test_run(trial->job, &trial->source, NULL, &trial->files);
    model_check(trial, &result, false);
    test_result_free(&result);
    model_end_trial(trial);
}

TEST(profiles_have_the_values_of_the_model) {
    for_each_seed(3000, check_story);
}

/* Only optional memory may be refused without ending the run, and that is said or costs nothing. */
static void refuse_each_allocation(tw_choices *for_job, tw_choices *for_story) {
    model_trial *trial = model_draw_trial(for_job, for_story);
    test_source source = trial->source;
    test_heap plenty = {0};
    test_result whole = test_run(trial->job, &source, &plenty, &trial->files);
    for (size_t refused = 1; refused <= plenty.requests; refused++) {
        source = trial->source;
        test_heap heap = {.refuse_at = refused};
        test_result result = test_run(trial->job, &source, &heap, &trial->files);
        assert_int_equal(heap.held, 0);
        assert_true(result.status == PD_LIMIT || test_problem(&result, "missing-debug-info") ||
                    test_problem(&result, "incomplete-symbols") ||
                    (result.status == whole.status &&
                     tw_same(tw_view(&result.output), tw_view(&whole.output))));
        test_result_free(&result);
    }
    test_result_free(&whole);
    model_end_trial(trial);
}

TEST(any_allocation_of_any_job_may_be_refused) {
    for_each_seed(60, refuse_each_allocation);
}

TEST(listings_have_the_values_that_were_written) {
    for_each_seed(500, model_check_listing);
}
