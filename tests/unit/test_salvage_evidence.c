/* How much evidence it takes to believe in records after damage, or to doubt a whole one. */
#include "reader/corruption.h"
#include "reader/salvage.h"
#include "support/fixtures/opened.h"
#include "support/unit.h"

enum { UNKNOWN_TYPE = 200, JUNK = 24, SIZE_AT = 6 };

static void add_junk(tw_recording *r) {
    tw_fill(&r->data, 0xff, JUNK);
}

/* S is a sample, whose time is its place in `script`. U is of an unknown type, M is malformed, T is
 * a line of text, # is junk, and 0 is zeros. */
static tw_recording *recording_of(const char *script) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    for (size_t i = 0; script[i]; i++) {
        if (script[i] == 'S') tw_add_sample(r, &(tw_sample){.time = i});
        if (script[i] == 'U') TW_RECORD(r, UNKNOWN_TYPE, "8", 0);
        if (script[i] == 'M') TW_RECORD(r, PD_RECORD_STAT_ROUND, "8", 0);
        if (script[i] == 'T') tw_append(&r->data, "perf record: Woken up..\n", JUNK);
        if (script[i] == '#') add_junk(r);
        if (script[i] == '0') tw_fill(&r->data, 0, JUNK);
    }
    return r;
}

TEST(three_of_the_next_eight_records_must_fit) {
    static const struct {
        const char *script;
        size_t samples;
    } cases[] = {{"S#SS#SSS", 4},      {"S#SSS#SSS", 7}, {"S#SSUUUUUSSS", 6},
                 {"S#SSUUUUUUSSS", 4}, {"S#S", 2},       {"S#SMSS#SSS", 4}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        test_opened *opened = test_open(recording_of(cases[i].script), (tw_layout){0});
        assert_int_equal(test_read_on(opened), cases[i].samples);
        test_close(opened);
    }
}

TEST(a_stream_goes_on_as_soon_as_three_records_have_arrived) {
    test_opened *opened =
        test_prepare(recording_of("S0SSSSS"), (tw_layout){.container = PD_CONTAINER_PIPE});
    opened->source = (test_source){.stream = true, .chunk = 1};
    assert_int_equal(test_next(test_start(opened), PD_RECORD_SAMPLE)->sample_id.time, 0);
    assert_int_equal(test_next(opened, PD_RECORD_SAMPLE)->sample_id.time, 2);
    assert_int_equal(opened->source.bytes_read, opened->image.whole_at[3]);
    test_close(opened);
}

/* LOST_SAMPLES is one bit away from SAMPLE, and here it has a sample's size. */
TEST(a_record_that_fits_its_own_type_is_not_a_mistyped_sample) {
    for (tw_chain chain = TW_PLAIN; chain <= TW_CHAIN_81; chain++) {
        tw_recording *r = test_recording_of(PD_SAMPLE_IP | PD_SAMPLE_TID, false);
        r->events[0].attr.flags = 0;
        TW_RECORD(r, PD_RECORD_LOST_SAMPLES, "88", 5, 0);
        test_opened *opened = test_open(r, (tw_layout){.chain = chain});
        assert_non_null(test_next(opened, PD_RECORD_LOST_SAMPLES));
        assert_string_equal(test_damage(opened), "");
        test_close(opened);
    }
}

TEST(a_sample_of_no_event_must_be_followed_by_a_record) {
    for (int followed = 0; followed < 2; followed++) {
        tw_recording *r = recording_of("S");
        tw_add_event(r, NULL, &r->events[0].attr);
        tw_add_sample(r, &(tw_sample){.id = 999});
        if (!followed) add_junk(r);
        tw_add_sample(r, &(tw_sample){0});
        test_opened *opened = test_open(r, (tw_layout){0});
        assert_string_equal(test_damage(opened),
                            followed ? "sample-without-event" : "skipped-bytes");
        test_close(opened);
    }
}

/* After junk comes a sample of time 1000. Its stack dump ends in a whole sample of `inner_time`,
 * so two runs of records lead to the samples that follow. Gives the time of the one believed. */
