#include "timeline/waits.h"

#include "common/digits.h"
#include "timeline/clock.h"

enum { SOFTWARE_CONTEXT_SWITCHES = 3, ATTR_CONTEXT_SWITCH = 1 << 26 };

bool pd_samples_switches(const pd_event *event) {
    const pd_attr *attr = &event->attr;
    return attr->type == PD_TYPE_TRACEPOINT
               ? pd_starts_with(event->name, "sched:sched_switch")
               : attr->type == PD_TYPE_SOFTWARE && attr->config == SOFTWARE_CONTEXT_SWITCHES;
}

bool pd_has_switch_stacks(const pd_recording *recording) {
    bool has_switches = false, has_samples = false;
    for (size_t i = 0; i < recording->event_count; i++) {
        has_switches |= (recording->events[i]->attr.flags & ATTR_CONTEXT_SWITCH) != 0;
        has_samples |= pd_samples_switches(recording->events[i]);
    }
    return has_switches && has_samples;
}

bool pd_has_off_cpu_event(const pd_recording *recording) {
    for (size_t i = 0; i < recording->event_count; i++)
        if (pd_is_off_cpu_event(recording->events[i])) return true;
    return false;
}

static pd_entry without_stack(const pd_entry *entry) {
    return (pd_entry){.pid = entry->pid,
                      .tid = entry->tid,
                      .kind = PD_ENTRY_SAMPLE,
                      .mode = PD_CPUMODE_USER,
                      .as.sample = {.callers = PD_NONE, .cpu = -1}};
}

/* PD_NONE for the idle task, whose waits are the machine's work, and if there is no memory. */
static uint32_t number_of(pd_waits *waits, const pd_entry *entry) {
    if (entry->tid <= 0) return PD_NONE;
    uint32_t number = pd_table_get(&waits->of_tid, 0, (uint32_t)entry->tid);
    if (number != PD_NONE) return number;
    number = (uint32_t)waits->states.count;
    bool is_added = PD_APPEND(waits->cx, &waits->samples, without_stack(entry)) &&
                    PD_APPEND(waits->cx, &waits->states, PD_THREAD_RUNS) &&
                    pd_table_put(waits->cx, &waits->of_tid, 0, (uint32_t)entry->tid, number);
    return is_added ? number : PD_NONE;
}

static void replace(pd_waits *waits, uint32_t thread, pd_wait_state state, pd_entry sample) {
    pd_payload_drop(waits->cx, PD_AT(&waits->samples, thread).as.sample.payload);
    PD_AT(&waits->samples, thread) = sample;
    PD_AT(&waits->states, thread) = state;
}

static void note_time(pd_waits *waits, uint64_t time) {
    if (pd_is_time(time) && time < PD_OFF_CPU_END_TIME) waits->last_time = time;
}

void pd_waits_take_sample(pd_waits *waits, const pd_event *event, const pd_entry *sample) {
    note_time(waits, sample->time);
    uint32_t thread = pd_samples_switches(event) ? number_of(waits, sample) : PD_NONE;
    if (thread == PD_NONE || PD_AT(&waits->states, thread) == PD_THREAD_HAS_EXITED) return;
    if (sample->as.sample.payload) sample->as.sample.payload->users++;
    replace(waits, thread, PD_THREAD_LEAVES, *sample);
}

/* The sample takes over the payload. */
static void end_wait(pd_waits *waits, uint32_t thread, uint64_t time, pd_entry *sample) {
    *sample = PD_AT(&waits->samples, thread);
    sample->as.sample.period = time - pd_min(sample->time, time);
    sample->time = time;
    PD_AT(&waits->samples, thread) = without_stack(sample);
    PD_AT(&waits->states, thread) = PD_THREAD_RUNS;
    waits->count++;
    waits->count_without_stack += !sample->as.sample.address;
}

bool pd_waits_take_entry(pd_waits *waits, pd_entry *entry) {
    uint32_t thread = entry->kind >= PD_ENTRY_FORK ? number_of(waits, entry) : PD_NONE;
    if (thread == PD_NONE) return false;
    note_time(waits, entry->time);
    pd_wait_state state = PD_AT(&waits->states, thread);
    if (entry->kind == PD_ENTRY_SWITCH_IN && state == PD_THREAD_WAITS) {
        end_wait(waits, thread, entry->time, entry);
        return true;
    }
    if (entry->kind == PD_ENTRY_SWITCH_OUT && state <= PD_THREAD_LEAVES) {
        PD_AT(&waits->samples, thread).time = entry->time;
        PD_AT(&waits->states, thread) = PD_THREAD_WAITS;
    } else if (entry->kind == PD_ENTRY_EXIT) {
        replace(waits, thread, PD_THREAD_HAS_EXITED, without_stack(entry));
    } else if (entry->kind == PD_ENTRY_FORK ||
               (entry->kind == PD_ENTRY_SWITCH_IN && state == PD_THREAD_LEAVES)) {
        replace(waits, thread, PD_THREAD_RUNS, without_stack(entry));
    }
    return false;
}

bool pd_waits_next_unfinished(pd_waits *waits, pd_entry *sample) {
    for (; waits->next_unfinished < waits->states.count; waits->next_unfinished++) {
        if (PD_AT(&waits->states, waits->next_unfinished) != PD_THREAD_WAITS) continue;
        end_wait(waits, (uint32_t)waits->next_unfinished, waits->last_time, sample);
        return true;
    }
    return false;
}

void pd_waits_report(const pd_waits *waits) {
    if (waits->count_without_stack)
        pd_report(waits->cx, PD_CODE_WAITS_WITHOUT_STACK, pd_at(0),
                  "%s of %s waits had no sample at their switch, and count as [unknown]; "
                  "`-e context-switches/period=1/` takes one at each",
                  pd_group_digits(waits->count_without_stack).text,
                  pd_group_digits(waits->count).text);
}
