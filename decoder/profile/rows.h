/* Adds up a recording's samples into the profile's rows. */
#ifndef PD_PROFILE_ROWS_H
#define PD_PROFILE_ROWS_H

#include "profile/builder.h"

typedef enum pd_thread_grouping {
    PD_THREADS_APART,
    PD_THREADS_BY_NAME,
    PD_THREADS_TOGETHER
} pd_thread_grouping;

/* What is kept of the samples of one stack and event, beside the builder's keys. */
typedef struct pd_grouping {
    pd_thread_grouping threads;
    bool by_time;         /* fills pd_profile.axis, which holds until the rows are reordered */
    bool counts_activity; /* fills pd_profile.activity */
} pd_grouping;

/* Reads to the end, and returns the finished profile. NULL if `builder` is NULL, or if the run was
 * stopped. */
PD_MUST_USE pd_profile *pd_profile_collect(pd_profile_builder *builder, pd_grouping grouping);

/* Puts the rows that have the same callers next to each other. False if there is no memory. */
PD_MUST_USE bool pd_profile_group_by_callers(pd_profile *profile);

/* Adds the weight to the equal row that `index` knows, or else adds the row. Returns its number, or
 * PD_NONE if there is no memory. */
PD_MUST_USE uint32_t pd_add_row(pd_profile *profile, pd_hash_index *index, const pd_row *row);

/* Once the rows and the weights of the events are in, divides the periods of any event whose sum
 * overflows, and says so. False if there is no memory. */
PD_MUST_USE bool pd_fit_periods(pd_profile *profile);

#endif