static uint64_t time_after_junk(uint64_t inner_time) {
    enum { STACK = 128, INNER = 40 };
    tw_recording *r = test_recording_of(PD_SAMPLE_TIME | PD_SAMPLE_STACK_USER, false);
    tw_add_sample(r, &(tw_sample){.time = 1});
    add_junk(r);
    tw_buffer *body = tw_begin(r, PD_RECORD_SAMPLE, PD_CPUMODE_USER);
    TW_PUT(body, "88", 1000, STACK);
    tw_fill(body, 0xff, STACK + 8 - INNER);
    /* Both samples end in this stack's used size. */
    TW_PUT(body, "4228888", PD_RECORD_SAMPLE, PD_CPUMODE_KERNEL, INNER, inner_time, 8, 0, 8);
    tw_end(r);
    for (int i = 0; i < 4; i++) tw_add_sample(r, &(tw_sample){.time = 5});
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_int_equal(test_next(opened, PD_RECORD_SAMPLE)->sample_id.time, 1);
    const pd_record *record = test_next(opened, PD_RECORD_SAMPLE);
    uint64_t time = record->sample_id.time;
    assert_int_equal(record->misc, time > 1000 ? PD_CPUMODE_KERNEL : PD_CPUMODE_USER);
    test_close(opened);
    return time;
}

TEST(records_in_a_stack_dump_are_believed_only_if_they_are_newer) {
    assert_int_equal(time_after_junk(999), 1000);
    assert_int_equal(time_after_junk(1000), 1000);
    assert_int_equal(time_after_junk(1001), 1001);
}

/* Writes a sample with a time and a stack dump over whatever lies there, but for the dump's
 * content. */
static void overlay_sample(tw_buffer *data, size_t at, size_t stack_room) {
    size_t size = stack_room ? 32 + stack_room : 24;
    tw_set(data, at, 8, (uint64_t)size << 48 | PD_RECORD_SAMPLE);
    tw_set(data, at + 8, 8, 5);
    tw_set(data, at + 16, 8, stack_room);
    tw_set(data, at + size - 8, 8, 0);
}

/* Two stale dumps lie across the start of the true sample. The run of the inner one soon breaks. */
TEST(true_records_are_found_inside_the_stack_dump_of_a_broken_run) {
    tw_recording *r = test_recording_of(PD_SAMPLE_TIME | PD_SAMPLE_STACK_USER, false);
    tw_add_sample(r, &(tw_sample){.time = 1000});
    tw_fill(&r->data, 0xff, 200);
    size_t start = r->data.size;
    for (size_t i = 1; i < 5; i++)
        tw_add_sample(r, &(tw_sample){.time = 1000 + i, .user_stack_room = 400});
    overlay_sample(&r->data, start - 104, 272);
    overlay_sample(&r->data, start + 200, 0);
    overlay_sample(&r->data, start + 224, 0);
    overlay_sample(&r->data, start - 64, 128);
    overlay_sample(&r->data, start + 96, 0);
    test_opened *opened = test_open(r, (tw_layout){0});
    for (size_t i = 0; i < 5; i++)
        assert_int_equal(test_next(opened, PD_RECORD_SAMPLE)->sample_id.time, 1000 + i);
    test_close(opened);
}

/* The last stale sample has 8 bytes too many, and the latest time that there can be. */
TEST(the_time_of_a_sample_that_does_not_fit_hides_no_newer_records) {
    tw_recording *r = test_recording_of(PD_SAMPLE_TIME | PD_SAMPLE_STACK_USER, false);
    tw_add_sample(r, &(tw_sample){.time = 1000});
    tw_fill(&r->data, 0xff, 200);
    size_t start = r->data.size, last = start - 64;
    for (size_t i = 1; i < 5; i++)
        tw_add_sample(r, &(tw_sample){.time = 1000 + i, .user_stack_room = 400});
    for (size_t i = 1; i <= 3; i++) overlay_sample(&r->data, last - 24 * i, 0);
    overlay_sample(&r->data, last, 128);
    tw_set(&r->data, last + SIZE_AT, 2, 32 + 128 + 8);
    tw_set(&r->data, last + 8, 8, UINT64_MAX);
    test_opened *opened = test_open(r, (tw_layout){0});
    for (size_t i = 0; i < 5; i++)
        assert_int_equal(test_next(opened, PD_RECORD_SAMPLE)->sample_id.time, 1000 + i);
    test_close(opened);
}

