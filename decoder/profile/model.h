/* The profile model, which lies between the symbols and the writers.
 *
 * A stack is a list of locations. A location is a place in a module, and has one or more lines: one
 * for the function that the code belongs to, and one for each function inlined there. Rows say how
 * much weight each stack has. Everything refers to everything else by its index in the profile.
 *
 * A profile is a value: it owns its strings, and points at nothing of the recording's. */
#ifndef PD_PROFILE_MODEL_H
#define PD_PROFILE_MODEL_H

#include "base/interner.h"
#include "base/table.h"
#include "common/keys.h"
#include "profile/events.h"
#include "profile/time_axis.h"
#include "reader/tally.h"
#include "symbols/symbols.h"
#include "timeline/images.h"

/* The first module. It stands for addresses that lie in no map. */
enum { PD_UNKNOWN_MODULE = 0 };

/* The first location and the first function. It stands outermost in a stack that ends early. */
enum { PD_TRUNCATED = 0 };

/* What the search for a module's symbols came to. It is filled in after the last sample. */
typedef struct pd_module_findings {
    bool has_source; /* a file could have its names */
    pd_module_state state;
    bool is_stripped, is_damaged, has_only_debug_file;
    bool is_in_perfs_cache; /* at the sender's, so `perf archive` would pack it */
} pd_module_findings;

/* A program, a library, the kernel, or other code that samples have reached. */
typedef struct pd_module {
    pd_image image; /* its path, and the build id that the recording has for it anywhere */
    pd_module_findings findings;
    pd_bytes short_name; /* "libc.so.6" or "[ext4]", as perf report shows it */
    pd_bytes label;      /* the same in brackets, for its code that has no name */
    bool kernel;
    bool is_replaced; /* another file took its path later, so none can be believed to be it */
    uint64_t samples; /* of all events, with their innermost location here */
} pd_module;

/* A function is known by its module and its start, so two that share a name stay apart. All the
 * nameless code of one module counts as one function, which bears the module's label. */
