/* The worker's seccomp filter. */
#ifndef SANDBOX_WORKER_POLICY_H
#define SANDBOX_WORKER_POLICY_H

#include <stdbool.h>

#include "common/compiler.h"

/* False and errno if the filter is not in force. */
PD_MUST_USE bool policy_install(bool has_second_thread);

#endif