TEST(a_run_may_start_with_a_record_of_the_largest_size) {
    tw_recording *r = recording_of("S#");
    tw_fill(tw_begin(r, PD_RECORD_AUXTRACE_INFO, 0), 0xff, UINT16_MAX - 8);
    tw_end_bare(r);
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_non_null(test_next(opened, PD_RECORD_AUXTRACE_INFO));
    test_close(opened);
}

TEST(where_stacks_are_dumped_a_run_that_breaks_before_any_is_stale) {
    tw_recording *r = test_recording_of(PD_SAMPLE_TIME | PD_SAMPLE_STACK_USER, false);
    for (size_t i = 0; i < 9; i++) {
        if (i == 1 || i == 5) add_junk(r);
        tw_add_sample(r, &(tw_sample){.time = 1000 + i});
    }
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_int_equal(test_read_on(opened), 5);
    test_close(opened);
}

TEST(a_size_that_runs_past_the_end_of_a_pipe_does_not_hide_the_records_after_it) {
    tw_recording *r = recording_of("SSSSSS");
    tw_set(&r->data, r->records[1].offset + SIZE_AT, 2, 0x8000);
    test_opened *opened = test_open(r, (tw_layout){.container = PD_CONTAINER_PIPE});
    assert_int_equal(test_read_on(opened), 5);
    test_close(opened);
}

/* After the cut, nothing tells these bytes from a short record with a wrong size. */
TEST(records_in_spare_bytes_are_salvaged_only_if_they_go_on_to_the_end) {
    for (size_t cut = 0; cut <= JUNK; cut += JUNK) {
        tw_recording *r = recording_of("S"), *held = recording_of("#SSS#");
        tw_buffer *body = tw_begin(r, PD_RECORD_STAT_ROUND, 0);
        tw_fill(body, 0, 16);
        tw_append(body, held->data.data, held->data.size);
        tw_end_bare(r);
        tw_free(held);
        test_opened *opened = test_prepare(r, (tw_layout){.container = PD_CONTAINER_PIPE});
        opened->image.parts[0].size -= cut;
        assert_int_equal(test_read_on(test_start(opened)), cut ? 4 : 1);
        assert_string_equal(test_damage(opened), cut ? "skipped-bytes" : "");
        test_close(opened);
    }
}

TEST(aux_data_is_not_expected_to_look_like_a_record) {
    tw_recording *r = recording_of("S");
    tw_buffer *body = tw_begin(r, PD_RECORD_AUXTRACE, 0);
    TW_PUT(body, "8884444", JUNK, 0, 0, 0, 0, 0, 0);
    tw_fill(body, 7, 512); /* so many unknown bytes that the record's size is in doubt */
    tw_end(r);
    tw_fill(&r->data, 0, JUNK);
    tw_add_sample(r, &(tw_sample){0});
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_int_equal(test_read_on(opened), 2);
    assert_string_equal(test_damage(opened), "");
    test_close(opened);
}

/* Its payload gives it away: the first by zstd's magic number, and a later one by being full. */
TEST(a_compressed_record_with_a_flipped_type_is_not_a_record_of_a_new_type) {
    enum { FULL = 65472, FLIPPED_BIT = 32 };
    for (int is_later = 0; is_later < 2; is_later++) {
        tw_recording *r = recording_of("");
        for (int i = 0; i < 3000; i++) tw_add_sample(r, &(tw_sample){0});
        test_opened *opened = test_prepare(r, (tw_layout){.chain = TW_CHAIN_81});
        uint8_t *record = opened->image.parts[0].data + opened->image.data_offset;
        if (is_later) record += record[SIZE_AT] | record[SIZE_AT + 1] << 8;
        assert_int_equal(record[0], PD_RECORD_COMPRESSED);
        assert_true((record[SIZE_AT] | record[SIZE_AT + 1] << 8) >= FULL + 8);
        record[0] ^= FLIPPED_BIT;
        assert_null(test_next(test_start(opened), PD_RECORD_COMPRESSED ^ FLIPPED_BIT));
        test_close(opened);
    }
}

