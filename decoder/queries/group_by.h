/* The one query that adds weights up: the samples of the shown event, grouped by some keys. */
#ifndef PD_QUERIES_GROUP_BY_H
#define PD_QUERIES_GROUP_BY_H

#include "profile/keys.h"

/* Which frames of each stack count. */
typedef enum pd_frames_wanted {
    PD_ALL_FRAMES,
    PD_INNERMOST_FRAME,
    PD_FRAMES_OF, /* pd_query.function, like the next two */
    PD_CALLERS_OF,
    PD_CALLEES_OF
} pd_frames_wanted;

/* The profile's rows must have been kept apart by the keys that are not of frames. */
typedef struct pd_query {
    pd_profile *profile;
    pd_key_list keys;
    pd_frames_wanted frames;
    uint32_t function;
    bool hides_inlines; /* inlined code keeps its lines, but belongs to the function around it */
} pd_query;

/* The samples that have a frame with one combination of the keys' values. */
typedef struct pd_group {
    pd_weight self;     /* where that is the innermost frame */
    pd_weight total;    /* where it is any frame. A recursion counts once */
    pd_longest longest; /* of the samples in `total`, if pd_knows_longest */
    uint64_t value;     /* of the first key */
    /* The group's first sample and frame, which have the values of all its keys. */
    uint32_t thread, labels, location;
    pd_line line;
    uint32_t last_run, last_row; /* for counting each stack once */
} pd_group;

typedef PD_VECTOR(pd_group) pd_groups;

/* The groups come in the order of their first frames, and are none if there is no memory. It is
 * fastest after pd_profile_group_by_callers. */
pd_groups pd_group_by(const pd_query *query);

uint64_t pd_key_of_group(const pd_query *query, const pd_group *group, uint8_t key);

/* These sort stably, so the last one called decides first. By weight, the heaviest comes first:
 * by its self weight and then its total, or the other way round. */
void pd_sort_by_value(const pd_query *query, pd_groups *groups);
void pd_sort_by_weight(const pd_query *query, pd_groups *groups, bool by_total);

/* Both, so that groups of equal weight are in the order of their first key. */
pd_groups pd_heaviest_groups(const pd_query *query);

#endif