typedef struct pd_function {
    uint32_t module;
    bool named;
    uint64_t start; /* a position in the module */
    pd_bytes name, mangled_name;
    uint32_t file;        /* that has its definition; 0 if unknown */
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

/* A thread under one of its names. */
typedef struct pd_profile_thread {
    int32_t pid, tid;
    uint32_t name; /* in pd_profile.strings */
    uint32_t recording;
    uint32_t recording_name, host; /* in pd_profile.strings too */
} pd_profile_thread;

/* What a profile keeps of a recording, beside its samples. */
typedef struct pd_profile_recording {
    pd_bytes command; /* without the recorded program's arguments */
    pd_bytes hostname, os_release, arch, cpu;
    uint64_t samples, lost, dropped_by_bpf; /* before any filter */
    pd_data_size data;
    bool has_times;
    uint64_t duration;
    uint64_t wall_time; /* of the first sample; 0 if unknown */
    bool lacks_stacks;
    pd_bytes name;  /* the input's or member's */
    uint64_t count; /* 1, unless it stands for all recordings of a merge */
} pd_profile_recording;

/* The samples that have one stack and event, and agree in what else pd_grouping asks for. */
typedef struct pd_row {
    pd_stack stack;
    uint32_t event;
    uint32_t thread;  /* the first of those that were not kept apart */
    uint32_t labels;  /* the values of pd_profile.label_keys; 0 if there are none */
    uint32_t longest; /* for pd_longest_of; 0 unless its event was worked out, and measures spans */
    pd_weight weight;
} pd_row;

/* Distinct keys, in order. It works with PD_AT. */
typedef struct pd_key_list {
    uint8_t items[64];
    size_t count;
} pd_key_list;

enum { PD_ACTIVITY_BUCKETS = 128 };

/* How many recorded samples, of all events, lie in each step of time. */
typedef struct pd_activity {
    uint64_t start_time;   /* of the first sample. Bucket 0 starts there */
    unsigned bucket_bits;  /* a bucket lasts 2 to this power nanoseconds */
    uint32_t bucket_count; /* 0 if no sample has a time */
    uint64_t samples[PD_ACTIVITY_BUCKETS];
} pd_activity;

typedef struct pd_profile {
    pd_context *cx;
    bool weighs_by_samples;   /* rather than by period */
    pd_bytes weight_key;      /* whose value each sample has in place of its period; or empty */
    pd_field_keys field_keys; /* a NUL follows each name */
    bool is_merged;

    PD_VECTOR(pd_module) modules;
    PD_VECTOR(pd_function) functions;
    PD_VECTOR(pd_location) locations;
    PD_VECTOR(pd_profile_thread) threads;
    pd_interner line_lists, caller_lists;
    pd_interner source_files; /* the first is empty, and stands for an unknown one */
    pd_interner strings;      /* the values of keys that are text */
    uint64_t samples;
    bool may_lack_maps; /* because records were lost while recording */

    /* A profile that is streamed has none of the rest. */
    PD_VECTOR(pd_profile_recording) recordings;
    PD_VECTOR(pd_row) rows;        /* in order of their first samples; a few may repeat */
    PD_VECTOR(pd_longest) longest; /* apart from the rows, since most have no need of it */
    pd_key_list label_keys;
    /* Lists of values. Each entry adds one, its `key`, to the list that its `scope` numbers. A list
     * has the number of its last entry, plus 1. */
    pd_table labels;
    pd_time_axis axis; /* these two are empty unless pd_grouping asks for them */
    pd_activity activity;
    pd_profile_events events;
    uint32_t shown_event; /* by outputs that have room for only one; PD_NONE if there are no rows */
} pd_profile;

static inline bool pd_key_list_has(const pd_key_list *list, uint8_t key) {
    return memchr(list->items, key, list->count);
}

static inline void pd_key_list_add(pd_key_list *list, uint8_t key) {
    if (!pd_key_list_has(list, key)) list->items[list->count++] = key;
}

/* A row has its thread and its stack. The keys of any other scope are its labels. */
static inline bool pd_is_label(pd_key_scope scope) {
    return scope != PD_OF_FRAME && scope != PD_OF_THREAD;
}

/* The list of labels with one more value. 0 if there is no memory. */
static inline uint32_t pd_add_label(pd_profile *profile, uint32_t labels, uint64_t value) {
    return pd_table_number(profile->cx, &profile->labels, labels, value) + 1;
}

/* The number of a text among the profile's strings. 0 if there is no memory. */
static inline uint32_t pd_profile_string(pd_profile *profile, pd_bytes text) {
    uint32_t number = pd_intern(profile->cx, &profile->strings, text);
    return number == PD_NONE ? 0 : number;
}

/* The longest of a row's samples; zeros if it has no such measure. */
static inline pd_longest pd_longest_of(const pd_profile *profile, const pd_row *row) {
    return row->longest ? PD_AT(&profile->longest, row->longest - 1) : (pd_longest){0};
}

/* Counts one more span in the longest of a row. */
void pd_note_span(pd_profile *profile, pd_row *row, pd_longest span);

static inline pd_bytes pd_thread_name(const pd_profile *profile, uint32_t thread) {
    return PD_AT(&profile->strings.strings, PD_AT(&profile->threads, thread).name);
}

/* Gives a profile its own copy of these names, unless it has one. */
void pd_keep_key_names(pd_profile *profile, pd_field_keys field_keys, pd_bytes weight_key);

/* These give the item with its strings copied into `cx`. */
pd_module pd_module_copy(pd_context *cx, pd_module module);
pd_function pd_function_copy(pd_context *cx, pd_function function);
pd_profile_recording pd_recording_copy(pd_context *cx, pd_profile_recording recording);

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
    return pd_module_state_name(module->findings.state);
}

static inline pd_bytes pd_build_id_bytes(const pd_module *module) {
    return pd_bytes_at(module->image.build_id.bytes, module->image.build_id.size);
}

/* NULL if there are no samples. */
static inline const pd_profile_event *pd_shown_event(const pd_profile *profile) {
    uint32_t event = profile->shown_event;
    return event == PD_NONE ? NULL : &PD_AT(&profile->events, event);
}

/* Whether the rows of the shown event have their longest. perf's own offcpu-time has only sums. */
static inline bool pd_knows_longest(const pd_profile *profile) {
    const pd_profile_event *event = pd_shown_event(profile);
    return event && event->is_produced && event->measures_spans;
}

static inline pd_weight pd_whole_weight(const pd_profile *profile) {
    return pd_shown_event(profile) ? pd_shown_event(profile)->weight : (pd_weight){0};
}

static inline uint64_t pd_weigh(const pd_profile *profile, pd_weight weight) {
    return profile->weighs_by_samples ? weight.samples : weight.period;
}

static inline pd_bytes pd_period_name(const pd_profile *profile) {
    return profile->weight_key.size ? profile->weight_key : pd_string("period");
}

static inline pd_bytes pd_weight_name(const pd_profile *profile) {
    return profile->weighs_by_samples ? pd_string("samples") : pd_period_name(profile);
}

#endif
