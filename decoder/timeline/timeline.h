/* Gives a recording's samples in time order, each with the thread name and the maps that held at
 * its time. */
#ifndef PD_TIMELINE_TIMELINE_H
#define PD_TIMELINE_TIMELINE_H

#include "timeline/filter.h"
#include "timeline/sorter.h"

typedef struct pd_timeline_options {
    const pd_filter *filter;
    pd_sample_parts parts;
    pd_observer observer;
    bool adds_produced; /* the events of all producers that the recording allows */
    bool lists_longest; /* of the spans that summary shows, unless samples are filtered */
} pd_timeline_options;

/* A sample with its thread and its maps. It lasts until the next pd_timeline_next. */
typedef struct pd_timed_sample {
    /* A PD_ENTRY_SAMPLE. Its own `event` is the recorded one that its stack and payload are from.
     */
    pd_entry entry;
    uint32_t event;        /* the one that it counts for, by the timeline's numbers */
    uint32_t named_thread; /* in pd_process_table.named_threads */
    pd_address_space *space;
    pd_callchain *callers; /* or NULL */
} pd_timed_sample;

typedef struct pd_timeline {
    pd_context *cx;
    pd_reader *reader;
    pd_process_table processes;
    pd_queueing queueing;
    pd_sorter sorter;
    pd_sample_filter filter;
    pd_observer record_observer;

    pd_production productions[PD_PRODUCER_COUNT]; /* `state` is NULL in those that are not wanted */
    bool has_seen_sample, has_finished_producers;
    uint64_t stray_entries; /* kept from the producers, because their times are corrupt */

    pd_timed_sample timed;
    pd_payload *current_payload;      /* of the sample that the caller has */
    uint64_t deferred, most_deferred; /* the memory of such samples */
    size_t compact_at; /* words that the chains may take before the unused ones are dropped */
} pd_timeline;

/* `timeline` must not move afterwards. False if there is no memory. */
PD_MUST_USE bool pd_timeline_open(pd_timeline *timeline, pd_context *cx, pd_reader *reader,
                                  const pd_timeline_options *options);

/* Has pd_timeline_next give `observer` each record of some types, when its time has come and it has
 * been applied. `types` has a bit for each, and none for SAMPLE. Call it before the first sample.
 */
void pd_timeline_show_records(pd_timeline *timeline, uint32_t types, pd_observer observer);

/* The next sample that passes the filter. NULL at the end, or once the run has been stopped. */
const pd_timed_sample *pd_timeline_next(pd_timeline *timeline);

/* It works with PD_AT. */
typedef struct pd_entry_list {
    const pd_entry *items;
    size_t count;
} pd_entry_list;

/* This and the next two functions are a fast path for pd_timeline_next. This one shows the entries
 * that come next. It shows none if each must go through a filter or a producer. */
static inline pd_entry_list pd_timeline_peek(pd_timeline *timeline) {
    pd_sorter *sorter = &timeline->sorter;
    if (!timeline->filter.keeps_all || timeline->queueing.feeds_producers ||
        timeline->queueing.ready.count || timeline->cx->options.no_fast_paths ||
        (sorter->next_due == sorter->due_count && !pd_sorter_pop_batch(sorter)))
        return (pd_entry_list){0};
    return (pd_entry_list){sorter->due + sorter->next_due, sorter->due_count - sorter->next_due};
}

/* The thread of an entry that changes nothing in the timeline: a sample with its whole stack and no
 * payload, from a thread that was seen lately. NULL for any other entry. */
static inline const pd_thread *pd_thread_of_plain_sample(const pd_timeline *timeline,
                                                         const pd_entry *entry) {
    if (entry->kind != PD_ENTRY_SAMPLE || entry->as.sample.payload) return NULL;
    const pd_thread *thread = pd_processes_recent(&timeline->processes, entry->pid, entry->tid);
    return thread && thread->named_thread != PD_NONE ? thread : NULL;
}

/* Counts the first `count` entries as given. Each must be such a plain sample. */
static inline void pd_timeline_pass(pd_timeline *timeline, size_t count) {
    pd_sorter_pass(&timeline->sorter, count);
}

/* After the last sample: warns of those that were left out, and of what the producers lacked. */
void pd_timeline_report(pd_timeline *timeline);

/* Whether a producer has given any sample a value for this key. */
bool pd_timeline_has_attached(const pd_timeline *timeline, uint8_t key);

/* Frees what only reading needs. The process table's names, named threads and images stay. */
void pd_timeline_shrink(pd_timeline *timeline);

#endif
