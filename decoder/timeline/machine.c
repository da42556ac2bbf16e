#include "timeline/machine.h"
#include "common/file_kinds.h"

#include <inttypes.h>
#include <stdio.h>

bool pd_machine_open(pd_machine *machine, pd_context *cx) {
    *machine = (pd_machine){.cx = cx, .last_version = 1, .shared_version = 1};
    machine->kernel = pd_map_of_any_kernel(cx, &machine->images);
    pd_thread *idle = pd_machine_find_thread(machine, 0, 0);
    if (idle) idle->name = pd_intern(cx, &machine->names, pd_string("swapper"));
    return pd_map_pool_open(&machine->pool, cx) && !cx->stopped;
}

/* PD_NONE if there is no memory. */
static uint32_t space_of(pd_machine *machine, int32_t pid) {
    uint32_t number = pd_table_get(&machine->space_of_pid, 0, (uint32_t)pid);
    if (number != PD_NONE) return number;
    number = (uint32_t)machine->spaces.count;
    pd_address_space space = {.pid = pid, .jitdump = PD_NONE};
    bool made = PD_APPEND(machine->cx, &machine->spaces, space) &&
                pd_table_put(machine->cx, &machine->space_of_pid, 0, (uint32_t)pid, number);
    return made ? number : PD_NONE;
}

/* Adds a new thread, or moves a known tid to another process. */
static pd_thread *place_thread(pd_machine *machine, uint32_t number, int32_t pid, int32_t tid) {
    uint32_t space = space_of(machine, pid);
    if (space == PD_NONE) return NULL;
    if (number == PD_NONE) {
        number = (uint32_t)machine->threads.count;
        pd_thread fresh = {.tid = tid, .name = PD_NONE};
        if (!PD_APPEND(machine->cx, &machine->threads, fresh) ||
            !pd_table_put(machine->cx, &machine->thread_of_tid, 0, (uint32_t)tid, number))
            return NULL;
    }
    pd_thread *thread = &PD_AT(&machine->threads, number);
    thread->pid = pid;
    thread->space = space;
    thread->named_thread = PD_NONE;
    return thread;
}

pd_thread *pd_machine_find_thread(pd_machine *machine, int32_t pid, int32_t tid) {
    uint32_t number = pd_table_get(&machine->thread_of_tid, 0, (uint32_t)tid);
    if (number == PD_NONE || (PD_AT(&machine->threads, number).pid != pid && pid != -1))
        return place_thread(machine, number, pid, tid);
    machine->recent[(uint8_t)tid] = number;
    return &PD_AT(&machine->threads, number);
}

bool pd_machine_name_thread(pd_machine *machine, pd_thread *thread) {
    pd_named_thread named_thread = {thread->pid, thread->tid, thread->name};
    if (named_thread.name == PD_NONE) {
        char name[16];
        (void)snprintf(name, sizeof name, ":%" PRId32, thread->tid);
        named_thread.name = pd_intern(machine->cx, &machine->names, pd_string(name));
        if (named_thread.name == PD_NONE) return false;
    }
    uint64_t key = (uint64_t)(uint32_t)thread->pid << 32 | (uint32_t)thread->tid;
    thread->named_thread = pd_table_get(&machine->named_thread_numbers, named_thread.name, key);
    if (thread->named_thread != PD_NONE) return true;
    thread->named_thread = (uint32_t)machine->named_threads.count;
    return PD_APPEND(machine->cx, &machine->named_threads, named_thread) &&
           pd_table_put(machine->cx, &machine->named_thread_numbers, named_thread.name, key,
                        thread->named_thread);
}

static void forget_jit(pd_machine *machine, pd_address_space *space) {
    pd_map_tree_assign(&machine->pool, &space->inherited, 0);
    pd_map_tree_assign(&machine->pool, &space->covered, 0);
    space->jitdump = PD_NONE;
    if (space->has_jit) space->version = ++machine->last_version;
}

/* An exec does not clear the maps, because samples inside execve still return into the old
 * program. */
static void apply_comm(pd_machine *machine, const pd_entry *entry) {
    pd_thread *thread = pd_machine_thread(machine, entry->pid, entry->tid);
    if (!thread) return;
    uint32_t nameless = thread->name == PD_NONE ? thread->named_thread : PD_NONE;
    thread->name = entry->as.comm.name;
    if (entry->as.comm.is_exec) forget_jit(machine, &PD_AT(&machine->spaces, thread->space));
    thread->named_thread = PD_NONE;
    if (nameless != PD_NONE && pd_machine_name_thread(machine, thread))
        PD_IGNORE(pd_table_put(machine->cx, &machine->named_later, 0,
                               PD_AT(&machine->named_threads, nameless).name,
                               thread->named_thread));
}

