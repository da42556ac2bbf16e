#include "timeline/timeline.h"

#include "common/digits.h"

enum { MOST_DEFERRED = PD_OR_TINY(128 << 20, 16 << 10), COMPACTION_SHARE = PD_OR_TINY(32, 512) };

/* In pipe mode, what the recording allows shows only as its events arrive. */
static bool may_be_possible(const pd_timeline *timeline, const pd_producer *producer) {
    const pd_recording *recording = pd_reader_recording(timeline->reader);
    return recording->container == PD_CONTAINER_PIPE || producer->is_possible(recording);
}

static void start_producer(pd_timeline *timeline, const pd_timeline_options *options,
                           uint32_t number) {
    const pd_producer *producer = pd_producers[number];
    bool is_added = options->adds_produced && producer->heading &&
                    !producer->splits_branch_stacks && !options->filter->event[0];
    bool is_listed =
        options->lists_longest && producer->longest_heading && timeline->filter.keeps_all;
    if (timeline->filter.producer != number &&
        !((is_added || is_listed) && may_be_possible(timeline, producer)))
        return;
    timeline->productions[number] =
        (pd_production){timeline->cx,
                        producer,
                        number,
                        timeline->reader,
                        &timeline->processes,
                        &timeline->queueing.extent,
                        is_listed,
                        .state = pd_allocate(timeline->cx, 1, producer->state_size)};
    timeline->queueing.feeds_producers = timeline->queueing.parts.raw = true;
    timeline->queueing.parts.branches |= producer->splits_branch_stacks;
}

bool pd_timeline_open(pd_timeline *timeline, pd_context *cx, pd_reader *reader,
                      const pd_timeline_options *options) {
    uint64_t most_deferred = pd_min(MOST_DEFERRED, cx->options.limits.max_memory / 16);
    *timeline = (pd_timeline){.cx = cx,
                              .reader = reader,
                              .queueing = {.cx = cx,
                                           .passes = pd_passes_over(reader),
                                           .processes = &timeline->processes,
                                           .parts = options->parts},
                              .filter = pd_sample_filter_for(options->filter),
                              .most_deferred = most_deferred,
                              .compact_at = (size_t)most_deferred / COMPACTION_SHARE};
    for (uint32_t i = 0; i < PD_PRODUCER_COUNT; i++) start_producer(timeline, options, i);
    timeline->sorter = pd_sorter_over(&timeline->queueing, options->observer);
    return pd_processes_open(&timeline->processes, cx);
}

void pd_timeline_shrink(pd_timeline *timeline) {
    pd_callchains_release(timeline->cx, &timeline->queueing.callchains);
    PD_VECTOR_RELEASE(timeline->cx, &timeline->queueing.queue.entries);
    PD_VECTOR_RELEASE(timeline->cx, &timeline->processes.pool.nodes);
}

/* Completes a thread's deferred samples, with `frames` or, if that is NULL, without user frames. */
static void complete_deferred(pd_timeline *timeline, pd_thread *thread, const pd_entry *frames) {
    for (size_t i = 0; i < thread->deferred.count; i++) {
        pd_entry sample = PD_AT(&thread->deferred, i);
        timeline->deferred -= sample.memory;
        pd_queueing_join(&timeline->queueing, &sample, frames);
        PD_IGNORE(PD_APPEND(timeline->cx, &timeline->queueing.ready, sample));
    }
    PD_VECTOR_RELEASE(timeline->cx, &thread->deferred);
}

static int by_time(const void *a, const void *b, void *context) {
    (void)context;
    return pd_order(((const pd_entry *)a)->time, ((const pd_entry *)b)->time);
}

/* Gives up on the user frames that have not come. The list of ready entries must be empty. */
static void complete_all_deferred(pd_timeline *timeline) {
    for (size_t i = 0; i < timeline->processes.threads.count; i++)
        complete_deferred(timeline, &PD_AT(&timeline->processes.threads, i), NULL);
    PD_IGNORE(PD_SORT(timeline->cx, &timeline->queueing.ready, by_time, NULL));
}

/* Copies the callchains that these entries use into the new store. */
static void move_chains(pd_timeline *timeline, const pd_callchain_store *old, pd_entries *entries) {
    for (size_t i = 0; i < entries->count; i++) {
        if (!pd_has_callchain(&PD_AT(entries, i))) continue;
        uint32_t *number = &PD_AT(entries, i).as.sample.callers;
        const pd_callchain *chain = pd_callchain_at(old, *number);
        pd_callchain_key key = {pd_callchain_words(chain), chain->mode};
        *number = pd_callchain_intern(timeline->cx, &timeline->queueing.callchains, key);
    }
}

