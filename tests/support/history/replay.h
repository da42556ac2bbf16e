/* Works out what the timeline must give for a history. It sorts all the steps at once, keeps each
 * address space as an array of pages, and reads no record. */
#ifndef TESTS_SUPPORT_HISTORY_REPLAY_H
#define TESTS_SUPPORT_HISTORY_REPLAY_H

#include "support/history/history.h"
#include "timeline/producers/timehist.h"
#include "timeline/timeline.h"

/* Pages in a row with the same piece are one map, or what later ones have left of it. */
typedef struct replay_piece {
    const history_step *step;
} replay_piece;

/* A process's memory, or all that lies outside processes. A change makes a new one. */
typedef struct replay_memory {
    const replay_piece *pages[HISTORY_PAGES]; /* of the kernel: its modules and symbols */
    const replay_piece *guest[HISTORY_PAGES];
    const replay_piece *covered[HISTORY_PAGES]; /* files that memory was mapped over */
    const history_step *kernel;

    /* What names code with no file. An exec ends all of it but `has_jit`. */
    bool has_jit, has_jitdump;
    const history_step *fork;           /* at which it inherited JIT code; or NULL */
    const struct replay_memory *parent; /* as it was then */
} replay_memory;

typedef struct replay_sample {
    uint32_t event; /* by the timeline's numbers */
    int32_t pid, tid, cpu;
    uint64_t time, period;
    const history_step *source;      /* of its stack; or NULL */
    const history_step *user_frames; /* that were joined to that; or NULL */
    const char *texts[3];            /* what its producer attaches, in the order of the keys */
    uint64_t numbers[2];
    const pd_branch *branch; /* that it stands for; or NULL */

    /* As things stand when it is handed out, which is after step number `moment`. */
    size_t moment;
    const char *name;
    const replay_memory *memory, *outside;
    bool was_given;
    struct replay_sample *next;
} replay_sample;

/* All that is known about one id, as that of a thread and of a process. */
typedef struct replay_thread {
    int32_t pid, tid;
    const char *name; /* NULL if it has none */
    const replay_memory *memory;
    replay_sample *deferred;
    struct replay_waiter *waiter;
    struct replay_pairing *delay, *call;
    uint64_t left_at, woken_at; /* for timehist */
    struct replay_thread *next;
} replay_thread;

/* The spans of a producer that pairs two ends. */
typedef struct replay_pairs {
    uint64_t whole, unpaired, begun_earlier, open;
    replay_sample *listed; /* the whole ones, if only the longest are wanted */
    uint64_t longest_open;
    const char *longest_words; /* that the warning has about that one */
} replay_pairs;

/* The message starts with `words`, and has `more_words`. A newline in those stands for its end. */
typedef struct replay_warning {
    const char *code, *words, *more_words;
} replay_warning;

typedef struct replay {
    const history *h;
    const pd_timeline_options *options;
    bool runs[PD_PRODUCER_COUNT], only_lists;
    bool allows_event; /* that is asked for, if a producer makes that */

    const history_step *steps[HISTORY_MOST_STEPS]; /* in time order */
    size_t moment;
    replay_thread *threads;
    const replay_memory *outside;
    replay_sample *samples, **last_link, *unbound;
    size_t deferred, most_deferred; /* bytes, at most, of the samples that wait for user frames */

    pd_interval extent, with_far_ends; /* the latter has every buffer's first and last record */
    uint64_t last_loss, strays;
    bool is_of_one_program;

    /* What the scheduler's tracepoint in hand says, in the recording's own tids. */
    int32_t leaving, coming;
    const char *state, *waker; /* the latter is NULL unless it is a wake-up */
    bool has_waking, has_wake_ups;
    const history_step *switches[HISTORY_MOST_STEPS];
    size_t switch_count;

    struct replay_waits {
        bool has_switch_records, skips_switches, starts_with_wake_up;
        uint64_t count, without_stack, begun_earlier, estimated, silent;
    } waits;
    replay_pairs delays, calls;
    struct replay_cpu {
        uint64_t switched_at;
        int32_t tid;
        replay_thread idle;
    } cpus[HISTORY_RINGS];
    uint64_t runs_seen, runs_after_gaps;
    bool has_open_calls; /* among the branches */

    replay_warning warnings[16];
    size_t warning_count;
} replay;

/* replay.c. */
replay *replay_history(const history *h, const pd_timeline_options *options);
replay_thread *replay_thread_of(replay *r, int32_t tid);
const char *replay_name_of(replay *r, int32_t tid);
void replay_warn(replay *r, const char *code, const char *words, const char *more_words);
const char *replay_part_of(uint64_t part, uint64_t whole, const char *rest);

/* A sample with the thread, CPU, time and stack of `source`; or, if that is NULL, only the tid. */
replay_sample replay_sample_from(uint32_t event, const history_step *source, int32_t tid);
void replay_add(replay *r, replay_sample sample);

/* replay_stacks.c: a sample's frames, innermost first. */
typedef struct replay_frame {
    uint64_t address;
    uint32_t mode;
} replay_frame;

typedef struct replay_stack {
    replay_frame *frames;
    size_t depth;
} replay_stack;

tw_words replay_callchain(const replay *r, const history_step *step);
bool replay_is_deferred(const replay *r, const history_step *step);
void replay_add_frames(replay_stack *stack, tw_words words, uint32_t mode);
replay_stack replay_stack_of(const replay *r, const replay_sample *sample);

/* replay_maps.c. */
void replay_map(replay *r, const history_step *step);
void replay_fork_memory(replay *r, const history_step *step);
void replay_exec(replay *r, int32_t pid);
bool replay_was_replaced(const replay *r, const pd_image *image);

typedef struct replay_place {
    const history_step *map; /* NULL if there is none */
    uint64_t position;
} replay_place;

/* The address lies in `page`, or in none if that is HISTORY_PAGES. The second function sees through
 * text that was moved. */
replay_place replay_find(const replay_sample *sample, uint32_t mode, size_t page, uint64_t address);
replay_place replay_find_text(const history *h, const replay_sample *sample, size_t page,
                              uint64_t address);

/* replay_times.c. */
void replay_sort(replay *r);
void replay_find_extent(replay *r);
bool replay_is_stray(const replay *r, uint64_t time);

/* The producers. Each is given the steps that have a sound time, and then NULL. Branches need no
 * time. */
void replay_waits(replay *r, const history_step *step);
void replay_delays(replay *r, const history_step *step);
void replay_calls(replay *r, const history_step *step);
void replay_runs(replay *r, const history_step *step);
void replay_branches(replay *r, const history_step *step);

#endif
