/* Samples with named stacks. */
#ifndef PD_PROFILE_PROFILE_H
#define PD_PROFILE_PROFILE_H

#include "profile/frames.h"
#include "timeline/timeline.h"

typedef struct pd_profile_options {
    pd_depth depth;
    pd_grain grain;
    bool keeps_raw; /* of tracepoints */
} pd_profile_options;

/* Frames of the profile's grain, innermost first. */
typedef struct pd_frame_list {
    const uint32_t *frames;
    size_t count;
} pd_frame_list;

typedef struct pd_stack {
    uint32_t leaf;    /* the innermost frame */
    uint32_t callers; /* for pd_callers; lists with the same frames have the same number */
} pd_stack;

typedef struct pd_profile {
    pd_context *cx;
    const pd_job *job;
    pd_reader *reader;
    pd_timeline timeline;
    pd_frames frames;
    pd_interner lists; /* of callers; the first is empty */

    uint64_t samples;
    uint64_t unwound[PD_UNWIND_END_COUNT]; /* samples, by how their unwinding ended */

    pd_numbers list;     /* being put together */
    uint64_t *addresses; /* for the unwinder */
    pd_unwind_end last_end;
} pd_profile;

/* Starts on the reader's records. NULL if `reader` is, or if there is no memory. */
pd_profile *pd_profile_open(pd_context *cx, pd_reader *reader, const pd_job *job,
                            const pd_files *files, pd_profile_options options);

/* The next sample, as from pd_timeline_next, and its stack. */
const pd_moment *pd_profile_next(pd_profile *profile, pd_stack *stack);

/* After the last sample: frees what only reading needs, and warns of stacks that ended early and of
 * a filter that kept nothing. */
void pd_profile_finish(pd_profile *profile);

/* Warns if samples lie in modules that have no symbols. */
void pd_profile_warn_of_missing_symbols(pd_profile *profile);

static inline pd_frame_list pd_callers(const pd_profile *profile, uint32_t callers) {
    pd_bytes list = profile->lists.strings.items[callers];
    return (pd_frame_list){(const uint32_t *)(const void *)list.data, list.size / sizeof(uint32_t)};
}

static inline const pd_event *pd_profile_event(const pd_profile *profile, uint32_t event) {
    return pd_reader_recording(profile->reader)->events[event];
}

/* In percent; 0 if `whole` is. */
static inline double pd_share(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0.0;
}

#endif
