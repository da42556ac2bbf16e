/* Samples pass through reading, ordering and adding up in batches. These recordings have runs that
 * fill many batches, and everything that must end one. Their plain twins give the right answers. */
#include <stdio.h>
#include <string.h>

#include "support/host/memory_host.h"
#include "support/unit.h"

enum {
    FEWEST_FIELDS = PD_SAMPLE_IP | PD_SAMPLE_TID | PD_SAMPLE_TIME,
    SAMPLES = 3000,
    PID = 10,
    CPUS = 3,
    LONGEST_CALLCHAIN = 90
};

static const uint64_t field_sets[] = {
    FEWEST_FIELDS | PD_SAMPLE_IDENTIFIER, TW_USUAL_FIELDS, TW_USUAL_FIELDS | PD_SAMPLE_RAW,
    FEWEST_FIELDS | PD_SAMPLE_ID | PD_SAMPLE_CALLCHAIN, TW_USUAL_FIELDS | PD_SAMPLE_ADDR};

/* Callchains repeat, and many differ in one word alone. */
static tw_words draw_callchain(tw_choices *c, uint64_t *words) {
    size_t count = tw_below(c, tw_one_in(c, 8) ? LONGEST_CALLCHAIN : 10);
    for (size_t i = 0; i < count; i++) words[i] = i ? 0x1000 + i : PD_CONTEXT_USER;
    if (count > 1) words[1 + tw_below(c, count - 1)] = 0x2000 + 0x1000 * tw_below(c, 2);
    if (count > 3 && tw_one_in(c, 100)) words[count - 2] = PD_CONTEXT_USER_DEFERRED;
    return (tw_words){words, count};
}

static void add_rare_record(tw_recording *r, tw_choices *c) {
    static const char *const names[] = {"one", "two", "three"};
    switch (tw_below(c, 4)) {
    case 0: tw_mmap(r, PID, 0x2000 + 0x1000 * tw_below(c, 2), 0x1000, 0, TW_ANY(c, names)); break;
    case 1: tw_mmap(r, -1, 0x9000, 0x1000, 0, TW_ANY(c, names)); break;
    case 2: tw_comm(r, PID, PID, TW_ANY(c, names), false); break;
    default: tw_round(r);
    }
}

/* Each CPU writes a run in turn. Their times overlap, and are often equal. */
static tw_recording *draw_recording(tw_choices *c, size_t event_count, uint64_t fields) {
    tw_recording *r = tw_new(false);
    for (size_t i = 0; i < event_count; i++)
        tw_add_event(r, i ? "cycles" : "cpu-clock",
                     &(pd_attr){.sample_type = tw_one_in(c, 8) ? TW_USUAL_FIELDS : fields});
    tw_mmap(r, PID, 0x1000, 0x1000, 0, "/bin/app");
    uint64_t times[CPUS] = {0}, words[LONGEST_CALLCHAIN];
    for (size_t i = 0, cpu = 0; i < SAMPLES; i++) {
        if (tw_one_in(c, 200)) cpu = tw_below(c, CPUS);
        r->part = (uint32_t)cpu + 1;
        r->now.time = 1000 + (times[cpu] += tw_below(c, 3));
        if (tw_one_in(c, 150)) add_rare_record(r, c);
        tw_add_sample(r, &(tw_sample){.event = (uint32_t)tw_below(c, event_count),
                                      .misc = tw_one_in(c, 9) ? PD_CPUMODE_KERNEL : 0,
                                      .pid = PID,
                                      .tid = PID + 128 * (int32_t)tw_below(c, 3),
                                      .cpu = (int32_t)cpu,
                                      .time = tw_one_in(c, 300) ? 0 : r->now.time,
                                      .ip = 0x1000 * (1 + tw_below(c, 9)),
                                      .period = 1 + tw_below(c, 1000),
                                      .callchain = draw_callchain(c, words),
                                      .raw = TW_BYTES("data")});
    }
    return r;
}

static test_result run(const tw_image *image, pd_job job, bool stream) {
    test_source source = test_source_of(image);
    source.stream = source.no_spool = stream;
    return test_run(&job, &source, NULL, NULL);
}

/* Returns whether the run had to give up the order of time. */
static bool expect_same_as_twin(const tw_image *image, pd_job job, bool stream) {
    test_result fast = run(image, job, stream);
    job.options.no_fast_paths = true;
    test_result plain = run(image, job, stream);
    assert_int_equal(plain.status, PD_COMPLETE);
    assert_int_equal(fast.status, PD_COMPLETE);
    assert_true(plain.output.size && tw_same(tw_view(&fast.output), tw_view(&plain.output)));
    assert_int_equal(fast.problem_count, plain.problem_count);
    for (size_t i = 0; i < plain.problem_count; i++) {
        assert_string_equal(fast.problems[i].message, plain.problems[i].message);
        assert_int_equal(fast.problems[i].count, plain.problems[i].count);
    }
    const pd_problem *disorder = test_problem(&fast, "out-of-order");
    bool overflowed = disorder && strstr(disorder->message, "memory limit");
    test_result_free(&fast);
    test_result_free(&plain);
    return overflowed;
}

