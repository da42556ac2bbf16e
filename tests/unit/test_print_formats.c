/* A tracepoint's text, against the host's own C, and the bounds on a format. */
#include <string.h>

#include "support/generator/print_formats.h"
#include "support/unit.h"

static test_result print_with(const tw_print_format *made, test_heap *heap) {
    tw_image image = tw_write_print_format(made, false);
    test_source source = test_source_of(&image);
    test_files kallsyms = tw_print_format_files();
    pd_files files = test_files_provider(&kallsyms);
    pd_job job = {PD_COMMAND_SCRIPT, .fields.removed = ~(uint32_t)PD_FIELD_TRACE};
    test_result result = test_run(&job, &source, heap, &files);
    tw_image_free(&image);
    return result;
}

static test_result print(const tw_print_format *made) {
    test_result result = print_with(made, NULL);
    assert_int_equal(result.status, PD_COMPLETE);
    return result;
}

TEST(any_refused_allocation_ends_the_run) {
    pd_bytes print_fmt =
        TW_BYTES("\"%s %s\", 0xc1000000, __print_symbolic(REC->n1 + 1, {1, \"one\"})");
    tw_print_format made = tw_make_print_format(&(tw_choices){0}, false, &print_fmt);
    for (size_t refused = 1, is_last = false; !is_last; refused++) {
        test_heap heap = {.refuse_at = refused};
        test_result result = print_with(&made, &heap);
        is_last = heap.requests < refused;
        assert_int_equal(result.status, is_last ? PD_COMPLETE : PD_LIMIT);
        test_result_free(&result);
    }
    tw_print_format_free(&made);
}

TEST(made_up_formats_print_what_c_gives) {
    size_t with_text = 0;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        tw_print_format made = tw_make_print_format(&(tw_choices){.state = seed}, seed % 2, NULL);
        test_result result = print(&made);
        tw_cstring(&made.text, "\n");
        tw_uint(&made.format, 1, 0);
        if (made.has_no_text != !!test_problem(&result, "unusable-format") ||
            (!made.has_no_text && strcmp(test_output(&result), (char *)made.text.data) != 0))
            fail_msg("%s\ngave %snot  %s", made.format.data, test_output(&result), made.text.data);
        with_text += !made.has_no_text;
        test_result_free(&result);
        tw_print_format_free(&made);
    }
    assert_in_range(with_text, 1500, 2900);
}

/* The format is `start`, `count` times `opening`, `middle`, and as many times `closing`. */
static void expect_nested(const char *start, const char *opening, const char *middle,
                          const char *closing, size_t count, const char *fault) {
    tw_buffer text = {0};
    tw_append(&text, start, strlen(start));
    for (size_t i = 0; i < count; i++) tw_append(&text, opening, strlen(opening));
    tw_append(&text, middle, strlen(middle));
    for (size_t i = 0; i < count; i++) tw_append(&text, closing, strlen(closing));
    pd_bytes print_fmt = tw_view(&text);
    tw_print_format made = tw_make_print_format(&(tw_choices){0}, false, &print_fmt);
    test_result result = print(&made);
    const pd_problem *problem = test_problem(&result, "unusable-format");
    assert_int_equal(problem != NULL, fault != NULL);
    assert_int_equal(!strncmp(test_output(&result), "n0=", 3), fault != NULL);
    if (problem && fault && !strstr(problem->message, fault)) fail_msg("%s", problem->message);
    test_result_free(&result);
    tw_print_format_free(&made);
    tw_release(&text);
}

TEST(depth_is_bounded_in_every_direction) {
    static const char *const nestings[][2] = {{"(", ")"},
                                              {"- ", ""},
                                              {"(u16)", ""},
                                              {"REC->n1 ? 1 : ", ""},
                                              {"REC->n1 ? ", " : 1"},
                                              {"", " + REC->n1"},
                                              {"REC->bytes[1 & ", "]"},
                                              {"__builtin_expect(", ", 0)"}};
    for (size_t i = 0; i < TW_COUNT(nestings); i++) {
        expect_nested("\"%d\", ", nestings[i][0], "REC->n1", nestings[i][1], 20, NULL);
        expect_nested("\"%d\", ", nestings[i][0], "REC->n1", nestings[i][1], 100000, "too deep");
    }
}

