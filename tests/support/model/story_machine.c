/* The threads of a story, and what is mapped where. */
#include "support/model/teller.h"
#include "support/writer/writer_elf.h"

#define KERNEL_TEXT UINT64_C(0xffffffff81000000)

model_module *story_module(struct teller *t, const model_program *program, int32_t owner) {
    model_module *module = t->story->modules;
    while (module && (module->program != program || module->owner != owner)) module = module->next;
    if (module) return module;

    module = MODEL_NEW(model_module, 1);
    *module =
        (model_module){.program = program,
                       .number = t->story->modules ? t->story->modules->number + 1 : 0,
                       .owner = owner,
                       .path = program->path,
                       .short_name = program->short_name,
                       .build_id = model_hex_bytes(model_bytes_of(story_build_id(t, program))),
                       .has_symbols = program->function_count,
                       .next = t->story->modules};
    if (program == &model_jit || program == &model_child_jit) {
        module->path = MODEL_TEXT("/tmp/perf-", model_signed(owner), ".map");
        module->short_name = module->path + strlen("/tmp/");
        module->has_symbols = owner == MODEL_JIT_PID || owner == MODEL_CHILD_JIT_PID;
    }
    module->label =
        *module->short_name == '[' ? module->short_name : MODEL_TEXT("[", module->short_name, "]");
    return t->story->modules = module;
}

static void begin_thread(struct teller *t, struct task *task, int32_t tid, size_t process) {
    task->thread = MODEL_NEW(model_thread, 1);
    task->process = process;
    task->thread->tid = tid;
    task->thread->pid = t->tasks[process].thread->tid;
}

static void name_thread(struct teller *t, struct task *task, bool is_exec) {
    static const char *const names[] = {
        "app", "sh", "a worker", "#", "a,b", " x;y\n", ("\xc3\xa9\xff" MODEL_BIDI_MARK)};
    model_thread *thread = task->thread;
    const char *name = TW_ANY(t->choices, names);
    if (!thread->name) thread->first_name = name;
    thread->name = name;
    tw_comm(t->draft, thread->pid, thread->tid, name, is_exec);
}

static void record_map(struct teller *t, const struct task *task, const model_module *module,
                       pd_mmap map) {
    enum { READ = 1, WRITE = 2, EXECUTE = 4 };
    const model_program *program = module->program;
    map.pid = task->thread->pid;
    map.tid = task->thread->tid;
    map.prot = program == &model_heap ? READ | WRITE : READ | EXECUTE;
    map.filename = model_bytes_of(program->path);
    if (program == &model_plugin) map.inode = (uint64_t)module->owner;
    if (program->build_id && !t->lists_build_ids) {
        map.build_id.size = 20;
        memcpy(map.build_id.bytes, program->build_id, 20);
    }
    bool is_old_form = !map.inode && !map.build_id.size && tw_one_in(t->choices, 4);
    tw_add_map(t->draft, is_old_form ? PD_RECORD_MMAP : PD_RECORD_MMAP2,
               PD_CPUMODE_USER | (program == &model_heap ? PD_MISC_MMAP_DATA : 0), &map);
}

/* `skipped` slots of the program lie before the first that is mapped. */
static void map_file(struct teller *t, const struct task *task, const model_module *module,
                     size_t first, size_t count, size_t skipped) {
    pd_mmap map = {.start = t->user_base + first * SLOT, .length = count * SLOT};
    model_program_kind kind = module->program->kind;
    if (kind == MODEL_FILE) map.pgoff = TW_TEXT + skipped * SLOT;
    uint64_t position = kind == MODEL_DATA ? map.start : map.pgoff;
    for (size_t i = 0; i < count; i++)
        t->spaces[task->process].files[first + i] =
            (struct slot){module, .position = position + i * SLOT};
    record_map(t, task, module, map);
}

/* Each new inode is a new file at the same path. */
static const model_module *plugin_to_map(struct teller *t) {
    if (t->plugin_inode && tw_one_in(t->choices, 2)) {
        model_module *old = story_module(t, &model_plugin, t->plugin_inode++);
        old->is_replaced = true;
        old->has_symbols = false;
    }
    if (!t->plugin_inode) t->plugin_inode = 1;
    return story_module(t, &model_plugin, t->plugin_inode);
}

