/* A producer works samples out from other records, such as waits from a thread's switches. Its
 * samples are those of one more event, and later stages treat them like the recorded ones.
 *
 * To add one, write a file in this folder that defines it, and list it in PD_PRODUCERS. */
#ifndef PD_TIMELINE_PRODUCERS_PRODUCER_H
#define PD_TIMELINE_PRODUCERS_PRODUCER_H

#include "reader/reader.h"
#include "timeline/entry.h"

#define PD_PRODUCERS(X) X(waits)

/* A producer at work on one recording. */
typedef struct pd_production {
    pd_context *cx;
    void *state;     /* of the producer's `state_size`, and zeros at first */
    pd_entries held; /* samples that it keeps for later. The timeline keeps their callchains */
    pd_entries made; /* samples for the timeline to hand on. Each has a share of its payload */
} pd_production;

typedef struct pd_producer {
    pd_event event;
    /* Its period is the span of time that ends at the sample's time. */
    bool measures_spans;
    const char *heading, *json_key; /* for summary */
    const char *if_impossible;      /* what the recording lacks, and how to make one that has it */
    size_t state_size;

    /* Whether the recorder has made these samples itself, under this event. */
    bool (*is_recorded_as)(const pd_event *event);
    /* Whether the recording has all that the samples need. */
    bool (*is_possible)(const pd_recording *recording);
    /* Sees every entry, in time order. `event` is that of a sample, and else NULL. */
    void (*take)(pd_production *production, const pd_event *event, const pd_entry *entry);
    /* After the last entry: makes the remaining samples. */
    void (*finish)(pd_production *production);
    /* Warns of what its samples lack. */
    void (*report)(const pd_production *production);
} pd_producer;

#define PD_DECLARE_PRODUCER(name) extern const pd_producer pd_##name##_producer;
PD_PRODUCERS(PD_DECLARE_PRODUCER)

#endif
