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
};

struct space {
    struct slot files[FILE_SLOTS], jit[JIT_SLOTS];
};

struct task {
    model_thread *thread;
    size_t process; /* the task whose tid is its pid */
    bool was_sampled;
    tw_words last_stack; /* in user code */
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
    uint64_t user_base;
    int32_t plugin_inode;
    struct task tasks[TASKS];
    struct space spaces[TASKS];
    struct slot kernel[KERNEL_SLOTS];
    uint64_t counters[2][CPUS][TASKS];
    model_sample **last_link;
};

/* story.c. Moves the clock on, and makes the task run on any CPU, for the records that follow. */
void story_advance(struct teller *t, const struct task *task);
struct task *story_any_task(struct teller *t);
uint64_t story_any_period(struct teller *t);

/* story_machine.c: threads and their memory. */
void story_boot(struct teller *t);
void story_rename(struct teller *t);
void story_fork(struct teller *t);
void story_map(struct teller *t);
void story_change_kernel(struct teller *t);
uint64_t story_any_user_address(struct teller *t);
uint64_t story_any_kernel_address(struct teller *t);
model_place story_place(struct teller *t, const struct task *task, uint64_t address);

/* story_samples.c. */
void story_add_events(struct teller *t, const model_story *like);
model_sample *story_sample(struct teller *t, struct task *task, size_t event);
void story_any_sample(struct teller *t);
void story_add_to_list(struct teller *t, const model_sample *sample);

/* story_facts.c: what a recording holds besides. */
void story_describe(struct teller *t);
void story_lose_samples(struct teller *t);
void story_throttle(struct teller *t);
void story_read_counter(struct teller *t);

#endif
