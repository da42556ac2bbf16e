/* What the later stages may ask of a reader, beyond the public interface. */
#ifndef PD_READER_READER_H
#define PD_READER_READER_H

#include <perfdecode/reader.h>

#include "base/vector.h"

/* A reader that lives in `cx`, and ends with it. NULL if there is no memory. */
PD_MUST_USE pd_reader *pd_reader_open(pd_context *cx, const pd_input *input);

/* The same, for a caller that will read the input again. A stream is spooled once its header has
 * shown it to be a recording, and `input` is then marked as seekable. */
PD_MUST_USE pd_reader *pd_reader_open_seekable(pd_context *cx, pd_input *input);

pd_context *pd_reader_context(pd_reader *reader);

/* The event with this index, which must exist. */
const pd_event *pd_event_at(const pd_reader *reader, size_t index);

/* Whether the input can be read once more, from its start. */
bool pd_reader_can_restart(const pd_reader *reader);

/* A second reader of the same input, for pd_close. Its memory is charged to the first one's budget,
 * but its problems stay its own, since they are known already. NULL if there is no memory. */
PD_MUST_USE pd_reader *pd_reader_open_again(const pd_reader *first);

/* 1 for a file; for a directory, 1 more than its `data.N` parts. */
uint32_t pd_reader_part_count(const pd_reader *reader);

/* pd_next for one part, so that parts can be merged by time. Read part 0 to its end first; the
 * others may then take turns. After the last part has ended, pd_next gives NULL and the verdict. */
const pd_record *pd_next_in_part(pd_reader *reader, uint32_t part);

typedef struct pd_type_count {
    uint32_t type;
    uint64_t count;
} pd_type_count;

/* Totals over the records read so far. */
typedef struct pd_tally {
    PD_VECTOR(pd_type_count) types; /* rising by type; filled in when reading ends */
    uint64_t records;               /* likewise */
    uint64_t samples;
    uint64_t lost_records, lost_samples; /* as the LOST and the LOST_SAMPLES records count them */
    uint64_t lost_in_hardware;           /* the part of `lost_samples` that no LOST record has */
    uint64_t dropped_by_bpf;             /* on purpose, so these are not in `lost_samples` */
    uint64_t first_time, last_time; /* of the samples; first_time > last_time if none has one */
    uint64_t aux_bytes;
} pd_tally;

const pd_tally *pd_reader_tally(const pd_reader *reader);

/* For repair, which writes the metadata out again. */
struct pd_metadata *pd_reader_metadata(pd_reader *reader);

#endif
