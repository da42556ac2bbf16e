/* What the spawner, and all that it starts, may ask of the kernel. */
#ifndef SERVICE_SPAWNER_POLICY_H
#define SERVICE_SPAWNER_POLICY_H

#include <stdbool.h>
#include <stdint.h>

#include "common/compiler.h"

/* From here on no file can grow beyond an unpacked archive, and there is no network, no namespace
 * and no tracing. Returns false and sets errno on failure. */
PD_MUST_USE bool spawner_policy_enter(uint64_t max_unpacked);

#endif
