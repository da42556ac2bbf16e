/* Turns an off-CPU sample that has its values in RAW data into an ordinary one.
 *
 * Some versions of perf swap the pid and the tid in that data. To notice this, we note which
 * threads the recording has. */
#ifndef PD_TIMELINE_BPF_OFF_CPU_H
#define PD_TIMELINE_BPF_OFF_CPU_H

#include "base/table.h"
#include "records/off_cpu.h"

/* All zeros is an empty set. */
typedef struct pd_known_threads {
    pd_table pid_of_tid;
} pd_known_threads;

/* A process's first thread needs no note, since its pid and tid are the same. */
void pd_note_thread(pd_context *cx, pd_known_threads *threads, int32_t pid, int32_t tid);

pd_record pd_off_cpu_sample(const pd_known_threads *threads, const pd_record *sample,
                            bool big_endian);

#endif
