/* How a producer reads tracepoints. It lists those that it wants, each with the names of some
 * fields that are numbers. The names are looked up once for each event, in the format that the
 * recording has. */
#ifndef PD_TIMELINE_PRODUCERS_TRACEPOINTS_H
#define PD_TIMELINE_PRODUCERS_TRACEPOINTS_H

#include "timeline/producers/producer.h"

enum { PD_MOST_WANTED_FIELDS = 4 };

/* A list of these ends with one that has no name. */
typedef struct pd_wanted_tracepoint {
    const char *name; /* such as "sched:sched_switch"; a * at its end stands for anything */
    const char *fields[PD_MOST_WANTED_FIELDS];
} pd_wanted_tracepoint;

/* What one sample holds. */
typedef struct pd_trace_values {
    uint32_t which; /* its place in the list */
    /* In the order of their names. A field is absent, and 0, if the recording has no format, if
     * that has no such number, or if the sample's data is too short. */
    bool has[PD_MOST_WANTED_FIELDS];
    uint64_t numbers[PD_MOST_WANTED_FIELDS]; /* a signed one has its sign extended */
} pd_trace_values;

struct pd_found_tracepoint {
    bool is_looked_up, big_endian;
    uint32_t which; /* or PD_NONE */
    struct {
        uint64_t offset, size; /* the size is 0 if it is absent */
        uint64_t sign_bit;     /* 0 if it is unsigned */
    } fields[PD_MOST_WANTED_FIELDS];
};

/* By the event's index. All zeros is an empty one. It serves one list. */
typedef PD_VECTOR(struct pd_found_tracepoint) pd_found_tracepoints;

bool pd_is_tracepoint(const pd_event *event, const char *name);
bool pd_has_tracepoint(const pd_recording *recording, const char *name);

/* NULL unless the sample is a tracepoint's, and the recording has its format. */
const pd_tracepoint *pd_format_of_sample(const pd_production *production, const pd_entry *sample);

/* False unless the sample is of a wanted tracepoint. */
PD_MUST_USE bool pd_read_tracepoint(const pd_production *production,
                                    const pd_wanted_tracepoint *wanted, pd_found_tracepoints *found,
                                    const pd_entry *sample, pd_trace_values *values);

#endif
