/* The part of a summary that needs the timeline: threads, modules and missing symbols. */
#ifndef PD_WRITERS_SUMMARY_BUSIEST_H
#define PD_WRITERS_SUMMARY_BUSIEST_H

#include "writers/format/profile_json.h"

typedef struct pd_rank {
    uint32_t number;
    pd_weight weight;
    size_t threads; /* of a name: how many bear it */
    int32_t tid;    /* and one of them */
} pd_rank;

typedef PD_VECTOR(pd_rank) pd_ranking;

typedef struct pd_busiest {
    pd_profile *profile;
    const pd_profile_event
        *event; /* the one with most samples, which the rankings are of; or NULL */
    pd_weight whole;
    pd_ranking threads, names, binaries; /* heaviest first */
    pd_index_list missing;
} pd_busiest;

/* Reads the recording to its end. False if the run was stopped. `reader` may be NULL. */
bool pd_busiest_find(pd_busiest *busiest, const pd_running_job *run, pd_reader *reader);

/* Neither allocates, so neither can change a verdict that has been written. */
void pd_busiest_text(pd_out *out, const pd_busiest *busiest);
void pd_busiest_json(pd_json *json, const pd_busiest *busiest);

#endif
