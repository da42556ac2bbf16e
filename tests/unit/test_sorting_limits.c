/* What the timeline holds back, and for how long, when memory is short or its queue is long. */
#include "support/fixtures/fixture.h"
#include "support/unit.h"
#include "timeline/entry.h"

enum { SMALL_MEMORY = 4 << 20, TOO_MANY_TO_QUEUE = 30000 };

/* Returns the most memory that the job held. */
static size_t expect_folded(const tw_recording *r, pd_container container, uint64_t max_memory,
                            const char *expected) {
    tw_image image = tw_write(r, &(tw_layout){.container = container});
    test_source source = test_source_of(&image);
    test_heap heap = {0};
    pd_job job = {.command = PD_COMMAND_FOLDED, .options.limits.max_memory = max_memory};
    test_result result = test_run(&job, &source, &heap, NULL);
    assert_string_equal(test_output(&result), expected);
    assert_null(test_problem(&result, "out-of-order"));
    test_result_free(&result);
    tw_image_free(&image);
    return heap.peak;
}

TEST(samples_of_one_instant_need_not_fit_in_memory) {
    tw_recording *r = fixture_new();
    r->part = 1;
    for (int i = 0; i < 100000; i++) fixture_sample(r, (tw_sample){.ip = 0x1000, .time = 500});
    expect_folded(r, PD_CONTAINER_FILE, SMALL_MEMORY, "app;[app] 100000\n");
    expect_folded(r, PD_CONTAINER_DIRECTORY, SMALL_MEMORY, "app;[app] 100000\n");
    tw_free(r);
}

TEST(a_record_without_a_time_goes_first_however_many_passes_it_takes) {
    const uint64_t no_times[] = {0, UINT64_MAX};
    for (size_t i = 0; i < TW_COUNT(no_times); i++) {
        tw_recording *r = fixture_new();
        for (int k = 0; k < TOO_MANY_TO_QUEUE; k++) FIXTURE_STACK(r, 0x1000);
        r->now.time = no_times[i];
        tw_comm(r, FIXTURE_PID, FIXTURE_PID, "new", false);
        expect_folded(r, PD_CONTAINER_FILE, 0, "new;[app] 30000\n");
        expect_folded(r, PD_CONTAINER_FILE, SMALL_MEMORY, "new;[app] 30000\n");
        tw_free(r);
    }
}

/* A later pass that cannot read the events' ids still finds every record, but no sample's event. */
TEST(a_read_that_fails_in_any_pass_is_reported) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cycles", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    tw_add_event(r, "other", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    for (int i = 0; i < TOO_MANY_TO_QUEUE / 2; i++) FIXTURE_STACK(r, 0x1000);
    tw_image image = tw_write(r, &(tw_layout){0});
    pd_job job = {.command = PD_COMMAND_FOLDED, .options.limits.max_memory = SMALL_MEMORY};
    for (size_t failing = 1, reads = 1; failing <= reads; failing++) {
        test_source source = test_source_of(&image);
        source.fail_at = failing;
        test_result result = test_run(&job, &source, NULL, NULL);
        assert_int_equal(result.status == PD_COMPLETE, source.reads < failing);
        reads = source.reads < failing ? 0 : failing + 1;
        test_result_free(&result);
    }
    tw_image_free(&image);
    tw_free(r);
}

/* The name has no time, so it goes to the samples that are still waiting. */
TEST(two_rounds_release_a_queue_of_up_to_65536_and_64_for_each_new_record) {
    tw_recording *r = fixture_new();
    for (int i = 0; i < 65536 + 64; i++) fixture_sample(r, (tw_sample){.ip = 0x1000, .time = 500});
    tw_round(r);
    tw_round(r);
    r->now.time = 0;
    tw_comm(r, FIXTURE_PID, FIXTURE_PID, "new", false);
    expect_folded(r, PD_CONTAINER_FILE, 0, "app;[app] 65600\n");
    tw_free(r);
}

TEST(samples_wait_for_their_user_frames_in_a_sixteenth_of_the_memory) {
    enum { COUNT = 1000, COOKIE = 7 };
    tw_words chain = TW_WORDS(PD_CONTEXT_KERNEL, FIXTURE_KERNEL, PD_CONTEXT_USER_DEFERRED, COOKIE);
    tw_recording *r = fixture_new();
    for (int i = 0; i < COUNT; i++) fixture_sample(r, (tw_sample){.callchain = chain, .time = 500});
    tw_round(r);
    tw_round(r);
    r->now = (tw_sample){.pid = FIXTURE_PID, .tid = FIXTURE_PID, .time = 600};
    TW_RECORD(r, PD_RECORD_CALLCHAIN_DEFERRED, "888", COOKIE, 1, 0x1000);

    pd_callchain_key key = {.words = pd_bytes_at(chain.items, chain.count * 8)};
    uint64_t enough = 16 * (uint64_t)COUNT * (PD_ENTRY_MEMORY + pd_callchain_memory(key));
    expect_folded(r, PD_CONTAINER_FILE, enough, "app;[app];[kernel.kallsyms] 1000\n");
    expect_folded(r, PD_CONTAINER_FILE, enough - 1, "app;[kernel.kallsyms] 1000\n");
    tw_free(r);
}

/* The callers are markers, which take room in the queue and give no frame. */
TEST(equal_callchains_are_stored_once) {
    enum { COUNT = 4000 };
    uint64_t chain[250] = {0x1000};
    for (size_t i = 1; i < TW_COUNT(chain); i++) chain[i] = PD_CONTEXT_USER;
    tw_recording *r = fixture_new();
    for (int i = 0; i < COUNT; i++)
        fixture_sample(r, (tw_sample){.callchain = {chain, TW_COUNT(chain)}});
    size_t peak = expect_folded(r, PD_CONTAINER_FILE, 0, "app;[app] 4000\n");
    assert_in_range(peak, 0, COUNT * sizeof chain / 2);
    tw_free(r);
}
