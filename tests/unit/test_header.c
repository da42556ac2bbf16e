/* The file header: which fields are refused, and how wrong offsets and sizes are corrected. */
#include <string.h>

#include "container/data_range.h"
#include "support/fixtures/opened.h"
#include "support/unit.h"

enum { SAMPLES = 4, HEADER_SIZE = 104 };
enum { ENTRY_SIZE_AT = 16, ATTRS_AT = 24, DATA_AT = 40, DATA_SIZE_AT = 48 };

static tw_recording *new_recording(bool big_endian) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, big_endian);
    for (int i = 0; i < SAMPLES; i++) tw_add_sample(r, &(tw_sample){.time = 1000});
    return r;
}

/* The ids follow the header, and the first of these looks like a record. */
static tw_recording *with_misleading_id(tw_recording *r) {
    r->events[0].ids[0] = UINT64_C(8) << 48 | PD_RECORD_FINISHED_ROUND;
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
    tw_recording *r = with_misleading_id(new_recording(false));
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

static void expect_damage(test_opened *prepared, const char *codes) {
    assert_string_equal(test_damage(test_start(prepared)), codes);
    test_close(prepared);
}

static bool says(test_opened *prepared, const char *words) {
    bool said = test_says(test_start(prepared), words);
    test_close(prepared);
    return said;
}

TEST(ids_are_not_taken_for_the_data) {
    tw_recording *r = with_misleading_id(new_recording(false));
    expect_damage(test_prepare(r, (tw_layout){.unfinished = true}), "unfinished-recording");
    r = with_misleading_id(test_recording_of(TW_USUAL_FIELDS, false));
    for (size_t i = 0; i < r->events[0].id_count; i++) tw_round(r); /* as long as the ids */
    expect_damage(test_prepare(r, (tw_layout){.misalign = 8}), "");
}

TEST(zeroed_records_right_behind_the_header_do_not_move_the_data) {
    test_opened *opened = test_prepare(new_recording(false), (tw_layout){.attrs_last = true});
    assert_int_equal(opened->image.data_offset, HEADER_SIZE);
    memset(opened->image.parts[0].data + HEADER_SIZE, 0, 64);
    expect_damage(opened, "skipped-bytes");
}

TEST(a_feature_table_leads_to_what_follows_it) {
    static const struct {
        uint64_t table, section;
        bool is_table;
    } cases[] = {{100, 115, false},
                 {100, 116, true},
                 {100, 116 + PD_LARGEST_FEATURE_TABLE, true},
                 {100, 117 + PD_LARGEST_FEATURE_TABLE, false},
                 {UINT64_MAX - 7, 8, false}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_buffer entry = {0};
        TW_PUT(&entry, "88", cases[i].section, 1);
        assert_int_equal(
            pd_is_feature_table(pd_cursor_over(tw_view(&entry), false), cases[i].table, 1),
            cases[i].is_table);
        tw_release(&entry);
    }
}

TEST(three_features_are_enough_to_correct_the_data_size) {
    enum { BITMAP_AT = 72 };
    for (uint32_t last = PD_FEATURE_HOSTNAME; last <= PD_FEATURE_ARCH; last++) {
        tw_recording *r = new_recording(false);
        for (uint32_t feature = last + 1; feature < PD_FEATURE_COUNT; feature++)
            r->has_feature[feature] = false;
        test_opened *opened = test_prepare(r, (tw_layout){0});
        unsigned features = pd_count_bits(tw_get(&opened->image.parts[0], BITMAP_AT, 8));
        set_field(opened, DATA_SIZE_AT, 8);
        assert_int_equal(says(opened, "the feature table starts at"), features >= 3);
    }
}

TEST(new_features_do_not_make_a_big_endian_bitmap_pass_for_one_of_narrow_words) {
    enum { NEWEST = 36 };
    tw_recording *r = new_recording(true);
    r->events[0].name = "cpu-clock";
    for (uint32_t feature = 0; feature < PD_FEATURE_COUNT; feature++)
        r->has_feature[feature] &= feature == PD_FEATURE_HOSTNAME;
    for (uint32_t feature = NEWEST - 3; feature <= NEWEST; feature++)
        tw_fill(tw_feature(r, feature), 0, 64);
    test_opened *opened = test_start(test_prepare(r, (tw_layout){0}));
    assert_true(pd_feature_bytes(opened->reader, PD_FEATURE_HOSTNAME, &(pd_bytes){0}));
    assert_true(pd_feature_bytes(opened->reader, PD_FEATURE_EVENT_DESC, &(pd_bytes){0}));
    test_close(opened);
}

TEST(a_recording_with_no_records_is_not_unfinished) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    expect_damage(test_prepare(r, (tw_layout){.short_header = true}), "");
    test_opened *opened = test_prepare(test_recording_of(TW_USUAL_FIELDS, false), (tw_layout){0});
    set_field(opened, DATA_SIZE_AT, 8);
    assert_false(says(opened, "is 8, but the feature table starts"));
    opened = test_prepare(new_recording(false), (tw_layout){0});
    set_field(opened, DATA_SIZE_AT, 8);
    assert_true(says(opened, "is 8, but the feature table starts"));
}

