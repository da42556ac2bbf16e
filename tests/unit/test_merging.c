/* A merge in the library: its sum, and what it costs. */
#include "support/model/merging.h"

#include "support/host/memory_files.h"
#include "support/unit.h"

TEST(a_merge_is_the_sum_of_its_parts) {
    size_t known = 0;
    for (uint64_t seed = 1; seed <= 400; seed++)
        known +=
            model_check_merge(&(tw_choices){.state = seed}, &(tw_choices){.state = seed << 32});
    assert_in_range(known, 200, 400);
}

struct cost {
    size_t peak, file_calls;
};

/* With lines and inlined functions, so that the program's debug information is read too. */
static struct cost cost_of_merging(pd_command command, size_t count) {
    tw_buffer recording = {0}, program = {0};
    assert_true(test_load(&recording, PD_SOURCE_DIR "/corpus/recordings/example.data"));
    assert_true(test_load(&program, PD_SOURCE_DIR "/corpus/symbols/demo"));
    test_source *sources = calloc(count, sizeof *sources);
    for (size_t i = 0; i < count; i++) sources[i] = test_source_over(tw_view(&recording));
    static tw_job job;
    tw_start_job(&job, command);
    job.settings.job.inlining = PD_INLINE_ON;
    job.settings.job.lines = true;
    test_files files = {.files = {{PD_FILE_ELF, "/opt/demo", tw_view(&program)}}};
    pd_files provider = test_files_provider(&files);
    test_heap heap = {0};
    test_result result = model_run_merge(&job, sources, count, &heap, &provider);
    assert_int_equal(result.status, PD_COMPLETE);
    assert_non_null(memmem(result.output.data, result.output.size, "compare_words", 13));
    test_result_free(&result);
    free(sources);
    tw_release(&recording);
    tw_release(&program);
    return (struct cost){heap.peak, files.calls};
}

TEST(more_recordings_of_one_program_take_no_more_memory_and_no_more_reads_of_its_file) {
    static const pd_command commands[] = {PD_COMMAND_FOLDED, PD_COMMAND_REPORT,
                                          PD_COMMAND_FLAMEGRAPH};
    for (size_t i = 0; i < TW_COUNT(commands); i++) {
        struct cost few = cost_of_merging(commands[i], 2), many = cost_of_merging(commands[i], 200);
        assert_int_equal(many.file_calls, few.file_calls);
        assert_in_range(many.peak, 0, few.peak + (64 << 10));
    }
}
