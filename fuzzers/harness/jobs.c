/* Runs any job on any input. */
#include "common/keys.h"
#include "harness/fuzz.h"

unsigned fuzz_stack_commands(void) {
    return job_option_named(job_options, "inline")->commands;
}

pd_job fuzz_any_job(tw_choices *choices, unsigned commands) {
    static tw_job drawn;
    tw_draw_job(&drawn, choices, commands, NULL);
    return drawn.settings.job;
}

void fuzz_run_any_job(test_source source, tw_choices *choices, unsigned commands,
                      const pd_files *files) {
    pd_job job = fuzz_any_job(choices, commands);
    source.twice = tw_takes_second_input(&job, choices);
    if (tw_one_in(choices, 8)) {
        fuzz_require_same_output(job, source, files);
        return;
    }
    test_result result = fuzz_run(job, source, choices, files);
    (void)fuzz_require_well_formed(&job, source.twice && !tw_merges(&job), &result);
    test_result_free(&result);
}

/* The number of samples that the library's iterator gives. */
static uint64_t iterate_and_count(pd_job job, test_source source, const pd_files *files) {
    test_heap heap = {0};
    job.options = fuzz_options();
    pd_host host = {
        .memory = test_heap_memory(&heap), .input = test_source_input(&source), .files = *files};
    pd_samples *samples = pd_samples_open_job(&job, &host);
    uint64_t count = 0;
    for (const pd_named_sample *sample; (sample = pd_samples_next(samples)); count++) {
        pd_value value;
        for (size_t key = 0; key < PD_KEY_COUNT; key++)
            REQUIRE(!pd_samples_key(samples, pd_keys[key].name, &value) || key != PD_KEY_thread ||
                        pd_bytes_equal(value.bytes, sample->thread_name),
                    "the key thread is the sample's thread");
        REQUIRE(pd_samples_frame(samples, sample->frame_count - 1) &&
                    !pd_samples_frame(samples, sample->frame_count),
                "a sample has as many frames as it says, and at least one");
    }
    if (pd_reader_status(pd_samples_reader(samples)) == PD_LIMIT) count = FUZZ_NOT_COUNTED;
    pd_samples_close(samples);
    REQUIRE(heap.held == 0, "the iterator frees all that it allocated");
    return count;
}

/* folded shows one event, and the flame graph adds those that are worked out. */
void fuzz_require_counts_agree(test_source source, tw_choices *choices, const pd_files *files) {
    pd_job job = fuzz_any_job(choices, JOB_FOR(SCRIPT) | JOB_FOR(FOLDED) | JOB_FOR(PPROF) |
                                           JOB_FOR(FLAMEGRAPH));
    job.weigh_by_samples = true;
    job.hides_callchains = false;
    test_result result = fuzz_run(job, source, NULL, files);
    uint64_t count = fuzz_require_well_formed(&job, false, &result);
    test_result_free(&result);
    if (tw_merges(&job)) return; /* the iterator does not */
    uint64_t iterated = iterate_and_count(job, source, files);
    if (count == FUZZ_NOT_COUNTED || iterated == FUZZ_NOT_COUNTED) return;
    REQUIRE(job.command == PD_COMMAND_FOLDED ? count <= iterated && !count == !iterated
            : job.command == PD_COMMAND_FLAMEGRAPH && !job.filter.event[0] ? count >= iterated
                                                                           : count == iterated,
            "an output holds the samples that the iterator gives");
}
