#include "timeline/processes.h"
#include "common/paths.h"

#include <inttypes.h>
#include <stdio.h>

bool pd_processes_open(pd_process_table *processes, pd_context *cx) {
    *processes = (pd_process_table){.cx = cx, .last_version = 1, .shared_version = 1};
    processes->kernel = pd_map_of_any_kernel(cx, &processes->images);
    pd_thread *idle = pd_processes_find_thread(processes, 0, 0);
    if (idle) idle->name = pd_intern(cx, &processes->names, pd_string("swapper"));
    return pd_map_pool_open(&processes->pool, cx) && !cx->stopped;
}

/* PD_NONE if there is no memory. */
static uint32_t space_of(pd_process_table *processes, int32_t pid) {
    uint32_t number = pd_table_get(&processes->space_of_pid, 0, (uint32_t)pid);
    if (number != PD_NONE) return number;
    number = (uint32_t)processes->spaces.count;
    pd_address_space space = {.pid = pid, .jitdump = PD_NONE};
    bool made = PD_APPEND(processes->cx, &processes->spaces, space) &&
                pd_table_put(processes->cx, &processes->space_of_pid, 0, (uint32_t)pid, number);
    return made ? number : PD_NONE;
}

/* Adds a new thread, or moves a known tid to another process. */
static pd_thread *place_thread(pd_process_table *processes, uint32_t number, int32_t pid,
                               int32_t tid) {
    uint32_t space = space_of(processes, pid);
    if (space == PD_NONE) return NULL;
    if (number == PD_NONE) {
        number = (uint32_t)processes->threads.count;
        pd_thread fresh = {.tid = tid, .name = PD_NONE};
        if (!PD_APPEND(processes->cx, &processes->threads, fresh) ||
            !pd_table_put(processes->cx, &processes->thread_of_tid, 0, (uint32_t)tid, number))
            return NULL;
    }
    pd_thread *thread = &PD_AT(&processes->threads, number);
    thread->pid = pid;
    thread->space = space;
    thread->named_thread = PD_NONE;
    return thread;
}

pd_thread *pd_processes_find_thread(pd_process_table *processes, int32_t pid, int32_t tid) {
    uint32_t number = pd_table_get(&processes->thread_of_tid, 0, (uint32_t)tid);
    if (number == PD_NONE || (PD_AT(&processes->threads, number).pid != pid && pid != -1))
        return place_thread(processes, number, pid, tid);
    processes->recent[(uint8_t)tid] = number;
    return &PD_AT(&processes->threads, number);
}

bool pd_processes_name_thread(pd_process_table *processes, pd_thread *thread) {
    pd_named_thread named_thread = {thread->pid, thread->tid, thread->name};
    if (named_thread.name == PD_NONE) {
        char name[16];
        (void)snprintf(name, sizeof name, ":%" PRId32, thread->tid);
        named_thread.name = pd_intern(processes->cx, &processes->names, pd_string(name));
        if (named_thread.name == PD_NONE) return false;
    }
    uint64_t key = (uint64_t)(uint32_t)thread->pid << 32 | (uint32_t)thread->tid;
    thread->named_thread = pd_table_get(&processes->named_thread_numbers, named_thread.name, key);
    if (thread->named_thread != PD_NONE) return true;
    if (!PD_APPEND(processes->cx, &processes->named_threads, named_thread)) return false;
    thread->named_thread = (uint32_t)processes->named_threads.count - 1;
    return pd_table_put(processes->cx, &processes->named_thread_numbers, named_thread.name, key,
                        thread->named_thread);
}

bool pd_processes_has_name(const pd_process_table *processes, int32_t tid) {
    uint32_t number = pd_table_get(&processes->thread_of_tid, 0, (uint32_t)tid);
    return number != PD_NONE && PD_AT(&processes->threads, number).name != PD_NONE;
}

