/* Any format text with any RAW data: the sample is kept, and its fields make valid JSON. The input
 * is a byte of flags, the text, a NUL, then the data.
 *
 * fuzz: dict=tracepoint max_len=4096 */
#include "harness/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 1 || size > 60000) return 0;
    pd_bytes raw = {data + 1, size - 1};
    tw_recording *r = tw_new(data[0] & 1);
    tw_add_tracepoint(r, "sched:one", 300, "")->format = fuzz_take_until(&raw, TW_BYTES("\0"));
    if (data[0] & 2) tw_feature(r, PD_FEATURE_EVENT_DESC); /* so the name comes from the format */
    tw_add_sample(r, &(tw_sample){.pid = 1, .tid = 1, .raw = raw, .raw_unpadded = data[0] & 4});

    tw_image image = tw_write(r, &(tw_layout){0});
    test_reading reading = fuzz_read(test_source_of(&image));
    REQUIRE(reading.samples == 1, "a bad format costs no sample");
    pd_job job = {.command = data[0] & 8 ? PD_COMMAND_SCRIPT : PD_COMMAND_RECORDS};
    test_result result = fuzz_run(job, test_source_of(&image), NULL, NULL);
    test_result_free(&result);
    test_reading_free(&reading);
    tw_image_free(&image);
    tw_free(r);
    return 0;
}
