/* Counts of lost samples stop at the largest number, and never wrap around to a small one. */
#include "reader/reader.h"
#include "support/fixtures/opened.h"
#include "support/unit.h"

static void add_losses(tw_recording *r, uint64_t count) {
    TW_RECORD(r, PD_RECORD_LOST, "88", 0, count);
    TW_RECORD(r, PD_RECORD_LOST_SAMPLES, "8", count);
    tw_uint(tw_begin(r, PD_RECORD_LOST_SAMPLES, PD_MISC_LOST_SAMPLES_BPF), 8, count);
    tw_end(r);
}

TEST(each_total_saturates) {
    for (uint64_t more = 0; more <= 2; more++) {
        tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
        r->now.time = 1000; /* which makes a loss the hardware's */
        add_losses(r, UINT64_MAX - 1);
        add_losses(r, more);
        tw_add_sample(r, &(tw_sample){0});
        test_opened *opened = test_open(r, (tw_layout){0});
        assert_true(
            test_says(opened, "18,446,744,073,709,551,615 of 18,446,744,073,709,551,615 samples"));
        const pd_tally *tally = pd_reader_tally(opened->reader);
        uint64_t total = more ? UINT64_MAX : UINT64_MAX - 1;
        assert_int_equal(tally->lost_records, total);
        assert_int_equal(tally->lost_samples, total);
        assert_int_equal(tally->lost_in_hardware, total);
        assert_int_equal(tally->dropped_by_bpf, total);
        test_close(opened);
    }
}

TEST(a_huge_loss_is_not_taken_for_less_than_one_percent) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    TW_RECORD(r, PD_RECORD_LOST, "88", 0, UINT64_C(1) << 62);
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_true(test_says(opened, "were lost"));
    test_close(opened);
}
