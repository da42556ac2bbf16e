/* Feature sections: their numbers, the bitmap and their bodies. */
#include <string.h>

#include "common/bytes.h"
#include "support/fixtures/opened.h"
#include "support/unit.h"

#define MALFORMED ""

static tw_recording *new_recording(bool big_endian) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, big_endian);
    tw_add_sample(r, &(tw_sample){0});
    return r;
}

static void expect_feature(tw_recording *r, uint32_t feature, const char *fields) {
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_string_equal(test_feature_text(opened, feature), fields);
    assert_string_equal(test_damage(opened), *fields ? "" : "bad-feature");
    test_close(opened);
}

TEST(private_feature_numbers_tell_the_writer) {
    static const struct {
        uint32_t feature;
        pd_writer writer;
    } cases[] = {{127, PD_WRITER_PERF},   {128, PD_WRITER_SIMPLEPERF}, {134, PD_WRITER_SIMPLEPERF},
                 {135, PD_WRITER_PERF},   {191, PD_WRITER_PERF},       {192, PD_WRITER_HIPERF},
                 {199, PD_WRITER_HIPERF}, {200, PD_WRITER_PERF}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_recording *r = new_recording(false);
        tw_feature(r, cases[i].feature);
        test_opened *opened = test_open(r, (tw_layout){0});
        assert_int_equal(pd_reader_recording(opened->reader)->writer, cases[i].writer);
        test_close(opened);
    }
}

TEST(a_big_endian_bitmap_has_64_bit_words_unless_32_fit_better) {
    for (int narrow = 0; narrow < 2; narrow++) {
        tw_recording *r = new_recording(true);
        /* With none of perf's own features, nothing tells the widths apart. */
        if (!narrow) memset(r->has_feature, 0, sizeof r->has_feature);
        TW_PUT(tw_feature(r, PD_FEATURE_META_INFO), "1111", 'k', 0, 'v', 0);
        test_opened *opened = test_open(r, (tw_layout){.bitmap_32 = narrow});
        assert_string_equal(test_feature_text(opened, PD_FEATURE_META_INFO),
                            "entries=[{key=k value=v } ] ");
        test_close(opened);
    }
}

static void expect_symbol_file(pd_bytes message, const char *fields) {
    tw_recording *r = new_recording(false);
    tw_buffer *body = tw_feature(r, PD_FEATURE_FILE2);
    tw_uint(body, 4, message.size);
    tw_append(body, message.data, message.size);
    expect_feature(r, PD_FEATURE_FILE2, fields);
}

/* In octal, the first two digits of a protobuf key are its field, and the third is its kind. */
TEST(simpleperf_files_show_only_their_known_fields_and_must_be_whole) {
#define FILE_HEAD                                                                                  \
    "\012\001p"                                                                                    \
    "\020\002"                                                                                     \
    "\030\003"
#define SYMBOL                                                                                     \
    "\042\007"                                                                                     \
    "\010\004"                                                                                     \
    "\020\005"                                                                                     \
    "\032\001f"
    const char *fields =
        "files=[{path=p kind=2 lowest_address=3 symbols=[{address=4 length=5 name=f } ] } ] ";
    expect_symbol_file(TW_BYTES(FILE_HEAD SYMBOL), fields);
    expect_symbol_file(TW_BYTES(FILE_HEAD "\000\011" SYMBOL "\052\002\010\011"), fields);
    expect_symbol_file(TW_BYTES(FILE_HEAD SYMBOL "\052\002\010"), MALFORMED);
    expect_symbol_file(TW_BYTES(FILE_HEAD "\042\003"
                                          "\032\002f"),
                       MALFORMED);
}

TEST(a_build_id_has_at_most_20_bytes_and_a_whole_name) {
    enum { ENTRY_SIZE_AT = 6, ID_SIZE_AT = 32, NAME_AT = 36 };
    for (size_t id_size = 20; id_size <= 21; id_size++) {
        for (size_t name_size = 2; name_size <= 3; name_size++) {
            tw_recording *r = new_recording(false);
            tw_add_build_id(r, "/a", PD_CPUMODE_USER, TW_BYTES("id"));
            tw_buffer *body = &r->features[PD_FEATURE_BUILD_ID];
            body->size = NAME_AT + name_size;
            tw_set(body, ENTRY_SIZE_AT, 2, body->size);
            tw_set(body, ID_SIZE_AT, 1, id_size);
            expect_feature(r, PD_FEATURE_BUILD_ID,
                           id_size == 20 && name_size == 3
                               ? "files=[{cpumode=2 machine=-1 build_id=20 filename=/a } ] "
                               : MALFORMED);
        }
    }
}

