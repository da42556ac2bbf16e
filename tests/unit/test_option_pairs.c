/* Every command with every pair of its options, on the corpus's recordings. An option that works
 * alone has crashed beside another, so each pair must give a clean result. */
#include <glob.h>

#include "support/checks/clean_output.h"
#include "support/generator/jobs.h"
#include "support/host/memory_files.h"
#include "support/unit.h"
#include "timeline/events.h"

enum { MOST_RECORDINGS = 32 };

static tw_buffer recordings[MOST_RECORDINGS], program;
static size_t recording_count;

static int load(void **state) {
    (void)state;
    glob_t found;
    if (glob(PD_SOURCE_DIR "/corpus/recordings/*.data", 0, NULL, &found)) return -1;
    bool is_loaded = test_load(&program, PD_SOURCE_DIR "/corpus/symbols/demo");
    for (; recording_count < tw_least(found.gl_pathc, MOST_RECORDINGS); recording_count++)
        is_loaded &= test_load(&recordings[recording_count], found.gl_pathv[recording_count]);
    globfree(&found);
    return is_loaded ? 0 : -1;
}

static int unload(void **state) {
    (void)state;
    while (recording_count) tw_release(&recordings[--recording_count]);
    tw_release(&program);
    return 0;
}

AROUND_ALL_TESTS(load, unload)

static bool is_clean(const pd_job *job, const test_result *result) {
    pd_bytes output = tw_view(&result->output);
    if (result->status == PD_INVALID) return result->problem_count; /* such as no-such-function */
    if (result->status != PD_COMPLETE) return false;
    switch (job_format_of(job)) {
    case JOB_TEXT: return test_is_clean_text(output);
    case JOB_JSON: return !output.size || test_is_json_lines(output);
    default: return output.size;
    }
}

static void expect_clean_result(const tw_job *drawn, size_t recording, tw_choices *choices) {
    const pd_job *job = &drawn->settings.job;
    test_files files = {.files = {{PD_FILE_ELF, "/opt/demo", tw_view(&program)}}};
    pd_files provider = test_files_provider(&files);
    test_source source = test_source_over(tw_view(&recordings[recording]));
    source.twice = tw_takes_second_input(job, choices);
    test_result result = test_run(job, &source, NULL, &provider);
    if (!is_clean(job, &result) || files.open_count) {
        tw_print_job(drawn);
        fail_msg("that job fails on recording %zu, with status %d", recording, result.status);
    }
    test_result_free(&result);
}

/* A pair of one option with itself gives it twice. */
TEST(every_pair_of_options_gives_a_clean_result) {
    static tw_job job;
    tw_choices choices = {.state = 1};
    size_t pairs = 0;
    for (pd_command command = 0; command < PD_COMMAND_COUNT; command++)
        for (const job_option *a = job_options; a->name; a++)
            for (const job_option *b = a; b->name && tw_is_drawn(command, a); b++) {
                if (!tw_is_drawn(command, b)) continue;
                tw_start_job(&job, command);
                size_t tries = 0;
                while (!tw_add_option(&job, a, &choices, NULL)) assert_true(++tries < 100);
                for (tries = 8; tries && !tw_add_option(&job, b, &choices, NULL);) tries--;
                for (size_t i = 0; i < recording_count; i++) expect_clean_result(&job, i, &choices);
                pairs++;
            }
    assert_true(pairs > 500);
}

TEST(every_command_takes_every_event_that_is_worked_out) {
    static tw_job job;
    const job_option *event = job_option_named(job_options, "event");
    for (pd_command command = 0; command < PD_COMMAND_COUNT; command++)
        for (size_t i = 0; i < PD_PRODUCER_COUNT && job_takes(command, event); i++)
            for (size_t recording = 0; recording < recording_count; recording++) {
                tw_start_job(&job, command);
                const char *name = (const char *)pd_producers[i]->event.name.data;
                assert_null(job_set_option(&job.settings, event, name));
                expect_clean_result(&job, recording, &(tw_choices){0});
            }
}
