/* Landlock: a second barrier, in case the seccomp filter lets too much through. */
#ifndef SANDBOX_OS_LANDLOCK_H
#define SANDBOX_OS_LANDLOCK_H

#include <stdbool.h>

#include "common/compiler.h"

/* Takes away every right that this kernel's Landlock knows. It succeeds on a kernel that has no
 * Landlock. Returns false and sets errno on failure. */
PD_MUST_USE bool landlock_deny_all(void);

#endif
