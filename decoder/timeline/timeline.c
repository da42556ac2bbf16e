#include "timeline/timeline.h"

#include <inttypes.h>

enum { MOST_ROOM = 64 << 20, PART_TURN = 128 /* records */ };

bool pd_timeline_open(pd_timeline *timeline, pd_context *cx, pd_reader *reader,
                      const pd_timeline_options *options) {
    uint64_t room = pd_min(MOST_ROOM, cx->options.limits.max_memory / 16);
    *timeline = (pd_timeline){.cx = cx,
                              .reader = reader,
                              .options = *options,
                              .intake = {.cx = cx,
                                         .reader = reader,
                                         .machine = &timeline->machine,
                                         .depth = options->depth,
                                         .keeps_raw = options->keeps_raw},
                              .filter = pd_sample_filter_for(options->filter),
                              .room = room,
                              .chain_room = (size_t)room / 16};
    return pd_machine_open(&timeline->machine, cx);
}

void pd_timeline_shrink(pd_timeline *timeline) {
    pd_chains_release(timeline->cx, &timeline->intake.chains);
    PD_VECTOR_RELEASE(timeline->cx, &timeline->intake.queue.entries);
    PD_VECTOR_RELEASE(timeline->cx, &timeline->machine.forest.nodes);
}

/* Samples whose user frames come later. */

static void stop_waiting(pd_timeline *timeline, pd_thread *thread, const pd_entry *frames) {
    for (size_t i = 0; i < thread->waiting.count; i++) {
        pd_entry sample = thread->waiting.items[i];
        timeline->waiting -= sample.weight;
        pd_intake_join(&timeline->intake, &sample, frames);
        (void)PD_APPEND(timeline->cx, &timeline->intake.ready, sample);
    }
    PD_VECTOR_RELEASE(timeline->cx, &thread->waiting);
}

static int by_time(const void *a, const void *b, void *context) {
    (void)context;
    return pd_order(((const pd_entry *)a)->time, ((const pd_entry *)b)->time);
}

/* For when nothing else is ready. */
static void stop_all_waiting(pd_timeline *timeline) {
    for (size_t i = 0; i < timeline->machine.threads.count; i++)
        stop_waiting(timeline, &timeline->machine.threads.items[i], NULL);
    (void)PD_SORT(timeline->cx, &timeline->intake.ready, by_time, NULL);
}

/* Chains that no entry uses any more. */

static void move_chains(pd_timeline *timeline, const pd_chains *old, pd_entries *entries) {
    for (size_t i = 0; i < entries->count; i++) {
        if (!pd_has_chain(&entries->items[i])) continue;
        uint32_t *number = &entries->items[i].as.sample.callers;
        const pd_chain *chain = pd_chain_at(old, *number);
        pd_chain_key key = {pd_chain_words(chain), chain->mode};
        *number = pd_chain_intern(timeline->cx, &timeline->intake.chains, key);
    }
}

/* Address randomisation gives each process chains of its own, so they would pile up. */
static void drop_unused_chains(pd_timeline *timeline) {
    pd_chains old = timeline->intake.chains;
    timeline->intake.chains = (pd_chains){0};
    move_chains(timeline, &old, &timeline->intake.queue.entries);
    for (size_t i = 0; i < timeline->machine.threads.count; i++)
        move_chains(timeline, &old, &timeline->machine.threads.items[i].waiting);
    pd_chains_release(timeline->cx, &old);
    timeline->chain_room =
        (size_t)pd_max(timeline->room / 16, 2 * (uint64_t)timeline->intake.chains.words.count);
}

/* Reading. */

static void release(pd_timeline *timeline, uint64_t until, uint64_t keep) {
    pd_intake_flush(&timeline->intake);
    pd_queue_release(timeline->cx, &timeline->intake.queue, until, keep);
}

/* A round holds nothing older than the newest record of the round before the last. */
static void end_round(pd_timeline *timeline, uint64_t next_safe_time) {
    release(timeline, timeline->safe_time, UINT64_MAX);
    timeline->safe_time = next_safe_time;
}

/* False when entries have become due. */
static inline bool take(pd_timeline *timeline, const pd_record *record) {
    pd_intake *intake = &timeline->intake;
    if (PD_UNLIKELY(record->type != PD_RECORD_SAMPLE))
        timeline->options.observe(timeline->options.context, record);
    pd_intake_record(intake, record);
    if (PD_UNLIKELY(intake->queue.weight > timeline->room)) {
        timeline->overflowed = true;
        release(timeline, 0, timeline->room / 2);
        return false;
    }
    return intake->ready.count == 0;
}

static void end_reading(pd_timeline *timeline) {
    (void)pd_next(timeline->reader); /* for the verdict */
    release(timeline, UINT64_MAX, 0);
    timeline->ended = true;
}

static void read_main_file(pd_timeline *timeline) {
    uint32_t part_count = pd_reader_part_count(timeline->reader);
    for (const pd_record *record; (record = pd_next_in_part(timeline->reader, 0));) {
        if (PD_UNLIKELY(record->type == PD_RECORD_FINISHED_ROUND) && part_count == 1) {
            end_round(timeline, timeline->intake.queue.newest);
            return;
        }
        if (!take(timeline, record)) return;
    }
    timeline->merging = true;
    for (uint32_t part = 1; part < part_count; part++)
        (void)PD_APPEND(timeline->cx, &timeline->parts, ((struct pd_part_clock){part, 0}));
}

