/* The unpacker's seccomp filter. */
#ifndef SANDBOX_UNPACKER_POLICY_H
#define SANDBOX_UNPACKER_POLICY_H

#include <stdbool.h>

#include "common/compiler.h"

/* False and errno if the filter is not in force. */
PD_MUST_USE bool unpacker_policy_install(void);

#endif
