/* What the later stages may ask of a reader, beyond the public interface. */
#ifndef PD_READER_READER_H
#define PD_READER_READER_H

#include <perfdecode/reader.h>

#include "base/vector.h"
#include "reader/sample_batch.h"

/* A reader that lives in `cx`, and ends with it. NULL if there is no memory. */
PD_MUST_USE pd_reader *pd_reader_open(pd_context *cx, const pd_input *input);

/* The same, for a caller that will read the input again. A stream is spooled once its header has
 * shown it to be a recording, and `input` is then marked as seekable. */
PD_MUST_USE pd_reader *pd_reader_open_seekable(pd_context *cx, pd_input *input);

/* pd_open in two steps, for a caller that needs the reader's context to make its input. The first
 * gives NULL if the host has no memory. */
PD_MUST_USE pd_reader *pd_reader_create(const pd_memory *memory, const pd_options *options);
void pd_reader_start(pd_reader *reader, const pd_input *input);

/* What follows the record's header. */
pd_cursor pd_record_body(const pd_reader *reader, const pd_record *record);

/* From a copy of the bytes of a record of the kernel's that the reader has given. */
void pd_decode_again(const pd_reader *reader, pd_bytes bytes, pd_record *record);

pd_context *pd_reader_context(pd_reader *reader);

/* The event with this index, which must exist. */
const pd_event *pd_event_at(const pd_reader *reader, size_t index);

/* Whether the input can be read once more, from its start. */
bool pd_reader_can_restart(const pd_reader *reader);

/* A second reader of the same input. Its memory is charged to the first one's budget,
 * but its problems stay its own, since they are known already. NULL if there is no memory. */
PD_MUST_USE pd_reader *pd_reader_open_again(const pd_reader *first);

/* Closes such a reader, which may be NULL, and reports to `cx` a read that failed only this time.
 * `purpose` is such as "to be sorted". */
void pd_reader_close_again(pd_context *cx, pd_reader *again, const char *purpose);

/* 1 for a file; for a directory, 1 more than its `data.N` parts. */
uint32_t pd_reader_part_count(const pd_reader *reader);

/* pd_next for one part, so that parts can be merged by time. Read part 0 to its end first; the
 * others may then take turns. After the last part has ended, pd_next gives NULL and the verdict. */
const pd_record *pd_next_in_part(pd_reader *reader, uint32_t part);

/* After pd_next_in_part has given a sample: looks at up to `most` samples of the same kind that
 * follow it in that part. False if the batch is empty. The samples last until the next record is
 * read. */
PD_MUST_USE bool pd_peek_samples(pd_reader *reader, uint32_t part, size_t most,
                                 pd_sample_batch *batch);

/* Counts the batch as read. The caller may have lowered its count. */
void pd_pass_samples(pd_reader *reader, uint32_t part, const pd_sample_batch *batch);

/* pd_next for a caller that has no use for samples. They are still checked and counted. */
const pd_record *pd_next_but_samples(pd_reader *reader);

const pd_tally *pd_reader_tally(const pd_reader *reader);

/* Of all parts, once they have been read to their ends. */
pd_data_size pd_reader_data_size(const pd_reader *reader);

/* For repair, which writes the metadata out again. */
pd_metadata *pd_reader_metadata(pd_reader *reader);

#endif