TEST(attrs_may_not_share_even_one_byte_with_the_data) {
    test_opened *opened = test_prepare(test_recording_of(TW_USUAL_FIELDS, false), (tw_layout){0});
    set_field(opened, DATA_AT, opened->image.data_offset - 1);
    assert_true(says(opened, "runs into the data"));
}

TEST(data_cannot_end_at_256_tebibytes) {
    for (uint64_t less = 0; less < 2; less++) {
        test_opened *opened = test_prepare(new_recording(false), (tw_layout){.short_header = true});
        set_field(opened, DATA_SIZE_AT, (UINT64_C(1) << 48) - less - opened->image.data_offset);
        assert_int_equal(says(opened, "cannot end there"), !less);
    }
}

TEST(the_gap_that_a_misplaced_feature_leaves_is_no_second_problem) {
    test_opened *opened = test_prepare(new_recording(false), (tw_layout){0});
    set_field(opened, opened->image.data_end + 2 * (size_t)PD_SECTION_SIZE, 0);
    expect_damage(opened, "bad-feature");
}

static int64_t read_first_part(void *source, uint32_t part, uint64_t offset, void *buffer,
                               size_t size) {
    return part ? 0 : test_source_input(source).read(source, part, offset, buffer, size);
}

TEST(a_directory_may_have_as_many_parts_as_the_limit) {
    static uint32_t numbers[PD_MAX_PARTS + 1];
    for (uint32_t i = 0; i < TW_COUNT(numbers); i++) numbers[i] = i;
    for (uint32_t more = 0; more < 2; more++) {
        test_opened *opened = test_prepare(new_recording(false), (tw_layout){0});
        test_source source = test_source_of(&opened->image);
        pd_memory memory = test_heap_memory(&opened->heap);
        pd_input input = {&source,
                          read_first_part,
                          .seekable = true,
                          .is_directory = true,
                          .part_count = PD_MAX_PARTS + more,
                          .part_numbers = numbers};
        opened->reader = pd_open(&memory, &input, NULL);
        assert_int_equal(pd_reader_status(opened->reader), more ? PD_LIMIT : PD_COMPLETE);
        test_close(opened);
    }
}

TEST(the_data_may_start_with_a_record_that_has_no_body) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    tw_round(r);
    test_opened *opened = test_prepare(r, (tw_layout){0});
    set_field(opened, DATA_AT, 1 << 20);
    assert_non_null(test_next(test_start(opened), PD_RECORD_FINISHED_ROUND));
    test_close(opened);
}

TEST(a_feature_table_corrects_the_data_size_even_if_the_file_ends_with_it) {
    test_opened *opened = test_prepare(new_recording(false), (tw_layout){0});
    opened->image.parts[0].size = opened->image.feature_offsets[PD_FEATURE_HOSTNAME];
    set_field(opened, DATA_SIZE_AT, 8);
    assert_true(says(opened, "the feature table starts at"));
}

