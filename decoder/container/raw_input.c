#include "container/raw_input.h"

#include <inttypes.h>

#include "common/cursor.h"

pd_place pd_place_in(const pd_input *input, uint32_t part, uint64_t offset) {
    return (pd_place){part ? input->part_numbers[pd_checked_index(part - 1, input->part_count)]
                           : PD_MAIN_PART,
                      offset};
}

size_t pd_read_kept(const pd_buffer *kept, uint64_t offset, void *buffer, size_t size) {
    pd_cursor c = pd_after(pd_cursor_over(pd_buffer_bytes(kept), false), offset);
    pd_bytes bytes = pd_take_bytes(&c, pd_min(size, c.left));
    pd_copy_into(buffer, size, bytes);
    return bytes.size;
}

size_t pd_raw_read(pd_raw_input *raw, uint32_t part, uint64_t offset, void *buffer, size_t size) {
    if (offset >= INT64_MAX || raw->cx->stopped) return 0;
    if (part == 0 && offset < raw->head.count)
        return pd_read_kept(&raw->head, offset, buffer, size);
    size = pd_clamp(INT64_MAX - offset, size);
    int64_t count = raw->input.read(raw->input.context, part, offset, buffer, size);
    if (count < 0 || (uint64_t)count > size) {
        pd_report(raw->cx, PD_CODE_READ_FAILED, pd_place_in(&raw->input, part, offset),
                  "the input could not be read at byte %" PRIu64, offset);
        return 0;
    }
    pd_bytes bytes = pd_bytes_at(buffer, (size_t)count);
    bool keep = !raw->input.seekable && !raw->streaming;
    return !keep || pd_buffer_add(raw->cx, &raw->head, bytes) ? bytes.size : 0;
}

bool pd_raw_require_seeking(pd_raw_input *raw) {
    pd_input *input = &raw->input;
    if (input->seekable) return true;
    input->seekable = input->spool && input->spool(input->context, pd_buffer_bytes(&raw->head));
    PD_VECTOR_RELEASE(raw->cx, &raw->head);
    if (!input->seekable)
        pd_report(raw->cx, PD_CODE_NOT_SEEKABLE, pd_at(0),
                  "the input has to be read out of order, but it cannot seek and was not spooled; "
                  "save it to a file first");
    return input->seekable;
}
