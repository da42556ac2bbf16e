/* A producer works samples out from other records, such as waits from a thread's switches. Its
 * samples are those of one more event, and later stages treat them like the recorded ones.
 *
 * To add one, write a file in this folder that defines it, and list it in PD_PRODUCERS. */
#ifndef PD_TIMELINE_PRODUCERS_PRODUCER_H
#define PD_TIMELINE_PRODUCERS_PRODUCER_H

#include "reader/reader.h"
#include "timeline/extent.h"
#include "timeline/processes.h"

#define PD_PRODUCERS(X) X(waits) X(runqueue) X(syscalls) X(timehist) X(branches)

/* One span of time, for a list of the longest. */
typedef struct pd_listed_span {
    uint64_t start, length;
    int32_t tid;
    pd_bytes thread_name;
    pd_bytes detail; /* the value of the producer's first key */
} pd_listed_span;

enum { PD_LISTED_SPANS = 5 };

typedef struct pd_longest_spans {
    uint64_t count; /* of all, listed or not */
    pd_listed_span listed[PD_LISTED_SPANS];
} pd_longest_spans;

/* A producer at work on one recording. */
typedef struct pd_production {
    pd_context *cx;
    const struct pd_producer *producer;
    uint32_t event; /* the timeline's number for the producer's event */
    pd_reader *reader;
    pd_process_table *processes; /* as they were before the entry in hand */
    const pd_extent *extent;
    bool keeps_only_longest; /* of its pairs, and makes no samples */
    void *state;             /* of the producer's `state_size`, and zeros at first */

    bool is_of_one_program; /* perf has listed the threads that it records */
    uint64_t last_loss;     /* the time of the latest record that tells of lost ones, or 0 */
    uint64_t last_time;     /* of the recording; 0 until it is needed */

    /* For each thread, a state of the producer's `thread_size`, and one sample that is held for
     * later. The timeline keeps the callchains of those. */
    pd_table number_of_tid;
    pd_buffer threads;
    pd_entries held;

    pd_entries made;        /* by pd_produce, for the timeline to hand on */
    uint64_t count;         /* of all that were made */
    uint64_t attached_keys; /* a bit for each key that a sample has had a value for */
    uint32_t stack_event;   /* the index of the recorded event that last gave a sample its stack */

    /* Of a producer that pairs a span's two ends. Only whole pairs become samples. */
    uint64_t unpaired, begun_earlier;
    pd_longest_spans longest, open;
} pd_production;

typedef struct pd_producer {
    pd_event event;
    /* Its period is the span of time that ends at the sample's time. */
    bool measures_spans;
    /* It is given the records that have one. It makes dozens of samples of each, so it runs only if
     * its event is asked for. */
    bool splits_branch_stacks;
    /* For summary. An event with no heading is not listed there, nor in a flame graph. */
    const char *heading, *json_key;
    const char *spelling;        /* perf's command that shows it, for summary; or NULL */
    const char *longest_heading; /* if summary shows the longest of its pairs; else NULL */
    const char *if_impossible;   /* what the recording lacks, and how to make one that has it */
    size_t state_size, thread_size;

    /* Whether the recorder has made these samples itself, under this event. It may be NULL. */
    bool (*is_recorded_as)(const pd_event *event);
    /* Whether the recording has all that the samples need. */
    bool (*is_possible)(const pd_recording *recording);
    /* Sees every entry once, in time order. A sample's user frames may still be to come. */
    void (*take)(pd_production *production, const pd_entry *entry);
    /* After the last entry: makes the remaining samples. It may be NULL. */
    void (*finish)(pd_production *production);
    /* Warns of what its samples lack. */
    void (*report)(const pd_production *production);
} pd_producer;

#define PD_DECLARE_PRODUCER(name) extern const pd_producer pd_##name##_producer;
PD_PRODUCERS(PD_DECLARE_PRODUCER)

/* Its attr is that of a clock, since it weighs nanoseconds too. */
#define PD_SPAN_EVENT(text)                                                                        \
    {                                                                                              \
        .name = PD_LITERAL(text), .attr = {                                                        \
            .type = PD_TYPE_SOFTWARE,                                                              \
            .sample_type = PD_SAMPLE_TID | PD_SAMPLE_TIME | PD_SAMPLE_CPU                          \
        }                                                                                          \
    }

/* The producer's state for a thread, which is zeros at first, and lasts until the next call. NULL
 * for the idle task, and if there is no memory. */
PD_MUST_USE void *pd_thread_state(pd_production *production, int32_t tid);

/* `index` is below `held.count`. */
static inline void *pd_thread_state_at(const pd_production *production, size_t index) {
    return &PD_AT(&production->threads, index * production->producer->thread_size);
}

/* The sample that is held for the thread with this state. It always has the thread's tid. At first
 * it has no stack, no time and no pid. */
static inline pd_entry *pd_held_for(const pd_production *production, const void *thread) {
    size_t offset = (size_t)((const uint8_t *)thread - production->threads.items);
    return &PD_AT(&production->held, offset / production->producer->thread_size);
}

/* These replace that sample: by another, whose payload it then shares, or by one like the first. */
void pd_hold(pd_production *production, const void *thread, const pd_entry *sample);
void pd_hold_nothing(pd_production *production, const void *thread);

/* Makes a sample of the producer's event, with the time, thread, period and stack of `sample`, and
 * with these values of keys. */
void pd_produce(pd_production *production, pd_entry sample, const pd_attached_value *values,
                size_t count);

/* The same for a span whose two ends were recorded. If records were lost between them, the ends may
 * belong to different spans, and count as unpaired. */
void pd_produce_pair(pd_production *production, const pd_entry *sample, pd_interval interval,
                     const pd_attached_value *values, size_t count);

/* After the last entry: notes a span of the thread's that has not ended. */
void pd_note_open_pair(pd_production *production, const void *thread, uint64_t start,
                       pd_bytes detail);

/* Warns of the spans that lack an end. `noun` is in the plural, and `if_unpaired` is the cause to
 * give where no records were lost. */
void pd_report_pairs(const pd_production *production, const char *noun, const char *if_unpaired);

#endif