TEST(constants_cost_nothing_but_other_terms_are_counted) {
    expect_nested("\"%d\", ", "", "1", " + 1", 100000, NULL);
    expect_nested("\"", "%d", "\"", ", REC->n1", 500, NULL);
    expect_nested("\"", "%d", "\"", ", REC->n1", 3000, "too many terms");
    expect_nested("\"%s\", __print_symbolic(1", ", {2, \"x\"}", ")", "", 500, NULL);
    expect_nested("\"%s\", __print_symbolic(1", ", {2, \"x\"}", ")", "", 3000, "too many terms");
}

/* A sum is as deep as it has operators. The parser descends twice for a term, and once more for
 * each sign. */
TEST(the_bounds_are_128_levels_and_2048_terms) {
    for (size_t over = 0; over < 2; over++) {
        const char *too_deep = over ? "too deep" : NULL;
        expect_nested("\"%d\", ", "", "REC->n1", " + REC->n1", 128 + over, too_deep);
        expect_nested("\"%d\", ", "- ", "1", "", 126 + over, too_deep);
        expect_nested("\"", "%.0s", "\"", ", REC->n1", 2048 + over, over ? "too many terms" : NULL);
    }
}

TEST(a_pointer_that_is_chosen_has_the_type_that_c_gives) {
    pd_bytes print_fmt = TW_BYTES("\"%p\", REC->text ? (REC->text ? -1 : 0U) : 0UL");
    tw_print_format made = tw_make_print_format(&(tw_choices){0}, false, &print_fmt);
    made.long_size = 8;
    test_result result = print(&made);
    assert_string_equal(test_output(&result), "0xffffffff\n");
    test_result_free(&result);
    tw_print_format_free(&made);
}

TEST(the_text_is_bounded) {
    expect_nested("\"%4000d\", 1", "", "", "", 0, NULL);
    expect_nested("\"%2000000000d\", 1", "", "", "", 0, "too long a text");
    expect_nested("\"%.*d\", 2000000000, 1", "", "", "", 0, "too long a text");
    expect_nested("\"%*s\", -2147483647 - 1, \"\"", "", "", "", 0, "too long a text");
    expect_nested("\"", "%%", "\"", "", 100000, "too long a text");
}

TEST(each_fault_is_named_with_its_place) {
    static const char *const faults[][2] = {
        {"\"%d\", REC->nothing", "a field that the tracepoint lacks at its byte 19"},
        {"\"%d\", f(1)", "a call of a function of the kernel's at its byte 9"},
        {"\"%n\", 1", "a conversion that is not supported"},
        {"\"%d %d\", 1", "syntax that is not supported at its byte 11"},
        {"\"%d\", 1 1", "syntax that is not supported at its byte 9"},
        {"\"%d\", 09", "a malformed number"},
        {"\"%d", "a string with no end"},
        {"\"%d\", sizeof(struct page)", "the size of an unknown type"},
        {"\"%d\", ((void *)REC->bytes)[0]", "an array of an unknown type"},
        {"\"%s\", __print_symbolic(1, {REC->n1, \"x\"})", "a table that is not constant"},
        {"\"%d\", __print_array()", "syntax that is not supported"},
        {"\"%d\", 1 / 0", "a division by zero"},
        {"\"%d\", REC->bytes[16]", "a read beyond the data"},
        {"\"%pU\", REC->text", "a read beyond the data"},
        {"\"%pI4\", REC->n1 + 1", "a pointer to something other than a field"},
        {"\"%pbl\", REC->bytes", "an extension of %p that is not supported"}};
    for (size_t i = 0; i < TW_COUNT(faults); i++)
        expect_nested(faults[i][0], "", "", "", 0, faults[i][1]);
}
