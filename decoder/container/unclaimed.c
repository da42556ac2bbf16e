#include "container/unclaimed.h"

#include <inttypes.h>

enum { STEP = PD_OR_TINY(64 << 10, 40) };

pd_unclaimed pd_survey_unclaimed(pd_source *source, pd_section range) {
    pd_unclaimed found = {.range.offset = range.offset, .all_zeros = true};
    pd_buffer buffer = {0};
    pd_header header;
    for (bool more = true; more && !found.reaches_recording;) {
        uint64_t loaded = found.range.size + buffer.count, left = range.size - loaded;
        more = pd_source_load(source, pd_add_capped(range.offset, loaded), pd_min(left, STEP),
                              &buffer) &&
               left > STEP;
        pd_cursor c = pd_cursor_over(pd_buffer_bytes(&buffer), false);
        /* A header may lie across two steps. */
        for (; c.left > (more ? PD_PIPE_HEADER_SIZE : 0); found.range.size++) {
            found.reaches_recording = pd_peek(&c) && pd_starts_with_header(pd_rest(&c), &header);
            if (found.reaches_recording) break;
            found.all_zeros &= pd_u8(&c) == 0;
        }
        if (c.left) memmove(buffer.items, c.at, c.left);
        PD_TRUNCATE(&buffer, c.left);
    }
    PD_VECTOR_RELEASE(source->raw.cx, &buffer);
    return found;
}

bool pd_is_padding(pd_unclaimed bytes) {
    return bytes.all_zeros || bytes.range.size < PD_RECORD_HEADER_SIZE;
}

static void report_stray(pd_context *cx, pd_section range, const char *where) {
    pd_report_each(cx, PD_CODE_STRAY_BYTES, pd_at(range.offset), range.size,
                   "the %" PRIu64 " bytes at byte %" PRIu64
                   ", %s, belong to no section and were not read",
                   range.size, range.offset, where);
}

void pd_check_gap(pd_source *source, pd_section gap) {
    pd_unclaimed found = pd_survey_unclaimed(source, gap);
    if (found.reaches_recording || !pd_is_padding(found))
        report_stray(source->raw.cx, gap, "between two sections");
}

void pd_check_tail(pd_source *source, uint64_t end, bool by_simpleperf) {
    pd_context *cx = source->raw.cx;
    pd_unclaimed found = pd_survey_unclaimed(source, (pd_section){end, UINT64_MAX});
    if (found.reaches_recording) pd_report_unread_recording(cx, pd_at(pd_section_end(found.range)));
    if (!pd_is_padding(found) && !by_simpleperf)
        report_stray(cx, found.range, "behind the end of the recording");
    else if (found.range.size)
        pd_report_each(
            cx, PD_CODE_TRAILING_PADDING, pd_at(end), found.range.size,
            "the recording ends at byte %" PRIu64 "; the %" PRIu64 " bytes behind it are %s", end,
            found.range.size, found.all_zeros ? "zeros" : "taken for leftovers of its writer");
}
