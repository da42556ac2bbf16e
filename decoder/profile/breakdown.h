/* Query: self and total weight by any mix of function, module, thread, process, CPU, file and line,
 * for the event that the profile shows. */
#ifndef PD_PROFILE_BREAKDOWN_H
#define PD_PROFILE_BREAKDOWN_H

#include "profile/model.h"

/* A set of pd_sort_keys. */
#define PD_KEY(key) (1u << PD_BY_##key)

/* Members for keys that were not asked for are 0. A line comes with its file. */
typedef struct pd_frame_key {
    uint32_t module;
    pd_line line;
} pd_frame_key;

typedef struct pd_sample_key {
    uint32_t thread_name;
    int32_t pid, cpu;
} pd_sample_key;

typedef struct pd_breakdown_row {
    pd_frame_key frame;
    pd_sample_key sample;
    pd_weight self, total;
    size_t last_row; /* 1 + the last of the profile's rows that counted towards `total` */
} pd_breakdown_row;

typedef PD_VECTOR(pd_breakdown_row) pd_breakdown;

/* The profile's rows must keep threads apart if a key is about them, and likewise CPUs. Unless
 * `shows_inlines`, inlined code has its own lines but belongs to the function around it. The result
 * is in no useful order. False if there is no memory. */
PD_MUST_USE bool pd_break_down(const pd_profile *profile, unsigned keys, bool shows_inlines,
                               pd_breakdown *result);

#endif
