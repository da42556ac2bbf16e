#include "container/header.h"

#include <inttypes.h>

static const char *const magics[] = {"PERFILE2", "2ELIFREP", "PERFFILE", "ELIFFREP"};

bool pd_has_magic(pd_bytes start) {
    start.size = pd_clamp(start.size, PD_MAGIC_SIZE);
    for (size_t i = 0; start.size && i < PD_COUNT_OF(magics); i++)
        if (pd_bytes_equal(start, pd_bytes_at(magics[i], start.size))) return true;
    return false;
}

/* Version 1 has the same magic in both byte orders, so there the header's size field decides. */
bool pd_header_is_big_endian(pd_bytes start) {
    pd_cursor c = pd_cursor_over(start, true);
    if (pd_accept(&c, "PERFFILE")) return pd_u64(&c) <= PD_FILE_HEADER_SIZE;
    return pd_peek(&c) != 'P';
}

bool pd_starts_with_header(pd_bytes bytes, pd_header *header) {
    if (bytes.size < PD_PIPE_HEADER_SIZE || !pd_has_magic(bytes)) return false;
    header->big_endian = pd_header_is_big_endian(bytes);
    pd_cursor c = pd_after(pd_cursor_over(bytes, header->big_endian), PD_MAGIC_SIZE);
    header->size = pd_u64(&c);
    return header->size == PD_PIPE_HEADER_SIZE || header->size == PD_EARLY_HEADER_SIZE ||
           header->size == PD_FILE_HEADER_SIZE;
}

void pd_report_unread_recording(pd_context *cx, pd_place place) {
    pd_report(cx, PD_CODE_JOINED_RECORDINGS, place,
              "another recording starts at byte %" PRIu64
              ", as after cat, and was not read; split the input there to read it",
              place.offset);
}
