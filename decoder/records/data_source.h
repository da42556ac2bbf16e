/* What a memory sample says of its access: its weight, and its data_src in perf's words. */
#ifndef PD_RECORDS_DATA_SOURCE_H
#define PD_RECORDS_DATA_SOURCE_H

#include <perfdecode/record.h>

#include "common/byte_writer.h"

/* The upper half of a WEIGHT_STRUCT has other measures. */
static inline uint64_t pd_latency_of(const pd_record *record) {
    uint64_t weight = record->sample.weight;
    return record->sample_id.fields & PD_SAMPLE_WEIGHT_STRUCT ? (uint32_t)weight : weight;
}

enum { PD_LONGEST_DATA_SOURCE = 512 }; /* with every flag set */

/* The level that served the access, such as "L2 hit". */
void pd_write_memory_level(pd_byte_writer *w, uint64_t data_src);

/* All of it, such as "|OP LOAD|LVL L2 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK  N/A". */
void pd_write_data_source(pd_byte_writer *w, uint64_t data_src);

#endif
