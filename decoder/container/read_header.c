#include "container/read_header.h"

#include <inttypes.h>

#include "container/data_range.h"
#include "container/identify.h"

enum { BITMAP_SIZE = PD_FEATURE_COUNT / 8, LARGEST_ATTR_ENTRY = PD_OR_TINY(1 << 20, 512) };

static void take_bitmap(pd_cursor c, size_t word_size, bool features[PD_FEATURE_COUNT]) {
    for (size_t first = 0; first < PD_FEATURE_COUNT; first += word_size * 8) {
        uint64_t word = pd_uint(&c, word_size);
        for (size_t bit = 0; bit < word_size * 8; bit++) features[first + bit] = word >> bit & 1;
    }
}

/* How many of the features that perf has had from the start are set. */
static size_t count_classic(const bool features[PD_FEATURE_COUNT]) {
    size_t count = 0;
    for (size_t i = PD_FEATURE_TRACING_DATA; i <= PD_FEATURE_PMU_CAPS; i++) count += features[i];
    return count;
}

/* The bitmap is made of the writer's longs, and their width is not recorded. A repaired file may
 * have few classic features left, but has two that narrow words would turn into 35 and 44. */
static void read_bitmap(pd_cursor bitmap, pd_header *header) {
    bool narrow[PD_FEATURE_COUNT];
    take_bitmap(bitmap, 8, header->features);
    if (header->features[PD_FEATURE_HOSTNAME] && header->features[PD_FEATURE_EVENT_DESC]) return;
    take_bitmap(bitmap, 4, narrow);
    if (count_classic(narrow) > count_classic(header->features))
        memcpy(header->features, narrow, sizeof narrow);
}

static bool report_cut_header(pd_context *cx, size_t size) {
    pd_report(cx, PD_CODE_TRUNCATED_HEADER, pd_at(size),
              "cut short: the input ends at byte %zu, inside the header, so it holds no record",
              size);
    return false;
}

static bool report_bad_field(pd_source *source, size_t at, const char *field, uint64_t value) {
    pd_context *cx = source->raw.cx;
    pd_report_text_mode(source);
    pd_report(cx, PD_CODE_BAD_HEADER, pd_at(at),
              "the header is corrupt: %s, at byte %zu, cannot be %" PRIu64, field, at, value);
    return false;
}

static bool read_file_header(pd_source *source, pd_header *header, pd_buffer *start) {
    if (!pd_source_load(source, start->count, header->size - start->count, start))
        return report_cut_header(source->raw.cx, start->count);
    pd_cursor c = pd_cursor_over(pd_buffer_bytes(start), header->big_endian);
    pd_skip(&c, PD_PIPE_HEADER_SIZE);
    uint64_t entry_size = header->attr_entry_size = pd_u64(&c);
    header->attrs = pd_take_section(&c);
    header->data = pd_take_section(&c);
    header->event_types = pd_take_section(&c);
    read_bitmap(pd_take(&c, BITMAP_SIZE), header);

    if (entry_size < PD_SMALLEST_ATTR + PD_SECTION_SIZE || entry_size > LARGEST_ATTR_ENTRY)
        return report_bad_field(source, 16, "attr_size", entry_size);
    if (header->attrs.size && header->attrs.offset < header->size)
        return report_bad_field(source, 24, "the offset of the attrs", header->attrs.offset);
    if (!pd_raw_require_seeking(&source->raw)) return false;
    pd_correct_data_offset(source, header);
    if (header->data.offset < header->size || header->data.offset > INT64_MAX)
        return report_bad_field(source, 40, "the offset of the data", header->data.offset);
    return !source->raw.cx->stopped;
}

/* With 2>&1, perf's warnings come before the header of its pipe stream. */
static bool find_pipe_after_text(pd_source *source, pd_header *header, pd_buffer *start) {
    enum { STEP = PD_OR_TINY(256, 24), ESCAPE = 0x1b };
    if (pd_starts_with(pd_buffer_bytes(start), "\xef\xbb\xbfPERF")) return false;
    for (size_t at = 0; at + STEP + PD_PIPE_HEADER_SIZE < PD_SOURCE_START; at++) {
        if (start->count < at + PD_PIPE_HEADER_SIZE)
            pd_source_load_up_to(source, start->count, STEP, start);
        pd_cursor c = pd_after(pd_cursor_over(pd_buffer_bytes(start), false), at);
        if (pd_starts_with_header(pd_rest(&c), header)) {
            if (header->size != PD_PIPE_HEADER_SIZE) return false;
            header->data.offset = at + PD_PIPE_HEADER_SIZE;
            source->raw.streaming = true;
            pd_report_each(source->raw.cx, PD_CODE_SKIPPED_BYTES, pd_at(0), at,
                           "found text, such as perf's own messages, at byte 0; skipped %zu bytes, "
                           "to the header of a pipe stream",
                           at);
            return true;
        }
        uint8_t byte = pd_u8(&c);
        if (!pd_is_text_byte(byte) && byte != ESCAPE && byte < 0x80) break;
    }
    return false;
}

static bool read_header(pd_source *source, pd_header *header, pd_buffer *start) {
    pd_context *cx = source->raw.cx;
    bool whole = pd_source_load(source, 0, PD_PIPE_HEADER_SIZE, start);
    if (!pd_has_magic(pd_buffer_bytes(start))) {
        if (whole && find_pipe_after_text(source, header, start)) return !cx->stopped;
        if (whole) pd_source_load_up_to(source, start->count, PD_IDENTIFY_BYTES, start);
        PD_TRUNCATE(start, pd_clamp(start->count, PD_PIPE_HEADER_SIZE + PD_IDENTIFY_BYTES));
        pd_refuse_foreign(cx, pd_buffer_bytes(start), source->wrapper != PD_WRAPPER_NONE);
        return false;
    }
    if (!whole) return report_cut_header(cx, start->count);

    header->big_endian = pd_header_is_big_endian(pd_buffer_bytes(start));
    pd_cursor c =
        pd_after(pd_cursor_over(pd_buffer_bytes(start), header->big_endian), PD_MAGIC_SIZE);
    header->size = pd_u64(&c);
    if (header->size == PD_FILE_HEADER_SIZE || header->size == PD_EARLY_HEADER_SIZE)
        return read_file_header(source, header, start);
    if (header->size != PD_PIPE_HEADER_SIZE)
        return report_bad_field(source, PD_MAGIC_SIZE, "its size", header->size);
    header->data.offset = PD_PIPE_HEADER_SIZE;
    source->raw.streaming = true;
    return true;
}

bool pd_read_header(pd_source *source, pd_header *header) {
    *header = (pd_header){0};
    pd_buffer start = {0};
    bool valid = read_header(source, header, &start);
    PD_VECTOR_RELEASE(source->raw.cx, &start);
    return valid;
}
