/* The profile model, which lies between the symbols and the writers.
 *
 * A stack is a list of locations. A location is a place in a module, and has one or more lines: one
 * for the function that the code belongs to, and one for each function inlined there. Rows say how
 * much weight each stack has. Everything refers to everything else by its index in the profile. */
#ifndef PD_PROFILE_MODEL_H
#define PD_PROFILE_MODEL_H

#include "base/interner.h"
#include "profile/events.h"
#include "profile/stat.h"
#include "symbols/symbols.h"
#include "timeline/timeline.h"

/* The first module. It stands for addresses that lie in no map. */
enum { PD_UNKNOWN_MODULE = 0 };

/* The first location and the first function. It stands outermost in a stack that ends early. */
enum { PD_TRUNCATED = 0 };

/* A program, a library, the kernel, or other code that samples have reached. */
typedef struct pd_module {
    pd_image image; /* its path, and the build id that the recording has for it anywhere */
    /* Where its names come from, and how far they can be believed. NULL if no file could have them.
     */
    pd_module_symbols *symbols;
    pd_bytes short_name; /* "libc.so.6" or "[ext4]", as perf report shows it */
    pd_bytes label;      /* the same in brackets, for its code that has no name */
    bool kernel;
    bool is_replaced; /* another file took its path later, so no file can be believed to be this one
                       */
    uint64_t samples; /* of all events, with their innermost location here */
} pd_module;

/* A function is known by its module and its start, so two that share a name stay apart. All the
 * nameless code of one module counts as one function, which bears the module's label. */
typedef struct pd_function {
    uint32_t module;
    bool named;
    uint64_t start; /* a position in the module */
    pd_bytes name, mangled_name;
    pd_bytes source_file; /* empty if unknown */
    uint32_t start_line;  /* of its definition in that file; 0 if unknown */
    bool is_only_inlined; /* no out-of-line copy has been seen so far, so it has no `start` */
} pd_function;

typedef struct pd_line {
    uint32_t function;
    uint32_t file;   /* for pd_file_of */
    uint32_t number; /* 0 if unknown. In all but the innermost line, that of the call */
} pd_line;

typedef struct pd_location {
    uint32_t module;
    uint32_t lines;    /* for pd_lines_of */
    uint64_t position; /* in the module; the address itself in PD_UNKNOWN_MODULE */
    pd_map map;        /* the first that it was seen through; zeros in PD_UNKNOWN_MODULE */
    bool is_return;    /* its lines are those of the call before it */
    bool is_guess;     /* unwinding came here by the frame pointer, for lack of rules */
    uint64_t samples;  /* of all events, with this as their innermost location */
} pd_location;

/* The innermost location is kept apart, because it varies far more than its callers do. */
typedef struct pd_stack {
    uint32_t leaf;
    uint32_t callers; /* for pd_callers; equal lists have the same number */
} pd_stack;

/* The samples that have one stack and event, and agree in what else pd_grouping asks for. */
typedef struct pd_row {
    pd_stack stack;
    uint32_t event;
    uint32_t thread; /* pd_thread_grouping says what it indexes */
    int32_t cpu;
    uint32_t bucket; /* of time */
    pd_weight weight;
} pd_row;

enum { PD_MAX_BUCKETS = 128 };

typedef struct pd_profile {
    pd_context *cx;
    const pd_reader *reader;
    const pd_machine *machine; /* has the threads and their names */
    pd_symbols *symbols;
    bool weighs_by_samples; /* rather than by period */

    PD_VECTOR(pd_module) modules;
    PD_VECTOR(pd_function) functions;
    PD_VECTOR(pd_location) locations;
    pd_interner line_lists, caller_lists;
    pd_interner source_files; /* the first is empty, and stands for an unknown one */
    uint64_t samples;

    /* pd_profile_collect fills in the rest. */
    PD_VECTOR(pd_row) rows; /* in order of their first samples; a few may repeat */
    uint64_t start_time;    /* of the first sample. Bucket 0 starts there */
    unsigned bucket_bits;   /* a bucket lasts 2 to this power nanoseconds */
    uint32_t bucket_count;  /* 0 unless pd_grouping asks about time, and the samples have times */
    uint64_t activity[PD_MAX_BUCKETS]; /* samples of all events in each bucket; waits are none */
    pd_profile_events events;
    uint32_t busiest_event; /* the first with most samples; PD_NONE if there are no rows */
    const pd_counter_totals *counters; /* of a group's members */
    pd_stat stat;
} pd_profile;

/* Both kinds of list have their innermost item first, and work with PD_AT. */
typedef struct pd_line_list {
    const pd_line *items;
    size_t count;
} pd_line_list;

typedef struct pd_location_list {
    const uint32_t *items;
    size_t count;
} pd_location_list;

/* Never empty. */
static inline pd_line_list pd_lines_of(const pd_profile *profile, uint32_t location) {
    pd_bytes list = PD_AT(&profile->line_lists.strings, PD_AT(&profile->locations, location).lines);
    return (pd_line_list){(const void *)list.data, list.size / sizeof(pd_line)};
}

static inline pd_location_list pd_callers(const pd_profile *profile, uint32_t callers) {
    pd_bytes list = PD_AT(&profile->caller_lists.strings, callers);
    return (pd_location_list){(const void *)list.data, list.size / sizeof(uint32_t)};
}

static inline const pd_function *pd_function_of(const pd_profile *profile, pd_line line) {
    return &PD_AT(&profile->functions, line.function);
}

static inline const pd_module *pd_module_of_function(const pd_profile *profile, uint32_t function) {
    return &PD_AT(&profile->modules, PD_AT(&profile->functions, function).module);
}

static inline pd_bytes pd_file_of(const pd_profile *profile, pd_line line) {
    return PD_AT(&profile->source_files.strings, line.file);
}

/* Text outputs add this to the name of a guessed frame. */
#define PD_GUESS_MARK "_[g]"

static inline bool pd_is_named(const pd_profile *profile, uint32_t location) {
    pd_line_list lines = pd_lines_of(profile, location);
    return pd_function_of(profile, PD_AT(&lines, 0))->named;
}

/* As pd_module_state_name, or "replaced". */
static inline const char *pd_symbols_state_of(const pd_module *module) {
    if (module->is_replaced) return "replaced";
    return pd_module_state_name(module->symbols ? module->symbols->state : PD_MODULE_MISSING);
}

static inline pd_bytes pd_build_id_bytes(const pd_module *module) {
    return pd_bytes_at(module->image.build_id.bytes, module->image.build_id.size);
}

/* NULL if there are no samples. */
static inline const pd_profile_event *pd_shown_event(const pd_profile *profile) {
    uint32_t event = profile->busiest_event;
    return event == PD_NONE ? NULL : &PD_AT(&profile->events, event);
}

static inline pd_weight pd_whole_weight(const pd_profile *profile) {
    return pd_shown_event(profile) ? pd_shown_event(profile)->weight : (pd_weight){0};
}

static inline uint64_t pd_weigh(const pd_profile *profile, pd_weight weight) {
    return profile->weighs_by_samples ? weight.samples : weight.period;
}

static inline const char *pd_weight_name(const pd_profile *profile) {
    return profile->weighs_by_samples ? "samples" : "period";
}

#endif
