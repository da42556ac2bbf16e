/* Which event a record belongs to, and what a sample may hold beyond its layout. */
#include <stdio.h>
#include <string.h>

#include "container/event_names.h"
#include "reader/tally.h"
#include "records/decode.h"
#include "support/fixtures/opened.h"
#include "support/unit.h"

static tw_recording *two_events_of(uint64_t sample_type) {
    tw_recording *r = test_recording_of(sample_type, false);
    tw_add_event(r, NULL, &r->events[0].attr);
    return r;
}

static void expect_damage(tw_recording *r, const char *codes) {
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_string_equal(test_damage(opened), codes);
    test_close(opened);
}

TEST(a_zero_that_is_no_id_gives_a_sample_no_event) {
    tw_recording *r = two_events_of(PD_SAMPLE_IP | PD_SAMPLE_ID);
    tw_add_sample(r, &(tw_sample){.ip = 0, .id = 999});
    expect_damage(r, "sample-without-event");
}

TEST(a_time_is_not_taken_for_an_id) {
    tw_recording *r = two_events_of(PD_SAMPLE_TID | PD_SAMPLE_TIME);
    r->now.time = r->events[1].ids[0];
    tw_comm(r, 1, 1, "app", false);
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_int_equal(test_next(opened, PD_RECORD_COMM)->event->index, 0);
    test_close(opened);
}

TEST(an_attr_belongs_to_no_event_and_its_repeat_adds_none) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    for (size_t ids = 0; ids < 2; ids++) {
        tw_buffer *body = tw_begin(r, PD_RECORD_HEADER_ATTR, 0);
        tw_put_attr(body, &r->events[0].attr, 136);
        tw_put_words(body, (tw_words){r->events[0].ids, ids});
        tw_end(r);
    }
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_null(test_next(opened, PD_RECORD_HEADER_ATTR)->event);
    assert_string_equal(test_damage(opened), "");
    assert_int_equal(pd_reader_recording(opened->reader)->event_count, 1);
    test_close(opened);
}

TEST(an_empty_name_replaces_no_name_and_an_empty_modifier_matches_none) {
    enum { UPDATE_NAME = 2 };
    tw_recording *r = tw_new(false);
    uint64_t id = tw_add_event(r, "cycles", &(pd_attr){.sample_type = TW_USUAL_FIELDS})->ids[0];
    TW_RECORD(r, PD_RECORD_EVENT_UPDATE, "888", UPDATE_NAME, id, 0);
    test_opened *opened = test_open(r, (tw_layout){0});
    test_read_on(opened);
    assert_string_equal(test_event_name(opened, 0), "cycles");
    assert_int_equal(pd_match_event_name(pd_event_of_id(opened->reader, id), "cycles:"),
                     PD_NO_MATCH);
    test_close(opened);
}

TEST(a_sample_needs_its_first_fields_even_if_later_ones_are_unknown) {
    tw_recording *r = test_recording_of(PD_SAMPLE_IP | PD_SAMPLE_TIME | UINT64_C(1) << 50, false);
    TW_RECORD(r, PD_RECORD_SAMPLE, "88", 1, 2);
    TW_RECORD(r, PD_RECORD_SAMPLE, "8", 1);
    expect_damage(r, "bad-record");
}

TEST(counts_that_wrap_around_do_not_fit) {
    tw_recording *r = test_recording_of(PD_SAMPLE_READ, false);
    r->events[0].attr.read_format = PD_READ_GROUP | PD_READ_ID;
    tw_round(r);
    TW_RECORD(r, PD_RECORD_SAMPLE, "8", UINT64_C(1) << 63);
    expect_damage(r, "bad-record");
    r = test_recording_of(PD_SAMPLE_BRANCH_STACK, false);
    tw_round(r);
    TW_RECORD(r, PD_RECORD_SAMPLE, "888", UINT64_MAX / 3 + 1, 0, 0);
    expect_damage(r, "bad-record");
}

TEST(spare_bytes_are_no_branch_counters_where_no_event_has_those) {
    tw_recording *r = test_recording_of(PD_SAMPLE_BRANCH_STACK, false);
    TW_RECORD(r, PD_RECORD_SAMPLE, "88888", 1, 0x10, 0x20, 0, 7);
    test_opened *opened = test_open(r, (tw_layout){0});
    const pd_record *record = test_next(opened, PD_RECORD_SAMPLE);
    assert_int_equal(record->sample.branches.counters.count, 0);
    assert_int_equal(record->extra_size, 8);
    test_close(opened);
}

TEST(a_trailer_may_follow_a_name_that_is_not_padded) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    r->now.time = 1234;
    tw_buffer *body = tw_begin(r, PD_RECORD_KSYMBOL, 0);
    TW_PUT(body, "842211", 0x1000, 16, 1, 0, 'a', 0);
    tw_put_trailer(body, r);
    tw_end_bare(r);
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_int_equal(test_next(opened, PD_RECORD_KSYMBOL)->sample_id.time, 1234);
    test_close(opened);
}

TEST(tracing_data_is_padded_by_fewer_than_64_bytes) {
    for (size_t spare = 56; spare <= 64; spare += 8) {
        tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
        tw_buffer *body = tw_begin(r, PD_RECORD_SIMPLEPERF_TRACING_DATA, 0);
        TW_PUT(body, "44", 4, 0);
        tw_fill(body, 0, spare);
        tw_end(r);
        test_opened *opened = test_open(r, (tw_layout){0});
        assert_int_equal(test_next(opened, PD_RECORD_SIMPLEPERF_TRACING_DATA)->extra_size,
                         spare < 64 ? 0 : spare);
        test_close(opened);
    }
}

TEST(a_build_id_shows_its_cpumode_and_a_rare_type_its_count) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    TW_PUT(tw_begin(r, PD_RECORD_HEADER_BUILD_ID, PD_CPUMODE_USER), "48884", 0, 0, 0, 0, 'p');
    tw_end(r);
    TW_RECORD(r, PD_COMMON_TYPES, "8", 0);
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_non_null(strstr(test_next_text(opened, PD_RECORD_HEADER_BUILD_ID), "cpumode=user"));
    char words[32];
    (void)snprintf(words, sizeof words, "1 record of TYPE_%d", PD_COMMON_TYPES);
    assert_true(test_says(opened, words));
    test_close(opened);
}

TEST(a_record_that_is_cut_has_only_the_bytes_that_are_there) {
    static const pd_metadata no_events;
    pd_frame frame = {.type = PD_RECORD_FINISHED_ROUND, .size = 16, .own_size = 16};
    pd_record record;
    pd_decode(&no_events, &frame, pd_cursor_over(TW_BYTES("a header"), false), &record);
    assert_int_equal(record.bytes.size, 8);
}