pd_bytes pd_processes_name_of(pd_process_table *processes, int32_t pid, int32_t tid) {
    pd_thread *thread = pd_processes_thread(processes, pid, tid);
    if (!thread ||
        (thread->named_thread == PD_NONE && !pd_processes_name_thread(processes, thread)))
        return pd_string("");
    return PD_AT(&processes->names.strings,
                 PD_AT(&processes->named_threads, thread->named_thread).name);
}

static void forget_jit(pd_process_table *processes, pd_address_space *space) {
    pd_map_tree_assign(&processes->pool, &space->inherited, 0);
    pd_map_tree_assign(&processes->pool, &space->covered, 0);
    space->jitdump = PD_NONE;
    if (space->has_jit) space->version = ++processes->last_version;
}

/* An exec does not clear the maps, because samples inside execve still return into the old
 * program. */
static void apply_comm(pd_process_table *processes, const pd_entry *entry) {
    pd_thread *thread = pd_processes_thread(processes, entry->pid, entry->tid);
    if (!thread) return;
    uint32_t nameless = thread->name == PD_NONE ? thread->named_thread : PD_NONE;
    thread->name = entry->as.comm.name;
    if (entry->as.comm.is_exec) forget_jit(processes, &PD_AT(&processes->spaces, thread->space));
    thread->named_thread = PD_NONE;
    if (nameless != PD_NONE && pd_processes_name_thread(processes, thread))
        PD_IGNORE(pd_table_put(processes->cx, &processes->named_later, 0,
                               PD_AT(&processes->named_threads, nameless).name,
                               thread->named_thread));
}

/* The child replaces any earlier thread or process with its tid or pid. */
static void apply_fork(pd_process_table *processes, const pd_entry *entry) {
    uint32_t parent = pd_table_get(&processes->thread_of_tid, 0, (uint32_t)entry->as.fork.ptid);
    bool known = parent != PD_NONE && PD_AT(&processes->threads, parent).pid == entry->as.fork.ppid;
    uint32_t name = known ? PD_AT(&processes->threads, parent).name : PD_NONE;
    pd_thread *child = pd_processes_thread(processes, entry->pid, entry->tid);
    if (!child) return;
    child->name = name;
    child->named_thread = PD_NONE;
    if (entry->pid == entry->as.fork.ppid || entry->pid != entry->tid) return;

    uint32_t from = space_of(processes, entry->as.fork.ppid), to = space_of(processes, entry->pid);
    if (processes->cx->stopped) return;
    pd_address_space copy =
        entry->as.fork.synthesized ? (pd_address_space){0} : PD_AT(&processes->spaces, from);
    pd_address_space *space = &PD_AT(&processes->spaces, to);
    pd_map_tree_assign(&processes->pool, &space->user, copy.user);
    pd_map_tree_assign(&processes->pool, &space->covered, copy.covered);
    pd_map_tree_assign(&processes->pool, &space->inherited, copy.has_jit ? copy.user : 0);
    space->parent = from;
    space->fork_time = entry->time;
    if (copy.has_jit) PD_IGNORE(PD_APPEND(processes->cx, &processes->jit_fork_times, entry->time));
    space->has_jit = copy.has_jit;
    space->jitdump = PD_NONE;
    /* The child may name the same JIT addresses in a file of its own. */
    space->version = copy.guest_kernel == space->guest_kernel && !copy.has_jit ? copy.version : 0;
}

/* Tools that put a program's text on huge pages map memory over it, and copy it there. The ends of
 * that memory may have been rounded outwards, so its middle is what counts. */
static void note_covered_file(pd_process_table *processes, pd_address_space *space, pd_map map) {
    const pd_map *under =
        pd_map_tree_find(&processes->pool, space->user, map.start + (map.end - map.start) / 2);
    if (!under) return;
    const pd_image *image = &PD_AT(&processes->images.all, under->image);
    if (image->kind == PD_IMAGE_FILE && !pd_image_may_hold_jit(image))
        pd_map_tree_insert(&processes->pool, &space->covered, *under);
}

