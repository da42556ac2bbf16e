/* The state of the recorded machine at one time: its threads, their names, and what each has
 * mapped. */
#ifndef PD_TIMELINE_MACHINE_H
#define PD_TIMELINE_MACHINE_H

#include "base/interner.h"
#include "timeline/entry.h"
#include "timeline/images.h"

/* A thread under one of its names. These never change, so results can refer to them. */
typedef struct pd_named_thread {
    int32_t pid, tid;
    uint32_t name; /* in pd_machine.names */
} pd_named_thread;

typedef struct pd_address_space {
    pd_map_tree user;
    pd_map_tree guest_kernel; /* of a process that runs a virtual machine */
    /* Spaces with equal versions give equal answers to pd_machine_find. */
    uint64_t version;

    /* What is needed to name code that has no file. */
    int32_t pid;
    bool has_jit;
    uint32_t jitdump;      /* the image of the dump's file, or PD_NONE */
    uint32_t parent;       /* a space */
    pd_map_tree inherited; /* the parent's maps at the fork, if it had JIT code; until an exec */
    pd_map_tree covered;   /* the maps of files over which memory with no file was mapped */
} pd_address_space;

typedef struct pd_thread {
    int32_t pid, tid;
    uint32_t space;
    uint32_t name;         /* PD_NONE until it has one */
    uint32_t named_thread; /* in pd_machine.named_threads; PD_NONE until that is asked for */
    pd_entries waiting;    /* samples that wait for their user frames */
} pd_thread;

typedef struct pd_machine {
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

    pd_map kernel;
    pd_map_tree kernel_extras; /* modules and generated code, which lie over `kernel` */
    pd_map_tree default_guest;
    uint64_t last_version;
    uint64_t shared_version; /* of the last change to the three maps above */
} pd_machine;

/* False if there is no memory. */
PD_MUST_USE bool pd_machine_open(pd_machine *machine, pd_context *cx);

/* Applies an entry that changes maps, names or threads. */
void pd_machine_apply(pd_machine *machine, const pd_entry *entry);

PD_MUST_USE pd_thread *pd_machine_find_thread(pd_machine *machine, int32_t pid, int32_t tid);

/* Makes the thread if it is new. It lasts until the next call; NULL if there is no memory. */
static inline PD_MUST_USE pd_thread *pd_machine_thread(pd_machine *machine, int32_t pid,
                                                       int32_t tid) {
    pd_thread *guess = &PD_AT(&machine->threads, machine->recent[(uint8_t)tid]);
    return guess->tid == tid && guess->pid == pid ? guess
                                                  : pd_machine_find_thread(machine, pid, tid);
}

/* Sets thread->named_thread. False if there is no memory. */
PD_MUST_USE bool pd_machine_name_thread(pd_machine *machine, pd_thread *thread);

static inline pd_address_space *pd_machine_space(pd_machine *machine, const pd_thread *thread) {
    pd_address_space *space = &PD_AT(&machine->spaces, thread->space);
    if (PD_UNLIKELY(space->version < machine->shared_version))
        space->version = ++machine->last_version;
    return space;
}

/* Gives every space a new version, so that nothing cached by an old one is used again. `current` is
 * the one that the caller holds. */
static inline void pd_machine_renew_versions(pd_machine *machine, pd_address_space *current) {
    current->version = machine->shared_version = ++machine->last_version;
}

const pd_map *pd_machine_find_outside(const pd_machine *machine, const pd_address_space *space,
                                      unsigned mode, uint64_t address);

/* The map that holds `address` for code running in `mode`, or NULL. */
static inline const pd_map *pd_machine_find(const pd_machine *machine,
                                            const pd_address_space *space, unsigned mode,
                                            uint64_t address) {
    if (mode == PD_CPUMODE_USER) return pd_map_tree_find(&machine->pool, space->user, address);
    return pd_machine_find_outside(machine, space, mode, address);
}

static inline pd_bytes pd_machine_name(const pd_machine *machine, uint32_t named_thread) {
    return PD_AT(&machine->names.strings, PD_AT(&machine->named_threads, named_thread).name);
}

#endif