/* Address randomisation gives each process its own callchains, so unused ones would pile up. */
static void drop_unused_chains(pd_timeline *timeline) {
    pd_queueing_flush(&timeline->queueing);
    pd_callchain_store old = timeline->queueing.callchains;
    timeline->queueing.callchains = (pd_callchain_store){0};
    move_chains(timeline, &old, &timeline->queueing.queue.entries);
    for (size_t i = 0; i < timeline->processes.threads.count; i++)
        move_chains(timeline, &old, &PD_AT(&timeline->processes.threads, i).deferred);
    for (size_t i = 0; i < PD_PRODUCER_COUNT; i++)
        move_chains(timeline, &old, &timeline->productions[i].held);
    pd_callchains_release(timeline->cx, &old);
    timeline->compact_at = (size_t)pd_max(timeline->most_deferred / COMPACTION_SHARE,
                                          2 * (uint64_t)timeline->queueing.callchains.words.count);
}

/* Call it when no entry is due. Returns false at the end. It takes one step only, because a step
 * that runs out of memory may leave entries without their callchains. */
static bool make_progress(pd_timeline *timeline) {
    bool ended = timeline->sorter.ended;
    if (timeline->queueing.callchains.words.count > timeline->compact_at)
        drop_unused_chains(timeline);
    else if (timeline->deferred > (ended ? 0 : timeline->most_deferred))
        complete_all_deferred(timeline);
    else if (ended)
        return false;
    else
        pd_sorter_read(&timeline->sorter);
    return true;
}

/* Finds the sample's thread and address space. Returns true if the filter keeps the sample. */
static inline bool attribute(pd_timeline *timeline, pd_thread *thread, pd_timed_sample *timed) {
    pd_process_table *processes = &timeline->processes;
    pd_entry *entry = &timed->entry;
    timeline->current_payload = entry->as.sample.payload;
    if (PD_UNLIKELY(thread->named_thread == PD_NONE) &&
        !pd_processes_name_thread(processes, thread))
        return false;
    timed->named_thread = thread->named_thread;
    timed->space = pd_processes_space(processes, thread);
    uint32_t callers = entry->as.sample.callers;
    timed->callers =
        callers == PD_NONE ? NULL : pd_callchain_at(&timeline->queueing.callchains, callers);
    return timeline->filter.keeps_all ||
           pd_filter_keeps(&timeline->filter, processes, timeline->reader, entry, timed->event,
                           timed->named_thread);
}

static bool is_shown(const pd_timeline *timeline, uint32_t producer) {
    const pd_recording *recording = pd_reader_recording(timeline->reader);
    return timeline->productions[producer].state &&
           !pd_is_recorded(pd_producers[producer], recording) &&
           (timeline->filter.producer == producer ||
            pd_producers[producer]->is_possible(recording));
}

static void defer(pd_timeline *timeline, pd_thread *thread, const pd_entry *sample) {
    if (PD_APPEND(timeline->cx, &thread->deferred, *sample)) timeline->deferred += sample->memory;
}

/* A produced sample comes next, unless its stack still awaits user frames. */
static void hand_on_made(pd_timeline *timeline, pd_production *production) {
    bool is_wanted = timeline->has_seen_sample || is_shown(timeline, production->event);
    for (size_t i = 0; i < production->made.count; i++) {
        pd_entry *sample = &PD_AT(&production->made, i);
        if (!is_wanted) {
            pd_payload_drop(timeline->cx, sample->as.sample.payload);
        } else if (sample->kind == PD_ENTRY_DEFERRED_SAMPLE) {
            pd_thread *thread = pd_processes_thread(&timeline->processes, sample->pid, sample->tid);
            if (thread) defer(timeline, thread, sample);
        } else if (PD_APPEND(timeline->cx, &timeline->queueing.ready, *sample)) {
            PD_LAST(&timeline->queueing.ready).kind = PD_ENTRY_LATE_SAMPLE;
        }
    }
    PD_CLEAR(&production->made);
}

static void give_entry(pd_production *production, const pd_entry *entry) {
    if (entry->kind == PD_ENTRY_LOST) production->last_loss = entry->time;
    production->is_of_one_program |= entry->kind == PD_ENTRY_ATTACHED && entry->tid > 0;
    production->producer->take(production, entry);
}

/* `entry` is NULL after the last. */
static void run_producers(pd_timeline *timeline, const pd_entry *entry) {
    for (uint32_t i = 0; i < PD_PRODUCER_COUNT; i++) {
        pd_production *production = &timeline->productions[i];
        if (!production->state) continue;
        if (entry)
            give_entry(production, entry);
        else if (production->producer->finish)
            production->producer->finish(production);
        if (production->made.count) hand_on_made(timeline, production);
    }
    timeline->has_finished_producers = !entry;
}

