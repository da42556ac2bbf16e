/* What summary says, and where it cuts its lists. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/fixtures/outputs.h"
#include "support/unit.h"

TEST(summary_lists_five_threads_and_modules_and_counts_the_rest) {
    for (int count = 4; count <= 7; count++) {
        tw_recording *r = fixture_new();
        char threads[400] = "threads, by period of cycles\n";
        char modules[400] = "modules, by period of cycles\n";
        for (int i = 0; i < count; i++) {
            char name[] = {'/', (char)('a' + i), 0};
            tw_comm(r, 20 + i, 20 + i, name + 1, true);
            tw_mmap(r, 20 + i, 0x1000, 0x1000, 0, name);
            for (int k = i; k < count; k++)
                fixture_sample(r, (tw_sample){.pid = 20 + i, .ip = 0x1000});
            double share = 200.0 * (count - i) / (count * (count + 1));
            if (i >= 5) continue;
            APPEND(threads, "%7.1f%%  %s  (tid %d)\n", share, name + 1, 20 + i);
            APPEND(modules, "%7.1f%%  %s\n", share, name);
        }
        char rest[32] = "";
        if (count > 5) APPEND(rest, "          and %d more\n", count - 5);
        APPEND(threads, "%s\n", rest);
        APPEND(modules, "%s\n", rest);
        test_expect_part(r, SUMMARY, threads);
        test_expect_part(r, SUMMARY, modules);
        tw_free(r);
    }
}

TEST(summary_leaves_out_what_was_not_recorded) {
    tw_recording *r = fixture_new();
    test_expect_part(r, SUMMARY, "\nMachine   testhost, Linux 6.12.0, x86_64\nHardware  2 CPUs\n");
    test_expect_presence(r, SUMMARY, "Command", false);
    test_expect_presence(r, SUMMARY, "Busiest", false);
    test_expect_part(r, SUMMARY_JSON, "\"features\": {\"HOSTNAME\": {");
    r->has_feature[PD_FEATURE_HOSTNAME] = r->has_feature[PD_FEATURE_OSRELEASE] = false;
    test_expect_part(r, SUMMARY, "\nMachine   x86_64\n");
    test_expect_part(r, SUMMARY_JSON, "\"features\": {\"VERSION\": {");
    test_add_command_line(r);
    FIXTURE_STACK(r, LIBC);
    test_expect_part(r, SUMMARY, "Command");
    test_expect_part(r, SUMMARY, "Busiest");
    tw_free(r);
}

TEST(summary_describes_no_recording_where_there_is_none) {
    /* The header of a pipe, and nothing after it. */
    pd_bytes header = TW_BYTES("PERFILE2\x10\0\0\0\0\0\0\0");
    for (int json = 0; json < 2; json++) {
        test_source source = test_source_over(header);
        test_result result = test_run(json ? &SUMMARY_JSON : &SUMMARY, &source, NULL, NULL);
        const char *words = json ? "\"format\"" : "Recorder";
        assert_false(test_mentions(result, words));
        tw_recording *r = fixture_new();
        test_expect_part(r, json ? SUMMARY_JSON : SUMMARY, words);
        tw_free(r);
    }
}

TEST(summary_json_lists_a_thousand_modules) {
    tw_recording *r = fixture_new();
    for (uint64_t i = 1; i <= 1001; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "/m%d", (int)i);
        tw_mmap(r, FIXTURE_PID, i << 16, 0x1000, 0, name);
        fixture_sample(r, (tw_sample){.ip = i << 16, .period = 2000 - i});
    }
    test_expect_part(r, SUMMARY_JSON, "\"period\": 1000,");
    test_expect_presence(r, SUMMARY_JSON, "\"period\": 999,", false);
    tw_free(r);
    r = fixture_new();
    fixture_sample(r, (tw_sample){.ip = LIBC, .period = 999});
    test_expect_part(r, SUMMARY_JSON, "\"period\": 999,");
    tw_free(r);
}

TEST(summary_lists_events_without_samples_while_all_twelve_fit) {
    for (size_t count = 12; count <= 13; count++) {
        tw_recording *r = fixture_new();
        while (r->event_count < count) tw_add_event(r, "unsampled", &r->events[0].attr);
        FIXTURE_STACK(r, PD_CONTEXT_USER, 0x1010);
        test_expect_presence(r, SUMMARY, "0  unsampled\n", count == 12);
        tw_free(r);
    }
}

TEST(summary_lists_twenty_files_without_symbols) {
    tw_recording *r = fixture_new();
    for (uint64_t i = 0; i < 20; i++) test_add_module(r, i, i < 19 ? 2 : 1);
    SAYS(r, SUMMARY, "019");
    size_t cut_lists = test_count_mentions(test_run_with_symbols(r, SUMMARY), " more");
    test_add_module(r, 20, 1);
    assert_int_equal(test_count_mentions(test_run_with_symbols(r, SUMMARY), " more"),
                     cut_lists + 1);
    tw_free(r);
}

TEST(summary_counts_the_rest_only_past_ten_problems) {
    size_t cut_lists[2];
    for (size_t extra = 0; extra < 2; extra++) {
        tw_recording *r = fixture_new();
        for (uint64_t i = 0; i < 20; i++) test_add_module(r, i, 2);
        for (size_t i = 0; i < 9 + extra;
             i++) { /* one more problem is that the stacks have one frame */
            TW_RECORD(r, PD_RECORD_STAT_ROUND, "8", 0); /* it lacks its time */
            FIXTURE_STACK(r, JIT);
        }
        test_result result = test_run_with_symbols(r, SUMMARY);
        assert_int_equal(result.problem_count, 10 + extra);
        cut_lists[extra] = test_count_mentions(result, " more");
        tw_free(r);
    }
    assert_int_equal(cut_lists[1], cut_lists[0] + 1);
}

