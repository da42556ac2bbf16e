/* One sample of any bytes under any layout, between two records that must survive it. The input is
 * a byte of flags, the attr's sample_type (4 bytes), read_format (1), branch_sample_type (3) and
 * register mask (2), then the sample's body.
 *
 * fuzz: dict=recording max_len=2048 */
#include "harness/fuzz.h"

enum { HEAD = 11, LONGEST = 4096 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < HEAD || size > LONGEST) return 0;
    tw_buffer head = {.data = (uint8_t *)data, .size = HEAD};
    tw_recording *r = tw_new(data[0] & 1);
    tw_add_event(r, "any",
                 &(pd_attr){.sample_type = tw_get(&head, 1, 4),
                            .read_format = data[5],
                            .branch_sample_type = tw_get(&head, 6, 3),
                            .sample_regs_user = tw_get(&head, 9, 2),
                            .sample_regs_intr = tw_get(&head, 9, 2) << 48});
    tw_comm(r, 1, 1, "before", false);
    tw_append(tw_begin(r, PD_RECORD_SAMPLE, PD_CPUMODE_USER), data + HEAD, size - HEAD);
    tw_end_bare(r);
    tw_comm(r, 1, 1, "after", false);

    tw_image image = tw_write(r, &(tw_layout){.misalign = data[0] >> 1 & 7, .short_header = true});
    test_reading reading = fuzz_read(test_source_of(&image));
    REQUIRE(reading.record_count && reading.records[0].type == PD_RECORD_COMM,
            "a bad sample costs nothing before it");
    REQUIRE(reading.verdict.status != PD_COMPLETE ||
                (reading.samples == 1 && reading.record_count == 3),
            "no sample is lost in silence");
    if (data[0] & 16) {
        test_result result = fuzz_run((pd_job){.command = PD_COMMAND_RECORDS, .show_memory = true},
                                      test_source_of(&image), NULL, NULL);
        test_result_free(&result);
    }
    test_reading_free(&reading);
    tw_image_free(&image);
    tw_free(r);
    return 0;
}
