/* Fields of the pprof output, by their numbers in the format's profile.proto. */
#include <string.h>
#include <zlib.h>

#include "base/protobuf.h"
#include "support/fixtures/fixture.h"
#include "support/unit.h"

enum { SAMPLE_TYPE = 1, MAPPING = 3, LOCATION = 4, FUNCTION = 5, STRING = 6 };
enum { TYPE_NAME = 1, MAPPING_FILE = 5, LOCATION_MAPPING = 2, LOCATION_ADDRESS = 3 };
enum { FUNCTION_NAME = 2 };

/* It lasts until the next call. Frees the recording. */
static pd_cursor profile_of(tw_recording *r, const char *jit_map) {
    static uint8_t plain[32 << 10];
    test_result result = fixture_run(r, (pd_job){.command = PD_COMMAND_PPROF}, jit_map);
    z_stream stream = {.next_in = result.output.data,
                       .avail_in = (uInt)result.output.size,
                       .next_out = plain,
                       .avail_out = sizeof plain};
    assert_int_equal(inflateInit2(&stream, 16 + MAX_WBITS), Z_OK);
    assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
    inflateEnd(&stream);
    test_result_free(&result);
    tw_free(r);
    return pd_cursor_over(pd_bytes_at(plain, stream.total_out), false);
}

/* All zeros if the field is not repeated so often. The whole message must be well formed. */
static pd_protobuf_field field_at(pd_cursor message, uint64_t number, uint64_t index) {
    pd_protobuf_field found = {0};
    for (uint64_t seen = 0; message.left;) {
        pd_protobuf_field field = pd_take_protobuf_field(&message);
        if (field.number == number && seen++ == index) found = field;
    }
    assert_false(message.failed);
    return found;
}

static size_t count_of(pd_cursor message, uint64_t number) {
    size_t count = 0;
    while (field_at(message, number, count).number) count++;
    return count;
}

static void expect_text(pd_cursor profile, pd_protobuf_field message, uint64_t number,
                        const char *expected) {
    pd_cursor text = field_at(profile, STRING, field_at(message.bytes, number, 0).value).bytes;
    assert_int_equal(text.left, strlen(expected));
    assert_memory_equal(text.at, expected, text.left);
}

TEST(a_name_comes_out_whole_where_its_length_takes_another_byte) {
    static const size_t lengths[] = {127, 128, 129, 16383, 16384, 16385};
    for (size_t i = 0; i < TW_COUNT(lengths); i++) {
        char map[17000] = "9000 10 ", *name = map + strlen(map);
        memset(name, 'n', lengths[i]);
        tw_recording *r = fixture_new();
        FIXTURE_STACK(r, 0x9000);
        name[lengths[i]] = '\n';
        pd_cursor profile = profile_of(r, map);
        name[lengths[i]] = 0;
        expect_text(profile, field_at(profile, FUNCTION, count_of(profile, FUNCTION) - 1),
                    FUNCTION_NAME, name);
    }
}

TEST(there_is_one_sample_type_for_one_event_or_for_none) {
    for (int has_sample = 0; has_sample < 2; has_sample++) {
        tw_recording *r = fixture_new();
        if (has_sample) FIXTURE_STACK(r, 0x1000);
        pd_cursor profile = profile_of(r, NULL);
        assert_int_equal(count_of(profile, SAMPLE_TYPE), 1);
        expect_text(profile, field_at(profile, SAMPLE_TYPE, 0), TYPE_NAME,
                    has_sample ? "cycles" : "samples");
    }
}

TEST(an_address_in_no_map_has_no_mapping) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, 0x1000, 0x777777);
    pd_cursor profile = profile_of(r, NULL);
    assert_int_equal(count_of(profile, MAPPING), 1);
    pd_cursor last = field_at(profile, LOCATION, count_of(profile, LOCATION) - 1).bytes;
    assert_int_equal(field_at(last, LOCATION_ADDRESS, 0).value, 0x777777);
    assert_int_equal(field_at(last, LOCATION_MAPPING, 0).value, 0);
}

