/* Any job on a generated recording gives the values that the reference model has. The fuzz target
 * `answers` goes on from here. MODEL_SEEDS=FIRST-LAST tries other seeds. */
#include "support/model/check.h"
#include "support/model/workload.h"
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
static void refuse_each_allocation(const pd_job *job, test_source unread, const pd_files *files) {
    test_source source = unread;
    test_heap plenty = {0};
    test_result whole = test_run(job, &source, &plenty, files);
    for (size_t refused = 1; refused <= plenty.requests; refused++) {
        source = unread;
        test_heap heap = {.refuse_at = refused};
        test_result result = test_run(job, &source, &heap, files);
        assert_int_equal(heap.held, 0);
        assert_true(result.status == PD_LIMIT || test_problem(&result, "missing-debug-info") ||
                    test_problem(&result, "incomplete-symbols") ||
                    (result.status == whole.status &&
                     tw_same(tw_view(&result.output), tw_view(&whole.output))));
        test_result_free(&result);
    }
    test_result_free(&whole);
}

static void refuse_memory_to_story(tw_choices *for_job, tw_choices *for_story) {
    model_trial *trial = model_draw_trial(for_job, for_story);
    refuse_each_allocation(trial->job, trial->source, &trial->files);
    model_end_trial(trial);
}

TEST(any_allocation_of_any_job_may_be_refused) {
    for_each_seed(60, refuse_memory_to_story);
}

static void refuse_memory_to_comparison(tw_choices *for_job, tw_choices *for_workload) {
    model_workload *w = workload_draw(for_workload);
    pd_files files = test_files_provider(&w->files);
    pd_job job = {.command = tw_one_in(for_job, 3) ? PD_COMMAND_FLAMEGRAPH : PD_COMMAND_DIFF};
    refuse_each_allocation(&job, workload_source(w), &files);
    workload_free(w);
    model_forget();
}

TEST(any_allocation_of_a_comparison_with_renamed_modules_may_be_refused) {
    for_each_seed(8, refuse_memory_to_comparison);
}

TEST(any_allocation_may_be_refused_to_the_jobs_that_are_seldom_drawn) {
    const pd_job jobs[] = {{.command = PD_COMMAND_FOLDED, .settings = "merge=\0"},
                           {.command = PD_COMMAND_SCRIPT, .filter.event = "timehist"},
                           {.command = PD_COMMAND_RECORDS}};
    model_workload *w = workload_draw(&(tw_choices){.state = 1});
    for (size_t i = 0; i < TW_COUNT(jobs); i++) {
        test_source source = test_source_of(w->images);
        source.twice = jobs[i].settings;
        source.second = TW_BYTES("no recording, so the merge leaves it out");
        refuse_each_allocation(&jobs[i], source, NULL);
    }
    workload_free(w);
    model_forget();
}

TEST(listings_have_the_values_that_were_written) {
    for_each_seed(500, model_check_listing);
}
