/* Gives up root and capabilities, for good. */
#ifndef SANDBOX_OS_PRIVILEGES_H
#define SANDBOX_OS_PRIVILEGES_H

#include <stdbool.h>
#include <stdint.h>

#include "common/compiler.h"

/* Root cannot always become another user: a container may have taken the capabilities for that,
 * and a user namespace may have no other user. */
typedef enum root_rule { MUST_LEAVE_ROOT, MAY_STAY_ROOT } root_rule;

/* Root becomes `nobody`. Afterwards the process has no capability and can gain none. It leaves no
 * core file, and other processes of its user cannot read its memory. Returns false and sets errno
 * on failure. */
PD_MUST_USE bool privileges_drop(root_rule rule);

/* Stays the same user, and keeps only those capabilities whose bits are set. It can gain none. */
PD_MUST_USE bool privileges_keep_only(uint64_t capabilities);

#endif
