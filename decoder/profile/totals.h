/* A whole profile, added up by event, thread and stack. */
#ifndef PD_PROFILE_TOTALS_H
#define PD_PROFILE_TOTALS_H

#include "profile/events.h"
#include "profile/profile.h"

/* What pd_row.thread holds. */
typedef enum pd_thread_grain {
    PD_THREADS_APART,   /* a number in pd_machine.identities */
    PD_THREADS_BY_NAME, /* a number in pd_machine.names */
    PD_THREADS_TOGETHER /* 0 */
} pd_thread_grain;

typedef struct pd_row {
    pd_stack stack;
    uint32_t event, thread;
    pd_weight weight;
} pd_row;

typedef struct pd_totals {
    PD_VECTOR(pd_row) rows; /* in order of their first samples; a few may repeat */
    pd_profile_events events;
    uint32_t busiest_event; /* the first with most samples; PD_NONE if there are no rows */
} pd_totals;

/* Reads the profile to its end, and finishes it. False if the run was stopped. */
bool pd_totals_collect(pd_totals *totals, pd_profile *profile, pd_thread_grain grain);

/* Makes neighbours of the rows that have the same callers. False if there is no memory. */
bool pd_totals_group_by_callers(pd_totals *totals, const pd_profile *profile);

#endif
