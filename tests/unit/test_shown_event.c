/* Which event an output shows, and which events are merged. */
#include "support/fixtures/outputs.h"
#include "support/unit.h"

TEST(summary_ranks_by_the_busiest_event_and_knows_a_thread_again) {
    tw_recording *r = fixture_new();
    tw_add_event(r, "faults", &r->events[0].attr);
    FIXTURE_STACK(r, APP);
    tw_comm(r, FIXTURE_PID, FIXTURE_PID, "app", false);
    FIXTURE_STACK(r, APP);
    fixture_sample(r, (tw_sample){.event = 1, .ip = LIBC});
    SAYS(r, SUMMARY_JSON, "\"module_count\": 1,");
    SAYS(r, SUMMARY_JSON, "\"thread_count\": 1,");
    tw_free(r);
}

TEST(an_event_with_no_samples_is_neither_merged_nor_left_out) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cpu_core/cycles/", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    tw_add_event(r, "cpu_atom/cycles/", &r->events[0].attr);
    for (int32_t cpu = 0; cpu < 2; cpu++) fixture_sample(r, (tw_sample){.event = 1, .cpu = cpu});
    SAYS(r, SUMMARY_JSON, "\"busiest_event\": \"cpu_atom/cycles/\"");
    pd_job job = JOB(FOLDED, .filter = {.event = "cpu_atom/cycles/", .cpus.count = 1});
    SAYS(r, job, "keep 1 of the 2");
    OMITS(r, job, "left out");
    SAYS(r, JOB(FOLDED, .filter = {.to = UINT64_MAX, .to_is_relative = true}), ":10;[unknown] 2\n");
    tw_add_event(r, "faults", &r->events[0].attr);
    fixture_sample(r, (tw_sample){.event = 2});
    SAYS(r, JOB(FOLDED, .lines = false), "left out");
    tw_free(r);
}

TEST(an_event_of_no_kind_of_core_is_not_merged_with_its_namesake) {
    tw_recording *r = fixture_new();
    tw_add_event(r, "cpu_core/cycles/", &r->events[0].attr);
    fixture_sample(r, (tw_sample){.ip = 0x1000, .period = 100});
    fixture_sample(r, (tw_sample){.event = 1, .ip = 0x1000, .period = 20});
    test_expect_part(r, (pd_job){.command = PD_COMMAND_FOLDED}, "app;[app] 100\n");
    tw_free(r);
}

TEST(callers_are_of_the_shown_event_alone) {
    tw_recording *r = fixture_new();
    tw_add_event(r, "faults", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    for (int i = 0; i < 2; i++) FIXTURE_STACK(r, PD_CONTEXT_USER, 0x1010);
    fixture_sample(r,
                   (tw_sample){.event = 1, .callchain = TW_WORDS(PD_CONTEXT_USER, 0x1010, 0x2010)});
    pd_job job = {.command = PD_COMMAND_REPORT, .json = true, .function = "[app]"};
    test_expect_part(r, job, "\"callers\": []");
    tw_free(r);
}
