/* The seccomp policies of the HTTP process and the spawner. */
#ifndef SERVICE_POLICY_H
#define SERVICE_POLICY_H

#include <stdbool.h>
#include <stdint.h>

#include "common/compiler.h"

/* From here on, the HTTP process is killed if it opens a file, makes a connection, starts or
 * signals a process, or maps executable memory. */
PD_MUST_USE bool policy_enter(void);

/* From here on, for the spawner and all that it starts, no file can grow beyond an unpacked
 * archive, and there is no network, no namespace and no tracing. Returns false and sets errno on
 * failure. */
PD_MUST_USE bool spawner_policy_enter(uint64_t max_unpacked);

#endif