void story_map(struct teller *t) {
    static const model_program *const programs[] = {&model_app,    &model_app,     &model_libc,
                                                    &model_plugin, &model_missing, &model_vdso,
                                                    &model_heap,   &model_jit,     &model_jit};
    const struct task *task = story_any_task(t);
    const model_program *program = TW_ANY(t->choices, programs);
    story_wake_process(t, task->process);
    story_advance(t, task);
    if (program == &model_jit) {
        story_map_jit(t, task, tw_below(t->choices, JIT_SLOTS));
        return;
    }
    size_t first = tw_below(t->choices, FILE_SLOTS);
    size_t count = 1 + tw_below(t->choices, tw_least(4, FILE_SLOTS - first));
    map_file(t, task, program == &model_plugin ? plugin_to_map(t) : story_module(t, program, 0),
             first, count, tw_below(t->choices, 3));
}

static uint64_t kernel_slot_address(size_t index) {
    return model_driver.start + index * 0x100000;
}

/* The first slot is a driver's, and each of the others a BPF program's, which comes and goes. */
void story_change_kernel(struct teller *t) {
    enum { KSYMBOL_BPF = 1 };
    size_t index = tw_below(t->choices, KERNEL_SLOTS);
    struct slot *slot = &t->kernel[index];
    uint64_t address = kernel_slot_address(index);
    for (size_t process = 0; process < IDLE; process++) story_wake_process(t, process);
    story_advance(t, story_any_task(t));
    if (index == 0) {
        *slot = (struct slot){story_module(t, &model_driver, 0), .position = address};
        tw_mmap(t->draft, -1, address, SLOT, 0, model_driver.path);
        return;
    }
    const model_program *program = &model_bpf[index - 1];
    tw_buffer *body = tw_begin(t->draft, PD_RECORD_KSYMBOL, 0);
    TW_PUT(body, "8422", address, MODEL_FUNCTION_SIZE, KSYMBOL_BPF, slot->module != NULL);
    tw_text(body, program->path);
    tw_end(t->draft);
    slot->module = slot->module ? NULL : story_module(t, program, 0);
}

void story_rename(struct teller *t) {
    struct task *task = story_any_task(t);
    /* The decoder looks a child's inherited JIT code up in the parent's files, which an exec makes
     * it forget. So such a parent never execs. */
    bool is_exec = tw_one_in(t->choices, 3) && !t->spaces[task->process].has_jit_child;
    if (is_exec) story_wake_process(t, task->process);
    story_advance(t, task);
    name_thread(t, task, is_exec);
    if (is_exec) story_forget_jit(t, task);
    task->has_exited &= !is_exec;
}

/* Samples can follow an exit, but no waits. */
void story_exit(struct teller *t) {
    struct task *task = story_any_task(t);
    story_advance(t, task);
    tw_exit(t->draft, task->thread->pid, task->thread->tid);
    task->has_exited = true;
}

/* A recording cannot tell two nameless users of one thread id apart, nor say which user of a pid
 * wrote a JIT map. So those ids are not used again. */
static bool can_be_used_again(const struct teller *t, size_t child, const struct task *parent) {
    const struct space *space = &t->spaces[child];
    return child != parent->process && &t->tasks[child] != parent && !space->jit[0].module &&
           !space->jit[1].module && (parent->thread->name || !t->tasks[child].was_sampled);
}

void story_fork(struct teller *t) {
    const struct task *parent = story_any_task(t);
    size_t index = 1 + tw_below(t->choices, IDLE - 1), kind = tw_below(t->choices, 8);
    story_wake(t, &t->tasks[index]);
    story_wake_process(t, index);
    if (!can_be_used_again(t, index, parent)) return;
    struct task *child = &t->tasks[index];
    bool is_process = kind % 2, is_synthesized = kind == 7;
    story_advance(t, parent);
    begin_thread(t, child, child->thread->tid, is_process ? index : parent->process);
    child->thread->name = parent->thread->name;
    child->last_stack = parent->last_stack;
    child->has_exited &= is_synthesized;
    if (is_process)
        t->spaces[index] = is_synthesized ? (struct space){0} : t->spaces[parent->process];
    if (is_process && !is_synthesized) story_inherit_jit(t, parent, &t->spaces[index]);
    TW_PUT(tw_begin(t->draft, PD_RECORD_FORK, is_synthesized ? PD_MISC_FORK_SYNTHESIZED : 0),
           "44448", child->thread->pid, parent->thread->pid, child->thread->tid,
           parent->thread->tid, t->time);
    tw_end(t->draft);
}

