/* Which format texts apply to an event, and the limits on what is taken from them. */
#include <stdio.h>
#include <string.h>

#include "container/tracepoint.h"
#include "support/checks/trace_fields.h"
#include "support/fixtures/opened.h"
#include "support/host/context.h"
#include "support/unit.h"

#define HEAD "name: one\nID: 300\nformat:\n"
#define FIELD_A TW_FIELD("char a", 0, 1, 0)

static void add_tracepoint(tw_recording *r, const char *format) {
    size_t size = strlen(format);
    tw_add_tracepoint(r, "sched:one", 300, "")->format = (pd_bytes){tw_keep(r, format, size), size};
}

static test_opened *open_with_format(const char *format) {
    tw_recording *r = tw_new(false);
    add_tracepoint(r, format);
    return test_open(r, (tw_layout){0});
}

static void expect_fields(const char *format, const char *fields) {
    test_opened *opened = open_with_format(format);
    assert_string_equal(test_tracepoint_text(opened, 0, TW_BYTES("\1\2\3\4")), fields);
    test_close(opened);
}

TEST(generated_fields_have_the_values_at_their_places) {
    for (uint64_t seed = 0; seed < 3000; seed++)
        test_check_trace_fields((tw_choices){.state = seed});
}

TEST(each_keyword_is_required) {
    expect_fields(HEAD FIELD_A, "a=1 ");
    expect_fields("one\nID: 300\nformat:\n" FIELD_A, "");
    expect_fields("name: one\n300\nformat:\n" FIELD_A, "");
    expect_fields(HEAD "\tchar b;\toffset:1;\tsize:1;\n" FIELD_A, "a=1 ");
    expect_fields(HEAD "\tfield:char b;\t1;\tsize:1;\n" FIELD_A, "a=1 ");
    expect_fields(HEAD "\tfield:char b;\toffset:1;\t1;\n" FIELD_A, "a=1 ");
    expect_fields(HEAD "\tfield:;\toffset:1;\tsize:1;\n" FIELD_A, "a=1 ");
}

TEST(a_field_must_lie_inside_the_data) {
    expect_fields(HEAD TW_FIELD("char b", 3, 1, 0) TW_FIELD("char c", 4, 1, 0), "b=4 ");
    expect_fields(HEAD TW_FIELD("u16 b[2]", 0, 4, 0) TW_FIELD("u16 c[2]", 1, 4, 0),
                  "b=[513 1027 ] ");
}

TEST(fields_may_cover_the_data_four_times) {
#define WHOLE(name) TW_FIELD("u8 " name "[4]", 0, 4, 0)
    expect_fields(HEAD WHOLE("b") WHOLE("c") WHOLE("d") WHOLE("e") FIELD_A, "b=4 c=4 d=4 e=4 ");
}

TEST(names_are_cut_at_128_bytes) {
    char name[130] = "", format[512], fields[256];
    memset(name, 'n', sizeof name - 1);
    for (int length = 127; length <= 129; length++) {
        int kept = length < 128 ? length : 128;
        (void)snprintf(format, sizeof format,
                       "name: %.*s\nID: 300\n" TW_FIELD("char %.*s", 0, 1, 0), length, name, length,
                       name);
        (void)snprintf(fields, sizeof fields, "%.*s=1 ", kept, name);
        expect_fields(format, fields);

        tw_recording *r = tw_new(false);
        tw_add_event(r, NULL, &(pd_attr){0}); /* which leaves out the names that the writer gives */
        add_tracepoint(r, format);
        test_opened *opened = test_open(r, (tw_layout){0});
        assert_int_equal(strlen(test_event_name(opened, 1)), strlen("sched:") + (size_t)kept);
        test_close(opened);
    }
}

TEST(the_first_format_of_an_id_holds_and_only_for_tracepoints) {
    tw_recording *r = tw_new(false);
    add_tracepoint(r, HEAD FIELD_A);
    add_tracepoint(r, HEAD TW_FIELD("char b", 0, 1, 0));
    tw_add_event(r, "raw", &(pd_attr){.type = PD_TYPE_RAW, .config = 300});
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_string_equal(test_tracepoint_text(opened, 1, TW_BYTES("\1")), "a=1 ");
    assert_string_equal(test_tracepoint_text(opened, 2, TW_BYTES("\1")), "");
    test_close(opened);
}

