/* Recognises records that are framed well, but whose type or size has been corrupted. Without
 * this they would pass for what a newer writer might add, and take samples with them. */
#ifndef PD_READER_CORRUPTION_H
#define PD_READER_CORRUPTION_H

#include "compressed/compressed_stream.h"
#include "records/decode.h"

/* In each, `bytes` is the whole record. */

/* Whether it is a compressed record under another type. */
bool pd_is_mistyped_compressed(const pd_compressed_stream *compressed, const pd_frame *frame,
                               pd_cursor bytes);

/* Whether a record that does not simply fit its type is a sample under another type. */
bool pd_is_mistyped_sample(const pd_metadata *meta, const pd_frame *frame, pd_cursor bytes);

/* Whether a record holds whole samples after the `from` bytes that its fields take. */
bool pd_swallows_samples(const pd_metadata *meta, pd_cursor bytes, size_t from);

#endif
