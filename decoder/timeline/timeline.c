#include "timeline/timeline.h"

enum { MOST_WAITING = 128 << 20 };

bool pd_timeline_open(pd_timeline *timeline, pd_context *cx, pd_reader *reader,
                      const pd_timeline_options *options) {
    uint64_t most_waiting = pd_min(MOST_WAITING, cx->options.limits.max_memory / 16);
    *timeline = (pd_timeline){.cx = cx,
                              .reader = reader,
                              .intake = {.cx = cx,
                                         .machine = &timeline->machine,
                                         .depth = options->depth,
                                         .keeps_raw = options->keeps_raw,
                                         .skips_unwinding = options->skips_unwinding},
                              .filter = pd_sample_filter_for(options->filter),
                              .most_waiting = most_waiting,
                              .compact_at = (size_t)most_waiting / 32};
    timeline->waits.cx = cx;
    timeline->intake.takes_switches =
        timeline->filter.wants_waits || (options->adds_waits && !options->filter->event[0]);
    timeline->sorter = pd_sorter_over(&timeline->intake, reader, options->observer);
    return pd_machine_open(&timeline->machine, cx);
}

void pd_timeline_shrink(pd_timeline *timeline) {
    pd_callchains_release(timeline->cx, &timeline->intake.callchains);
    PD_VECTOR_RELEASE(timeline->cx, &timeline->intake.queue.entries);
    PD_VECTOR_RELEASE(timeline->cx, &timeline->machine.pool.nodes);
}

/* Completes a thread's deferred samples, with `frames` or, if that is NULL, without user frames. */

static void stop_waiting(pd_timeline *timeline, pd_thread *thread, const pd_entry *frames) {
    for (size_t i = 0; i < thread->waiting.count; i++) {
        pd_entry sample = PD_AT(&thread->waiting, i);
        timeline->waiting -= sample.memory;
        pd_intake_join(&timeline->intake, &sample, frames);
        PD_IGNORE(PD_APPEND(timeline->cx, &timeline->intake.ready, sample));
    }
    PD_VECTOR_RELEASE(timeline->cx, &thread->waiting);
}

static int by_time(const void *a, const void *b, void *context) {
    (void)context;
    return pd_order(((const pd_entry *)a)->time, ((const pd_entry *)b)->time);
}

/* Gives up waiting for user frames. The list of ready entries must be empty. */
static void stop_all_waiting(pd_timeline *timeline) {
    for (size_t i = 0; i < timeline->machine.threads.count; i++)
        stop_waiting(timeline, &PD_AT(&timeline->machine.threads, i), NULL);
    PD_IGNORE(PD_SORT(timeline->cx, &timeline->intake.ready, by_time, NULL));
}

/* Copies the callchains that these entries use into the new store. */

static void move_chains(pd_timeline *timeline, const pd_callchain_store *old, pd_entries *entries) {
    for (size_t i = 0; i < entries->count; i++) {
        if (!pd_has_callchain(&PD_AT(entries, i))) continue;
        uint32_t *number = &PD_AT(entries, i).as.sample.callers;
        const pd_callchain *chain = pd_callchain_at(old, *number);
        pd_callchain_key key = {pd_callchain_words(chain), chain->mode};
        *number = pd_callchain_intern(timeline->cx, &timeline->intake.callchains, key);
    }
}

/* Address randomisation gives each process its own callchains, so unused ones would pile up. */
static void drop_unused_chains(pd_timeline *timeline) {
    pd_intake_flush(&timeline->intake);
    pd_callchain_store old = timeline->intake.callchains;
    timeline->intake.callchains = (pd_callchain_store){0};
    move_chains(timeline, &old, &timeline->intake.queue.entries);
    for (size_t i = 0; i < timeline->machine.threads.count; i++)
        move_chains(timeline, &old, &PD_AT(&timeline->machine.threads, i).waiting);
    move_chains(timeline, &old, &timeline->waits.samples);
    pd_callchains_release(timeline->cx, &old);
    timeline->compact_at = (size_t)pd_max(timeline->most_waiting / 32,
                                          2 * (uint64_t)timeline->intake.callchains.words.count);
}

/* Call it when no entry is due. Returns false at the end. */
static bool make_progress(pd_timeline *timeline) {
    bool ended = timeline->sorter.ended;
    if (timeline->intake.callchains.words.count > timeline->compact_at)
        drop_unused_chains(timeline);
    if (timeline->waiting > (ended ? 0 : timeline->most_waiting))
        stop_all_waiting(timeline);
    else if (ended)
        return false;
    else
        pd_sorter_read(&timeline->sorter);
    return true;
}

