/* Waits that had not ended when the recording did. A program that hangs is in one of these, and its
 * weight may be tiny, so the result says where they are. */
#ifndef PD_PROFILE_UNFINISHED_H
#define PD_PROFILE_UNFINISHED_H

#include "profile/model.h"
#include "timeline/timeline.h"

struct pd_unfinished_wait {
    uint64_t length;
    uint32_t thread;
    bool has_stack;
    pd_stack stack;
};

enum { PD_LISTED_WAITS = 3 };

/* All zeros has none. */
typedef struct pd_unfinished {
    uint64_t count;
    /* The longest, with those that have a stack first. The last place takes the one that drops out.
     */
    struct pd_unfinished_wait listed[PD_LISTED_WAITS + 1];
} pd_unfinished;

void pd_note_if_unfinished(pd_unfinished *unfinished, const pd_timed_sample *sample,
                           pd_stack stack);

/* Call it once the profile's locations have their names. */
void pd_report_unfinished(const pd_unfinished *unfinished, const pd_profile *profile);

#endif
