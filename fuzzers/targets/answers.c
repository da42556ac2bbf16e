/* Any job on a generated recording gives the values that the reference model has. The input is a
 * script of choices: first for the job, and then for the recording.
 *
 * fuzz: seeds=scripts max_len=1024 use_counters=0 tiny=1 */
#include "harness/odd_recording.h"
#include "support/model/check.h"
#include "support/model/merging.h"

enum { JOB_SCRIPT = 32 };

/* A run that met a fault may end early, or give up debug information and say so. */
static bool is_whole(const test_result *result) {
    return result->status == PD_COMPLETE && !fuzz_gave_up_symbols(result);
}

static void ask_about_story(tw_choices *for_job, tw_choices *for_recording) {
    size_t way = tw_below(for_job, 8);
    bool may_fail = way == 7;
    model_trial *trial = model_draw_trial(for_job, for_recording);
    pd_job job = *trial->job;
    job.options.seed = way;
    job.options.no_fast_paths = way == 6;
    test_result result = fuzz_run(job, trial->source, may_fail ? for_job : NULL, &trial->files);
    if (!may_fail || is_whole(&result)) model_check(trial, &result, fuzz_is_tiny());
    test_result_free(&result);
    model_end_trial(trial);
}

static void ask_about_odd_recording(tw_choices *for_job, tw_choices *for_recording) {
    tw_image image = fuzz_odd_recording(for_recording);
    pd_files files = fuzz_jit_map();
    if (tw_one_in(for_job, 3))
        fuzz_require_counts_agree(test_source_of(&image), for_job, &files);
    else
        fuzz_run_any_job(test_source_of(&image), for_job, JOB_FOR_ALL, &files);
    tw_image_free(&image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    pd_bytes rest = {data, size};
    tw_choices for_job = fuzz_take_script(&rest, JOB_SCRIPT);
    tw_choices for_recording = fuzz_take_script(&rest, SIZE_MAX);
    size_t kind = tw_below(&for_job, 8);
    if (kind == 7)
        model_check_listing(&for_job, &for_recording);
    else if (kind == 5)
        (void)model_check_merge(&for_job, &for_recording);
    else if (kind == 6)
        ask_about_odd_recording(&for_job, &for_recording);
    else
        ask_about_story(&for_job, &for_recording);
    return 0;
}
