/* Recognises pipe streams that were joined, as by cat, and those in a dialect that we cannot read.
 */
#ifndef PD_READER_PIPES_H
#define PD_READER_PIPES_H

#include "reader/salvage.h"

/* Whether the record `at` bytes on is a sound attr. */
bool pd_is_attr_at(pd_scanner *scanner, size_t at);

/* Whether the next record, after damage, belongs to another stream. */
bool pd_follows_lost_header(const pd_scanner *scanner);
bool pd_starts_another_stream(const pd_metadata *meta, const pd_record *record);

/* For a malformed record. True if it shows such a dialect, which stops the run. */
bool pd_refuse_foreign_pipe(const pd_scanner *scanner, const pd_frame *frame, pd_place place);

#endif
