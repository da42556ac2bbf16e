/* Finds records again after damage. Records have no marker and no checksum, so the only evidence is
 * a run of them that fit their layouts, each ending where the next starts. */
#ifndef PD_READER_SALVAGE_H
#define PD_READER_SALVAGE_H

#include "container/header.h"
#include "framing/window.h"
#include "records/decode.h"

enum { PD_SPARE_SEARCH_STEPS = PD_OR_TINY(1 << 20, 1 << 11) };

/* Offsets count from the window's first unread byte. Every function here may move those bytes. */
typedef struct pd_scanner {
    const pd_metadata *meta;
    pd_window window;
    pd_framer framer;
    uint64_t search_steps; /* spent so far; salvage.c explains the budget */
} pd_scanner;

/* pd_parse_frame at `at`. PD_FRAME_SHORT means that the part ends first. */
pd_framing pd_frame_at(pd_scanner *scanner, const pd_framer *framer, size_t at, pd_frame *frame);

/* Whether some writer might use this record type, now or in a later version. */
bool pd_is_plausible_type(uint32_t type);

/* Whether a record, perf's own text or the end comes after the first record. */
bool pd_is_followed(pd_scanner *scanner, const pd_frame *frame);

/* Whether a run of records starts between `from` and `to` and goes on to `to`. If so, the record
 * that claims those bytes has a bad size. */
bool pd_hides_records(pd_scanner *scanner, size_t from, size_t to);

/* Whether the header of a recording starts here. If so, it sets `header`'s size and byte order. */
bool pd_is_at_header(pd_scanner *scanner, pd_header *header);

typedef struct pd_gap {
    uint64_t size;
    enum { PD_GAP_OF_TEXT, PD_GAP_OF_ZEROS, PD_GAP_OF_JUNK } content;
    bool reaches_end;
} pd_gap;

/* Moves on by at least `least` bytes, to the next run of records, a header or the end. Each byte is
 * tried once, with a bounded look ahead. */
pd_gap pd_skip_damage(pd_scanner *scanner, uint64_t least);

#endif
