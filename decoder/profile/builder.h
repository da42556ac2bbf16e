/* Builds a profile: takes samples from the timeline, and gives each its stack of locations. */
#ifndef PD_PROFILE_BUILDER_H
#define PD_PROFILE_BUILDER_H

#include "profile/jit_code.h"
#include "profile/keys.h"
#include "profile/locations.h"
#include "profile/modules.h"
#include "profile/sampling_faults.h"
#include "profile/settings.h"
#include "profile/stat.h"
#include "profile/unfinished.h"
#include "symbols/unwind/unwind.h"
#include "timeline/timeline.h"

typedef struct pd_profile_options {
    pd_depth depth;
    pd_frame_detail detail;
    /* The caller uses each sample as it comes, so locations get their lines at once, and samples
     * keep their tracepoint data. */
    bool streams;
    bool inlines;       /* a location has a line for each function inlined there */
    bool lines;         /* lines have their source files and numbers */
    bool adds_produced; /* the events of all producers that the recording allows */
    bool lists_longest; /* as in pd_timeline_options */
    bool keeps_records; /* of the samples, even if no key needs them */
    /* Both ends of each branch get a location, and so their files are searched for. */
    bool locates_branches;
    bool skips_unwinding;
    bool shows_no_stacks; /* so nothing is said of those that end early */
    bool checks_stacks;   /* for signs that the kernel could not walk them */
    pd_key_list keys;     /* that will be read of each sample, and so keep rows apart */
} pd_profile_options;

typedef struct pd_profile_sources {
    pd_reader *reader;
    pd_job_input *input; /* for the symbols in its bundle */
    const pd_files *files;
    pd_bytes name;       /* of the recording; it must last */
    pd_symbols *symbols; /* optional: those that a merge shares */
} pd_profile_sources;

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
    pd_stat stat;
    pd_unfinished unfinished;
    pd_profile_options options;
    const pd_settings *settings;
    bool chooses;           /* among the timeline's samples, by their keys */
    uint64_t without_field; /* samples that were left out for that */
    uint64_t weight;        /* of the current sample, if a key gives it */
    pd_bytes name;
    pd_index_list names; /* the profile's string for each of the timeline's thread names */
    pd_subject subject;
    pd_record record; /* of the subject */
    /* PD_RETURN_FLAG, or 0 if a return address is named like any other: without inlines and lines.
     */
    unsigned return_flag;
    pd_index_list callers; /* of the current sample */
    bool foresees;         /* which files will be replaced */
    /* Since the recording has turned out to be simpleperf's. */
    bool takes_symbol_records;

    pd_unwound_frame *unwound; /* the stack that was unwound last */
    size_t unwound_count;
    pd_unwind_end last_unwind_end;
    bool last_had_guess;
    uint64_t stacks_with_guess;
    uint64_t unwind_ends[PD_UNWIND_END_COUNT]; /* how many samples had each */

    pd_address_cache_entry address_cache[1 << PD_ADDRESS_CACHE_BITS];
} pd_profile_builder;

/* `job` gives the filter and the weight. It and `settings` must last. Returns NULL if there is no
 * reader, or no memory. */
PD_MUST_USE pd_profile_builder *pd_builder_open(pd_context *cx, pd_profile_sources sources,
                                                const pd_job *job, const pd_settings *settings,
                                                pd_profile_options options);

/* The next sample of the timeline that meets the conditions, and its stack. */
const pd_timed_sample *pd_builder_next(pd_profile_builder *builder, pd_stack *stack);

/* A fast path for up to `most` calls of pd_builder_next, which stops before the first sample whose
 * stack is not in the caches. It gives each sample's time, and the stack, event, named thread and
 * weight of its row. Returns how many samples it has taken. */
size_t pd_builder_next_cached(pd_profile_builder *builder, pd_row *rows, uint64_t *times,
                              size_t most);

/* For reading a sample's keys. It lasts until the next call, and has no frame until the caller sets
 * one. */
pd_subject *pd_builder_subject(pd_profile_builder *builder, const pd_timed_sample *sample);

/* These look up an address of the current sample's process, in user code or the kernel's. They
 * need `streams`, or a key that names addresses. Nameless code has its module's label for a name.
 */
uint32_t pd_builder_locate(pd_profile_builder *builder, uint64_t address);
pd_bytes pd_builder_name_at(pd_profile_builder *builder, uint64_t address);

/* The function of the kernel's that holds an address, at the time of the current sample. */
PD_MUST_USE bool pd_builder_kernel_symbol(pd_profile_builder *builder, uint64_t address,
                                          pd_symbol *symbol);

/* After the last sample: names the remaining locations, and frees what only reading needs. It warns
 * of doubtful names and stacks, and of samples that the filter left out. */
void pd_builder_finish(pd_profile_builder *builder);

#endif
