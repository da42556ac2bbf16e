/* The records of maps and tasks, which script can show among the samples. */
#ifndef PD_WRITERS_SCRIPT_SIDEBAND_H
#define PD_WRITERS_SCRIPT_SIDEBAND_H

#include <perfdecode/record.h>

#include "writers/format/out.h"

/* Both take an MMAP, MMAP2, COMM, FORK or EXIT record. */

/* The thread that the record is about, and its time if it has one of its own. */
pd_sample_id pd_thread_of_sideband(const pd_record *record);

/* The record as perf prints it, from "PERF_RECORD_" to the end of
 * the line. */
void pd_put_sideband(pd_out *out, const pd_record *record);

#endif
