/* Each allocation and each read fails in turn. What the reader still gives must be true. */
#include <stdio.h>
#include <string.h>

#include "reader/reader.h"
#include "support/fixtures/fixture.h"
#include "support/fixtures/opened.h"
#include "support/host/late_executor.h"
#include "support/host/reading.h"
#include "support/unit.h"

/* More than a new vector holds, so that each has to grow. */
enum { EVENTS = 12 };

static tw_recording *new_recording(void) {
    tw_recording *r = tw_new(false);
    for (uint32_t i = 0; i < EVENTS; i++) {
        char text[64];
        (void)snprintf(text, sizeof text, TW_FIELD("char own_%u", 0, 1, 0), i);
        tw_add_tracepoint(r, "sched:one", (uint16_t)(300 + i), text);
        tw_add_build_id(r, "/bin/app", PD_CPUMODE_USER, (pd_bytes){&(uint8_t){(uint8_t)i}, 1});
        tw_add_sample(r, &(tw_sample){.event = i, .time = i});
    }
    return r;
}

/* Gives the number of samples. */
static size_t expect_only_truths(test_opened *opened) {
    size_t samples = 0;
    for (const pd_record *record; (record = test_next(opened, PD_RECORD_SAMPLE)); samples++) {
        assert_int_equal(record->sample_id.time, samples);
        assert_int_equal(record->event->index, samples);
    }
    for (size_t i = 0; i < EVENTS; i++) {
        char own_field[32];
        (void)snprintf(own_field, sizeof own_field, "own_%zu=1 ", i);
        const char *fields = test_tracepoint_text(opened, i, TW_BYTES("\1"));
        if (*fields) assert_string_equal(fields, own_field);
    }
    const pd_recording *recording = pd_reader_recording(opened->reader);
    for (size_t i = 0; i < recording->file_id_count; i++)
        assert_true(recording->file_ids[i].build_id.bytes[0] < EVENTS);
    pd_bytes hostname;
    if (pd_feature_bytes(opened->reader, PD_FEATURE_HOSTNAME, &hostname))
        assert_int_not_equal(hostname.size, 0);
    return samples;
}

static const tw_layout layouts[] = {
    {.container = PD_CONTAINER_FILE},
    {.container = PD_CONTAINER_PIPE, .chain = TW_CHAIN_83},
    {.container = PD_CONTAINER_PIPE, .wrapper = PD_WRAPPER_GZIP},
    {.container = PD_CONTAINER_FILE, .wrapper = PD_WRAPPER_ZSTD},
};

static test_opened *open_failing(tw_layout layout, bool stream, size_t refuse_at, size_t fail_at) {
    test_opened *opened = test_prepare(new_recording(), layout);
    opened->source = (test_source){.stream = stream, .fail_at = fail_at};
    opened->heap.refuse_at = refuse_at;
    return test_start(opened);
}

static void sweep(tw_layout layout, bool stream) {
    test_opened *clean = open_failing(layout, stream, 0, 0);
    assert_int_equal(expect_only_truths(clean), EVENTS);
    for (size_t request = 1; request <= clean->heap.requests; request++) {
        test_opened *opened = open_failing(layout, stream, request, 0);
        assert_int_equal(opened->reader != NULL, request > 1);
        if (opened->reader) {
            expect_only_truths(opened);
            assert_int_equal(pd_reader_status(opened->reader), PD_LIMIT);
        }
        test_close(opened);
    }
    for (size_t read = 1; read <= clean->source.reads; read++) {
        test_opened *opened = open_failing(layout, stream, 0, read);
        const char *damage = test_damage(opened);
        assert_true(strstr(damage, "read-failed") || strstr(damage, "not-seekable"));
        test_close(opened);
    }
    test_close(clean);
}

TEST(any_allocation_or_read_may_fail) {
    for (size_t i = 0; i < TW_COUNT(layouts); i++) {
        sweep(layouts[i], false);
        sweep(layouts[i], true);
    }
}

TEST(a_part_past_the_last_has_no_records) {
    test_opened *opened = test_open(new_recording(), (tw_layout){0});
    assert_null(pd_next_in_part(opened->reader, pd_reader_part_count(opened->reader)));
    assert_int_equal(test_read_on(opened), EVENTS);
    test_close(opened);
}

TEST(no_sample_comes_after_a_later_stage_has_stopped_the_run) {
    test_opened *opened = test_open(new_recording(), (tw_layout){0});
    assert_non_null(test_next(opened, PD_RECORD_SAMPLE));
    assert_null(pd_allocate(pd_reader_context(opened->reader), UINT64_MAX, 1));
    assert_null(pd_next(opened->reader));
    assert_string_equal(test_damage(opened), "memory-limit");
    test_close(opened);
}

TEST(any_allocation_may_fail_ahead_of_the_reader_and_in_a_joined_stream) {
    tw_recording *r = new_recording();
    tw_layout layout = {.container = PD_CONTAINER_PIPE, .chain = TW_CHAIN_81, .cut = 200};
    tw_image image = tw_write(r, &layout), second = tw_write(r, &layout);
    tw_append(image.parts, second.parts->data, second.parts->size);
    for (size_t request = 2;; request++) {
        test_source source = test_source_of(&image);
        test_heap heap = {.refuse_at = request};
        test_reading reading =
            test_read(&source, &heap, &(pd_options){.executor = &test_late_executor});
        pd_status status = reading.verdict.status;
        test_reading_free(&reading);
        if (heap.requests < request) break;
        assert_int_equal(status, PD_LIMIT);
    }
    tw_image_free(&image);
    tw_image_free(&second);
    tw_free(r);
}

TEST(a_command_or_a_sort_key_past_the_last_is_refused) {
    static const pd_job jobs[] = {{.command = PD_COMMAND_COUNT},
                                  {PD_COMMAND_REPORT, .sort = {PD_BY_CPU, PD_BY_LINE + 1}}};
    tw_recording *r = new_recording();
    for (size_t i = 0; i < TW_COUNT(jobs); i++) {
        test_result result = fixture_run(r, jobs[i], NULL);
        assert_non_null(test_problem(&result, "bad-job"));
        test_result_free(&result);
    }
    tw_free(r);
}
