/* Runs any job on any input. */
#include "common/keys.h"
#include "harness/fuzz.h"
#include "support/model/forms.h"

unsigned fuzz_stack_commands(void) {
    return job_option_named(job_options, "inline")->commands;
}

pd_job fuzz_any_job(tw_choices *choices, unsigned commands) {
    static tw_job drawn;
    tw_draw_job(&drawn, choices, commands, NULL);
    return drawn.settings.job;
}

void fuzz_require_forms_agree(pd_job job, test_source source, pd_bytes unpacked,
                              const pd_files *files) {
    test_result forms[2];
    bool is_script = job.command == PD_COMMAND_SCRIPT, are_whole = true;
    for (size_t i = 0; i < TW_COUNT(forms); i++) {
        job.json = i;
        forms[i] = unpacked.size ? fuzz_run_unpacking(job, source, unpacked, NULL)
                                 : fuzz_run(job, source, NULL, files);
        are_whole &= forms[i].status != PD_LIMIT && (!is_script || forms[i].status != PD_INVALID);
    }
    if (are_whole)
        (is_script ? model_compare_shown_records
                   : model_compare_summaries)(&job, test_output(&forms[0]), test_output(&forms[1]));
    for (size_t i = 0; i < TW_COUNT(forms); i++) test_result_free(&forms[i]);
    model_forget();
}

static bool has_text_to_compare(const pd_job *job) {
    return !job->json && (job->command == PD_COMMAND_SUMMARY || job->command == PD_COMMAND_CHECK ||
                          tw_shows_records(job));
}

void fuzz_run_any_job(test_source source, tw_choices *choices, unsigned commands,
                      const pd_files *files) {
    pd_job job = fuzz_any_job(choices, commands);
    source.twice = tw_takes_second_input(&job, choices);
    if (tw_one_in(choices, 8)) {
        fuzz_require_same_output(job, source, files);
        return;
    }
    if (has_text_to_compare(&job) && !tw_one_in(choices, 4)) {
        fuzz_require_forms_agree(job, source, (pd_bytes){0}, files);
        return;
    }
    test_result result = fuzz_run(job, source, choices, files);
    (void)fuzz_require_well_formed(&job, source.twice && !tw_merges(&job), &result);
    test_result_free(&result);
}

void fuzz_require_records_listed(test_source source) {
    test_result result = fuzz_run((pd_job){.command = PD_COMMAND_RECORDS}, source, NULL, NULL);
    pd_options options = fuzz_options();
    test_reading reading = test_read(&source, NULL, &options);
    const char *rest = test_output(&result);
    bool met_limit = result.status == PD_LIMIT || reading.verdict.status == PD_LIMIT ||
                     test_problem(&result, "write-failed");
    for (size_t i = 0; i < reading.record_count && !met_limit; i++) {
        const test_seen *record = &reading.records[i];
        const char *place = MODEL_TEXT(
            record->part == PD_MAIN_PART ? ""
                                         : MODEL_TEXT(", \"part\": ", model_decimal(record->part)),
            ", \"offset\": ", model_decimal(record->offset),
            record->compressed ? ", \"compressed\": true" : "", ", \"size\": ");
        const char *found = strchr(rest, ',');
        REQUIRE(found && !strncmp(found, place, strlen(place)),
                "each record is listed with its place");
        rest = strchr(found, '\n') + 1;
    }
    REQUIRE(met_limit || (!*rest && result.status == reading.verdict.status),
            "records lists no more than the reader gives, with the same verdict");
    test_reading_free(&reading);
    test_result_free(&result);
    model_forget();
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
