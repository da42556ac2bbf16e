#include "container/data_range.h"

#include <inttypes.h>

#include <perfdecode/record.h>

enum {
    LONGEST_PADDING = PD_OR_TINY(64 << 10, 256),
    SEARCH_STEP = PD_OR_TINY(256 << 10, 40),
    CONVINCING_ENTRIES = 3 /* fewer could be the fields of a sample */
};

static size_t count_features(const pd_header *header) {
    size_t count = 0;
    for (size_t i = 0; i < PD_FEATURE_COUNT; i++) count += header->features[i];
    return count;
}

/* Replaces the buffer's content, and gives a cursor over as much as there was. */
static pd_cursor load(pd_source *source, const pd_header *header, pd_section range,
                      pd_buffer *buffer) {
    PD_CLEAR(buffer);
    pd_source_load_up_to(source, range.offset, range.size, buffer);
    return pd_cursor_over(pd_buffer_bytes(buffer), header->big_endian);
}

bool pd_is_feature_table(pd_cursor c, uint64_t offset, size_t entries) {
    uint64_t end = pd_add_capped(offset, entries * PD_SECTION_SIZE);
    for (size_t i = 0; i < entries; i++) {
        pd_section section = pd_take_section(&c);
        if (section.offset < end || section.offset - end > PD_LARGEST_FEATURE_TABLE) return false;
        end = pd_section_end(section);
    }
    return entries && !c.failed;
}

static bool has_feature_table_after(pd_source *source, const pd_header *header, uint64_t start) {
    size_t entries = count_features(header);
    pd_section table = {pd_add_capped(start, header->data.size), entries * PD_SECTION_SIZE};
    pd_buffer buffer = {0};
    bool found = pd_is_feature_table(load(source, header, table, &buffer), table.offset, entries);
    PD_VECTOR_RELEASE(source->raw.cx, &buffer);
    return found;
}

static bool starts_with_record(pd_cursor c) {
    uint32_t type = pd_u32(&c);
    pd_skip(&c, 2);
    bool has_size = pd_u16(&c) >= PD_RECORD_HEADER_SIZE;
    return type &&
           (pd_is_simpleperf_type(type) || type == PD_RECORD_COMPRESSED2 ||
            ((type < PD_RECORD_COMPRESSED2 || pd_record_name(type)) && has_size)) &&
           !c.failed;
}

/* The offset of a record that has nothing but zeros between `from` and it; 0 if there is none. */
static uint64_t find_first_record(pd_source *source, const pd_header *header, uint64_t from) {
    pd_buffer buffer = {0};
    pd_cursor all = load(source, header, (pd_section){from, LONGEST_PADDING}, &buffer);
    size_t zeros = 0;
    for (pd_cursor c = all; c.left && !pd_u8(&c);) zeros++;
    /* A big-endian type starts with three zeros of its own. */
    size_t at = zeros - (header->big_endian ? pd_clamp(zeros, 3) : 0);
    bool found = starts_with_record(pd_after(all, at));
    PD_VECTOR_RELEASE(source->raw.cx, &buffer);
    return found ? from + at : 0;
}

void pd_correct_data_offset(pd_source *source, pd_header *header) {
    uint64_t given = header->data.offset, front = pd_section_end(header->attrs);
    if (header->event_types.offset == front) front = pd_section_end(header->event_types);
    if (given == front || given == pd_section_end(header->attrs)) return;
    /* `perf inject` can put the attrs after the data. */
    uint64_t found = find_first_record(source, header, header->size);
    if (found && found != header->attrs.offset &&
        header->attrs.offset > pd_add_capped(found, header->data.size))
        front = header->size;
    else
        found = find_first_record(source, header, front);
    if (!found || found == given) return;

    bool fits_table = has_feature_table_after(source, header, given);
    if (given >= header->size && given < found) {
        /* The offset may be right, and the attrs' size wrong or the first records zeroed. */
        bool may_be_right = given >= front || find_first_record(source, header, given) == given;
        if (fits_table || (may_be_right && !has_feature_table_after(source, header, found))) return;
    }
    pd_report(source->raw.cx, PD_CODE_BAD_SECTION, pd_at(PD_DATA_OFFSET_AT),
              "data.offset at byte 40 is %" PRIu64 ", but the records start at byte %" PRIu64
              ", and were read from there",
              given, found);
    if (fits_table && given > found) header->data.size += given - found;
    header->data.offset = found;
}

/* A quick test that nearly every place fails. A table's first entry
 * points to just after the table. */
static bool may_be_feature_table(pd_cursor c, uint64_t offset) {
    return pd_u64(&c) - offset <= 2 * PD_LARGEST_FEATURE_TABLE;
}

/* The offset of the feature table; 0 if there is none. */
static uint64_t find_feature_table(pd_source *source, const pd_header *header, size_t entries) {
    pd_buffer buffer = {0};
    uint64_t offset = header->data.offset, found = 0;
    for (bool more = true; more && !found;) {
        more = pd_source_load(source, offset + buffer.count, SEARCH_STEP, &buffer);
        pd_cursor c = pd_cursor_over(pd_buffer_bytes(&buffer), header->big_endian);
        for (; c.left >= entries * PD_SECTION_SIZE && !found; pd_skip(&c, 1), offset++)
            if (may_be_feature_table(c, offset) && pd_is_feature_table(c, offset, entries))
                found = offset;
        if (c.left) memmove(buffer.items, c.at, c.left);
        PD_TRUNCATE(&buffer, c.left);
    }
    PD_VECTOR_RELEASE(source->raw.cx, &buffer);
    return found;
}

void pd_correct_data_size(pd_source *source, pd_header *header) {
    size_t entries = count_features(header);
    if (!header->data.size || entries < CONVINCING_ENTRIES) return;
    uint64_t table = find_feature_table(source, header, entries);
    if (table <= header->data.offset || table == pd_section_end(header->data)) return;
    pd_report(source->raw.cx, PD_CODE_BAD_SECTION, pd_at(PD_DATA_SIZE_AT),
              "data.size at byte 48 is %" PRIu64 ", but the feature table starts at byte %" PRIu64
              "; the records were read up to there",
              header->data.size, table);
    header->data.size = table - header->data.offset;
}