/* By its first sample, a stream has told its events. Most need no producer, and save the work. */
static void stop_impossible_producers(pd_timeline *timeline) {
    timeline->queueing.feeds_producers = false;
    for (uint32_t i = 0; i < PD_PRODUCER_COUNT; i++) {
        pd_production *production = &timeline->productions[i];
        if (!is_shown(timeline, i)) production->state = NULL;
        timeline->queueing.feeds_producers |= production->state != NULL;
    }
}

/* A corrupt time would give a great length to every span that its record begins or ends. */
static __attribute__((noinline)) void feed_producers(pd_timeline *timeline, const pd_entry *entry) {
    if (entry->kind == PD_ENTRY_LATE_SAMPLE || entry->kind == PD_ENTRY_RECORD ||
        entry->time >= PD_OFF_CPU_END_TIME)
        return;
    if (!timeline->has_seen_sample && pd_is_sample(entry)) {
        timeline->has_seen_sample = true;
        stop_impossible_producers(timeline);
    }
    bool measures_time = !timeline->queueing.parts.branches;
    if (measures_time && pd_is_stray_time(&timeline->queueing.extent, entry->time))
        timeline->stray_entries += timeline->queueing.feeds_producers;
    else
        run_producers(timeline, entry);
}

void pd_timeline_show_records(pd_timeline *timeline, uint32_t types, pd_observer observer) {
    timeline->queueing.shown_types = types;
    timeline->record_observer = observer;
}

static __attribute__((noinline)) void show_record(pd_timeline *timeline, const pd_entry *entry) {
    pd_record record;
    pd_decode_again(timeline->reader, entry->as.record->record, &record);
    timeline->record_observer.observe(timeline->record_observer.context, &record);
    pd_payload_drop(timeline->cx, entry->as.record);
}

/* Applies an entry. Returns true if it is a sample for the caller. */
static inline bool apply(pd_timeline *timeline, pd_timed_sample *timed) {
    pd_entry *entry = &timed->entry;
    if (PD_UNLIKELY(timeline->queueing.feeds_producers)) feed_producers(timeline, entry);
    if (!pd_is_sample(entry) && entry->kind != PD_ENTRY_USER_FRAMES) {
        if (entry->kind == PD_ENTRY_RECORD) show_record(timeline, entry);
        pd_processes_apply(&timeline->processes, entry);
        return false;
    }
    pd_thread *thread = pd_processes_thread(&timeline->processes, entry->pid, entry->tid);
    if (!thread) return false;
    timed->event = pd_number_of_recorded(entry->event);
    if (PD_UNLIKELY(entry->kind == PD_ENTRY_LATE_SAMPLE)) {
        const pd_payload *payload = entry->as.sample.payload;
        if (payload && payload->attachment) timed->event = payload->attachment->event;
        entry->kind = PD_ENTRY_SAMPLE;
    }
    if (entry->kind == PD_ENTRY_SAMPLE) return attribute(timeline, thread, timed);
    if (entry->kind == PD_ENTRY_USER_FRAMES)
        complete_deferred(timeline, thread, entry);
    else
        defer(timeline, thread, entry);
    return false;
}

const pd_timed_sample *pd_timeline_next(pd_timeline *timeline) {
    pd_timed_sample *timed = &timeline->timed;
    while (!timeline->cx->stopped) {
        pd_payload_drop(timeline->cx, timeline->current_payload);
        timeline->current_payload = NULL;
        if (pd_sorter_next(&timeline->sorter, &timed->entry)) {
            if (apply(timeline, timed)) return timed;
        } else if (!make_progress(timeline)) {
            if (timeline->has_finished_producers) break;
            run_producers(timeline, NULL);
        }
    }
    return NULL;
}

void pd_timeline_report(pd_timeline *timeline) {
    pd_report_filtered(&timeline->filter, timeline->cx, timeline->reader);
    for (uint32_t i = 0; i < PD_PRODUCER_COUNT; i++)
        if (is_shown(timeline, i)) pd_producers[i]->report(&timeline->productions[i]);
    if (timeline->stray_entries)
        pd_report(
            timeline->cx, PD_CODE_OUT_OF_ORDER, pd_at(0),
            "the time of %s record%s lies far outside the recording, and was not used to work "
            "out other events",
            pd_group_digits(timeline->stray_entries).text, timeline->stray_entries == 1 ? "" : "s");
}

bool pd_timeline_has_attached(const pd_timeline *timeline, uint8_t key) {
    for (size_t i = 0; i < PD_PRODUCER_COUNT; i++)
        if (timeline->productions[i].attached_keys >> key & 1) return true;
    return false;
}
