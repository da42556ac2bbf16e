/* Memory with no file: code from a JIT, and a program's text that was moved onto huge pages. */
#include "support/model/teller.h"

enum { READ_EXECUTE = 5, READ_WRITE_EXECUTE = 7, ATTR_USE_CLOCKID = 1 << 25, MONOTONIC = 1 };

static const model_module *jit_of(struct teller *t, const struct task *task) {
    int32_t pid = task->thread->pid;
    return story_module(t, pid == MODEL_CHILD_JIT_PID ? &model_child_jit : &model_jit, pid);
}

static void record_memory(struct teller *t, const struct task *task, uint64_t start, uint32_t prot,
                          const char *name) {
    tw_add_map(t->draft, PD_RECORD_MMAP2, PD_CPUMODE_USER,
               &(pd_mmap){.pid = task->thread->pid,
                          .tid = task->thread->tid,
                          .start = start,
                          .length = SLOT,
                          .prot = prot,
                          .filename = model_bytes_of(name)});
}

void story_map_jit(struct teller *t, const struct task *task, size_t index) {
    struct slot *slot = &t->spaces[task->process].jit[index];
    if (slot->module) return;
    *slot = (struct slot){jit_of(t, task), .position = model_jit.start + index * SLOT};
    record_memory(t, task, slot->position, READ_WRITE_EXECUTE, "//anon");
}

/* A JIT maps its dump only so that the recording has the file's name. */
void story_start_jitdump(struct teller *t) {
    for (size_t i = 0; i < t->draft->event_count; i++) {
        t->draft->events[i].attr.flags |= ATTR_USE_CLOCKID;
        t->draft->events[i].attr.clockid = MONOTONIC;
    }
    record_memory(t, &t->tasks[0], model_jit.start - 0x1000, READ_EXECUTE, model_jitdump.path);
    TW_PUT(&t->story->files.jitdump, "44444488", 0x4a695444, 1, 40, 62, 0, MODEL_JIT_PID, 0, 0);
    t->writes_jitdump = true;
}

/* Each new function takes the place of what was at its address. */
void story_compile(struct teller *t) {
    size_t index = tw_below(t->choices, 2 * JIT_SLOTS);
    if (!t->writes_jitdump || !t->spaces[0].jit[index / 2].module ||
        t->compiled == model_jitdump.function_count)
        return;
    story_wake_process(t, 0);
    const char *name = model_jitdump.functions[t->compiled].name;
    uint64_t address = model_jit.start + index * MODEL_FUNCTION_SIZE;
    TW_PUT(&t->story->files.jitdump, "448448888", 0, 57 + strlen(name), ++t->time, MODEL_JIT_PID,
           MODEL_JIT_PID, address, address, MODEL_FUNCTION_SIZE, t->compiled);
    tw_cstring(&t->story->files.jitdump, name);

    t->spaces[0].code[index] = (struct slot){story_module(t, &model_jitdump, 0),
                                             .position = t->compiled++ * MODEL_FUNCTION_SIZE};
    if (t->draft->now.time && tw_one_in(t->choices, 2)) story_sample_again(t, &t->tasks[0]);
}

/* Memory that can be written is a JIT's, even where a file was. */
void story_cover_text(struct teller *t) {
    const struct task *task = story_any_task(t);
    size_t index = tw_below(t->choices, FILE_SLOTS);
    struct slot *slot = &t->spaces[task->process].files[index];
    if (!slot->module || slot->module->program->kind != MODEL_FILE) return;
    story_wake_process(t, task->process);
    story_advance(t, task);
    uint64_t address = t->user_base + index * SLOT;
    bool is_writable = tw_one_in(t->choices, 3);
    record_memory(t, task, address, is_writable ? READ_WRITE_EXECUTE : READ_EXECUTE, "//anon");
    slot->cover = jit_of(t, task);
    if (is_writable) *slot = (struct slot){slot->cover, .position = address};
}

/* A process's own names go before those that it inherited. */
struct slot story_jit_code(struct teller *t, const struct task *task, size_t index) {
    const struct space *space = &t->spaces[task->process];
    struct slot memory = space->jit[index / 2];
    if (!memory.module) return memory;
    memory.position += index % 2 * MODEL_FUNCTION_SIZE;
    if (task->thread->pid == MODEL_CHILD_JIT_PID && index < model_child_jit.function_count)
        return (struct slot){jit_of(t, task), .position = memory.position};
    return space->code[index].module ? space->code[index] : memory;
}

/* A child keeps the code that its parent had at the fork. */
void story_inherit_jit(struct teller *t, const struct task *parent, struct space *child) {
    for (size_t i = 0; i < 2 * JIT_SLOTS; i++) child->code[i] = story_jit_code(t, parent, i);
    t->spaces[parent->process].has_jit_child |= child->jit[0].module || child->jit[1].module;
    child->has_jit_child = false;
}

/* After an exec the maps stay, but what explained them is gone. */
void story_forget_jit(struct teller *t, const struct task *task) {
    struct space *space = &t->spaces[task->process];
    memset(space->code, 0, sizeof space->code);
    for (size_t i = 0; i < FILE_SLOTS; i++)
        if (space->files[i].cover)
            space->files[i] =
                (struct slot){space->files[i].cover, .position = t->user_base + i * SLOT};
    t->writes_jitdump &= task->process != 0;
}
