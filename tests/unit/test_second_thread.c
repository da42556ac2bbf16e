/* Decompressing on the worker's second thread changes no record and no problem. The suite `threads`
 * runs this under TSan. */
#include <string.h>

#include "common/file_kinds.h"
#include "sandbox/worker/executor.h"
#include "support/fixtures/fixture.h"
#include "support/generator/generator.h"
#include "support/host/reading.h"
#include "support/unit.h"

enum { SAMPLES = 45000, DEPTH = 30, PARTS = 3 };

static const pd_executor *second_thread;
static size_t submitted;

static void count_and_submit(void *context, pd_executor_task *task) {
    submitted++;
    second_thread->submit(context, task);
}

static pd_options with_second_thread(void) {
    static pd_executor counting;
    if (!second_thread) second_thread = executor_start();
    assert_non_null(second_thread);
    counting = (pd_executor){second_thread->context, count_and_submit, second_thread->wait};
    return (pd_options){.executor = &counting};
}

/* Returns how many samples both readings had. */
static uint64_t read_both_ways(const tw_image *image) {
    pd_options options = with_second_thread();
    test_source first = test_source_of(image), second = first;
    test_reading alone = test_read(&first, NULL, NULL), helped = test_read(&second, NULL, &options);
    assert_true(test_same_reading(&alone, &helped));
    uint64_t samples = helped.samples;
    test_reading_free(&alone);
    test_reading_free(&helped);
    return samples;
}

/* Enough samples to go round both queues more than once. */
static tw_recording *long_recording(size_t samples, uint32_t parts) {
    tw_recording *r = fixture_new();
    tw_choices choices = {.state = 1};
    for (size_t i = 0; i < samples; i++) {
        uint64_t frames[DEPTH];
        for (size_t k = 0; k < DEPTH; k++)
            frames[k] = 0x1000 + tw_below(&choices, k < 2 ? 0x2000 : 1);
        r->part = parts ? 1 + (uint32_t)(i % parts) : 0;
        fixture_sample(r, (tw_sample){.callchain = {frames, DEPTH}});
        if (!parts && i % 4000 == 0) tw_round(r);
    }
    return r;
}

TEST(generated_streams_with_any_cut_and_framing) {
    submitted = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        tw_choices choices = {.state = seed};
        tw_model *model =
            tw_generate(&choices, (tw_generator_options){.max_records = 40, .perf_only = true});
        tw_layout layout = {.container = (pd_container)(seed % 3), .attr_size = 144};
        tw_any_chain(&choices, &layout);
        tw_image image = tw_write(model->recording, &layout);
        read_both_ways(&image);
        tw_image_free(&image);
        tw_model_free(model);
    }
    assert_true(submitted > 200);
}

TEST(long_streams_of_small_and_of_full_records) {
    tw_recording *r = long_recording(SAMPLES, 0);
    static const tw_layout layouts[] = {
        {.chain = TW_CHAIN_81, .level = 1, .push = 2000, .cut = 1000, .rounds_between = true},
        {.chain = TW_CHAIN_81, .level = 1},
        {.chain = TW_CHAIN_81, .level = 0}};
    for (size_t i = 0; i < TW_COUNT(layouts); i++) {
        tw_image image = tw_write(r, &layouts[i]);
        submitted = 0;
        assert_int_equal(read_both_ways(&image), SAMPLES);
        assert_true(submitted > 24);
        tw_image_free(&image);
    }
    tw_free(r);
}

TEST(damage_ahead_of_the_reader_costs_the_same) {
    tw_recording *r = long_recording(SAMPLES / 30, 0);
    tw_layout layout = {
        .chain = TW_CHAIN_81, .level = 1, .push = 3000, .cut = 400, .rounds_between = true};
    tw_choices choices = {.state = 2};
    size_t lossy = 0;
    for (size_t i = 0; i < 60; i++) {
        tw_image image = tw_write(r, &layout);
        tw_buffer *file = &image.parts[0];
        size_t at = image.data_offset + tw_below(&choices, image.data_end - image.data_offset);
        if (i % 3 == 0) file->size = at;
        if (i % 3 == 1) memset(file->data + at, 0, tw_least(100, file->size - at));
        if (i % 3 == 2) file->data[at] ^= 0x10;
        lossy += read_both_ways(&image) < SAMPLES / 30;
        tw_image_free(&image);
    }
    assert_true(lossy >= 30);
    tw_free(r);
}

TEST(parts_take_turns_and_a_run_may_stop_with_tasks_in_hand) {
    tw_recording *r = long_recording(SAMPLES, PARTS);
    tw_image image = tw_write(r, &(tw_layout){.container = PD_CONTAINER_DIRECTORY,
                                              .chain = TW_CHAIN_81,
                                              .level = 1,
                                              .push = 50000,
                                              .cut = 8000});
    pd_job alone = {.command = PD_COMMAND_SCRIPT}, helped = alone;
    helped.options = with_second_thread();
    test_source fresh = test_source_of(&image), sources[] = {fresh, fresh, fresh};
    submitted = 0;
    test_result expected = test_run(&alone, &sources[0], NULL, NULL);
    test_result got = test_run(&helped, &sources[1], NULL, NULL);
    assert_int_equal(got.status, PD_COMPLETE);
    assert_true(tw_same(tw_view(&got.output), tw_view(&expected.output)));
    assert_true(submitted > 2 * PARTS);

    helped.options.limits.max_expansion = 1 << 20;
    test_result stopped = test_run(&helped, &sources[2], NULL, NULL);
    assert_non_null(test_problem(&stopped, "expansion-limit"));
    test_result_free(&expected);
    test_result_free(&got);
    test_result_free(&stopped);
    tw_image_free(&image);
    tw_free(r);
}

TEST(nothing_is_read_ahead_in_a_stream_or_a_wrapper) {
    tw_recording *r = long_recording(100, 0);
    for (int form = 0; form < 3; form++) {
        tw_image image = tw_write(r, &(tw_layout){PD_CONTAINER_PIPE,
                                                  form == 2 ? PD_WRAPPER_GZIP : PD_WRAPPER_NONE,
                                                  .chain = TW_CHAIN_81, .cut = 1000});
        test_source source = test_source_of(&image);
        source.stream = form == 1;
        pd_options options = with_second_thread();
        submitted = 0;
        test_reading reading = test_read(&source, NULL, &options);
        assert_int_equal(submitted > 0, form == 0);
        test_reading_free(&reading);
        tw_image_free(&image);
    }
    tw_free(r);
}

TEST(a_pipe_stream_announces_compression_in_a_feature_record) {
    uint8_t start[16 + 40] = "PERFILE2\x10";
    uint8_t *record = start + 16;
    record[0] = PD_RECORD_HEADER_FEATURE;
    record[6] = 40;
    record[20] = 1; /* zstd */
    for (uint8_t feature = 0; feature < 32; feature++) {
        record[8] = feature;
        assert_int_equal(pd_announces_compression((pd_bytes){start, sizeof start}), feature == 27);
    }
}
