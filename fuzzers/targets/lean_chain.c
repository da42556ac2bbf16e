/* Any bytes as the zstd stream of a recording, cut anywhere into records of type 81 or 83, decoded
 * once. The framing around them is always right, so every input gets into the stream.
 *
 * fuzz: dict=recording max_len=8192 use_counters=0 */
#include "harness/lean.h"
#include "support/writer/writer_zstd.h"

/* The header and attr of a pipe stream, which are the same for every input. */
static pd_bytes opening(void) {
    static tw_image image;
    if (!image.part_count) {
        tw_recording *r = tw_new(false);
        tw_add_event(r, "cycles", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
        for (size_t i = 0; i < PD_FEATURE_COUNT; i++) r->has_feature[i] = false;
        image = tw_write(r, &(tw_layout){.container = PD_CONTAINER_PIPE});
        tw_free(r);
    }
    return tw_view(&image.parts[0]);
}

static void add_compressed_record(tw_buffer *file, pd_bytes payload, bool second_type) {
    size_t padding = second_type ? -payload.size % 8 : 0;
    size_t size = (second_type ? 16 : 8) + payload.size + padding;
    TW_PUT(file, "422", second_type ? PD_RECORD_COMPRESSED2 : PD_RECORD_COMPRESSED, 0, size);
    if (second_type) tw_uint(file, 8, payload.size);
    tw_append(file, payload.data, payload.size);
    tw_append(file, "\0\0\0\0\0\0\0", padding);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    /* Bytes that are not zstd are stored in a frame, and so are read as records. */
    tw_buffer stream = {0}, file = {0};
    if (input.bytes.size && data[0] == 0x28)
        tw_append(&stream, data, input.bytes.size);
    else
        tw_zstd_flush(&(tw_zstd){0}, &stream, input.bytes);

    pd_bytes start = opening();
    tw_append(&file, start.data, start.size);
    bool second_type = tw_one_in(&input.choices, 2);
    size_t longest = 1 + stream.size / 32 + tw_below(&input.choices, 4096);
    for (size_t at = 0, piece; at < stream.size; at += piece) {
        piece = tw_least(1 + tw_below(&input.choices, tw_least(longest, 60000)), stream.size - at);
        add_compressed_record(&file, (pd_bytes){stream.data + at, piece}, second_type);
    }
    fuzz_read_once(test_source_over(tw_view(&file)), &input.choices);
    tw_release(&stream);
    tw_release(&file);
    return 0;
}