/* Finds the sample's thread and address space. Returns true if the filter keeps the sample. */
static inline bool attribute(pd_timeline *timeline, pd_thread *thread, pd_timed_sample *timed) {
    pd_machine *machine = &timeline->machine;
    pd_entry *entry = &timed->entry;
    timeline->current_payload = entry->as.sample.payload;
    if (PD_UNLIKELY(thread->named_thread == PD_NONE) && !pd_machine_name_thread(machine, thread))
        return false;
    timed->named_thread = thread->named_thread;
    timed->space = pd_machine_space(machine, thread);
    uint32_t callers = entry->as.sample.callers;
    timed->callers =
        callers == PD_NONE ? NULL : pd_callchain_at(&timeline->intake.callchains, callers);
    return timeline->filter.keeps_all ||
           pd_filter_keeps(&timeline->filter, machine, pd_reader_recording(timeline->reader), entry,
                           timed->named_thread, timed->is_wait);
}

/* perf's own off-CPU samples are preferred, so that no wait counts twice. */
static bool attribute_wait(pd_timeline *timeline, pd_timed_sample *timed) {
    const pd_recording *recording = pd_reader_recording(timeline->reader);
    timeline->current_payload = timed->entry.as.sample.payload;
    if (pd_has_off_cpu_event(recording) ||
        !(timeline->filter.wants_waits || pd_has_switch_stacks(recording)))
        return false;
    pd_thread *thread = pd_machine_thread(&timeline->machine, timed->entry.pid, timed->entry.tid);
    timed->is_wait = true;
    return thread && attribute(timeline, thread, timed);
}

/* Returns true if the entry has become a wait. */
static __attribute__((noinline)) bool follow_waits(pd_timeline *timeline, pd_entry *entry) {
    if (entry->kind != PD_ENTRY_SAMPLE) return pd_waits_take_entry(&timeline->waits, entry);
    pd_waits_take_sample(&timeline->waits, pd_event_at(timeline->reader, entry->event), entry);
    return false;
}

/* Applies an entry. Returns true if it is a sample for the caller. */
static inline bool apply(pd_timeline *timeline, pd_timed_sample *timed) {
    const pd_entry *entry = &timed->entry;
    if (PD_UNLIKELY(timeline->intake.takes_switches)) {
        timed->is_wait = false;
        if (follow_waits(timeline, &timed->entry)) return attribute_wait(timeline, timed);
        if (entry->kind >= PD_ENTRY_SWITCH_OUT) return false;
    }
    if (entry->kind > PD_ENTRY_USER_FRAMES) {
        pd_machine_apply(&timeline->machine, entry);
        return false;
    }
    pd_thread *thread = pd_machine_thread(&timeline->machine, entry->pid, entry->tid);
    if (!thread) return false;
    if (entry->kind == PD_ENTRY_SAMPLE) return attribute(timeline, thread, timed);
    if (entry->kind == PD_ENTRY_USER_FRAMES)
        stop_waiting(timeline, thread, entry);
    else if (PD_APPEND(timeline->cx, &thread->waiting, *entry))
        timeline->waiting += entry->memory;
    return false;
}

const pd_timed_sample *pd_timeline_next(pd_timeline *timeline) {
    while (!timeline->cx->stopped) {
        pd_payload_drop(timeline->cx, timeline->current_payload);
        timeline->current_payload = NULL;
        if (pd_sorter_next(&timeline->sorter, &timeline->timed.entry)) {
            if (apply(timeline, &timeline->timed)) return &timeline->timed;
        } else if (!make_progress(timeline)) {
            if (!pd_waits_next_unfinished(&timeline->waits, &timeline->timed.entry)) break;
            if (attribute_wait(timeline, &timeline->timed)) return &timeline->timed;
        }
    }
    return NULL;
}

void pd_timeline_report(pd_timeline *timeline) {
    const pd_recording *recording = pd_reader_recording(timeline->reader);
    pd_report_filtered(&timeline->filter, timeline->cx, recording);
    if (!pd_has_off_cpu_event(recording) &&
        (timeline->filter.wants_waits || pd_has_switch_stacks(recording)))
        pd_waits_report(&timeline->waits);
}
