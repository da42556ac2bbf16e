/* The counts and scales that summary gives for `perf stat` and for the members of a group. */
#include "support/fixtures/outputs.h"
#include "support/unit.h"

TEST(a_count_is_scaled_by_the_time_that_it_ran) {
    static const struct {
        uint64_t value, enabled, running;
        const char *count;
    } cases[] = {{50, 10, 0, "\"count\": 0,"},
                 {50, 10, 5, "\"count\": 100,"},
                 {50, 10, 10, "\"count\": 50,"},
                 {50, 10, 11, "\"count\": 50,"},
                 {UINT64_MAX - 1, 10, 10, "\"count\": 18446744073709551614,"},
                 {UINT64_C(1) << 63, 10, 5, "\"count\": 18446744073709551615,"}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_recording *r = fixture_new();
        TW_RECORD(r, PD_RECORD_STAT, "844888", r->events[0].ids[0], 0, 0, cases[i].value,
                  cases[i].enabled, cases[i].running);
        test_expect_part(r, SUMMARY_JSON, cases[i].count);
        tw_free(r);
    }
}

TEST(a_count_has_a_scale_only_if_that_is_a_sensible_number) {
    enum { UPDATE_UNIT, UPDATE_SCALE };
    const uint64_t zero = 0, two = 0x4000000000000000, a_billion = 0x41cdcd6500000000;
    const uint64_t scales[] = {zero, two, a_billion};
    for (size_t i = 0; i < TW_COUNT(scales); i++) {
        tw_recording *r = fixture_new();
        TW_RECORD(r, PD_RECORD_EVENT_UPDATE, "888", UPDATE_UNIT, r->events[0].ids[0], 'J');
        TW_RECORD(r, PD_RECORD_EVENT_UPDATE, "888", UPDATE_SCALE, r->events[0].ids[0], scales[i]);
        TW_RECORD(r, PD_RECORD_STAT, "844888", r->events[0].ids[0], 0, 0, 4, 1, 1);
        assert_int_equal(test_mentions(test_run_with_symbols(r, SUMMARY), " J)"), scales[i] == two);
        assert_int_equal(test_mentions(test_run_with_symbols(r, SUMMARY_JSON), "\"scale\""),
                         scales[i] != zero);
        OMITS(r, SUMMARY, "scaled up");
        TW_RECORD(r, PD_RECORD_STAT, "844888", r->events[0].ids[0], 0, 0, 8, 4, 2);
        SAYS(r, SUMMARY, "scaled up");
        tw_free(r);
    }
}

TEST(only_an_event_update_scales_a_count) {
    const uint64_t update_scale = 1, two_and_a_half = 0x4004000000000000;
    const uint32_t types[] = {PD_RECORD_EVENT_UPDATE, PD_RECORD_TIME_CONV};
    for (size_t i = 0; i < TW_COUNT(types); i++) {
        tw_recording *r = fixture_new();
        TW_RECORD(r, types[i], "888", update_scale, r->events[0].ids[0], two_and_a_half);
        TW_RECORD(r, PD_RECORD_STAT, "844888", r->events[0].ids[0], 0, 0, 4, 1, 1);
        test_expect_presence(r, SUMMARY_JSON, "\"scale\": 2.5", i == 0);
        tw_free(r);
    }
}

TEST(the_total_of_a_groups_counter_stops_at_the_largest_number) {
    tw_recording *r = tw_new(false);
    pd_attr attr = {.sample_type = TW_USUAL_FIELDS | PD_SAMPLE_READ,
                    .read_format = PD_READ_GROUP | PD_READ_ID};
    const tw_event *leader = tw_add_event(r, "cycles", &attr);
    const tw_event *member = tw_add_event(r, "misses", &attr);
    fixture_add_process(r);
    for (size_t cpu = 0; cpu < 2; cpu++) {
        pd_counter counters[] = {{1, leader->ids[cpu], 0}, {UINT64_MAX - 1, member->ids[cpu], 0}};
        fixture_sample(r, (tw_sample){.ip = 0x1000, .counters = counters, .counter_count = 2});
    }
    test_expect_part(r, SUMMARY, "18,446,744,073,709,551,615  misses");
    tw_free(r);
}
