/* A history is any series of steps by a few threads, recorded through a ring buffer for each CPU.
 *
 * A story (support/model/) is what a machine could really do, and checks whole commands. A history
 * need make no sense: a thread may leave its CPU twice, or a map may cut any other. It checks the
 * timeline alone, which is quick enough to meet every order of a few steps. */
#ifndef TESTS_SUPPORT_HISTORY_HISTORY_H
#define TESTS_SUPPORT_HISTORY_HISTORY_H

#include "support/host/memory_host.h"
#include "support/model/text.h"
#include "timeline/images.h"

enum { HISTORY_RINGS = 3, HISTORY_PAGES = 10, HISTORY_MOST_STEPS = 400 };

/* perf makes up the times from here on, for the sums of --off-cpu. */
#define HISTORY_END_OF_TIME (UINT64_MAX << 32)

#define HISTORY_JITDUMP "/tmp/jit-10.dump"

/* The events that a history may have. */
typedef enum history_role {
    ROLE_CLOCK,
    ROLE_FAULTS,
    ROLE_BPF_OFF_CPU,
    ROLE_CONTEXT_SWITCHES,
    ROLE_SWITCH,
    ROLE_WAKING,
    ROLE_WAKEUP,
    ROLE_WAKEUP_NEW,
    ROLE_RUNTIME,
    ROLE_ENTER,
    ROLE_EXIT,
    ROLE_ENTER_READ,
    ROLE_EXIT_READ,
    ROLE_ENTER_STAT,
    ROLE_EXIT_STAT,
    ROLES
} history_role;

typedef enum history_kind {
    STEP_SAMPLE,
    STEP_USER_FRAMES,
    STEP_MAP,
    STEP_KSYMBOL,
    STEP_KSYMBOL_GONE,
    STEP_COMM,
    STEP_FORK,
    STEP_EXIT,
    STEP_SWITCH_OUT,
    STEP_SWITCH_IN,
    STEP_LOST,
    STEP_ATTACH
} history_kind;

typedef struct history_step {
    history_kind kind;
    size_t ring;
    /* Every step has its thread, CPU, time and `misc` here, and user frames their callchain too. */
    tw_sample at;

    /* Of a sample. In a group, `counted` is how far each member's counter has moved. */
    history_role role;
    uint64_t counted[2];
    /* Of a tracepoint, as its RAW data has them. With `is_cut`, that ends before them. */
    bool is_cut, is_in_interrupt;
    int32_t leaving, coming; /* the kernel's pids. A wake-up and a runtime are about `coming` */
    const char *state;       /* as the key has it, or "dead"; empty if it was not recorded */
    int64_t number, result;  /* of a system call. A runtime is in `result` */

    uint64_t cookie;
    const char *name;
    int32_t ppid, ptid;

    /* Of a map or a symbol: the record, what it shows, and the position of its first byte. */
    pd_mmap map;
    pd_image image;
    uint64_t position;
    bool is_file, is_old_form; /* a file that can hold no JIT code; MMAP instead of MMAP2 */
} history_step;

/* What most of the steps are about. */
typedef enum history_theme { OF_MAPS, OF_STACKS, OF_SCHEDULER, OF_CALLS } history_theme;

typedef struct history {
    history_theme theme;
    tw_image image;
    tw_layout layout;
    const char *arch;
    size_t event_count, other_records;
    uint32_t event_of[ROLES]; /* PD_NONE for those that it lacks */
    uint64_t fields;          /* of the events that are no tracepoints */
    bool has_group, has_call_stacks, has_switch_records, has_numbers_of_calls;
    bool has_only_file_order; /* without sample_id_all, only samples have times */
    bool has_rounds, has_late_step, has_odd_times;
    bool has_no_sure_order; /* it depends on how far reading has come, or on the turns of the parts
                             */
    uint64_t noted_start;   /* the time at which perf began to set up, or 0 */
    uint64_t base, page_size;

    const history_step *steps[HISTORY_MOST_STEPS]; /* in the order of the file */
    size_t count;
} history;

/* All but the image lasts until model_forget(). */
history *history_draw(tw_choices *choices);

static inline bool history_has(const history *h, history_role role) {
    return h->event_of[role] != PD_NONE;
}

static inline bool history_is_sched(history_role role) {
    return role == ROLE_SWITCH || role == ROLE_WAKING || role == ROLE_WAKEUP ||
           role == ROLE_WAKEUP_NEW || role == ROLE_RUNTIME;
}

static inline bool history_is_raw_call(history_role role) {
    return role == ROLE_ENTER || role == ROLE_EXIT;
}

static inline bool history_is_call(history_role role) {
    return history_is_raw_call(role) || role == ROLE_ENTER_READ || role == ROLE_EXIT_READ ||
           role == ROLE_ENTER_STAT || role == ROLE_EXIT_STAT;
}

static inline bool history_is_tracepoint(history_role role) {
    return history_is_sched(role) || history_is_call(role);
}

static inline bool history_is_time(uint64_t time) {
    return time && time != UINT64_MAX;
}

static inline uint64_t history_sum(uint64_t a, uint64_t b) {
    return b > UINT64_MAX - a ? UINT64_MAX : a + b;
}

/* Every map starts and ends at a page. The kernel's have the same addresses as the others. */
static inline uint64_t history_page_start(const history *h, size_t page) {
    return history_sum(h->base, page * h->page_size);
}

/* Draws a history and a way to read it, and requires that the timeline gives what it should. */
void history_check(tw_choices *for_reading, tw_choices *for_history, bool is_tiny);

#endif
