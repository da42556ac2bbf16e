/* The files that a worker prepares for a confined perf. The input lists the members of a bundle, as
 * for the target `bundle`. The output must be a whole series, in which no file comes twice, each is
 * listed under a build id that the recording has, and the recording is complete.
 *
 * fuzz: dict=bundle max_len=4000 */
#include "common/perf_files.h"

#include "common/cursor.h"
#include "harness/fuzz.h"
#include "harness/members.h"

static const pd_bytes archive = {(const uint8_t *)"PK\3\4 stands for an archive", 26};

static bool gave_output(const test_result *result) {
    return result->status == PD_COMPLETE || result->status == PD_DAMAGED;
}

static pd_perf_file_header take_header(pd_cursor *series) {
    pd_perf_file_header header = {0};
    pd_copy_into(&header, sizeof header, pd_take_bytes(series, sizeof header));
    REQUIRE(!series->failed, "each file has the size that its header says");
    return header;
}

static pd_bytes recording_in(pd_cursor series) {
    for (pd_perf_file_header header; (header = take_header(&series)).role != PD_PERF_RECORDING;)
        pd_skip(&series, header.size);
    return pd_rest(&series);
}

static void require_no_twin(pd_cursor later, const pd_perf_file_header *earlier) {
    for (pd_perf_file_header header; (header = take_header(&later)).role != PD_PERF_RECORDING;) {
        REQUIRE(header.role != earlier->role || header.build_id_size != earlier->build_id_size ||
                    memcmp(header.build_id, earlier->build_id, header.build_id_size) != 0,
                "no file comes twice");
        pd_skip(&later, header.size);
    }
}

static void check_files(pd_cursor series, pd_bytes recording, bool has_lost_ids) {
    for (pd_perf_file_header header; (header = take_header(&series)).role != PD_PERF_RECORDING;) {
        pd_bytes file = pd_take_bytes(&series, header.size);
        REQUIRE(header.role < PD_PERF_ROLE_COUNT && header.build_id_size >= PD_PERF_SHORTEST_ID &&
                    header.build_id_size <= PD_MAX_BUILD_ID,
                "a header is valid");
        REQUIRE(header.role == PD_PERF_KALLSYMS || header.role == PD_PERF_MODULE_LIST ||
                    pd_starts_with(file, "\177ELF"),
                "a program is an ELF file, and is not compressed");
        require_no_twin(series, &header);
        REQUIRE(has_lost_ids ||
                    memmem(recording.data, recording.size, header.build_id, header.build_id_size),
                "the recording has each file's build id");
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static fuzz_members members;
    fuzz_parse_members(&members, fuzz_split(data, size).bytes);
    tw_buffer bundle = fuzz_unpacked_bundle(&members, (pd_index_trailer){.format = "tar"}, false);
    pd_job job = {.command = PD_COMMAND_REPAIR, .settings = PD_SETTING_FOR_PERF "\0"};
    test_result result = fuzz_run_unpacking(job, test_source_over(archive), tw_view(&bundle), NULL);
    if (gave_output(&result)) {
        pd_cursor series = pd_cursor_over(tw_view(&result.output), false);
        pd_bytes recording = recording_in(series);
        /* repair lists no build id for a file with the name that an old perf garbled. */
        bool has_lost_ids =
            test_problem(&result, "repair-dropped") || memmem(data, size, "nel.kallsyms]\n", 14);
        check_files(series, recording, has_lost_ids);
        test_result checked = fuzz_run((pd_job){.command = PD_COMMAND_CHECK},
                                       test_source_over(recording), NULL, NULL);
        REQUIRE(checked.status == PD_COMPLETE || checked.status == PD_LIMIT,
                "the recording is complete");
        test_result_free(&checked);
    }
    test_result_free(&result);
    tw_release(&bundle);
    return 0;
}
