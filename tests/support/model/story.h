/* A story is the life of a small machine, played out in time order with plain arrays, and recorded
 * as perf would: through a ring buffer for each CPU. So its samples are known without reading the
 * recording. */
#ifndef TESTS_SUPPORT_MODEL_STORY_H
#define TESTS_SUPPORT_MODEL_STORY_H

#include "support/generator/jobs.h"
#include "support/host/memory_host.h"
#include "support/model/programs.h"

enum { MODEL_MOST_EVENTS = 8 };

typedef struct model_event {
    const char *name;
    const char *other_names; /* that --event finds it by, separated by spaces */
    uint32_t type;
    uint64_t config;
    const char *merged_name; /* if it is for one kind of core of a hybrid CPU */
    bool is_produced;        /* it is worked out from other records */
    bool is_on_request;      /* only: summary and the flame graph leave it out */
    bool measures_spans;     /* that end at its samples' times */
    bool counts_branches;

    uint64_t fields;       /* PD_SAMPLE_ bits */
    uint64_t fixed_period; /* if the samples have none */
    model_weight recorded; /* its SAMPLE records; the period stops at UINT64_MAX */
    model_weight counted;  /* the steps of its counter in a group, likewise */
    struct model_reading {
        uint64_t value, enabled, running;
    } readings[2]; /* the latest of `perf stat record`, by CPU */
} model_event;

/* A program as a profile tells it apart: for JIT code by the process, and by each new file. */
typedef struct model_module {
    const model_program *program;
    uint32_t number;
    int32_t owner; /* the pid, or the inode */
    const char *path, *short_name;
    const char *label;    /* in place of a function's name */
    const char *build_id; /* in hex; empty if the recording has none */
    bool has_symbols;
    bool is_replaced; /* by a later file, which is the one that is given */
    struct model_module *next;
} model_module;

typedef struct model_place {
    const model_module *module;
    uint64_t address, position;
    bool is_return; /* the address follows a call */
    bool is_guess;
} model_place;

typedef struct model_branch {
    model_place from, to;
    pd_branch recorded;
} model_branch;

typedef struct model_data_source {
    uint64_t bits;
    const char *level, *text;
} model_data_source;

/* A field of a tracepoint, as the key field:NAME has it. */
typedef struct model_field {
    const char *name, *value;
    bool is_number;
    const struct model_field *next;
} model_field;

/* One use of a thread id. */
typedef struct model_thread {
    int32_t pid, tid;
    const char *name;       /* NULL until it has one */
    const char *first_name; /* if it began with none */
} model_thread;

typedef struct model_sample {
    const model_event *event;
    const model_event *taken_by; /* differs from `event` if that is produced */
    const model_thread *thread;
    const char *thread_name; /* at that time, or NULL */
    int32_t cpu;
    uint64_t time, period;
    uint64_t address;
    const char *cgroup;
    const char *state, *waker, *ended; /* of a wait; NULL if unknown */
    const char *syscall, *error;       /* of a system call, likewise */
    /* A tracepoint's fields: as script prints them, their names, and a row of their values. */
    const char *trace_text, *trace_keys, *trace_json;
    const model_field *fields;       /* a sample that is worked out keeps them */
    int32_t other_tid;               /* that a switch leads to, or that a wake-up wakes */
    uint64_t wait_time, sched_delay; /* of timehist */
    const model_data_source *source; /* of a memory access; else NULL */
    uint64_t latency;
    model_place data;             /* what lies at `address` */
    const model_branch *branches; /* newest first */
    size_t branch_count;
    const model_branch *branch; /* the one that it stands for, if it is of taken-branches */

    model_place ip;
    const model_place *stack; /* innermost first. It may start beside `ip` */
    size_t depth;
    bool is_unwound, is_truncated;
    struct model_sample *next;
} model_sample;

typedef struct model_story {
    tw_image image;
    model_files files;
    const char *arch;
    tw_layout layout;
    bool big_endian;

    model_event events[MODEL_MOST_EVENTS]; /* the recorded ones first */
    size_t event_count, recorded_event_count;
    model_module *modules;
    model_sample *samples; /* in time order, but for a late one at the end */
    size_t sample_count;
    bool has_late_sample;

    uint64_t records, sample_records, first_time, last_time; /* the times are of SAMPLE records */
    uint64_t map_records, task_records;
    uint64_t lost_records, lost_in_hardware, lost_again, dropped_by_bpf;
    uint64_t throttles, throttled_time;
    uint64_t wall_clock_offset; /* to add to a sample's time; 0 if it was not recorded */
    const char *command, *command_without_arguments;

    /* A steady story's functions have `scale` times the samples that they had in the story before
     * it. One of them may have grown threefold besides, or shrunk to a ninth. Any other story has
     * zeros here. */
    struct {
        unsigned scale;
        bool has_change;
    } steady;

    const model_sample *favourite; /* that most of the vocabulary comes from */
} model_story;

/* With `like`, it is another recording of much the same program: it starts with the same events. */
model_story *model_tell_story(tw_choices *choices, const model_story *like);
/* A few functions with enough samples for diff to tell what changed since `before`, which is NULL
 * for the first of the two. */
model_story *model_tell_steady_story(tw_choices *choices, const model_story *before);

void model_story_free(model_story *story);

bool model_has_replaced_file(const model_story *story);
bool model_has_field(const model_story *story, uint64_t fields); /* any of them, in any event */

/* The same values mostly come from one sample, so that several filters together leave something. */
tw_vocabulary model_vocabulary_of(model_story *story);

#endif
