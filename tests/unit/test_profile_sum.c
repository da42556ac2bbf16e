/* A profile is a value: it outlives all that it was read from, and can be added to another. */
#include "profile/add.h"
#include "profile/rows.h"
#include "queries/group_by.h"
#include "support/fixtures/fixture.h"
#include "support/host/context.h"
#include "support/unit.h"

enum { JIT = 0x9000, FIRST = JIT + 1, SECOND = JIT + 0x11 };

/* Reads a recording in a context of its own, which is gone before the sum is used. Its samples are
 * in `leaf`, called by the second function. */
static void add_recording(pd_profile_sum *sum, const char *jit_map, const char *thread,
                          uint64_t leaf, int32_t cpu) {
    tw_recording *r = fixture_new();
    tw_comm(r, FIXTURE_PID, FIXTURE_PID, thread, false);
    for (int i = 0; i < 3; i++)
        fixture_sample(r,
                       (tw_sample){.callchain = TW_WORDS(leaf, SECOND), .cpu = cpu, .period = 10});
    tw_image image = tw_write(r, &(tw_layout){0});
    test_source source = test_source_of(&image);
    pd_input host = test_source_input(&source);
    pd_files files = fixture_jit_map(jit_map);
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    pd_job_input input;
    pd_job_input_open(&input, &cx, &host, pd_string(""), PD_ONE_RECORDING);
    pd_job job = {0};
    pd_settings settings = {0};
    pd_profile_builder *builder = pd_builder_open(
        &cx, (pd_profile_sources){pd_reader_open(&cx, &host), &input, .files = &files}, &job,
        &settings,
        (pd_profile_options){PD_DEPTH_CHAIN, PD_DETAIL_ADDRESS,
                             .keys = {{PD_KEY_cpu, PD_KEY_cgroup}, 2}});
    assert_true(pd_profile_add(
        sum, pd_profile_collect(builder, (pd_grouping){.threads = PD_THREADS_APART})));
    pd_context_close(&cx);
    assert_int_equal(heap.held, 0);
    tw_image_free(&image);
    tw_free(r);
}

static void expect_group(pd_profile *profile, uint8_t key, size_t rank, const char *text,
                         uint64_t self, uint64_t total) {
    pd_groups groups = pd_heaviest_groups(&(pd_query){profile, .keys = {{key}, 1}});
    pd_group group = PD_AT(&groups, rank);
    assert_true(pd_bytes_are(pd_key_value(profile, key, group.value).bytes, text));
    assert_int_equal(group.self.period, self);
    assert_int_equal(group.total.period, total);
}

TEST(equal_functions_are_kept_once_and_recordings_stay_apart) {
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    pd_profile_sum sum = {.profile.cx = &cx};
    add_recording(&sum, "9000 10 walk\n9010 10 main\n", "one", FIRST, 3);
    add_recording(&sum, "9000 10 other\n9010 10 main\n", "two", SECOND, 1);
    add_recording(&sum, "9000 10 walk\n9010 10 main\n", "two", FIRST, 1);
    pd_profile *profile = &sum.profile;

    assert_int_equal(pd_whole_weight(profile).samples, 9);
    assert_int_equal(profile->functions.count, 3); /* with [truncated] */
    expect_group(profile, PD_KEY_function, 0, "walk", 60, 60);
    expect_group(profile, PD_KEY_function, 1, "main", 30, 90);
    expect_group(profile, PD_KEY_module, 0, "/tmp/perf-10.map", 90, 90);
    expect_group(profile, PD_KEY_thread, 0, "two", 60, 60);
    expect_group(profile, PD_KEY_cgroup, 0, "", 90, 90);
    pd_query query = {profile, .keys = {{PD_KEY_recording_number, PD_KEY_cpu}, 2}};
    pd_groups groups = pd_heaviest_groups(&query);
    assert_int_equal(groups.count, 3);
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(PD_AT(&groups, i).value, i);
        assert_int_equal(pd_key_of_group(&query, &PD_AT(&groups, i), PD_KEY_cpu), i ? 1 : 3);
    }
    pd_context_close(&cx);
}

static pd_module_findings findings_of_both(pd_module_findings first, pd_module_findings second) {
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    pd_profile_sum sum = {{&cx, .is_merged = true}, .keeps_positions = false};
    pd_module module = {{PD_IMAGE_FILE, .path = pd_string("/bin/app")}, .findings = first};
    assert_int_equal(pd_match_module(&sum.matcher, &sum.profile, &module), 0);
    module.findings = second;
    assert_int_equal(pd_match_module(&sum.matcher, &sum.profile, &module), 0);
    pd_module_findings kept = PD_AT(&sum.profile.modules, 0).findings;
    pd_context_close(&cx);
    return kept;
}

TEST(a_merge_explains_nameless_code_by_the_first_recording_that_lacked_most) {
    static const struct {
        pd_module_findings findings;
        int lack;
    } cases[] = {{{.state = PD_MODULE_VERIFIED}, 0},
                 {{.state = PD_MODULE_VERIFIED, .is_stripped = true}, 1},
                 {{.state = PD_MODULE_VERIFIED, .is_damaged = true}, 1},
                 {{.state = PD_MODULE_MISSING}, 2},
                 {{.state = PD_MODULE_MISMATCH}, 2}};
    for (size_t i = 0; i < TW_COUNT(cases); i++)
        for (size_t k = 0; k < TW_COUNT(cases); k++) {
            pd_module_findings kept = findings_of_both(cases[i].findings, cases[k].findings),
                               due = cases[cases[k].lack > cases[i].lack ? k : i].findings;
            assert_true(kept.state == due.state && kept.is_stripped == due.is_stripped &&
                        kept.is_damaged == due.is_damaged);
        }
}

TEST(a_merge_knows_the_longest_wait_only_if_no_recording_has_mere_sums) {
    for (unsigned produced = 0; produced < 4; produced++) {
        test_heap heap = {0};
        pd_context cx = test_context_over(&heap);
        pd_profile_sum sum = {{&cx, .is_merged = true}, .chosen_event = pd_string("off-cpu")};
        for (unsigned i = 0; i < 2; i++) {
            bool is_produced = produced >> i & 1;
            pd_profile more = {.cx = &cx};
            pd_profile_event waits = {pd_string(is_produced ? "off-cpu" : "offcpu-time"),
                                      {1, 1},
                                      .is_produced = is_produced,
                                      .measures_spans = true};
            assert_true(PD_APPEND(&cx, &more.events, waits) && pd_profile_add(&sum, &more));
        }
        assert_true(pd_profile_sum_finish(&sum));
        assert_int_equal(pd_knows_longest(&sum.profile), produced == 3);
        pd_context_close(&cx);
    }
}