TEST(what_is_too_short_for_a_record_is_padding) {
    for (size_t size = 7; size <= 8; size++) {
        test_opened *opened = test_prepare(new_recording(false), (tw_layout){0});
        tw_fill(&opened->image.parts[0], 0xff, size);
        assert_int_equal(says(opened, "leftovers"), size < 8);
    }
}

TEST(attrs_may_start_where_the_data_ends) {
    test_opened *opened =
        test_prepare(new_recording(false), (tw_layout){.attrs_last = true, .short_header = true});
    set_field(opened, DATA_SIZE_AT, opened->image.attrs_offset - opened->image.data_offset);
    assert_false(says(opened, "cannot end there"));
}

TEST(a_table_with_no_section_behind_it_is_no_table) {
    const uint64_t largest = UINT64_C(1) << 48;
    for (uint64_t inside = 0; inside < 2; inside++) {
        for (int is_far = 0; is_far < 2; is_far++) {
            tw_recording *r = new_recording(false);
            for (uint32_t feature = 0; feature < PD_FEATURE_COUNT; feature++)
                r->has_feature[feature] &= feature == PD_FEATURE_HOSTNAME;
            test_opened *opened = test_prepare(r, (tw_layout){0});
            size_t table = opened->image.data_end;
            set_field(opened, table, is_far ? largest - 1 - inside : table + inside);
            set_field(opened, table + 8, 1);
            assert_int_equal(says(opened, "the feature table behind it is gone"), !inside);
        }
    }
}

/* With a size of 0 for the data, only the first entry tells the feature table from a record. */
TEST(an_empty_recording_has_its_first_feature_within_a_table_of_its_data) {
    static const struct {
        size_t distance;
        bool is_unfinished;
    } cases[] = {{0, true},
                 {1, false},
                 {PD_LARGEST_FEATURE_TABLE, false},
                 {PD_LARGEST_FEATURE_TABLE + 1, true}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        test_opened *opened =
            test_prepare(test_recording_of(TW_USUAL_FIELDS, false), (tw_layout){0});
        set_field(opened, opened->image.data_end, opened->image.data_offset + cases[i].distance);
        assert_int_equal(says(opened, "unfinished: data.size"), cases[i].is_unfinished);
    }
}

TEST(a_feature_table_may_have_spare_entries_up_to_its_largest_size) {
    for (size_t more = 0; more < 2; more++) {
        tw_recording *r = new_recording(false);
        for (uint32_t feature = 0; feature < PD_FEATURE_COUNT; feature++)
            r->has_feature[feature] &= feature == PD_FEATURE_NRCPUS;
        test_opened *opened = test_prepare(r, (tw_layout){0});
        tw_buffer *file = &opened->image.parts[0];
        size_t table = opened->image.data_end;
        tw_fill(file, 1, table + PD_LARGEST_FEATURE_TABLE + more - file->size);
        set_field(opened, table, file->size);
        TW_PUT(file, "44", 2, 2);
        expect_damage(opened, more ? "stray-bytes" : "");
    }
}

/* A directory must have a part for each ring buffer, unless its number is impossible. */
TEST(the_index_of_ids_tells_how_many_parts_there_are) {
    static const struct {
        uint64_t last_ring_buffer;
        const char *damage;
    } cases[] = {
        {1, ""}, {2, "missing-parts"}, {PD_MAX_PARTS - 1, "missing-parts"}, {PD_MAX_PARTS, ""}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_recording *r = new_recording(false);
        TW_RECORD(r, PD_RECORD_ID_INDEX, "888888888", 2, 100, 1, 0, 0, 101,
                  cases[i].last_ring_buffer, 1, 0);
        r->part = 2;
        tw_add_sample(r, &(tw_sample){0});
        expect_damage(test_prepare(r, (tw_layout){.container = PD_CONTAINER_DIRECTORY}),
                      cases[i].damage);
    }
}
