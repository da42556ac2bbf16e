/* One record or feature of any bytes, among sound records that must survive it. Its sizes, counts
 * and ids are swept through their low values: all of them in a seed, and now and then one in any
 * other input. harness/body.h gives the form of the input.
 *
 * fuzz: dict=recording max_len=4096 */
#include "harness/body.h"
#include "harness/fuzz.h"

enum { LONGEST = 8192, SWEPT_BYTES = 160 };

static tw_image with_feature(tw_recording *r, const tw_buffer *input, size_t *start) {
    uint32_t feature = input->data[BODY_NUMBER];
    /* A pipe carries build ids as records of their own. */
    bool piped = input->data[BODY_FLAGS] & BODY_IS_PIPED && feature != PD_FEATURE_BUILD_ID;
    tw_add_event(r, "cpu-clock", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    tw_add_event(r, "sched:one",
                 &(pd_attr){PD_TYPE_TRACEPOINT, .config = 300, .sample_type = TW_USUAL_FIELDS});
    tw_append(tw_feature(r, feature), input->data + BODY_START, input->size - BODY_START);
    tw_add_sample(r, &(tw_sample){.pid = 1, .tid = 1, .period = 1});
    tw_image image =
        tw_write(r, &(tw_layout){piped ? PD_CONTAINER_PIPE : PD_CONTAINER_FILE, .attr_size = 64});
    *start = image.feature_offsets[feature];
    return image;
}

static tw_image with_record(tw_recording *r, const tw_buffer *input, size_t *start) {
    uint32_t type = input->data[BODY_NUMBER];
    if (type >= BODY_SIMPLEPERF_TYPES)
        type += PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL - BODY_SIMPLEPERF_TYPES;
    tw_add_event(r, "any",
                 &(pd_attr){.sample_type = tw_get(input, BODY_SAMPLE_TYPE, 4),
                            .read_format = input->data[BODY_READ_FORMAT],
                            .branch_sample_type = tw_get(input, BODY_BRANCH_TYPE, 3),
                            .sample_regs_user = tw_get(input, BODY_REGISTERS, 2),
                            .sample_regs_intr = tw_get(input, BODY_REGISTERS, 2) << 48});
    tw_comm(r, 1, 1, "before", false);
    tw_buffer *body = tw_begin(r, type, (uint16_t)(input->data[BODY_MISC] << 8 | PD_CPUMODE_USER));
    *start = body->size;
    tw_append(body, input->data + BODY_START, input->size - BODY_START);
    tw_end_bare(r);
    tw_comm(r, 1, 1, "after", false);
    tw_image image = tw_write(
        r, &(tw_layout){.misalign = input->data[BODY_FLAGS] >> 4 & 7, .short_header = true});
    *start += image.data_offset;
    return image;
}

/* Frees the reading. */
static void require_others_kept(test_reading reading, const tw_buffer *input) {
    pd_status status = reading.verdict.status;
    if (input->data[BODY_FLAGS] & BODY_IS_FEATURE) {
        REQUIRE(reading.samples == 1 || status == PD_LIMIT, "a bad feature costs no sample");
    } else {
        REQUIRE(reading.record_count && reading.records[0].type == PD_RECORD_COMM,
                "a bad record costs nothing before it");
        REQUIRE(status != PD_COMPLETE || input->data[BODY_NUMBER] >= PD_RECORD_HEADER_ATTR ||
                    reading.record_count == 3,
                "no record is lost in silence");
    }
    test_reading_free(&reading);
}

static void sweep(const tw_image *image, uint8_t *byte, const tw_buffer *input) {
    pd_options options = fuzz_options();
    uint8_t original = *byte;
    for (*byte = 0; *byte <= FUZZ_HIGHEST_SWEPT; ++*byte) {
        test_source source = test_source_of(image);
        require_others_kept(test_read(&source, NULL, &options), input);
    }
    *byte = original;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < BODY_START || size > LONGEST) return 0;
    const tw_buffer input = {.data = (uint8_t *)data, .size = size};
    tw_recording *r = tw_new(data[BODY_FLAGS] & BODY_BIG_ENDIAN);
    size_t start;
    tw_image image =
        (data[BODY_FLAGS] & BODY_IS_FEATURE ? with_feature : with_record)(r, &input, &start);
    require_others_kept(fuzz_read(test_source_of(&image)), &input);

    tw_choices choices = {.state = fuzz_hash_of_body(tw_view(&input))};
    bool sweeps_all = tw_get(&input, BODY_HASH, 2) == choices.state;
    pd_bytes swept = {data + BODY_START, tw_least(size - BODY_START, SWEPT_BYTES)};
    size_t chosen = tw_one_in(&choices, 16) ? fuzz_find_small_number(&choices, swept) : SIZE_MAX;
    for (size_t at = 0; at < swept.size; at++)
        if (sweeps_all ? fuzz_is_small_number(swept, at) : at == chosen)
            sweep(&image, image.parts[0].data + start + at, &input);
    if (data[BODY_FLAGS] & BODY_RUNS_JOB)
        fuzz_run_any_job(test_source_of(&image), &choices, JOB_FOR_ALL, NULL);
    tw_image_free(&image);
    tw_free(r);
    return 0;
}
