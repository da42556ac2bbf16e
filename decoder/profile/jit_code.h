/* Decides what names an address in memory that has no file: the process's own jitdump or JIT map,
 * those of a process that it was forked from, a map from a container, or the program itself, if its
 * text was moved to huge pages. */
#ifndef PD_PROFILE_JIT_CODE_H
#define PD_PROFILE_JIT_CODE_H

#include "profile/modules.h"

typedef struct pd_jit_finder {
    pd_module_finder *modules;
    pd_process_table *processes;
    /* Answers hold until this time, when a jitdump that has been asked makes its next change. */
    uint64_t valid_until;
} pd_jit_finder;

/* `recorded` is the map that `space` has at the address. Returns the one to use instead, which is
 * the same if nothing names the address. */
pd_map pd_find_jit_code(pd_jit_finder *finder, const pd_address_space *space, pd_map recorded,
                        uint64_t address, uint64_t time);

#endif
