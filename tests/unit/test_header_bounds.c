/* Each bound on the header's fields, from both sides, and how wrong offsets are corrected. */
#include <string.h>

#include "support/opened.h"
#include "support/unit.h"

enum { SAMPLES = 4, HEADER_SIZE = 104 };
enum { ENTRY_SIZE_AT = 16, ATTRS_AT = 24, DATA_AT = 40, DATA_SIZE_AT = 48 };

static tw_recording *new_recording(bool big_endian) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, big_endian);
    for (int i = 0; i < SAMPLES; i++) tw_add_sample(r, &(tw_sample){.time = 1000});
    return r;
}

static void set_field(test_opened *opened, size_t offset, uint64_t value) {
    tw_set(&opened->image.parts[0], offset, 8, value);
}

/* Frees the recording. */
static bool is_refused(tw_recording *r, size_t offset, uint64_t value) {
    test_opened *opened = test_prepare(r, (tw_layout){0});
    set_field(opened, offset, value);
    bool refused = test_says(test_start(opened), "the header is corrupt");
    test_close(opened);
    return refused;
}

static bool is_refused_with(size_t offset, uint64_t value) {
    return is_refused(new_recording(false), offset, value);
}

TEST(fields_are_refused_only_past_their_bounds) {
    assert_true(is_refused_with(ENTRY_SIZE_AT, 79));
    assert_false(is_refused_with(ENTRY_SIZE_AT, 80));
    assert_false(is_refused_with(ENTRY_SIZE_AT, 1 << 20));
    assert_true(is_refused_with(ENTRY_SIZE_AT, (1 << 20) + 1));
    assert_true(is_refused_with(ATTRS_AT, HEADER_SIZE - 1));
    assert_false(is_refused_with(ATTRS_AT, HEADER_SIZE));
}

TEST(records_are_not_taken_for_attrs) {
    test_opened *opened = test_prepare(new_recording(false), (tw_layout){0});
    set_field(opened, ATTRS_AT, opened->image.data_offset);
    assert_true(test_says(test_start(opened), "runs into the data"));
    assert_int_equal(pd_reader_recording(opened->reader)->event_count, 0);
    test_close(opened);
}

TEST(an_empty_section_may_lie_anywhere) {
    tw_recording *r = new_recording(false);
    tw_feature(r, PD_FEATURE_BUILD_ID); /* the first in the table */
    test_opened *opened = test_prepare(r, (tw_layout){0});
    set_field(opened, opened->image.data_end, 0);
    assert_string_equal(test_damage(test_start(opened)), "");
    test_close(opened);
}

TEST(a_wrong_data_offset_is_corrected_across_any_padding) {
    static const int errors[] = {-1000, 8, 56, 1 << 20};
    for (size_t form = 0; form < 4; form++) {
        for (size_t padding = 0; padding <= 9; padding++) {
            for (size_t i = 0; i < TW_COUNT(errors); i++) {
                tw_layout layout = {.misalign = padding, .attrs_last = form / 2};
                test_opened *opened = test_prepare(new_recording(form % 2), layout);
                set_field(opened, DATA_AT,
                          (uint64_t)((int64_t)opened->image.data_offset + errors[i]));
                assert_int_equal(test_read_on(test_start(opened)), SAMPLES);
                assert_true(test_says(opened, "data.offset"));
                test_close(opened);
            }
        }
    }
}

TEST(a_right_data_offset_is_kept) {
    enum { SAMPLE_SIZE = 64 };
    for (size_t zeroed = 0; zeroed < 2; zeroed++) {
        test_opened *opened = test_prepare(new_recording(false), (tw_layout){.misalign = 8});
        memset(opened->image.parts[0].data + opened->image.data_offset, 0, zeroed * SAMPLE_SIZE);
        assert_int_equal(test_read_on(test_start(opened)), SAMPLES - zeroed);
        assert_string_equal(test_damage(opened), zeroed ? "skipped-bytes" : "");
        test_close(opened);
    }
}

TEST(a_data_size_that_wraps_around_does_not_lead_to_the_features) {
    const uint64_t far = UINT64_C(1) << 62;
    test_opened *opened = test_prepare(new_recording(false), (tw_layout){0});
    set_field(opened, DATA_AT, far);
    set_field(opened, DATA_SIZE_AT, opened->image.data_end - far);
    assert_int_equal(test_read_on(test_start(opened)), SAMPLES);
    assert_true(test_says(opened, "data.offset") && test_says(opened, "data.size"));
    test_close(opened);
}

TEST(a_data_size_that_wraps_around_does_not_put_the_data_before_the_attrs) {
    tw_recording *r = new_recording(false);
    /* The ids follow the header, and this one looks like a record. */
    r->events[0].ids[0] = UINT64_C(8) << 48 | PD_RECORD_FINISHED_ROUND;
    test_opened *opened = test_prepare(r, (tw_layout){.misalign = 8});
    set_field(opened, DATA_SIZE_AT, UINT64_MAX - 8);
    assert_int_equal(test_read_on(test_start(opened)), SAMPLES);
    assert_false(test_says(opened, "data.offset"));
    test_close(opened);
}

TEST(a_data_offset_that_no_record_corrects_must_lie_behind_the_header) {
    const uint64_t offsets[] = {HEADER_SIZE - 1, HEADER_SIZE, INT64_MAX, (uint64_t)INT64_MAX + 1};
    for (size_t i = 0; i < TW_COUNT(offsets); i++) {
        tw_recording *empty = test_recording_of(TW_USUAL_FIELDS, false);
        assert_int_equal(is_refused(empty, DATA_AT, offsets[i]), i == 0 || i == 3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_refused_only_past_their_bounds),
        cmocka_unit_test(records_are_not_taken_for_attrs),
        cmocka_unit_test(an_empty_section_may_lie_anywhere),
        cmocka_unit_test(a_wrong_data_offset_is_corrected_across_any_padding),
        cmocka_unit_test(a_right_data_offset_is_kept),
        cmocka_unit_test(a_data_size_that_wraps_around_does_not_lead_to_the_features),
        cmocka_unit_test(a_data_size_that_wraps_around_does_not_put_the_data_before_the_attrs),
        cmocka_unit_test(a_data_offset_that_no_record_corrects_must_lie_behind_the_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
