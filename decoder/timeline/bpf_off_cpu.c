#include "timeline/bpf_off_cpu.h"

void pd_note_thread(pd_context *cx, pd_known_threads *threads, int32_t pid, int32_t tid) {
    if (pid != tid)
        PD_IGNORE(pd_table_put(cx, &threads->pid_of_tid, 0, (uint32_t)tid, (uint32_t)pid));
}

static bool is_known(const pd_known_threads *threads, int32_t pid, int32_t tid) {
    return pd_table_get(&threads->pid_of_tid, 0, (uint32_t)tid) == (uint32_t)pid;
}

pd_record pd_off_cpu_sample(const pd_known_threads *threads, const pd_record *sample,
                            bool big_endian) {
    pd_off_cpu sleep = pd_unpack_off_cpu(sample, big_endian);
    bool swapped =
        !is_known(threads, sleep.pid, sleep.tid) && is_known(threads, sleep.tid, sleep.pid);
    pd_record ordinary = *sample;
    ordinary.misc = PD_CPUMODE_USER;
    ordinary.sample_id.pid = swapped ? sleep.tid : sleep.pid;
    ordinary.sample_id.tid = swapped ? sleep.pid : sleep.tid;
    /* The callchain starts with a context marker, so its second word is the innermost frame. */
    ordinary.sample = (pd_sample){.ip = pd_word_at(sleep.callchain, 1),
                                  .period = sleep.nanoseconds,
                                  .callchain = sleep.callchain};
    return ordinary;
}