static void note_user_map(pd_process_table *processes, pd_address_space *space, pd_map map) {
    pd_image_note_mapped(processes->cx, &processes->images, map.image);
    const pd_image *image = &PD_AT(&processes->images.all, map.image);
    space->has_jit |= pd_image_may_hold_jit(image);
    if (image->kind == PD_IMAGE_JIT || image->kind == PD_IMAGE_DATA)
        note_covered_file(processes, space, map);
    /* A JIT maps its dump only so that the recording has the file's name. */
    uint32_t pid;
    if (pd_is_numbered(pd_base_name(image->path), "jit-", ".dump", &pid))
        space->jitdump = map.image;
}

static void apply_map(pd_process_table *processes, const pd_entry *entry) {
    pd_map map = entry->as.map;
    bool guest = entry->mode == PD_CPUMODE_GUEST_KERNEL;
    if (entry->mode == PD_CPUMODE_KERNEL || (guest && entry->pid <= 0)) {
        if (PD_AT(&processes->images.all, map.image).kind == PD_IMAGE_KERNEL)
            processes->kernel = map;
        else
            pd_map_tree_insert(&processes->pool,
                               guest ? &processes->default_guest : &processes->kernel_extras, map);
        processes->shared_version = ++processes->last_version;
        return;
    }
    uint32_t number = space_of(processes, entry->pid);
    if (number == PD_NONE) return;
    pd_address_space *space = &PD_AT(&processes->spaces, number);
    if (!guest) note_user_map(processes, space, map);
    pd_map_tree_insert(&processes->pool, guest ? &space->guest_kernel : &space->user, map);
    space->version = ++processes->last_version;
}

static void remove_ksymbol(pd_process_table *processes, uint64_t address) {
    const pd_map *map = pd_map_tree_find(&processes->pool, processes->kernel_extras, address);
    if (!map || PD_AT(&processes->images.all, map->image).kind != PD_IMAGE_KSYMBOL) return;
    pd_map_tree_erase(&processes->pool, &processes->kernel_extras, map->start, map->end);
    processes->shared_version = ++processes->last_version;
}

void pd_processes_apply(pd_process_table *processes, const pd_entry *entry) {
    switch (entry->kind) {
    case PD_ENTRY_COMM: apply_comm(processes, entry); break;
    case PD_ENTRY_FORK: apply_fork(processes, entry); break;
    case PD_ENTRY_KSYMBOL_GONE: remove_ksymbol(processes, entry->as.map.start); break;
    case PD_ENTRY_MAP: apply_map(processes, entry); break;
    default: break;
    }
}

void pd_note_cgroup(pd_process_table *processes, uint64_t id, pd_bytes path) {
    if (pd_table_number(processes->cx, &processes->number_of_cgroup, 0, id) ==
        processes->cgroup_paths.count)
        PD_IGNORE(PD_APPEND(processes->cx, &processes->cgroup_paths, pd_keep(processes->cx, path)));
}

pd_bytes pd_cgroup_path(const pd_process_table *processes, uint64_t id) {
    uint32_t number = pd_table_get(&processes->number_of_cgroup, 0, id);
    return number < processes->cgroup_paths.count ? PD_AT(&processes->cgroup_paths, number)
                                                  : pd_string("");
}

const pd_map *pd_processes_find_outside(const pd_process_table *processes,
                                        const pd_address_space *space, unsigned mode,
                                        uint64_t address) {
    const pd_map_pool *pool = &processes->pool;
    if (mode == PD_CPUMODE_GUEST_KERNEL)
        return pd_map_tree_find(
            pool, space->guest_kernel ? space->guest_kernel : processes->default_guest, address);
    if (mode != PD_CPUMODE_KERNEL) return NULL;
    const pd_map *map = pd_map_tree_find(pool, processes->kernel_extras, address);
    if (map) return map;
    return address >= processes->kernel.start && address < processes->kernel.end
               ? &processes->kernel
               : NULL;
}
