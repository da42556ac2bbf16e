#include "records/off_cpu.h"

#include "common/cursor.h"

bool pd_is_off_cpu_event(const pd_event *event) {
    return event->attr.type == PD_TYPE_SOFTWARE && event->attr.config == PD_SOFTWARE_BPF_OUTPUT &&
           pd_starts_with(event->name, "offcpu-time");
}

pd_off_cpu pd_unpack_off_cpu(const pd_record *sample, bool big_endian) {
    pd_cursor c = pd_cursor_over(sample->sample.raw, big_endian);
    pd_off_cpu sleep;
    sleep.pid = pd_s32(&c);
    sleep.tid = pd_s32(&c);
    sleep.nanoseconds = pd_u64(&c);
    sleep.callchain = pd_take_words(&c, pd_u64(&c));
    if (!c.failed) return sleep;
    return (pd_off_cpu){.pid = sample->sample_id.pid,
                        .tid = sample->sample_id.tid,
                        .nanoseconds = sample->sample.period};
}