static struct pd_part_clock *slowest_part(const pd_timeline *timeline) {
    struct pd_part_clock *slowest = timeline->parts.items;
    for (size_t i = 1; i < timeline->parts.count; i++)
        if (timeline->parts.items[i].time < slowest->time) slowest = &timeline->parts.items[i];
    return slowest;
}

/* False when entries have become due. */
static bool read_part(pd_timeline *timeline, struct pd_part_clock *clock) {
    for (unsigned i = 0; i < PART_TURN; i++) {
        const pd_record *record = pd_next_in_part(timeline->reader, clock->part);
        if (!record) {
            *clock = timeline->parts.items[--timeline->parts.count];
            break;
        }
        if (record->sample_id.time != UINT64_MAX)
            clock->time = pd_max(clock->time, record->sample_id.time);
        if (!take(timeline, record)) return false;
    }
    return true;
}

/* Each part of a directory is one ring buffer, and has no rounds. They take turns so as to keep
 * level in time, and a round ends each time the queue has grown by a good share. */
static void read_parts(pd_timeline *timeline) {
    const pd_queue *queue = &timeline->intake.queue;
    if (!timeline->round_weight)
        timeline->round_weight = queue->weight + queue->weight / 4 + timeline->room / 64;
    while (timeline->parts.count) {
        struct pd_part_clock *slowest = slowest_part(timeline);
        if (queue->weight > timeline->round_weight) {
            timeline->round_weight = 0;
            end_round(timeline, slowest->time);
            return;
        }
        if (!read_part(timeline, slowest)) return;
    }
    end_reading(timeline);
}

/* For when no entry is due. False at the end. */
static bool make_progress(pd_timeline *timeline) {
    if (timeline->intake.chains.words.count > timeline->chain_room) drop_unused_chains(timeline);
    if (timeline->waiting > (timeline->ended ? 0 : timeline->room))
        stop_all_waiting(timeline);
    else if (timeline->ended)
        return false;
    else if (timeline->merging)
        read_parts(timeline);
    else
        read_main_file(timeline);
    return true;
}

/* Delivering. */

static inline bool next_due(pd_timeline *timeline, pd_entry *entry) {
    pd_entries *ready = &timeline->intake.ready;
    if (PD_UNLIKELY(ready->count)) {
        *entry = ready->items[timeline->next_ready++];
        if (timeline->next_ready == ready->count) timeline->next_ready = ready->count = 0;
        return true;
    }
    const pd_entry *soon = pd_queue_pop(&timeline->intake.queue, entry);
    if (!soon) return false;
    if (pd_has_chain(soon))
        pd_prefetch(pd_chain_at(&timeline->intake.chains, soon->as.sample.callers));
    if (PD_UNLIKELY(timeline->overflowed) && entry->time < timeline->latest)
        pd_report(timeline->cx, PD_CODE_OUT_OF_ORDER, timeline->cx->reached,
                  "records lie more than %" PRIu64 " bytes away from their place in time, so some "
                  "samples may have the wrong thread name or module",
                  timeline->room / 2);
    timeline->latest = entry->time;
    return true;
}

/* True if the sample is one for the caller. */
static inline bool attribute(pd_timeline *timeline, pd_thread *thread, pd_moment *moment) {
    pd_machine *machine = &timeline->machine;
    const pd_entry *entry = &moment->entry;
    timeline->lent = entry->as.sample.payload;
    if (PD_UNLIKELY(thread->identity == PD_NONE) && !pd_machine_identify(machine, thread))
        return false;
    moment->identity = thread->identity;
    moment->space = pd_machine_space(machine, thread);
    uint32_t callers = entry->as.sample.callers;
    moment->callers = callers == PD_NONE ? NULL : pd_chain_at(&timeline->intake.chains, callers);
    return timeline->filter.keeps_all ||
           pd_filter_keeps(&timeline->filter, machine, pd_reader_recording(timeline->reader), entry,
                           moment->identity);
}

/* True if the moment's entry is a sample for the caller. */
static inline bool apply(pd_timeline *timeline, pd_moment *moment) {
    const pd_entry *entry = &moment->entry;
    if (entry->kind > PD_ENTRY_USER_FRAMES) {
        pd_machine_apply(&timeline->machine, entry);
        return false;
    }
    pd_thread *thread = pd_machine_thread(&timeline->machine, entry->pid, entry->tid);
    if (!thread) return false;
    if (entry->kind == PD_ENTRY_SAMPLE) return attribute(timeline, thread, moment);
    if (entry->kind == PD_ENTRY_USER_FRAMES)
        stop_waiting(timeline, thread, entry);
    else if (PD_APPEND(timeline->cx, &thread->waiting, *entry))
        timeline->waiting += entry->weight;
    return false;
}

const pd_moment *pd_timeline_next(pd_timeline *timeline) {
    while (!timeline->cx->stopped) {
        pd_payload_drop(timeline->cx, timeline->lent);
        timeline->lent = NULL;
        if (next_due(timeline, &timeline->moment.entry)) {
            if (apply(timeline, &timeline->moment)) return &timeline->moment;
        } else if (!make_progress(timeline)) {
            break;
        }
    }
    return NULL;
}
