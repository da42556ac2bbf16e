#include "timeline/producers/producer.h"

#include <inttypes.h>

#include "common/digits.h"

static pd_entry without_stack(int32_t tid) {
    return (pd_entry){.pid = -1,
                      .tid = tid,
                      .kind = PD_ENTRY_SAMPLE,
                      .mode = PD_CPUMODE_USER,
                      .as.sample = {.callers = PD_NONE, .cpu = -1}};
}

void *pd_thread_state(pd_production *p, int32_t tid) {
    if (tid <= 0) return NULL;
    uint32_t number = pd_table_number(p->cx, &p->number_of_tid, 0, (uint32_t)tid);
    if (number < p->held.count) return pd_thread_state_at(p, number);
    bool is_added = !p->cx->stopped &&
                    PD_EXTEND(p->cx, &p->threads, p->threads.count + p->producer->thread_size) &&
                    PD_APPEND(p->cx, &p->held, without_stack(tid));
    return is_added ? pd_thread_state_at(p, number) : NULL;
}

void pd_hold(pd_production *p, const void *thread, const pd_entry *sample) {
    pd_entry *held = pd_held_for(p, thread);
    int32_t tid = held->tid;
    if (sample->as.sample.payload) sample->as.sample.payload->users++;
    pd_payload_drop(p->cx, held->as.sample.payload);
    *held = *sample;
    held->tid = tid;
}

void pd_hold_nothing(pd_production *p, const void *thread) {
    pd_entry nothing = without_stack(0);
    pd_hold(p, thread, &nothing);
}

/* Keeps the longest first. The thread's name is looked up only for a span that gets a place. */
static void rank(pd_production *p, pd_longest_spans *longest, const pd_entry *sample,
                 pd_interval interval, pd_bytes detail) {
    uint64_t length = interval.end - interval.start;
    size_t place = pd_clamp(longest->count++, PD_LISTED_SPANS);
    for (; place && longest->listed[place - 1].length < length; place--)
        if (place < PD_LISTED_SPANS) longest->listed[place] = longest->listed[place - 1];
    if (place < PD_LISTED_SPANS)
        longest->listed[place] =
            (pd_listed_span){interval.start, length, sample->tid,
                             pd_processes_name_of(p->processes, sample->pid, sample->tid), detail};
}

/* The entry is changed only where it will stay, because a copy of a struct has to wait for recent
 * stores to its members. NULL if there is no memory. */
static pd_entry *add_made(pd_production *p, const pd_entry *sample, const pd_attached_value *values,
                          size_t count) {
    const pd_thread *thread = pd_processes_thread(p->processes, sample->pid, sample->tid);
    pd_payload *payload =
        pd_payload_attach(p->cx, sample->as.sample.payload, p->event, values, count);
    if (!thread || !payload || !PD_APPEND(p->cx, &p->made, *sample)) return NULL;
    if (sample->as.sample.address) p->stack_event = sample->event;
    for (size_t i = 0; i < count; i++)
        if (values[i].text.size) p->attached_keys |= UINT64_C(1) << values[i].key;
    p->count++;
    pd_entry *made = &PD_LAST(&p->made);
    made->pid = thread->pid;
    made->as.sample.payload = payload;
    return made;
}

void pd_produce(pd_production *p, pd_entry sample, const pd_attached_value *values, size_t count) {
    (void)add_made(p, &sample, values, count);
}

void pd_produce_pair(pd_production *p, const pd_entry *sample, pd_interval interval,
                     const pd_attached_value *values, size_t count) {
    interval.end = pd_max(interval.start, interval.end);
    if (p->last_loss > interval.start) {
        p->unpaired++;
    } else if (p->keeps_only_longest) {
        rank(p, &p->longest, sample, interval, values[0].text);
    } else {
        pd_entry *made = add_made(p, sample, values, count);
        if (!made) return;
        made->time = interval.end;
        made->as.sample.period = interval.end - interval.start;
    }
}

void pd_note_open_pair(pd_production *p, const void *thread, uint64_t start, pd_bytes detail) {
    if (!p->last_time) p->last_time = pd_extent_span(p->extent).end;
    if (p->last_loss > start)
        p->unpaired++;
    else
        rank(p, &p->open, pd_held_for(p, thread), (pd_interval){start, pd_max(start, p->last_time)},
             detail);
}

void pd_report_pairs(const pd_production *p, const char *noun, const char *if_unpaired) {
    uint64_t whole = p->count + p->longest.count;
    pd_grouped all = pd_group_digits(whole + p->unpaired + p->begun_earlier + p->open.count);
    if (p->unpaired)
        pd_report(p->cx, PD_CODE_UNPAIRED_EVENTS, pd_at(0), "%s of %s %s are left out, because %s",
                  pd_group_digits(p->unpaired).text, all.text, noun,
                  p->last_loss
                      ? "records were lost meanwhile; a larger `perf record -m` loses fewer"
                      : if_unpaired);
    if (p->begun_earlier)
        pd_report(p->cx, PD_CODE_EARLIER_WAITS, pd_at(0),
                  "%s of %s %s began before the recording, and are left out",
                  pd_group_digits(p->begun_earlier).text, all.text, noun);
    const pd_listed_span *longest = &p->open.listed[0];
    if (p->open.count)
        pd_report(
            p->cx, PD_CODE_UNFINISHED_WAITS, pd_at(0),
            "%s of %s %s had not ended at the last record, and are left out; the longest: %.*s "
            "(tid %" PRId32 ") for %s%s%.*s",
            pd_group_digits(p->open.count).text, all.text, noun, PD_TEXT(longest->thread_name),
            longest->tid, pd_format_duration(longest->length).text,
            longest->detail.size ? ", " : "", PD_TEXT(longest->detail));
}
