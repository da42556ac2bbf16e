/* A producer works samples out from other records, such as waits from a thread's switches. Its
 * samples are those of one more event, and later stages treat them like the recorded ones.
 *
 * To add one, write a file in this folder that defines it, and list it in PD_PRODUCERS. */
#ifndef PD_TIMELINE_PRODUCERS_PRODUCER_H
#define PD_TIMELINE_PRODUCERS_PRODUCER_H

#include "reader/reader.h"
#include "timeline/extent.h"
#include "timeline/processes.h"

#define PD_PRODUCERS(X) X(waits)

/* A producer at work on one recording. */
typedef struct pd_production {
    pd_context *cx;
    pd_reader *reader;
    pd_process_table *processes; /* as they were before the entry in hand */
    const pd_extent *extent;
    uint32_t event;  /* the timeline's number for the producer's event */
    void *state;     /* of the producer's `state_size`, and zeros at first */
    pd_entries held; /* samples that it keeps for later. The timeline keeps their callchains */
    pd_entries made; /* by pd_produce, for the timeline to hand on */
    uint64_t attached_keys; /* a bit for each key that a sample has had a value for */
    uint32_t stack_event;   /* the index of the recorded event that last gave a sample its stack */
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
    /* Sees every entry once, in time order. A sample's user frames may still be to come. */
    void (*take)(pd_production *production, const pd_entry *entry);
    /* After the last entry: makes the remaining samples. */
    void (*finish)(pd_production *production);
    /* Warns of what its samples lack. */
    void (*report)(const pd_production *production);
} pd_producer;

#define PD_DECLARE_PRODUCER(name) extern const pd_producer pd_##name##_producer;
PD_PRODUCERS(PD_DECLARE_PRODUCER)

/* A sample with no stack, of a thread that the process table may or may not know. */
static inline pd_entry pd_sample_without_stack(int32_t tid) {
    return (pd_entry){.pid = -1,
                      .tid = tid,
                      .kind = PD_ENTRY_SAMPLE,
                      .mode = PD_CPUMODE_USER,
                      .as.sample = {.callers = PD_NONE, .cpu = -1}};
}

/* Puts a sample in the place of one of the held ones, and takes a share of its payload. */
void pd_hold(pd_production *production, size_t index, pd_entry sample);

/* Makes a sample of the producer's event, with the time, thread, period and stack of `sample`, and
 * with these values of keys. */
void pd_produce(pd_production *production, pd_entry sample, const pd_attached_value *values,
                size_t count);

#endif
