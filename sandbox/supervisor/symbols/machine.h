/* What --local takes from the running kernel. None of it comes from a recording. */
#ifndef SANDBOX_SUPERVISOR_SYMBOLS_MACHINE_H
#define SANDBOX_SUPERVISOR_SYMBOLS_MACHINE_H

#include <perfdecode/recording.h>

#include "common/compiler.h"

/* Its size is 0 if the kernel does not tell. */
pd_build_id machine_kernel_id(void);

/* A copy of this process's vdso, or -1. */
PD_MUST_USE int machine_vdso(void);

/* The kernel takes tens of milliseconds to print its symbols, so the supervisor copies them while
 * it has nothing else to do, in case the worker asks. Each descriptor is -1 when not open. */
typedef struct kallsyms_copy {
    int source; /* open while there is more to copy */
    int copy;
} kallsyms_copy;

void machine_kallsyms_begin(kallsyms_copy *k);
void machine_kallsyms_step(kallsyms_copy *k);

/* A new descriptor of the whole text, or -1. It needs no copy to have begun. */
PD_MUST_USE int machine_kallsyms_open(kallsyms_copy *k);

#endif