/* The child replaces any earlier thread or process with its tid or pid. */
static void apply_fork(pd_machine *machine, const pd_entry *entry) {
    uint32_t parent = pd_table_get(&machine->thread_of_tid, 0, (uint32_t)entry->as.fork.ptid);
    bool known = parent != PD_NONE && PD_AT(&machine->threads, parent).pid == entry->as.fork.ppid;
    uint32_t name = known ? PD_AT(&machine->threads, parent).name : PD_NONE;
    pd_thread *child = pd_machine_thread(machine, entry->pid, entry->tid);
    if (!child) return;
    child->name = name;
    child->named_thread = PD_NONE;
    if (entry->pid == entry->as.fork.ppid || entry->pid != entry->tid) return;

    uint32_t from = space_of(machine, entry->as.fork.ppid), to = space_of(machine, entry->pid);
    if (machine->cx->stopped) return;
    pd_address_space copy =
        entry->as.fork.synthesized ? (pd_address_space){0} : PD_AT(&machine->spaces, from);
    pd_address_space *space = &PD_AT(&machine->spaces, to);
    pd_map_tree_assign(&machine->pool, &space->user, copy.user);
    pd_map_tree_assign(&machine->pool, &space->covered, copy.covered);
    pd_map_tree_assign(&machine->pool, &space->inherited, copy.has_jit ? copy.user : 0);
    space->parent = from;
    space->has_jit = copy.has_jit;
    space->jitdump = PD_NONE;
    /* The child may name the same JIT addresses in a file of its own. */
    space->version = copy.guest_kernel == space->guest_kernel && !copy.has_jit ? copy.version : 0;
}

/* Tools that put a program's text on huge pages map memory over it, and copy it there. The ends of
 * that memory may have been rounded outwards, so its middle is what counts. */
static void note_covered_file(pd_machine *machine, pd_address_space *space, pd_map map) {
    const pd_map *under =
        pd_map_tree_find(&machine->pool, space->user, map.start + (map.end - map.start) / 2);
    if (!under) return;
    const pd_image *image = &PD_AT(&machine->images.all, under->image);
    if (image->kind == PD_IMAGE_FILE && !pd_image_may_hold_jit(image))
        pd_map_tree_insert(&machine->pool, &space->covered, *under);
}

static void note_user_map(pd_machine *machine, pd_address_space *space, pd_map map) {
    pd_image_note_mapped(machine->cx, &machine->images, map.image);
    const pd_image *image = &PD_AT(&machine->images.all, map.image);
    space->has_jit |= pd_image_may_hold_jit(image);
    if (image->kind == PD_IMAGE_JIT || image->kind == PD_IMAGE_DATA)
        note_covered_file(machine, space, map);
    /* A JIT maps its dump only so that the recording has the file's name. */
    uint32_t pid;
    if (pd_is_numbered(pd_base_name(image->path), "jit-", ".dump", &pid))
        space->jitdump = map.image;
}

static void apply_map(pd_machine *machine, const pd_entry *entry) {
    pd_map map = entry->as.map;
    bool guest = entry->mode == PD_CPUMODE_GUEST_KERNEL;
    if (entry->mode == PD_CPUMODE_KERNEL || (guest && entry->pid <= 0)) {
        if (PD_AT(&machine->images.all, map.image).kind == PD_IMAGE_KERNEL)
            machine->kernel = map;
        else
            pd_map_tree_insert(&machine->pool,
                               guest ? &machine->default_guest : &machine->kernel_extras, map);
        machine->shared_version = ++machine->last_version;
        return;
    }
    uint32_t number = space_of(machine, entry->pid);
    if (number == PD_NONE) return;
    pd_address_space *space = &PD_AT(&machine->spaces, number);
    if (!guest) note_user_map(machine, space, map);
    pd_map_tree_insert(&machine->pool, guest ? &space->guest_kernel : &space->user, map);
    space->version = ++machine->last_version;
}

static void remove_ksymbol(pd_machine *machine, uint64_t address) {
    const pd_map *map = pd_map_tree_find(&machine->pool, machine->kernel_extras, address);
    if (!map || PD_AT(&machine->images.all, map->image).kind != PD_IMAGE_KSYMBOL) return;
    pd_map_tree_erase(&machine->pool, &machine->kernel_extras, map->start, map->end);
    machine->shared_version = ++machine->last_version;
}

void pd_machine_apply(pd_machine *machine, const pd_entry *entry) {
    switch (entry->kind) {
    case PD_ENTRY_COMM: apply_comm(machine, entry); break;
    case PD_ENTRY_FORK: apply_fork(machine, entry); break;
    case PD_ENTRY_KSYMBOL_GONE: remove_ksymbol(machine, entry->as.map.start); break;
    default: apply_map(machine, entry);
    }
}

const pd_map *pd_machine_find_outside(const pd_machine *machine, const pd_address_space *space,
                                      unsigned mode, uint64_t address) {
    const pd_map_pool *pool = &machine->pool;
    if (mode == PD_CPUMODE_GUEST_KERNEL)
        return pd_map_tree_find(
            pool, space->guest_kernel ? space->guest_kernel : machine->default_guest, address);
    if (mode != PD_CPUMODE_KERNEL) return NULL;
    const pd_map *map = pd_map_tree_find(pool, machine->kernel_extras, address);
    if (map) return map;
    return address >= machine->kernel.start && address < machine->kernel.end ? &machine->kernel
                                                                             : NULL;
}
