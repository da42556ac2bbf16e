/* The rows and notes of diff. */
#include <stdio.h>
#include <string.h>

#include "support/fixtures/outputs.h"
#include "support/unit.h"

TEST(diff_lists_forty_changes_with_32_bytes_of_their_modules) {
    tw_recording *r = fixture_new();
    for (int i = 0; i < 2000; i++) FIXTURE_STACK(r, LIBC);
    tw_image before = tw_write(r, &(tw_layout){0});
    for (uint64_t i = 0; i < 41; i++) test_add_module(r, i, 120);
    tw_image after = tw_write(r, &(tw_layout){0});
    char heading[80];
    (void)snprintf(heading, sizeof heading, "%-32s  Function", "Module");
    assert_true(test_mentions(test_run_on_images(&before, &after, JOB(DIFF, .rows = 0)), heading));
    assert_true(
        test_mentions(test_run_on_images(&before, &after, JOB(DIFF, .rows = 0)), "\n2 more\n"));
    assert_true(
        test_mentions(test_run_on_images(&before, &after, JOB(DIFF, .rows = 0)), " more\n"));
    assert_false(
        test_mentions(test_run_on_images(&before, &after, JOB(DIFF, .rows = 42)), " more\n"));
    tw_image_free(&before);
    tw_image_free(&after);
    tw_free(r);
}

/* Whether the output has both texts, in this order. Frees the result. */
static bool has_in_order(test_result result, const char *first, const char *second) {
    const char *one = strstr(test_output(&result), first),
               *other = strstr(test_output(&result), second);
    bool is_ordered = one && other && one < other;
    test_result_free(&result);
    return is_ordered;
}

TEST(equal_changes_go_by_name_and_equally_hot_places_as_they_came) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, LIBC + 0x10);
    FIXTURE_STACK(r, LIBC + 0x20);
    assert_true(
        has_in_order(test_run_with_symbols(r, JOB(REPORT, .json = false)), "0x5010", "0x5020"));
    tw_image before = tw_write(r, &(tw_layout){0});
    for (uint64_t i = 0; i < 3; i++) test_add_module(r, (i + 1) % 3, 1);
    tw_image after = tw_write(r, &(tw_layout){0});
    assert_true(
        has_in_order(test_run_on_images(&before, &after, JOB(DIFF, .json = true)), "000]", "001]"));
    assert_true(
        has_in_order(test_run_on_images(&before, &after, JOB(DIFF, .json = true)), "001]", "002]"));
    tw_image_free(&before);
    tw_image_free(&after);
    tw_free(r);
}