TEST(a_described_attr_has_at_least_64_bytes) {
    for (size_t size = 63; size <= 64; size++) {
        tw_recording *r = new_recording(false);
        tw_buffer *body = tw_feature(r, PD_FEATURE_EVENT_DESC);
        TW_PUT(body, "44", 1, size);
        tw_put_attr(body, &r->events[0].attr, size);
        tw_uint(body, 4, 0);
        tw_str(body, "described");
        test_opened *opened = test_open(r, (tw_layout){0});
        assert_string_equal(test_event_name(opened, 0), size == 64 ? "described" : "cpu-clock");
        assert_string_equal(test_damage(opened), size == 64 ? "" : "bad-feature");
        test_close(opened);
    }
}

TEST(groups_stay_inside_the_events) {
    static const struct {
        uint32_t members, second_leader, second_members;
        const char *damage;
    } cases[] = {{2, 2, 2, ""}, {2, 3, 2, "bad-feature"}, {3, 2, 2, "bad-feature"}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_recording *r = new_recording(false);
        while (r->event_count < 4) tw_add_event(r, NULL, &r->events[0].attr);
        /* Each name is an empty string of 4 bytes. */
        TW_PUT(tw_feature(r, PD_FEATURE_GROUP_DESC), "444444444", 2, 4, 0, 0, cases[i].members, 4,
               0, cases[i].second_leader, cases[i].second_members);
        test_opened *opened = test_open(r, (tw_layout){0});
        assert_string_equal(test_damage(opened), cases[i].damage);
        test_close(opened);
    }
}

TEST(unknown_features_in_a_pipe_are_no_sign_of_another_stream) {
    for (uint64_t feature = 255; feature <= 257; feature++) {
        tw_recording *r = new_recording(false);
        tw_append(&r->data, "a message from perf\n", 20);
        TW_RECORD(r, PD_RECORD_HEADER_FEATURE, "88", feature, 0);
        tw_add_sample(r, &(tw_sample){0});
        test_opened *opened = test_open(r, (tw_layout){.container = PD_CONTAINER_PIPE});
        assert_int_equal(test_read_on(opened), 2);
        assert_string_equal(test_damage(opened), "skipped-bytes");
        assert_true(test_says(opened, "feature 255 or higher"));
        test_close(opened);
    }
}

TEST(build_ids_from_before_2010_have_no_machine) {
    tw_recording *r = new_recording(false);
    tw_buffer *body = tw_feature(r, PD_FEATURE_BUILD_ID);
    TW_PUT(body, "422", 0, PD_CPUMODE_KERNEL, 8 + 24 + 24);
    tw_fill(body, 7, 24);
    tw_text(body, "[kernel.kallsyms]");
    expect_feature(r, PD_FEATURE_BUILD_ID,
                   "files=[{cpumode=1 machine=-1 build_id=20 filename=[kernel.kallsyms] } ] ");
}

TEST(the_places_of_cpus_need_their_number) {
    tw_recording *r = new_recording(false);
    r->has_feature[PD_FEATURE_NRCPUS] = false;
    TW_PUT(tw_feature(r, PD_FEATURE_CPU_TOPOLOGY), "444", 0, 0, 0);
    expect_feature(r, PD_FEATURE_CPU_TOPOLOGY, MALFORMED);
}

TEST(a_file_of_symbols_must_fit_its_own_size) {
    tw_recording *r = new_recording(false);
    TW_PUT(tw_feature(r, PD_FEATURE_FILE), "4114", 6, 'p', 0, 2);
    expect_feature(r, PD_FEATURE_FILE, MALFORMED);
}

TEST(an_empty_feature_is_no_damage_and_a_second_one_is_ignored) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    tw_feature(r, PD_FEATURE_CPUID);
    tw_buffer *body = tw_begin(r, PD_RECORD_HEADER_FEATURE, 0);
    tw_uint(body, 8, PD_FEATURE_HOSTNAME);
    tw_str(body, "another");
    tw_end(r);
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_string_equal(test_damage(opened), "");
    assert_string_equal(test_feature_text(opened, PD_FEATURE_HOSTNAME), "hostname=testhost ");
    test_close(opened);
}

TEST(one_feature_tells_the_width_of_the_bitmaps_words) {
    for (int is_narrow = 0; is_narrow < 2; is_narrow++) {
        tw_recording *r = new_recording(true);
        memset(r->has_feature, 0, sizeof r->has_feature);
        tw_uint(tw_feature(r, PD_FEATURE_PMU_CAPS), 4, 0);
        test_opened *opened = test_open(r, (tw_layout){.bitmap_32 = is_narrow});
        assert_true(pd_feature_bytes(opened->reader, PD_FEATURE_PMU_CAPS, &(pd_bytes){0}));
        test_close(opened);
    }
}

TEST(the_command_line_is_its_words_with_spaces_between) {
    tw_recording *r = new_recording(false);
    tw_buffer *body = tw_feature(r, PD_FEATURE_CMDLINE);
    tw_uint(body, 4, 2);
    tw_str(body, "perf");
    tw_str(body, "record");
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_true(pd_bytes_are(pd_reader_recording(opened->reader)->command_line, "perf record"));
    test_close(opened);
}