TEST(the_first_mapping_is_the_busiest_program) {
    static const struct {
        const char *path;
        int samples;
    } maps[] = {{"/lib/libm.so.6", 9}, {"/bin/rare", 1}, {"/bin/busiest", 2}, {"/bin/as.busy", 2},
                {"//anon", 9},         {"/bin/last", 1}, {"/lib/libz.so", 9}};
    tw_recording *r = fixture_new();
    for (uint64_t i = 0; i < TW_COUNT(maps); i++) {
        tw_mmap(r, FIXTURE_PID, 0x10000 * (i + 1), 0x1000, 0, maps[i].path);
        for (int k = 0; k < maps[i].samples; k++) FIXTURE_STACK(r, 0x10000 * (i + 1));
    }
    pd_cursor profile = profile_of(r, NULL);
    assert_int_equal(count_of(profile, MAPPING), TW_COUNT(maps));
    expect_text(profile, field_at(profile, MAPPING, 0), MAPPING_FILE, "/bin/busiest");
}

TEST(numbers_stop_at_the_largest_that_pprof_has) {
    enum { SAMPLE = 2, SAMPLE_VALUES = 2, DURATION = 10, PERIOD = 12, MAPPING_LIMIT = 3 };
    tw_recording *r = fixture_new();
    tw_add_event(r, "faults", &r->events[0].attr);
    /* A second map of the file is longer, and pprof gets the two as one. */
    tw_mmap(r, FIXTURE_PID, UINT64_C(1) << 63, 0x1000, 0, "/bin/long");
    tw_mmap(r, 20, 0x1000, UINT64_MAX - 0x2000, 0, "/bin/long");
    fixture_sample(r, (tw_sample){.ip = UINT64_C(1) << 63, .period = UINT64_MAX});
    fixture_sample(r, (tw_sample){.event = 1, .pid = 20, .ip = 0x1001, .time = UINT64_C(3) << 62});
    pd_cursor profile = profile_of(r, NULL);
    assert_int_equal(field_at(profile, PERIOD, 0).value, INT64_MAX);
    assert_int_equal(field_at(profile, DURATION, 0).value, INT64_MAX);
    pd_cursor values = field_at(field_at(profile, SAMPLE, 0).bytes, SAMPLE_VALUES, 0).bytes;
    assert_int_equal(pd_uleb128(&values), INT64_MAX);
    assert_int_equal(field_at(field_at(profile, MAPPING, 0).bytes, MAPPING_LIMIT, 0).value,
                     UINT64_MAX);
}

TEST(one_sample_has_a_date_and_code_with_no_name_has_no_function) {
    enum { TIME = 9 };
    tw_recording *r = fixture_new();
    TW_PUT(tw_feature(r, PD_FEATURE_CLOCK_DATA), "4488", 1, 1, 5000000, 0);
    fixture_sample(r, (tw_sample){.time = 7, .ip = 0x1000});
    pd_cursor profile = profile_of(r, NULL);
    assert_int_equal(field_at(profile, TIME, 0).value, 5000007);
    for (size_t i = 0; i < count_of(profile, FUNCTION); i++)
        expect_text(profile, field_at(profile, FUNCTION, i), FUNCTION_NAME, "[truncated]");
}

TEST(both_software_clocks_count_nanoseconds) {
    enum { TYPE_UNIT = 2, PAGE_FAULTS = 2 };
    for (uint64_t config = 0; config <= PAGE_FAULTS; config++) {
        tw_recording *r = fixture_new();
        r->events[0].attr.type = PD_TYPE_SOFTWARE;
        r->events[0].attr.config = config;
        FIXTURE_STACK(r, 0x1000);
        pd_cursor profile = profile_of(r, NULL);
        expect_text(profile, field_at(profile, SAMPLE_TYPE, 0), TYPE_UNIT,
                    config < PAGE_FAULTS ? "nanoseconds" : "count");
    }
}

TEST(a_function_in_one_file_is_listed_once) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, 0x9000, 0x9004);
    pd_cursor profile = profile_of(r, "9000 10 jitted\n");
    assert_int_equal(count_of(profile, FUNCTION), 2);
    expect_text(profile, field_at(profile, FUNCTION, 0), FUNCTION_NAME, "[truncated]");
}

TEST(a_recording_with_no_host_name_has_no_such_label) {
    enum { SAMPLE = 2, LABEL = 3 };
    for (size_t has_host = 0; has_host < 2; has_host++) {
        tw_recording *r = fixture_new();
        r->has_feature[PD_FEATURE_HOSTNAME] = has_host;
        FIXTURE_STACK(r, 0x1000);
        pd_cursor sample = field_at(profile_of(r, NULL), SAMPLE, 0).bytes;
        assert_int_equal(count_of(sample, LABEL), 3 + has_host); /* beside thread, pid and tid */
    }
}
