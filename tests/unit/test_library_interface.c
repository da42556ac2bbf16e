/* The sample iterator, and the defaults of limits. */
#include "common/bytes.h"
#include "support/fixtures/fixture.h"
#include "support/unit.h"

static const char names[] = "9000 10 main\n9010 10 walk\n";

static tw_image two_samples(const tw_layout *layout) {
    tw_recording *r = fixture_new();
    tw_add_build_id(r, "/lib/libc.so", PD_CPUMODE_USER, TW_BYTES("\x12\x34\x56\x78"));
    fixture_sample(r, (tw_sample){.callchain = TW_WORDS(PD_CONTEXT_KERNEL, FIXTURE_KERNEL + 1,
                                                        PD_CONTEXT_USER, 0x9004),
                                  .time = 9000,
                                  .period = 5,
                                  .cpu = 1});
    fixture_sample(
        r, (tw_sample){
               .callchain = TW_WORDS(0x2010, 0x9018, 0x9004), .time = 8000, .period = 7, .cpu = 3});
    tw_image image = tw_write(r, layout);
    tw_free(r);
    return image;
}

static pd_samples *open_samples(test_source *source, test_heap *heap, const pd_options *options,
                                const pd_filter *filter) {
    pd_host host = {.memory = test_heap_memory(heap),
                    .input = test_source_input(source),
                    .files = fixture_jit_map(names)};
    return pd_samples_open(&host, options, filter);
}

static void expect_frame(const pd_stack_frame *frame, const char *function, const char *module,
                         uint64_t position) {
    assert_true(pd_bytes_are(frame->function, function));
    assert_true(pd_bytes_are(frame->module, module));
    assert_int_equal(frame->position, position);
}

TEST(samples_come_in_time_order_with_named_stacks) {
    tw_image image = two_samples(&(tw_layout){0});
    test_source source = test_source_of(&image);
    test_heap heap = {0};
    pd_samples *samples = open_samples(&source, &heap, NULL, NULL);

    const pd_named_sample *sample = pd_samples_next(samples);
    assert_true(pd_bytes_are(sample->event->name, "cycles") &&
                pd_bytes_are(sample->thread_name, "app"));
    assert_true(sample->time == 8000 && sample->period == 7 && sample->cpu == 3 &&
                sample->tid == FIXTURE_PID);
    assert_int_equal(sample->frame_count, 3);
    expect_frame(pd_samples_frame(samples, 0), "", "/lib/libc.so", 0x5010);
    assert_memory_equal(pd_samples_frame(samples, 0)->build_id.data, "\x12\x34\x56\x78", 4);
    expect_frame(pd_samples_frame(samples, 1), "walk", "/tmp/perf-10.map", 0x9018);
    assert_int_equal(pd_samples_frame(samples, 1)->function_start, 0x9010);
    expect_frame(pd_samples_frame(samples, 2), "main", "/tmp/perf-10.map", 0x9004);
    assert_null(pd_samples_frame(samples, 3));

    assert_int_equal(pd_samples_next(samples)->time, 9000);
    assert_true(pd_samples_frame(samples, 0)->is_kernel &&
                !pd_samples_frame(samples, 1)->is_kernel);
    assert_null(pd_samples_next(samples));
    assert_null(pd_samples_next(samples));
    assert_int_equal(pd_reader_status(pd_samples_reader(samples)), PD_COMPLETE);
    pd_samples_close(samples);
    assert_int_equal(heap.held, 0);
    tw_image_free(&image);
}

/* Returns the status, and adds up the periods. */
static pd_status read_all(const tw_image *image, test_heap *heap, pd_limits limits,
                          const pd_filter *filter, uint64_t *period) {
    test_source source = test_source_of(image);
    pd_samples *samples = open_samples(&source, heap, &(pd_options){.limits = limits}, filter);
    *period = 0;
    for (const pd_named_sample *sample; samples && (sample = pd_samples_next(samples));)
        *period += sample->period;
    pd_status status = samples ? pd_reader_status(pd_samples_reader(samples)) : PD_LIMIT;
    pd_samples_close(samples);
    assert_int_equal(heap->held, 0);
    return status;
}

TEST(a_filter_applies_and_any_allocation_may_fail) {
    tw_image image = two_samples(&(tw_layout){0});
    test_heap heap = {0};
    pd_filter filter = {.cpus = {1, {{3, 3}}}};
    uint64_t period;
    assert_int_equal(read_all(&image, &heap, (pd_limits){0}, &filter, &period), PD_COMPLETE);
    assert_int_equal(period, 7);
    for (size_t refused = 1; refused <= heap.requests; refused++)
        assert_int_equal(
            read_all(&image, &(test_heap){.refuse_at = refused}, (pd_limits){0}, &filter, &period),
            PD_LIMIT);
    tw_image_free(&image);
}

TEST(setting_one_limit_leaves_the_others_their_defaults) {
    tw_image image = two_samples(&(tw_layout){.wrapper = PD_WRAPPER_GZIP});
    static const struct {
        pd_limits limits;
        pd_status status;
    } cases[] = {{{.max_memory = 64 << 20}, PD_COMPLETE}, {{.max_expansion = 1 << 20}, PD_COMPLETE},
                 {{.expansion_ratio = 100}, PD_COMPLETE}, {{.max_memory = 100}, PD_LIMIT},
                 {{.max_expansion = 100}, PD_LIMIT},      {{.expansion_ratio = 1}, PD_LIMIT}};
    uint64_t period;
    for (size_t i = 0; i < PD_COUNT_OF(cases); i++)
        assert_int_equal(read_all(&image, &(test_heap){0}, cases[i].limits, NULL, &period),
                         cases[i].status);
    tw_image_free(&image);
}
