/* What --local takes from the running kernel. None of it comes from a recording. */
#ifndef SANDBOX_MACHINE_H
#define SANDBOX_MACHINE_H

#include <perfdecode/recording.h>

/* Its size is 0 if the kernel does not tell. */
pd_build_id machine_kernel_id(void);

/* A copy of this process's vdso, or -1. */
int machine_vdso(void);

#endif
