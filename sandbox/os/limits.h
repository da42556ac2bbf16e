/* The kernel's limits on a process. */
#ifndef SANDBOX_OS_LIMITS_H
#define SANDBOX_OS_LIMITS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

#include "common/compiler.h"

/* Both return false and set errno on failure. Neither goes above the hard limit in force. */

PD_MUST_USE bool limit_resource(int resource, uint64_t value);

/* A supervisor enforces the time limit. This one ends a process that spins while its supervisor is
 * suspended. */
PD_MUST_USE bool limit_processor_time(uint64_t max_time_ms);

#endif
