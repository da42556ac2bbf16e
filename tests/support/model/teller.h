/* What the files that tell a story share. */
#ifndef TESTS_SUPPORT_MODEL_TELLER_H
#define TESTS_SUPPORT_MODEL_TELLER_H

#include "support/model/story.h"

/* Memory is mapped in slots, each of which holds two functions. */
enum { CPUS = 3, TASKS = 6, IDLE = TASKS - 1, SLOT = 2 * MODEL_FUNCTION_SIZE };
enum { FILE_SLOTS = 8, JIT_SLOTS = 2, KERNEL_SLOTS = 3 };

struct slot {
    const model_module *module; /* NULL if nothing is mapped */
    uint64_t position;
    const model_module *cover; /* the memory that the text was moved to; or NULL */
};

struct space {
    struct slot files[FILE_SLOTS], jit[JIT_SLOTS];
    struct slot code[2 * JIT_SLOTS]; /* by function: from a jitdump, or from the parent */
    bool has_jit_child;
};

struct task {
    model_thread *thread;
    size_t process; /* the task whose tid is its pid */
    bool was_sampled, has_exited;
    tw_words last_stack; /* in user code */
    model_sample *wait;  /* NULL while it runs. Until the wait ends, its time is when it began */
    bool was_blocked_before; /* the recording began, which only its switch in will show */
    uint64_t ready_at;       /* when the wait became one for a CPU, or 0 */
    uint64_t call;           /* the number of the system call that it is in */
};

/* What a story dwells on. Faults that need two things to meet are rare in a story of everything. */
enum focus { ON_ANYTHING, ON_INLINING, ON_JIT, ON_KERNEL, ON_MAPS, FOCUSES };

/* How the recording shows waits. */
enum switching { NO_WAITS, RECORDS, RECORDS_AND_TRACEPOINT, TRACEPOINT, BY_BPF, IN_CALLS };

/* A tracepoint's RAW data, and its fields as model_sample has them. */
struct trace {
    tw_buffer raw;
    const char *text, *keys, *json;
    const model_field *fields;
    int32_t other_tid;
};

struct teller {
    tw_choices *choices;
    model_story *story;
    tw_recording *draft; /* the records in time order */
    tw_recording *file;  /* and in the order in which the rings were drained */
    size_t drained[CPUS];
    size_t cpu;
    uint64_t time, pace;

    bool has_huge_periods, has_group, is_inherited, lists_build_ids;
    enum focus focus;
    enum switching switching;
    size_t plain_events, switch_event; /* that of the wake-ups follows the latter */
    bool has_wakers;
    uint64_t last_loss; /* the time of the latest LOST record */
    uint64_t user_base;
    int32_t plugin_inode;
    bool writes_jitdump;
    size_t compiled; /* functions in the jitdump */
    bool stays_in_user_mode;
    struct task tasks[TASKS];
    struct space spaces[TASKS];
    struct slot kernel[KERNEL_SLOTS];
    uint64_t counters[2][CPUS][TASKS];
    model_sample **last_link;
};

/* story.c. Moves the clock on, and makes the task run on any CPU, for the records that follow. */
void story_advance(struct teller *t, const struct task *task);
struct task *story_any_task(struct teller *t); /* it is woken if it waits */
uint64_t story_any_period(struct teller *t);

/* story_machine.c: threads and their memory. */
model_module *story_module(struct teller *t, const model_program *program, int32_t owner);
void story_boot(struct teller *t, bool may_have_jitdump);
void story_exit(struct teller *t);
void story_rename(struct teller *t);
void story_fork(struct teller *t);
void story_map(struct teller *t);
void story_change_kernel(struct teller *t);
uint64_t story_any_user_address(struct teller *t);
uint64_t story_any_kernel_address(struct teller *t);
model_place story_place(struct teller *t, const struct task *task, uint64_t address);

/* story_jit.c. An index counts functions from the start of the JIT's memory, or slots. */
void story_map_jit(struct teller *t, const struct task *task, size_t index);
void story_start_jitdump(struct teller *t);
void story_compile(struct teller *t);
void story_cover_text(struct teller *t);
struct slot story_jit_code(struct teller *t, const struct task *task, size_t index);
void story_inherit_jit(struct teller *t, const struct task *parent, struct space *child);
void story_forget_jit(struct teller *t, const struct task *task);

/* story_samples.c. */
void story_add_events(struct teller *t, const model_story *like);
void story_add_event(struct teller *t, const model_event *kind, uint64_t fields,
                     const char *format);
struct trace story_begin_trace(const struct teller *t, const model_event *event, int32_t tid,
                               uint8_t flags);
void story_number_field(struct trace *trace, const char *name, const char *digits);
void story_text_field(struct trace *trace, const char *name, const char *text);
/* It releases `trace`, which may be NULL. */
model_sample *story_sample(struct teller *t, struct task *task, size_t index, struct trace *trace);
void story_count_record(struct teller *t, struct task *task, model_event *event, uint64_t period);
void story_plain_sample(struct teller *t, struct task *task, size_t index);
void story_bare_sample(struct teller *t, uint64_t address);   /* by the first task, with no stack */
void story_sample_again(struct teller *t, struct task *task); /* at once, in the same place */
void story_any_sample(struct teller *t);
void story_add_to_list(struct teller *t, const model_sample *sample);

/* story_waits.c. */
void story_add_wait_events(struct teller *t);
void story_start_waits(struct teller *t);
void story_wait(struct teller *t);
void story_wake(struct teller *t, struct task *task); /* if it waits */
void story_wake_process(struct teller *t, size_t process);
void story_finish_waits(struct teller *t);

/* story_spans.c. */
void story_add_call_events(struct teller *t, uint64_t fields);
void story_add_run(struct teller *t, const model_sample *leaving);      /* of timehist */
void story_end_delay(struct teller *t, struct task *task, int32_t cpu); /* at its switch in */
void story_enter_call(struct teller *t, struct task *task);
void story_leave_call(struct teller *t, struct task *task);

/* story_branches.c. */
void story_add_branch_event(struct teller *t); /* after all others, if any has branch stacks */
void story_draw_branches(struct teller *t, tw_sample *recorded);
void story_place_branches(struct teller *t, const struct task *task, const tw_sample *recorded,
                          model_sample *sample);
void story_take_branches(struct teller *t, const model_sample *sample);
void story_draw_access(struct teller *t, tw_sample *recorded, model_sample *sample);

/* story_facts.c: what a recording holds besides. */
void story_describe(struct teller *t);
const char *story_build_id(const struct teller *t, const model_program *program); /* its bytes */
void story_lose_samples(struct teller *t);
void story_throttle(struct teller *t);
void story_read_counter(struct teller *t);

#endif
