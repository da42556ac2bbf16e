/* What the seccomp filters of the worker and the unpacker share. */
#ifndef SANDBOX_CHILD_FILTER_H
#define SANDBOX_CHILD_FILTER_H

#include "sandbox/os/filter.h"

typedef struct child_needs {
    bool malloc; /* after the filter is in force */
    bool threads;
} child_needs;

/* Any call that is neither `allowed` nor made by libc for these needs kills the child. */
PD_MUST_USE bool child_filter_install(filter_table allowed, child_needs needs);

#endif
