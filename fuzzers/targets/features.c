/* One feature section of any bytes, in a file or a pipe: a bad one costs only itself. The input is
 * a byte of flags, the feature's number, then its body.
 *
 * fuzz: dict=recording max_len=4096 */
#include "harness/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2 || size > 60000) return 0;
    uint32_t feature = data[1];
    /* A pipe carries build ids as records of their own, which `pipe` covers. */
    bool piped = data[0] & 2 && feature != PD_FEATURE_BUILD_ID;
    tw_recording *r = tw_new(data[0] & 1);
    tw_add_event(r, "cpu-clock", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    tw_add_tracepoint(r, "sched:one", 300, "");
    tw_append(tw_feature(r, feature), data + 2, size - 2);
    tw_add_sample(r, &(tw_sample){.pid = 1, .tid = 1, .period = 1});

    tw_image image =
        tw_write(r, &(tw_layout){.container = piped ? PD_CONTAINER_PIPE : PD_CONTAINER_FILE});
    test_reading reading = fuzz_read(test_source_of(&image));
    REQUIRE(reading.samples == 1 || reading.verdict.status == PD_LIMIT,
            "a bad feature costs no sample");
    if (data[0] & 4) {
        pd_job job = {.command = data[0] & 8 ? PD_COMMAND_SUMMARY : PD_COMMAND_RECORDS,
                      .json = data[0] & 16};
        test_result result = fuzz_run(job, test_source_of(&image), NULL, NULL);
        test_result_free(&result);
    }
    test_reading_free(&reading);
    tw_image_free(&image);
    tw_free(r);
    return 0;
}
