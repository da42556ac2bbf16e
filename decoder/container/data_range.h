/* Checks where a file's header puts the data, against the records and the feature table. */
#ifndef PD_CONTAINER_DATA_RANGE_H
#define PD_CONTAINER_DATA_RANGE_H

#include "container/header.h"

/* perf reserves entries in the feature table for features that it may then fail to write. */
enum { PD_LARGEST_FEATURE_TABLE = PD_FEATURE_COUNT * PD_SECTION_SIZE };

/* Whether `c`, at `offset` in the file, lists sections that follow it and one another. */
bool pd_is_feature_table(pd_cursor c, uint64_t offset, size_t entries);

/* Each corrects and reports a value, but only if the file shows what it should be. */
void pd_correct_data_offset(pd_source *source, pd_header *header);
void pd_correct_data_size(pd_source *source, pd_header *header);

#endif
