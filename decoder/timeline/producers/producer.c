#include "timeline/producers/producer.h"

void pd_hold(pd_production *p, size_t index, pd_entry sample) {
    if (sample.as.sample.payload) sample.as.sample.payload->users++;
    pd_payload_drop(p->cx, PD_AT(&p->held, index).as.sample.payload);
    PD_AT(&p->held, index) = sample;
}

void pd_produce(pd_production *p, pd_entry sample, const pd_attached_value *values, size_t count) {
    const pd_thread *thread = pd_processes_thread(p->processes, sample.pid, sample.tid);
    sample.as.sample.payload =
        pd_payload_attach(p->cx, sample.as.sample.payload, p->event, values, count);
    if (!thread || !sample.as.sample.payload) return;
    sample.pid = thread->pid;
    if (sample.as.sample.address) p->stack_event = sample.event;
    for (size_t i = 0; i < count; i++)
        if (values[i].text.size) p->attached_keys |= UINT64_C(1) << values[i].key;
    PD_IGNORE(PD_APPEND(p->cx, &p->made, sample));
}
