#include "support/faults.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/clean_output.h"
#include "support/reading.h"
#include "support/unit.h"

static void add_sound_samples(tw_recording *r, uint64_t first) {
    static const uint64_t frames[] = {PD_CONTEXT_USER, 0x1010, 0x1200};
    for (uint64_t i = first; i < first + HALF; i++)
        tw_add_sample(r, &(tw_sample){.pid = 10,
                                      .tid = 10,
                                      .time = 1000 + i,
                                      .ip = 0x1010,
                                      .period = 1,
                                      .callchain = {frames, TW_COUNT(frames)}});
}

tw_recording *between(fault *f) {
    if (f->begun) return f->r;
    f->begun = true;
    f->r->now = (tw_sample){.pid = 10, .tid = 10, .time = 999};
    tw_comm(f->r, 10, 10, "app", false);
    add_sound_samples(f->r, 0);
    f->mark = f->r->data.size;
    return f->r;
}

tw_buffer *written(fault *f) {
    if (!f->image.part_count) {
        add_sound_samples(between(f), HALF);
        f->image = tw_write(f->r, &f->layout);
    }
    return &f->image.parts[0];
}

size_t middle(fault *f) {
    written(f);
    return f->image.data_offset + f->mark;
}

static test_source source_of(const fault *f) {
    test_source source = test_source_of(&f->image);
    source.chunk = f->chunk;
    source.fail_at = f->fail_at;
    return source;
}

static void expect_verdict(const fault_case *wanted, const test_reading *reading) {
    const test_result *verdict = &reading->verdict;
    bool named =
        wanted->code ? test_problem(verdict, wanted->code) != NULL : !verdict->problem_count;
    for (size_t i = 0; !named && i < verdict->problem_count; i++)
        print_error("%s: %s\n", verdict->problems[i].code, verdict->problems[i].message);
    if (!named) fail_msg("expected %s", wanted->code ? wanted->code : "no problem");
    if (wanted->samples != ANY_NUMBER) assert_int_equal(reading->samples, wanted->samples);
}

static uint64_t count_problems(const test_result *verdict, const char *code) {
    uint64_t count = 0;
    for (size_t i = 0; i < verdict->problem_count; i++)
        if (!strcmp(verdict->problems[i].code, code)) count += verdict->problems[i].count;
    return count;
}

/* Each command comes to the reader's verdict, and no text of theirs has a control character. */
static void run_every_command(const fault *f, pd_status status) {
    for (pd_command command = 0; command < PD_COMMAND_COUNT; command++) {
        test_source source = source_of(f);
        source.twice = command == PD_COMMAND_DIFF;
        test_result result =
            test_run(&(pd_job){.command = command, .options = f->options}, &source, NULL, NULL);
        if (command != PD_COMMAND_REPAIR || result.status == PD_COMPLETE)
            assert_int_equal(result.status, status);
        bool text = command != PD_COMMAND_REPAIR && command != PD_COMMAND_PPROF &&
                    command != PD_COMMAND_FLAMEGRAPH;
        if (text) assert_true(test_is_clean_text(tw_view(&result.output)));
        test_result_free(&result);
    }
}

static void run_fault(void **state) {
    const fault_case *wanted = *state;
    fault f = {.r = tw_new(false), .layout = {.attr_size = FAULT_ATTR_SIZE}};
    tw_add_event(f.r, "cpu-clock",
                 &(pd_attr){.type = PD_TYPE_SOFTWARE, .sample_type = TW_USUAL_FIELDS});
    wanted->build(&f);
    written(&f);

    char path[PD_MAX_PATH];
    const char *directory = getenv("FAULT_INPUTS");
    if (directory && !f.image.is_directory) {
        (void)snprintf(path, sizeof path, "%s/%s", directory, wanted->name);
        assert_true(tw_save(&f.image, path));
    }

    test_source source = source_of(&f);
    test_reading reading = test_read(&source, NULL, &f.options);
    expect_verdict(wanted, &reading);
    if (f.occurrences)
        assert_int_equal(count_problems(&reading.verdict, wanted->code), f.occurrences);
    run_every_command(&f, reading.verdict.status);
    test_reading_free(&reading);
    tw_image_free(&f.image);
    tw_free(f.r);
}

void add_fault(int line, const fault_case *added) {
    test_register(line, (struct CMUnitTest){.name = added->name,
                                            .test_func = run_fault,
                                            .initial_state = (void *)added});
}
