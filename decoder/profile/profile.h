/* Samples with named stacks. */
#ifndef PD_PROFILE_PROFILE_H
#define PD_PROFILE_PROFILE_H

#include "profile/locations.h"
#include "profile/stat.h"
#include "timeline/timeline.h"

typedef struct pd_profile_options {
    pd_depth depth;
    pd_grain grain;
    /* The caller uses each sample as it comes, so it gets names at once, and tracepoints' data.
     * Otherwise names are ready only when the profile has been finished. */
    bool streams;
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

/* What an address turned out to be. */
typedef struct pd_sighting {
    uint64_t address;
    uint64_t where; /* the version of the address space, and the mode */
    uint64_t position;
    uint32_t binary, frame;
} pd_sighting;

enum { PD_SIGHTING_BITS = 11 };

typedef struct pd_profile {
    pd_context *cx;
    const pd_job *job;
    pd_reader *reader;
    pd_timeline timeline;
    pd_frames frames;
    pd_interner lists; /* of callers; the first is empty */

    pd_stat stat;
    uint64_t samples;
    uint64_t unwound[PD_UNWIND_END_COUNT]; /* samples, by how their unwinding ended */

    pd_index_list list;  /* being put together */
    uint64_t *addresses; /* for the unwinder */
    pd_unwind_end last_end;
    pd_sighting sightings[1 << PD_SIGHTING_BITS]; /* a cache */
} pd_profile;

/* Starts on the reader's records. NULL if `reader` is, or if there is no memory. */
pd_profile *pd_profile_open(pd_context *cx, pd_reader *reader, const pd_job *job,
                            const pd_files *files, pd_profile_options options);

/* The next sample, as from pd_timeline_next, and its stack. */
const pd_timed_sample *pd_profile_next(pd_profile *profile, pd_stack *stack);

/* After the last sample: frees what only reading needs, and warns of stacks that ended early and of
 * a filter that kept nothing. */
void pd_profile_finish(pd_profile *profile);

/* Warns if samples lie in modules that have no symbols. */
void pd_profile_warn_of_missing_symbols(pd_profile *profile);

static inline pd_frame_list pd_callers(const pd_profile *profile, uint32_t callers) {
    pd_bytes list = profile->lists.strings.items[callers];
    return (pd_frame_list){(const uint32_t *)(const void *)list.data, list.size / sizeof(uint32_t)};
}

/* Brings the ends of a list into the processor's cache. */
static inline void pd_fetch_callers(const pd_profile *profile, uint32_t callers) {
    pd_frame_list list = pd_callers(profile, callers);
    pd_prefetch(list.frames);
    pd_prefetch(list.frames + list.count);
}

#endif
