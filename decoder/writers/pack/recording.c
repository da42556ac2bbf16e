/* Copies the recording into the bundle as it is, damage and all. */
#include <inttypes.h>
#include <stdio.h>

#include "container/raw_input.h"
#include "writers/pack/pack.h"

struct part {
    pd_raw_input raw;
    uint32_t index;
    uint64_t end;
};

/* The second reading ends where the first one did, so the file may grow meanwhile. */
static void copy_part(void *context, pd_out *out) {
    struct part *part = context;
    uint8_t bytes[PD_COPY_STEP];
    uint64_t offset = 0;
    for (size_t count = 1; offset < part->end && count; offset += count) {
        count = pd_raw_read(&part->raw, part->index, offset, bytes,
                            pd_clamp(part->end - offset, sizeof bytes));
        pd_out_bytes(out, pd_bytes_at(bytes, count));
    }
    part->end = offset;
}

void pd_pack_recording(pd_tar *tar, const pd_input *input, pd_wrapper wrapper) {
    static const char *const endings[] = {
        [PD_WRAPPER_NONE] = "", [PD_WRAPPER_GZIP] = ".gz", [PD_WRAPPER_ZSTD] = ".zst"};
    pd_context *cx = tar->out->cx;
    uint64_t size = 0;
    for (uint32_t i = 0; i <= input->part_count && !cx->stopped; i++) {
        char name[32];
        if (i)
            (void)snprintf(name, sizeof name, "perf.data/data.%" PRIu32,
                           pd_place_in(input, i, 0).part);
        else
            (void)snprintf(name, sizeof name, "perf.data%s%s", input->is_directory ? "/data" : "",
                           endings[wrapper]);
        struct part part = {{cx, .input = *input}, i, .end = UINT64_MAX};
        pd_tar_add(tar, pd_string(name), copy_part, &part);
        size += part.end;
    }
    pd_report_each(cx, PD_CODE_PACKED, pd_at(0), 0, "packed the recording (%s bytes)",
                   pd_group_digits(size).text);
}