static void expect_damage(tw_recording *r, tw_layout layout, const char *codes) {
    test_opened *opened = test_open(r, layout);
    assert_string_equal(test_damage(opened), codes);
    test_close(opened);
}

TEST(a_record_of_a_new_type_may_be_followed_by_a_message) {
    test_opened *opened = test_open(recording_of("SUTSSS"), (tw_layout){0});
    assert_non_null(test_next(opened, UNKNOWN_TYPE));
    test_close(opened);
}

TEST(a_compressed_sample_that_swallows_the_next_is_damage) {
    tw_recording *r = recording_of("SSSSSS");
    tw_set(&r->data, r->records[1].offset + SIZE_AT, 2,
           r->records[3].offset - r->records[1].offset);
    expect_damage(r, (tw_layout){.chain = TW_CHAIN_81}, "bad-record");
}

TEST(a_broken_zstd_stream_is_reported_once) {
    tw_layout layout = {.chain = TW_CHAIN_81, .cut = 100};
    test_opened *opened = test_prepare(recording_of("SSSSSSSS"), layout);
    opened->image.parts[0].data[opened->image.data_offset + 8]++; /* in zstd's magic number */
    assert_string_equal(test_damage(test_start(opened)), "zstd-error");
    test_close(opened);
}

TEST(skipping_ends_at_the_header_of_another_stream) {
    tw_layout layout = {.container = PD_CONTAINER_PIPE};
    test_opened *first = test_prepare(recording_of("SSS#"), layout);
    test_opened *second = test_prepare(recording_of("SSS"), layout);
    tw_append(first->image.parts, second->image.parts->data, second->image.parts->size);
    assert_true(test_says(test_start(first), "skipped 24 bytes"));
    test_close(first);
    test_close(second);
}

TEST(a_feature_that_comes_again_starts_another_stream_only_after_samples) {
    for (int has_samples = 0; has_samples < 2; has_samples++) {
        tw_recording *r = recording_of(has_samples ? "SSS#" : "UUU#");
        for (int i = 0; i < 3; i++)
            TW_RECORD(r, PD_RECORD_HEADER_FEATURE, "844", PD_FEATURE_NRCPUS, 1, 1);
        test_opened *opened = test_open(r, (tw_layout){.container = PD_CONTAINER_PIPE});
        assert_int_equal(strstr(test_damage(opened), "joined-recordings") != NULL, has_samples);
        test_close(opened);
    }
}

/* Frees the body. */
static bool looks_compressed(uint32_t type, tw_buffer *body) {
    tw_splice(body, 0, 0, TW_BYTES("a header"));
    bool looks =
        pd_is_mistyped_compressed(&(pd_compressed_stream){.fed = true}, &(pd_frame){.type = type},
                                  pd_cursor_over(tw_view(body), false));
    tw_release(body);
    return looks;
}

TEST(a_payload_of_zstd_is_full_or_has_whole_blocks) {
    enum { NEAR_81 = PD_RECORD_COMPRESSED ^ 32, NEAR_83 = PD_RECORD_COMPRESSED2 ^ 32 };
    enum { STORED_BYTE = 1 << 3, RESERVED_KIND = 3 << 1 };
    tw_buffer body = {0};
    for (size_t less = 0; less < 2; less++) {
        tw_fill(&body, 0xff, PD_FULL_PAYLOAD - less);
        assert_int_equal(looks_compressed(NEAR_81, &body), !less);
    }
    TW_PUT(&body, "211", STORED_BYTE, 0, 'x');
    assert_true(looks_compressed(NEAR_81, &body));
    TW_PUT(&body, "211", STORED_BYTE | RESERVED_KIND, 0, 'x');
    assert_false(looks_compressed(NEAR_81, &body));
    TW_PUT(&body, "21", 0, 0);
    assert_false(looks_compressed(NEAR_81, &body));
    TW_PUT(&body, "8211", 4, STORED_BYTE, 0, 'x');
    assert_true(looks_compressed(NEAR_83, &body));
    TW_PUT(&body, "8211", 4, STORED_BYTE, 0, 'x');
    assert_false(looks_compressed(UNKNOWN_TYPE, &body));
    for (size_t padding = 7; padding <= 8; padding++) {
        TW_PUT(&body, "8211", 4, STORED_BYTE, 0, 'x');
        tw_fill(&body, 0, padding);
        assert_int_equal(looks_compressed(NEAR_83, &body), padding < 8);
    }
}

