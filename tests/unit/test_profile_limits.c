/* The profile stage at the ends of its ranges, where no scene or story goes. */
#include "profile/add.h"
#include "profile/range_cache.h"
#include "support/host/context.h"
#include "support/scenes/scene.h"
#include "support/unit.h"

static void expect_folded(const tw_recording *r, const char *settings, const char *expected) {
    pd_job job = {.command = PD_COMMAND_FOLDED, .weigh_by_samples = true, .settings = settings};
    test_result result = fixture_run(r, job, NULL);
    assert_string_equal(test_output(&result), expected);
    test_result_free(&result);
}

TEST(keys_that_are_numbers_stop_at_the_largest_signed_one) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cycles", &(pd_attr){.sample_type = TW_USUAL_FIELDS | PD_SAMPLE_WEIGHT});
    fixture_add_process(r);
    fixture_sample(r, (tw_sample){.ip = 0x1000, .period = UINT64_MAX, .weight = UINT64_MAX});
    expect_folded(r, "where=magnitude=0x4000000000000000\0", "app;[app] 1\n");
    expect_folded(r, "where=latency=0x7fffffffffffffff\0", "app;[app] 1\n");
    tw_free(r);
}

TEST(a_tracepoint_that_was_recorded_without_its_data_has_no_fields) {
    tw_recording *r = tw_new(false);
    tw_add_tracepoint(r, "a:b", 1, TW_FIELD("int n", 8, 4, 1))->attr.sample_type = TW_USUAL_FIELDS;
    FIXTURE_STACK(r, 0x1000);
    expect_folded(r, "where=field:n=0\0", "");
    tw_free(r);
}

static bool warns_of_outlier(size_t ordinary_samples) {
    tw_recording *r = fixture_new();
    fixture_sample(r, (tw_sample){.period = 2048});
    for (size_t i = 0; i < ordinary_samples; i++) fixture_sample(r, (tw_sample){.period = 1});
    test_result result = fixture_run(r, (pd_job){.command = PD_COMMAND_FOLDED}, NULL);
    bool warns = test_problem(&result, "outlying-period");
    test_result_free(&result);
    tw_free(r);
    return warns;
}

TEST(an_outlier_matters_from_a_tenth_of_the_other_weight_on) {
    assert_true(warns_of_outlier(20480));
    assert_false(warns_of_outlier(20490));
}

TEST(the_sizes_of_merged_recordings_stop_at_the_largest_number) {
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    pd_profile more = {&cx, .field_keys = {{pd_string("field:n")}, 1}, .shown_event = PD_NONE};
    pd_profile_recording half = {.data = {.size = UINT64_C(1) << 63, .lost = UINT64_C(1) << 63}};
    assert_true(PD_APPEND(&cx, &more.recordings, half));
    pd_profile_sum sum = {.profile = {&cx, .is_merged = true}};
    for (int i = 0; i < 2; i++) assert_true(pd_profile_add(&sum, &more));
    assert_int_equal(PD_AT(&sum.profile.recordings, 0).data.size, UINT64_MAX);
    assert_int_equal(PD_AT(&sum.profile.recordings, 0).data.lost, UINT64_MAX);
    assert_int_equal(sum.profile.field_keys.count, 1);
    pd_context_close(&cx);
}

TEST(a_profile_with_no_memory_keeps_no_name_and_no_range) {
    test_heap heap = {.refuse_at = 1};
    pd_context cx = test_context_over(&heap);
    pd_profile profile = {.cx = &cx};
    pd_keep_key_names(&profile, (pd_field_keys){{pd_string("field:n")}, 1}, (pd_bytes){0});
    assert_true(cx.stopped);
    assert_int_equal(profile.field_keys.items[0].size, 0);
    heap.refuse_at = heap.requests + 1;
    pd_range_cache *cache = NULL;
    pd_range_cache_put(&cx, &cache, 1, 0, (pd_margins){0}, 1);
    assert_null(cache);
    pd_context_close(&cx);
}

/* Short names and lists come from blocks that are already there, so only long ones can be refused.
 * Each stack is cut where it reaches the file that was replaced. */
static void scene_of_long_names(scene *s) {
    enum { MODULES = 24, LENGTH = 3000 };
    tw_recording *r = fixture_new();
    r->events->attr.sample_type |= PD_SAMPLE_STACK_USER;
    pd_mmap map = {FIXTURE_PID, FIXTURE_PID, 0x1000, 0x1000, .filename = TW_BYTES("/bin/old")};
    map.inode = 1;
    tw_add_map(r, PD_RECORD_MMAP2, PD_CPUMODE_USER, &map);
    for (size_t i = 0; i < MODULES; i++) {
        uint64_t address = 0x10000 * (i + 1);
        char path[LENGTH] = "/";
        memset(path + 1, 'a', LENGTH - 100 * (i + 1));
        tw_mmap(r, FIXTURE_PID, address, 1, 0, path);
        FIXTURE_STACK(r, 0x2000, address, 0x1000, 0x2000);
    }
    map.inode = 2;
    tw_add_map(r, PD_RECORD_MMAP2, PD_CPUMODE_USER, &map);
    scene_add_input(s, r);
    tw_start_job(&s->job, PD_COMMAND_REPORT);
    assert_non_null(strstr(scene_run(s), "[truncated]"));
}

TEST(memory_for_long_names_and_cut_stacks_may_be_refused) {
    scene_play(scene_of_long_names, (scene){&(tw_choices){0}, .refuses_each_allocation = true});
}
