/* The seccomp filters of the worker and the unpacker. Any call that they do not name kills. */
#ifndef SANDBOX_CHILD_POLICY_H
#define SANDBOX_CHILD_POLICY_H

#include "sandbox/os/filter.h"

/* False and errno if the filter is not in force. */
PD_MUST_USE bool policy_install(bool is_unpacker, bool has_second_thread);

#endif