TEST(summary_json_lists_a_thousand_threads) {
    tw_recording *r = fixture_new();
    for (int32_t i = 1; i <= 1001; i++)
        fixture_sample(r, (tw_sample){.tid = 5000 + i, .period = 2000 - (uint64_t)i});
    SAYS(r, SUMMARY_JSON, "\"tid\": 6000");
    OMITS(r, SUMMARY_JSON, "\"tid\": 6001");
    fixture_sample(r, (tw_sample){.tid = 6001, .period = 2});
    SAYS(r, SUMMARY_JSON, "\"tid\": 6001");
    tw_free(r);
}

TEST(summary_tells_of_compression_and_check_of_what_stopped_it) {
    tw_recording *r = fixture_new();
    tw_image image = tw_write(r, &(tw_layout){.chain = TW_CHAIN_81});
    assert_true(
        test_mentions(test_run_on_images(&image, NULL, SUMMARY_JSON), "\"compressed\": true"));
    assert_true(test_mentions(test_run_on_images(&image, NULL, SUMMARY), "Period  Event"));
    image.parts[0].size = image.data_offset + 4;
    assert_true(test_mentions(test_run_on_images(&image, NULL, JOB(CHECK, .json = false)),
                              ": invalid (no-records)"));
    tw_image_free(&image);
    tw_free(r);
    r = tw_new(false);
    tw_round(r);
    image = tw_write(r, &(tw_layout){.container = PD_CONTAINER_PIPE});
    assert_false(test_mentions(test_run_on_images(&image, NULL, SUMMARY), "Period  Event"));
    tw_image_free(&image);
    tw_free(r);
}

static size_t allocations_of_summary(uint64_t addresses) {
    tw_recording *r = fixture_new();
    for (uint64_t i = 0; i < 4096; i++) fixture_sample(r, (tw_sample){.ip = LIBC + i % addresses});
    tw_image image = tw_write(r, &(tw_layout){0});
    test_source source = test_source_of(&image);
    test_heap heap = {0};
    test_result result = test_run(&SUMMARY, &source, &heap, NULL);
    test_result_free(&result);
    tw_image_free(&image);
    tw_free(r);
    return heap.requests;
}

TEST(summary_keeps_nothing_for_each_address) {
    assert_int_equal(allocations_of_summary(4096), allocations_of_summary(2));
}

TEST(summary_shows_twelve_events_ten_problems_and_200_characters_of_a_name) {
    char name[202] = "";
    memset(name, 'n', 199);
    memcpy(name + 199, "xy", sizeof "xy");
    tw_recording *r = tw_new(false);
    for (int i = 0; i < 13; i++)
        tw_add_event(r,
                     i == 12 ? "last"
                     : i     ? "event"
                             : name,
                     &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    size_t last_fault = 0;
    for (uint32_t i = 0; i < 13; i++) {
        if (i < 11) {
            last_fault = r->data.size;
            TW_RECORD(r, PD_RECORD_STAT_ROUND, "8", 0); /* it lacks its time */
        }
        fixture_sample(r, (tw_sample){.event = i});
    }
    SAYS(r, SUMMARY, "nx ...");
    OMITS(r, SUMMARY, "  last\n");
    tw_image image = tw_write(r, &(tw_layout){0});
    char place[40];
    (void)snprintf(place, sizeof place, "at byte %zu ", image.data_offset + last_fault);
    test_result result = test_run_on_images(&image, NULL, SUMMARY);
    assert_null(strstr(test_output(&result), place));
    assert_true(test_mentions(result, place));
    tw_image_free(&image);
    tw_free(r);
    r = tw_new(false);
    tw_add_event(r, "last", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    fixture_sample(r, (tw_sample){0});
    SAYS(r, SUMMARY, "  last\n");
    tw_free(r);
}

TEST(one_sample_has_a_time_and_a_duration) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, LIBC);
    SAYS(r, SUMMARY, "Duration  0.000 s");
    SAYS(r, SUMMARY_JSON, "\"first_time\": 1000");
    SAYS(r, FLAMEGRAPH, "\"duration_ns\": 0");
    tw_free(r);
}

TEST(activity_is_drawn_from_two_columns_on) {
    tw_recording *r = fixture_new();
    fixture_sample(r, (tw_sample){.time = 1});
    test_result result = test_run_with_symbols(r, SUMMARY_JSON);
    uint64_t bucket =
        strtoull(strstr(test_output(&result), "\"bucket_ns\"") + sizeof "\"bucket_ns\"", NULL, 10);
    test_result_free(&result);
    fixture_sample(r, (tw_sample){.time = 1 + bucket});
    OMITS(r, SUMMARY, "Activity");
    fixture_sample(r, (tw_sample){.time = 1 + 2 * bucket});
    SAYS(r, SUMMARY, "Activity");
    tw_free(r);
}

TEST(a_problem_that_comes_once_has_no_count) {
    tw_recording *r = fixture_new();
    test_expect_part(r, SUMMARY, "[no-samples]\n");
    tw_free(r);
}