/* Frees the recording. */
static size_t count_of_type(tw_recording *r, uint32_t type) {
    test_opened *opened = test_open(r, (tw_layout){0});
    size_t count = 0;
    while (test_next(opened, type)) count++;
    test_close(opened);
    return count;
}

TEST(spare_bytes_as_long_as_a_trailer_raise_no_doubt_and_more_do) {
    for (size_t spare = 48; spare <= 56; spare += 8) {
        tw_recording *r = recording_of("S#");
        for (int i = 0; i < 3; i++) {
            tw_fill(tw_begin(r, PD_RECORD_STAT_ROUND, 0), 0, 16 + spare);
            tw_end_bare(r);
        }
        add_junk(r);
        assert_int_equal(count_of_type(r, PD_RECORD_STAT_ROUND), spare == 48 ? 3 : 0);
    }
}

TEST(only_a_callchain_gives_away_a_sample_with_a_new_type) {
    for (size_t frames = 0; frames < 2; frames++) {
        tw_recording *r = recording_of("S");
        tw_add_sample(r, &(tw_sample){.callchain = {(uint64_t[]){0x1000}, frames}});
        tw_set(&r->data, r->records[1].offset, 4, UNKNOWN_TYPE);
        tw_add_sample(r, &(tw_sample){0});
        assert_int_equal(count_of_type(r, UNKNOWN_TYPE), !frames);
    }
}

TEST(a_new_type_is_below_256) {
    assert_true(pd_is_plausible_type(255));
    assert_false(pd_is_plausible_type(256));
}

TEST(aux_data_ends_a_run_of_at_least_two_records) {
    for (int is_second = 0; is_second < 2; is_second++) {
        tw_recording *r = recording_of(is_second ? "S#S" : "S#");
        TW_RECORD(r, PD_RECORD_AUXTRACE, "8884444", JUNK, 0, 0, 0, 0, 0, 0);
        add_junk(r);
        assert_int_equal(count_of_type(r, PD_RECORD_AUXTRACE), is_second);
    }
}

TEST(the_record_after_a_message_is_never_stale) {
    tw_recording *r = test_recording_of(PD_SAMPLE_TIME | PD_SAMPLE_STACK_USER, false);
    for (size_t i = 0; i < 5; i++) {
        if (i == 1) tw_append(&r->data, "perf record: Woken up..\n", JUNK);
        if (i == 2) add_junk(r);
        tw_add_sample(r, &(tw_sample){.time = 1000 + i});
    }
    assert_int_equal(count_of_type(r, PD_RECORD_SAMPLE), 5);
}

TEST(a_gap_with_no_space_for_a_payload_does_not_break_the_zstd_stream) {
    for (size_t size = 8; size <= 9; size++) {
        tw_layout layout = {.chain = TW_CHAIN_81, .cut = 100, .unfinished = true};
        test_opened *opened = test_prepare(recording_of("SSSSSSSS"), layout);
        tw_buffer *file = &opened->image.parts[0];
        size_t first = opened->image.data_offset;
        tw_splice(file, first + tw_get(file, first + SIZE_AT, 2), 0,
                  (pd_bytes){(uint8_t[9]){0}, size});
        assert_int_equal(test_says(test_start(opened), "bytes were skipped there"), size > 8);
        test_close(opened);
    }
}

TEST(only_a_full_payload_may_leave_a_block_unfinished) {
    static const uint8_t payload[PD_FULL_PAYLOAD];
    for (size_t less = 0; less < 2; less++) {
        pd_compressed_stream stream = {0};
        pd_compressed_feed(&stream, (pd_bytes){payload, sizeof payload - less}, (pd_place){0});
        assert_int_equal(stream.was_full, !less);
    }
}
