/* The process table: the recorded threads at one time, their names, and what each has mapped. */
#ifndef PD_TIMELINE_PROCESSES_H
#define PD_TIMELINE_PROCESSES_H

#include "base/interner.h"
#include "timeline/entry.h"
#include "timeline/images.h"

/* A thread under one of its names. These never change, so results can refer to them. */
typedef struct pd_named_thread {
    int32_t pid, tid;
    uint32_t name; /* in pd_process_table.names */
} pd_named_thread;

typedef struct pd_address_space {
    pd_map_tree user;
    pd_map_tree guest_kernel; /* of a process that runs a virtual machine */
    /* Spaces with equal versions give equal answers to pd_processes_find. */
    uint64_t version;

    /* What is needed to name code that has no file. */
    int32_t pid;
    bool has_jit;
    uint32_t jitdump; /* the image of the dump's file, or PD_NONE */
    uint32_t parent;  /* a space */
    uint64_t fork_time;
    pd_map_tree inherited; /* the parent's maps at the fork, if it had JIT code; until an exec */
    pd_map_tree covered;   /* the maps of files over which memory with no file was mapped */
} pd_address_space;

typedef struct pd_thread {
    int32_t pid, tid;
    uint32_t space;
    uint32_t name;         /* PD_NONE until it has one */
    uint32_t named_thread; /* in pd_process_table.named_threads; PD_NONE until that is asked for */
    pd_entries deferred;   /* samples whose user frames are still to come */
} pd_thread;

typedef struct pd_process_table {
    pd_context *cx;
    pd_images images;
    pd_map_pool pool;
    pd_interner names;
    PD_VECTOR(pd_named_thread) named_threads;
    PD_VECTOR(pd_thread) threads;
    PD_VECTOR(pd_address_space) spaces;
    pd_table named_thread_numbers, thread_of_tid, space_of_pid;
    uint32_t recent[256]; /* threads, by the low byte of their tids */
    /* Maps a placeholder name, such as ":131", to the named thread that the thread's first COMM
     * made. */
    pd_table named_later;

    PD_VECTOR(uint64_t) jit_fork_times; /* when processes with JIT code have forked */

    pd_table number_of_cgroup;
    PD_VECTOR(pd_bytes) cgroup_paths;

    pd_map kernel;
    pd_map_tree kernel_extras; /* modules and generated code, which lie over `kernel` */
    pd_map_tree default_guest;
    uint64_t last_version;
    uint64_t shared_version; /* of the last change to the three maps above */
} pd_process_table;

/* False if there is no memory. */
PD_MUST_USE bool pd_processes_open(pd_process_table *processes, pd_context *cx);

/* Applies an entry that changes maps, names or threads, and ignores any other. */
void pd_processes_apply(pd_process_table *processes, const pd_entry *entry);

/* An id is never used again, so these need no place in time. An unknown id has an empty path. */
void pd_note_cgroup(pd_process_table *processes, uint64_t id, pd_bytes path);
pd_bytes pd_cgroup_path(const pd_process_table *processes, uint64_t id);

PD_MUST_USE pd_thread *pd_processes_find_thread(pd_process_table *processes, int32_t pid,
                                                int32_t tid);

/* The thread, if it is among the recent ones; else NULL. */
static inline pd_thread *pd_processes_recent(const pd_process_table *processes, int32_t pid,
                                             int32_t tid) {
    pd_thread *guess = &PD_AT(&processes->threads, processes->recent[(uint8_t)tid]);
    return guess->tid == tid && guess->pid == pid ? guess : NULL;
}

/* Makes the thread if it is new. It lasts until the next call; NULL if there is no memory. */
static inline PD_MUST_USE pd_thread *pd_processes_thread(pd_process_table *processes, int32_t pid,
                                                         int32_t tid) {
    pd_thread *recent = pd_processes_recent(processes, pid, tid);
    return recent ? recent : pd_processes_find_thread(processes, pid, tid);
}

/* Sets thread->named_thread. False if there is no memory. */
PD_MUST_USE bool pd_processes_name_thread(pd_process_table *processes, pd_thread *thread);

/* Whether a record has named the thread, or one that it was forked from. */
bool pd_processes_has_name(const pd_process_table *processes, int32_t tid);

/* The name that the thread's samples have now. It lasts as long as the table. */
pd_bytes pd_processes_name_of(pd_process_table *processes, int32_t pid, int32_t tid);

static inline pd_address_space *pd_processes_space(pd_process_table *processes,
                                                   const pd_thread *thread) {
    pd_address_space *space = &PD_AT(&processes->spaces, thread->space);
    if (PD_UNLIKELY(space->version < processes->shared_version))
        space->version = ++processes->last_version;
    return space;
}

/* Gives every space a new version, so that nothing cached by an old one is used again. `current` is
 * the one that the caller holds. */
static inline void pd_processes_renew_versions(pd_process_table *processes,
                                               pd_address_space *current) {
    current->version = processes->shared_version = ++processes->last_version;
}

const pd_map *pd_processes_find_outside(const pd_process_table *processes,
                                        const pd_address_space *space, unsigned mode,
                                        uint64_t address);

/* The map that holds `address` for code running in `mode`, or NULL. */
static inline const pd_map *pd_processes_find(const pd_process_table *processes,
                                              const pd_address_space *space, unsigned mode,
                                              uint64_t address) {
    if (mode == PD_CPUMODE_USER) return pd_map_tree_find(&processes->pool, space->user, address);
    return pd_processes_find_outside(processes, space, mode, address);
}

/* For an address that was recorded without its mode, as the two ends of a branch are. */
static inline pd_cpumode pd_processes_mode_at(const pd_process_table *processes,
                                              const pd_address_space *space, uint64_t address) {
    if (pd_processes_find(processes, space, PD_CPUMODE_USER, address)) return PD_CPUMODE_USER;
    bool is_kernel =
        address >> 63 || pd_processes_find(processes, space, PD_CPUMODE_KERNEL, address);
    return is_kernel ? PD_CPUMODE_KERNEL : PD_CPUMODE_USER;
}

#endif
