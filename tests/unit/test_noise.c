/* What diff takes for noise, on each side of each limit. The fuzz target `comparisons` checks the
 * scale, and all that lies between the limits. */
#include "queries/noise.h"
#include "support/unit.h"
#include "support/writer/writer_buffer.h"

/* So many samples with this weight each. */
struct samples {
    double count, each;
};

static pd_amount amount_of(struct samples s) {
    double log = pd_rough_log2(s.each);
    return (pd_amount){s.count * s.each, s.count, s.count * s.each * s.each, s.count * log,
                       s.count * log * log};
}

TEST(a_change_must_be_larger_than_each_limit) {
    static const struct {
        pd_noise noise;
        struct samples usual, at_limit, beyond;
    } cases[] = {
        /* 9 samples are 3 standard errors away from none. */
        {{.threshold = 9, .drift = 1}, {0, 1}, {9, 1}, {10, 1}},
        {{.threshold = 9, .drift = 2}, {1000, 1}, {2000, 1}, {2001, 1}},
        {{.threshold = 9, .drift = 1, .least_change = 500}, {1000, 1}, {1500, 1}, {1501, 1}},
        /* A stall is over 20 times as long, and longer by over 100 ms. */
        {{.threshold = 9, .drift = 1, .of_waits = true}, {1, 1e7}, {1, 2e8}, {1, 2e8 + 1}},
        {{.threshold = 9, .drift = 1, .of_waits = true}, {0, 1}, {1, 1e8}, {1, 1e8 + 1}},
        /* Single waits have a scatter of 6, so with this threshold they may be 6 doublings apart.
         */
        {{.threshold = 6, .drift = 1, .of_waits = true}, {1, 1 << 10}, {1, 1 << 16}, {1, 1 << 17}}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        pd_noise noise = cases[i].noise;
        noise.scale = noise.period_ratio = 1;
        pd_amount usual = amount_of(cases[i].usual), at_limit = amount_of(cases[i].at_limit);
        pd_amount beyond = amount_of(cases[i].beyond);
        assert_int_equal(pd_trend_of(&noise, usual, at_limit), PD_SAME);
        assert_int_equal(pd_trend_of(&noise, at_limit, usual), PD_SAME);
        assert_int_equal(pd_trend_of(&noise, usual, beyond), PD_GREW);
        assert_int_equal(pd_trend_of(&noise, beyond, usual), PD_SHRANK);
        if (!noise.of_waits) continue;
        noise.of_waits = false;
        assert_int_equal(pd_trend_of(&noise, usual, beyond), PD_SAME);
    }
}

TEST(more_waits_of_the_same_length_are_judged_by_their_number_alone) {
    pd_noise noise = {.scale = 1, .period_ratio = 1, .threshold = 9, .drift = 1, .of_waits = true};
    pd_amount few = amount_of((struct samples){4, 1024});
    assert_int_equal(pd_trend_of(&noise, few, amount_of((struct samples){8, 1024})), PD_SAME);
    assert_int_equal(pd_trend_of(&noise, few, amount_of((struct samples){40, 1024})), PD_GREW);
}

TEST(a_share_changes_by_a_tenth_of_itself_or_by_three_points) {
    const uint64_t plenty = 1000000000;
    assert_false(pd_share_is_noise(9.0 / 64, plenty, 10.0 / 64, plenty));
    assert_true(pd_share_is_noise(9.01 / 64, plenty, 10.0 / 64, plenty));
    assert_false(pd_share_is_noise(0.5, plenty, 0.531, plenty));
    assert_true(pd_share_is_noise(0.5, plenty, 0.529, plenty));
    assert_true(pd_share_is_noise(0.5, 100, 0.7, 100));
}
