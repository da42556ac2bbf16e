/* The samples of `perf record --off-cpu`. Each stands for time that a thread spent asleep.
 *
 * Newer versions of perf put the thread, the time and the callchain into the sample's RAW data. The
 * sample's own fields are then zeros, or those of another thread. */
#ifndef PD_RECORDS_OFF_CPU_H
#define PD_RECORDS_OFF_CPU_H

#include <perfdecode/record.h>

/* perf writes the sums of short sleeps last, with made-up times that start here. */
#define PD_OFF_CPU_END_TIME UINT64_C(0xffffffff00000000)

enum { PD_SOFTWARE_BPF_OUTPUT = 10 };

typedef struct pd_off_cpu {
    int32_t pid, tid;
    uint64_t nanoseconds;
    pd_words callchain;
} pd_off_cpu;

/* Other programs send other things through BPF output events, so the name decides. */
bool pd_is_off_cpu_event(const pd_event *event);

/* `sample` must have an event. */
static inline bool pd_has_raw_off_cpu(const pd_record *sample) {
    return (sample->sample_id.fields & (PD_SAMPLE_RAW | PD_SAMPLE_CALLCHAIN)) == PD_SAMPLE_RAW &&
           sample->event->attr.config == PD_SOFTWARE_BPF_OUTPUT &&
           pd_is_off_cpu_event(sample->event);
}

/* Reads the RAW data. If that is too short, the result has the sample's own fields. */
pd_off_cpu pd_unpack_off_cpu(const pd_record *sample, bool big_endian);

#endif
