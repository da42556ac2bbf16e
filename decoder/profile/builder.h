/* Builds a profile: takes samples from the timeline, and gives each its stack of locations. */
#ifndef PD_PROFILE_BUILDER_H
#define PD_PROFILE_BUILDER_H

#include "profile/jit_code.h"
#include "profile/locations.h"
#include "profile/modules.h"
#include "profile/sampling_faults.h"
#include "symbols/unwind/unwind.h"

typedef struct pd_profile_options {
    pd_depth depth;
    pd_frame_detail detail;
    /* The caller uses each sample as it comes, so locations get their lines at once, and samples
     * keep their tracepoint data. */
    bool streams;
    bool inlines;      /* a location has a line for each function inlined there */
    bool lines;        /* lines have their source files and numbers */
    bool adds_off_cpu; /* as one more event, if the recording allows it */
    bool skips_unwinding;
    bool shows_no_stacks; /* so nothing is said of those that end early */
    bool checks_stacks;   /* for signs that the kernel could not walk them */
    pd_job_input *input;  /* for the symbols in its bundle; may be NULL */
} pd_profile_options;

/* Cache entry: the module and location of one address. */
typedef struct pd_address_cache_entry {
    uint64_t address;
    uint64_t
        space_and_mode; /* the version of the address space, PD_RETURN_FLAG and the pd_cpumode */
    uint64_t position;
    uint32_t module, location;
} pd_address_cache_entry;

enum { PD_ADDRESS_CACHE_BITS = 11, PD_RETURN_FLAG = 8 };

typedef struct pd_profile_builder {
    pd_profile profile;
    pd_timeline timeline;
    pd_module_finder modules;
    pd_location_finder locations;
    pd_jit_finder jit;
    pd_sampling sampling;
    pd_profile_options options;
    /* PD_RETURN_FLAG, or 0 if a return address is named like any other: without inlines and lines.
     */
    unsigned return_flag;
    pd_index_list callers; /* of the current sample */
    bool foresees;         /* which files will be replaced */

    pd_unwound_frame *unwound;
    pd_unwind_end last_unwind_end;
    bool last_had_guess;
    uint64_t stacks_with_guess;
    uint64_t unwind_ends[PD_UNWIND_END_COUNT]; /* how many samples had each */

    pd_address_cache_entry address_cache[1 << PD_ADDRESS_CACHE_BITS];
} pd_profile_builder;

/* `filter` must last. Returns NULL if `reader` is NULL, or if there is no memory. */
PD_MUST_USE pd_profile_builder *pd_builder_open(pd_context *cx, pd_reader *reader,
                                                const pd_filter *filter, const pd_files *files,
                                                pd_profile_options options);

/* The next sample, as from pd_timeline_next, and its stack. */
const pd_timed_sample *pd_builder_next(pd_profile_builder *builder, pd_stack *stack);

/* After the last sample: names the remaining locations, and frees what only reading needs. It warns
 * of doubtful names and stacks, and of samples that the filter left out. */
void pd_builder_finish(pd_profile_builder *builder);

#endif