TEST(tracing_data_needs_its_magic_and_its_headings) {
    static const char *const marks[] = {"\027\010Dtracing", "header_page", "header_event"};
    for (size_t i = 0; i < TW_COUNT(marks); i++) {
        tw_recording *r = tw_new(false);
        add_tracepoint(r, HEAD FIELD_A);
        tw_round(r);
        tw_buffer *body = tw_feature(r, PD_FEATURE_TRACING_DATA);
        tw_put_tracing_data(body, r, false);
        size_t at = 0;
        while (memcmp(body->data + at, marks[i], strlen(marks[i])) != 0) at++;
        body->data[at] = 'x';
        test_opened *opened = test_open(r, (tw_layout){0});
        assert_string_equal(test_tracepoint_text(opened, 0, TW_BYTES("\1")), "");
        assert_string_equal(test_damage(opened), "bad-feature");
        test_close(opened);
    }
}

TEST(a_string_whose_location_is_cut_is_left_out) {
    expect_fields(HEAD TW_FIELD("__data_loc char[] s", 2, 4, 0) FIELD_A, "a=1 ");
}

TEST(tracing_data_may_end_in_an_empty_list_of_commands) {
    tw_recording *r = tw_new(false);
    add_tracepoint(r, HEAD FIELD_A);
    tw_buffer *body = tw_feature(r, PD_FEATURE_TRACING_DATA);
    tw_put_tracing_data(body, r, false);
    body->size -= strlen("1 init\n");
    tw_set(body, body->size - 8, 8, 0);
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_non_null(
        strstr(test_feature_text(opened, PD_FEATURE_TRACING_DATA), "saved_cmdlines_size=0 "));
    test_close(opened);
}

TEST(a_field_of_size_0_takes_the_rest) {
    expect_fields(HEAD TW_FIELD("u16 rest[]", 2, 0, 0), "rest=[1027 ] ");
}

TEST(a_format_without_an_id_is_not_that_of_tracepoint_0) {
    tw_recording *r = tw_new(false);
    add_tracepoint(r, "name: one\nformat:\n" FIELD_A);
    r->events[0].attr.config = 0;
    test_opened *opened = test_open(r, (tw_layout){0});
    const pd_event *event = pd_reader_recording(opened->reader)->events[0];
    assert_false(pd_visit_tracepoint(opened->reader, event, TW_BYTES(""), NULL));
    test_close(opened);
}

TEST(a_system_is_named_in_128_bytes_and_no_format_lacks_a_field_for_want_of_memory) {
    char system[200];
    memset(system, 's', sizeof system);
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    pd_cursor text = pd_cursor_over(TW_BYTES(HEAD FIELD_A), false);
    pd_tracepoint format;
    assert_true(pd_parse_tracepoint(&cx, pd_bytes_at(system, sizeof system), text, 8, &format));
    assert_int_equal(format.name.size, 128 + strlen(":one"));
    cx.budget.limit = cx.budget.held;
    assert_false(pd_parse_tracepoint(&cx, pd_string("sched"), text, 8, &format));
    pd_context_close(&cx);
}

TEST(a_name_may_have_any_letter_or_digit) {
    expect_fields(HEAD TW_FIELD("char azAZ_09", 0, 1, 0), "azAZ_09=1 ");
}

TEST(a_format_has_at_most_256_fields) {
    tw_buffer text = {0};
    tw_append(&text, HEAD, strlen(HEAD));
    for (int i = 0; i < 257; i++) tw_append(&text, FIELD_A, strlen(FIELD_A));
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    pd_tracepoint format;
    assert_true(pd_parse_tracepoint(&cx, pd_string("sched"), pd_cursor_over(tw_view(&text), false),
                                    8, &format));
    assert_int_equal(format.fields.count, 256);
    pd_context_close(&cx);
    tw_release(&text);
}