TEST(batches_change_no_result) {
    static const tw_layout layouts[] = {{.container = PD_CONTAINER_FILE},
                                        {.container = PD_CONTAINER_DIRECTORY},
                                        {.container = PD_CONTAINER_PIPE, .chain = TW_CHAIN_83}};
    static const pd_job jobs[] = {{.command = PD_COMMAND_CHECK, .json = true},
                                  {.command = PD_COMMAND_FOLDED},
                                  {.command = PD_COMMAND_SCRIPT},
                                  {.command = PD_COMMAND_PPROF}};
    tw_choices c = {.state = 1};
    for (size_t i = 0; i < TW_COUNT(field_sets) * TW_COUNT(layouts); i++) {
        tw_recording *r = draw_recording(&c, 1 + i % 2, field_sets[i % TW_COUNT(field_sets)]);
        tw_image image = tw_write(r, &layouts[i % TW_COUNT(layouts)]);
        for (size_t job = 0; job < TW_COUNT(jobs); job++)
            expect_same_as_twin(&image, jobs[job], false);
        tw_image_free(&image);
        tw_free(r);
    }
}

/* Which samples leave the queue early depends on the very sample at which it overflows. */
TEST(a_stream_overflows_at_the_same_sample) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cpu-clock", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    for (uint64_t time = 30000; time > 0; time--)
        tw_add_sample(r, &(tw_sample){.pid = PID, .tid = PID, .time = time * 1000, .period = 1});
    tw_image image = tw_write(r, &(tw_layout){.container = PD_CONTAINER_PIPE});
    pd_job job = {.command = PD_COMMAND_SCRIPT, .options.limits.max_memory = 3 << 20};
    assert_true(expect_same_as_twin(&image, job, true));
    tw_image_free(&image);
    tw_free(r);
}

/* The kernel's maps belong to no process, yet what is cached for each process must expire. */
TEST(a_new_map_of_the_kernel_holds_from_the_next_sample_on) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cpu-clock", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    tw_comm(r, PID, PID, "app", false);
    tw_comm(r, PID + 1, PID + 1, "app", false);
    tw_sample sample = {.misc = PD_CPUMODE_KERNEL, .ip = 0x9000, .period = 1};
    for (r->now.time = 1; r->now.time <= 300; r->now.time++) {
        if (r->now.time == 1) tw_mmap(r, -1, 0x9000, 0x1000, 0, "/lib/modules/one.ko");
        if (r->now.time == 101) tw_mmap(r, -1, 0x9000, 0x1000, 0, "/lib/modules/two.ko");
        sample.time = r->now.time;
        sample.pid = sample.tid = PID + (int32_t)(sample.time % 2);
        tw_add_sample(r, &sample);
    }
    tw_image image = tw_write(r, &(tw_layout){0});
    test_result result = run(&image, (pd_job){.command = PD_COMMAND_FOLDED}, false);
    assert_string_equal(test_output(&result), "app;[one] 100\napp;[two] 200\n");
    test_result_free(&result);
    tw_image_free(&image);
    tw_free(r);
}

/* Sample 100 has unpadded RAW data, if it has any. The callchain of sample 200 claims more words
 * than its record has. */
static void expect_faults_found(uint64_t fields) {
    enum { CALLCHAIN_AT = 8 + 6 * 8 };
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cpu-clock", &(pd_attr){.sample_type = fields});
    for (uint64_t i = 1; i <= 300; i++)
        tw_add_sample(r, &(tw_sample){.time = i,
                                      .period = i,
                                      .callchain = TW_WORDS(0x1000),
                                      .raw = i == 100 ? TW_BYTES("odd") : TW_BYTES("data"),
                                      .raw_unpadded = i == 100});
    tw_set(&r->data, r->records[199].offset + CALLCHAIN_AT, 8, 9);
    tw_image image = tw_write(r, &(tw_layout){0});
    test_result result = run(&image, (pd_job){.command = PD_COMMAND_CHECK, .json = true}, false);
    assert_int_equal(result.status, PD_DAMAGED);
    if (fields & PD_SAMPLE_RAW) assert_non_null(test_problem(&result, "unpadded-raw"));
    char totals[64];
    snprintf(totals, sizeof totals, "\"samples\": 299, \"period\": %d}", 300 * 301 / 2 - 200);
    assert_non_null(strstr(test_output(&result), totals));
    test_result_free(&result);
    tw_image_free(&image);
    tw_free(r);
}

TEST(a_sample_in_a_batch_is_checked_like_any_other) {
    expect_faults_found(TW_USUAL_FIELDS);
    expect_faults_found(TW_USUAL_FIELDS | PD_SAMPLE_RAW);
}
