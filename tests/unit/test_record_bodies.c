/* The fields that each kind of record shows, and when its body is malformed. */
#include <stdio.h>
#include <string.h>

#include "support/fixtures/opened.h"
#include "support/unit.h"

enum { CPU_LIST, CPU_MASK, CPU_RANGE };
#define MALFORMED NULL

/* `fields` are those after `misc`. */
static void expect_body(uint32_t type, const char *fields, const char *widths, tw_words values) {
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        tw_recording *r = test_recording_of(TW_USUAL_FIELDS, big_endian);
        tw_put(tw_begin(r, type, 0), widths, values);
        tw_end_bare(r);
        for (int i = 0; i < 4; i++) tw_add_sample(r, &(tw_sample){0});
        test_opened *opened = test_open(r, (tw_layout){0});
        char wanted[256] = "";
        if (fields) (void)snprintf(wanted, sizeof wanted, "misc=0 %s", fields);
        assert_string_equal(test_next_text(opened, type), wanted);
        assert_string_equal(test_damage(opened), fields ? "" : "bad-record");
        test_close(opened);
    }
}

#define EXPECT(type, fields, widths, ...)                                                          \
    expect_body(PD_RECORD_##type, fields, widths, TW_WORDS(__VA_ARGS__))

TEST(cpu_maps) {
    EXPECT(CPU_MAP, "cpus=[3 -1 ] ", "2222", CPU_LIST, 2, 3, UINT16_MAX);
    EXPECT(CPU_MAP, MALFORMED, "2222", CPU_LIST, 3, 3, 4);
    EXPECT(CPU_MAP, "cpus=[0 33 ] ", "22244", CPU_MASK, 2, 4, 1, 2);
    EXPECT(CPU_MAP, "cpus=[0 65 ] ", "222488", CPU_MASK, 2, 8, 0, 1, 2);
    for (unsigned width = 0; width <= 9; width++)
        if (width != 4 && width != 8) EXPECT(CPU_MAP, MALFORMED, "22282", CPU_MASK, 1, width, 1, 1);
    EXPECT(CPU_MAP, "any_cpu=0 first_cpu=5 last_cpu=5 ", "21122", CPU_RANGE, 0, 0, 5, 5);
    EXPECT(CPU_MAP, MALFORMED, "21122", CPU_RANGE, 0, 0, 6, 5);
    EXPECT(CPU_MAP, "unknown_form=3 ", "2222", CPU_RANGE + 1, 0, 0, 0);
}

TEST(event_updates) {
    EXPECT(EVENT_UPDATE, "kind=0 id=7 unit=J ", "8811", 0, 7, 'J', 0);
    EXPECT(EVENT_UPDATE, "kind=3 id=7 cpus=[2 ] ", "88222", 3, 7, CPU_LIST, 1, 2);
    EXPECT(EVENT_UPDATE, "kind=4 id=7 ", "88", 4, 7);
}

TEST(fields_that_later_writers_added) {
#define FIRST_FORM "time_shift=1 time_mult=2 time_zero=3 "
    EXPECT(TIME_CONV, FIRST_FORM, "888", 1, 2, 3);
    EXPECT(TIME_CONV, FIRST_FORM "extra_size=17 ", "888881", 1, 2, 3, 4, 5, 1);
    EXPECT(TIME_CONV,
           FIRST_FORM "time_cycles=4 time_mask=5 cap_user_time_zero=1 cap_user_time_short=0 ",
           "8888811", 1, 2, 3, 4, 5, 1, 0);
#define ERROR_HEAD "kind=1 code=2 cpu=3 pid=4 tid=5 "
    EXPECT(AUXTRACE_ERROR, ERROR_HEAD "format=0 ip=6 message=e ", "444444811", 1, 2, 3, 4, 5, 0, 6,
           'e', 0);
    EXPECT(AUXTRACE_ERROR, ERROR_HEAD "format=1 ip=6 time=7 message=e ", "4444448811", 1, 2, 3, 4,
           5, 1, 6, 7, 'e', 0);
    EXPECT(AUXTRACE_ERROR, MALFORMED, "4444448811", 1, 2, 3, 4, 5, 2, 6, 7, 'e', 0);
#define ONE_ID "ids=[{id=1 index=2 cpu=3 tid=4 } ] "
    EXPECT(ID_INDEX, ONE_ID "extra_size=8 ", "888888", 1, 1, 2, 3, 4, 5);
    EXPECT(ID_INDEX, ONE_ID "guests=[{machine_pid=5 vcpu=6 } ] ", "8888888", 1, 1, 2, 3, 4, 5, 6);
}

TEST(an_attr_has_at_least_64_bytes) {
    EXPECT(HEADER_ATTR, MALFORMED, "448888888", 0, 63, 0, 0, 0, 0, 0, 0, 0);
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    test_opened *opened =
        test_open(r, (tw_layout){.container = PD_CONTAINER_PIPE, .attr_size = 64});
    assert_string_equal(test_damage(opened), "");
    assert_int_equal(pd_reader_recording(opened->reader)->event_count, 1);
    test_close(opened);
}

/* The trailer would have 32 bytes. Zeros in its place are padding, and anything else is damage. */
TEST(a_record_with_too_little_for_its_trailer) {
    EXPECT(LOST_SAMPLES, "lost=9 ", "8", 9);
    EXPECT(LOST_SAMPLES, MALFORMED, "88", 9, 1);
    EXPECT(LOST_SAMPLES, MALFORMED, "8888", 9, 0, 0, 1);
    EXPECT(LOST_SAMPLES, "lost=9 extra_size=24 ", "8888", 9, 0, 0, 0);
}

TEST(compressed_records_do_not_show_their_unset_misc) {
    for (tw_chain chain = TW_CHAIN_81; chain <= TW_CHAIN_83; chain++) {
        tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
        tw_add_sample(r, &(tw_sample){0});
        test_opened *opened = test_open(r, (tw_layout){.chain = chain});
        const char *text = test_next_text(opened, chain == TW_CHAIN_81 ? PD_RECORD_COMPRESSED
                                                                       : PD_RECORD_COMPRESSED2);
        assert_non_null(strstr(text, "data_size="));
        assert_null(strstr(text, "misc="));
        test_close(opened);
    }
}

TEST(registers_are_numbered_up_to_63) {
    static const uint8_t words[16] = {1, [8] = 2};
    pd_registers registers = {.abi = 2, .mask = UINT64_C(1) << 63 | 1, .values = {words, 2, false}};
    uint64_t value = 0;
    assert_true(pd_register_at(&registers, 63, &value));
    assert_int_equal(value, 2);
    assert_false(pd_register_at(&registers, 62, &value));
    assert_false(pd_register_at(&registers, 64, &value));
}

TEST(a_type_is_named_in_at_most_64_bytes_and_32_bits) {
    uint32_t type = 0;
    for (int length = 63; length <= 65; length++) {
        char name[80];
        (void)snprintf(name, sizeof name, "type_%0*d", length - 5, length);
        assert_int_equal(pd_record_type_named(name, &type), length <= 64);
        if (length <= 64) assert_int_equal(type, length);
    }
    assert_true(pd_record_type_named("TYPE_4294967295", &type));
    assert_int_equal(type, UINT32_MAX);
    assert_false(pd_record_type_named("TYPE_4294967296", &type));
}

TEST(vector_registers_whose_size_wraps_around_do_not_fit) {
    enum { ABI_64_WITH_VECTORS = 2 | 4 };
    const uint64_t half = UINT64_C(1) << 32;
    const uint64_t counts[][4] = {{half, 0, 0, half}, {half, half, 0, 0}, {0, 0, half, half}};
    for (size_t i = 0; i < TW_COUNT(counts); i++) {
        tw_recording *r = test_recording_of(PD_SAMPLE_REGS_USER, false);
        TW_RECORD(r, PD_RECORD_SAMPLE, "88888", ABI_64_WITH_VECTORS, counts[i][0], counts[i][1],
                  counts[i][2], counts[i][3]);
        tw_add_sample(r, &(tw_sample){0});
        test_opened *opened = test_open(r, (tw_layout){0});
        assert_string_equal(test_damage(opened), i ? "bad-record" : "");
        test_close(opened);
    }
}

TEST(a_sample_shows_as_many_branches_as_it_has) {
    tw_recording *r = test_recording_of(PD_SAMPLE_BRANCH_STACK, false);
    tw_add_sample(r, &(tw_sample){.branches = &(pd_branch){.from = 7}, .branch_count = 1});
    test_opened *opened = test_open(r, (tw_layout){0});
    const char *first = strstr(test_next_text(opened, PD_RECORD_SAMPLE), "{from=7 ");
    assert_non_null(first);
    assert_null(strstr(first + 1, "{from="));
    test_close(opened);
}

TEST(an_attr_may_have_every_known_bit_and_is_noted_for_one_more) {
    for (uint64_t more = 0; more < 2; more++) {
        tw_recording *r = test_recording_of(PD_SAMPLE_KNOWN_BITS, false);
        r->events[0].attr.branch_sample_type = (PD_BRANCH_COUNTERS << 1) - 1 + more;
        tw_round(r);
        test_opened *opened = test_open(r, (tw_layout){0});
        assert_int_equal(test_says(opened, "bits of read_format or branch_sample_type"), more);
        test_close(opened);
    }
}

TEST(slices_that_join_to_no_record_cost_their_end_mark) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    tw_add_sample(r, &(tw_sample){0});
    TW_RECORD(r, PD_RECORD_SIMPLEPERF_SPLIT, "422", PD_RECORD_COMM, 0, 60000);
    tw_begin(r, PD_RECORD_SIMPLEPERF_SPLIT_END, 0);
    tw_end(r);
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_null(test_next(opened, PD_RECORD_SIMPLEPERF_SPLIT_END));
    assert_string_equal(test_damage(opened), "bad-record");
    assert_int_equal(pd_reader_problem(opened->reader, 0)->offset, opened->image.data_end - 8);
    assert_int_equal(pd_reader_problem(opened->reader, 0)->length, 8);
    test_close(opened);
}
