/* What the seccomp filters of the worker and the unpacker share. */
#ifndef SANDBOX_CHILD_FILTER_H
#define SANDBOX_CHILD_FILTER_H

#include "sandbox/os/filter.h"

/* `answered` has calls that never reach the kernel, and may be empty. Any other call kills the
 * process. False and errno if the filter is not in force. */
PD_MUST_USE bool child_filter_install(filter_table allowed, filter_table answered,
                                      bool has_threads);

#endif
