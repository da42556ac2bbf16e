/* The first bytes of a recording: which container it is, and where its sections lie. */
#ifndef PD_CONTAINER_HEADER_H
#define PD_CONTAINER_HEADER_H

#include <perfdecode/record.h>

#include "common/cursor.h"
#include "container/source.h"

enum {
    PD_MAGIC_SIZE = 8,
    PD_PIPE_HEADER_SIZE = 16,
    PD_EARLY_HEADER_SIZE = 72,
    PD_FILE_HEADER_SIZE = 104,
    PD_SECTION_SIZE = 16,
    PD_SMALLEST_ATTR = 64,
    PD_DATA_OFFSET_AT = 40,
    PD_DATA_SIZE_AT = 48
};

typedef struct pd_section {
    uint64_t offset, size;
} pd_section;

static inline pd_section pd_take_section(pd_cursor *c) {
    uint64_t offset = pd_u64(c);
    return (pd_section){offset, pd_u64(c)};
}

static inline uint64_t pd_section_end(pd_section section) {
    return pd_add_capped(section.offset, section.size);
}

/* In pipe mode, only the first two members and data.offset are set. */
typedef struct pd_header {
    bool big_endian;
    uint64_t size;
    uint64_t attr_entry_size;
    pd_section attrs, data, event_types;
    bool features[PD_FEATURE_COUNT];
} pd_header;

/* Whether `start` begins with a magic, or is the beginning of one. */
bool pd_has_magic(pd_bytes start);

/* A quick test for those who look for a magic at every byte. */
static inline bool pd_may_start_magic(uint8_t byte) {
    return byte == 'P' || byte == '2' || byte == 'E';
}

bool pd_header_is_big_endian(pd_bytes start);

/* Whether `bytes` start with a magic and a header's size. If so, sets the size and byte order. */
bool pd_starts_with_header(pd_bytes bytes, pd_header *header);

/* Reports that another recording starts at `place`, and is left unread. */
void pd_report_unread_recording(pd_context *cx, pd_place place);

enum { PD_RECORD_HEADER_SIZE = 8 };

static inline bool pd_is_simpleperf_type(uint32_t type) {
    return type >= PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL && type <= PD_RECORD_SIMPLEPERF_DEBUG;
}

#endif