void story_boot(struct teller *t, bool may_have_jitdump) {
    static const int32_t tids[][TASKS] = {{MODEL_JIT_PID, MODEL_CHILD_JIT_PID, 12, 13, 14, 0},
                                          {MODEL_JIT_PID, 266, 10000, 4194304, INT32_MAX, 0}};
    static const uint64_t bases[] = {0x1000, 0x7f0000001000};
    const int32_t *ids = TW_ANY(t->choices, tids);
    t->user_base = TW_ANY(t->choices, bases);
    for (size_t i = 0; i < TASKS; i++) begin_thread(t, &t->tasks[i], ids[i], i);
    t->tasks[IDLE].thread->name = "swapper";

    /* The kernel's start-up code lies beyond the map that perf records. */
    tw_mmap(t->draft, -1, KERNEL_TEXT, tw_one_in(t->choices, 4) ? 0x60 : 0x1000, KERNEL_TEXT,
            "[kernel.kallsyms]_text");
    tw_add_map(t->draft, PD_RECORD_MMAP, PD_CPUMODE_GUEST_KERNEL,
               &(pd_mmap){.pid = -1,
                          .start = KERNEL_TEXT,
                          .length = 0x1000,
                          .filename = TW_BYTES("[guest.kernel.kallsyms]_text")});
    struct task *first = &t->tasks[0];
    name_thread(t, first, true);
    map_file(t, first, story_module(t, &model_app, 0), 0, 4, 0);
    map_file(t, first, story_module(t, &model_libc, 0), 4, 3, 0);
    if (t->focus == ON_JIT || tw_one_in(t->choices, 2)) story_map_jit(t, first, 0);
    if (may_have_jitdump && t->focus == ON_JIT && !tw_one_in(t->choices, 3)) story_start_jitdump(t);
}

/* The first and last bytes of functions, and some in each of their inlined parts. */
static uint64_t any_offset(struct teller *t) {
    static const uint8_t offsets[] = {5, 0, 8, 9, 0x11, 0x18, 0x1f, 1};
    return TW_ANY(t->choices, offsets);
}

uint64_t story_any_user_address(struct teller *t) {
    static const size_t with_inlining[] = {1, 3, 4};
    size_t function = tw_below(t->choices, 2 * (FILE_SLOTS + JIT_SLOTS));
    if (t->focus == ON_INLINING && function > 6) function = with_inlining[function % 3];
    if (t->focus == ON_JIT && function < 12) function = 2 * FILE_SLOTS + function % 2;
    uint64_t start = function < 2 * FILE_SLOTS ? t->user_base : model_jit.start - FILE_SLOTS * SLOT;
    return start + function * MODEL_FUNCTION_SIZE + any_offset(t);
}

uint64_t story_any_kernel_address(struct teller *t) {
    size_t choice = tw_below(t->choices, model_kernel.function_count + KERNEL_SLOTS + 1);
    if (t->focus == ON_KERNEL && choice < 2) choice += model_kernel.function_count + 2;
    uint64_t start = choice < model_kernel.function_count
                         ? model_kernel.start + choice * MODEL_FUNCTION_SIZE
                     : choice == model_kernel.function_count
                         ? model_driver.start + MODEL_FUNCTION_SIZE
                         : kernel_slot_address(choice - model_kernel.function_count - 1);
    return start + (t->focus == ON_KERNEL ? 1 : any_offset(t));
}

model_place story_place(struct teller *t, const struct task *task, uint64_t address) {
    struct slot slot = {0};
    uint64_t offset = address % SLOT;
    if (address >= model_driver.start) {
        slot = t->kernel[(address - model_driver.start) / 0x100000];
    } else if (address >= KERNEL_TEXT) {
        slot = (struct slot){story_module(t, &model_kernel, 0), .position = address - offset};
    } else if (address >= t->user_base && address < t->user_base + FILE_SLOTS * SLOT) {
        slot = t->spaces[task->process].files[(address - t->user_base) / SLOT];
    } else if (address >= model_jit.start && address < model_jit.start + JIT_SLOTS * SLOT) {
        slot = story_jit_code(t, task, (size_t)(address - model_jit.start) / MODEL_FUNCTION_SIZE);
        offset %= MODEL_FUNCTION_SIZE;
    }
    if (slot.module) return (model_place){slot.module, address, .position = slot.position + offset};
    return (model_place){story_module(t, &model_unknown, 0), address, .position = address};
}
