/* Samples that depart from their attr in a known way keep all their fields. */
#include "support/fixtures/opened.h"
#include "support/unit.h"

enum { WEIGHT = 77 };

/* Each sample ends in a weight, which is right only if all before it was read rightly. */
static tw_recording *new_recording(uint64_t field, uint64_t branch_type) {
    tw_recording *r = test_recording_of(field | PD_SAMPLE_WEIGHT, false);
    r->events[0].attr.branch_sample_type = branch_type;
    return r;
}

static void expect_weight(tw_recording *r) {
    test_opened *opened = test_open(r, (tw_layout){0});
    const pd_record *record = test_next(opened, PD_RECORD_SAMPLE);
    assert_non_null(record);
    assert_int_equal(record->sample.weight, WEIGHT);
    assert_int_equal(record->extra_size, 0);
    assert_string_equal(test_damage(opened), "");
    test_close(opened);
}

TEST(raw_data_whose_size_leaves_out_its_padding) {
    tw_recording *r = new_recording(PD_SAMPLE_RAW, 0);
    TW_RECORD(r, PD_RECORD_SAMPLE, "4228", 2, 0xabcd, 0, WEIGHT);
    expect_weight(r);
}

TEST(an_empty_branch_stack_without_its_hardware_index) {
    tw_recording *r = new_recording(PD_SAMPLE_BRANCH_STACK, PD_BRANCH_HW_INDEX);
    TW_RECORD(r, PD_RECORD_SAMPLE, "88", 0, WEIGHT);
    expect_weight(r);
}

TEST(branch_counters_that_only_another_event_asked_for) {
    tw_recording *r = new_recording(PD_SAMPLE_BRANCH_STACK, 0);
    tw_add_event(r, NULL, &r->events[0].attr)->attr.branch_sample_type = PD_BRANCH_COUNTERS;
    TW_RECORD(r, PD_RECORD_SAMPLE, "888888", 1, 0x1000, 0x2000, 0, 5, WEIGHT);
    expect_weight(r);
}
