/* The seccomp policy of the HTTP process. */
#ifndef SERVICE_POLICY_H
#define SERVICE_POLICY_H

#include <stdbool.h>

#include "common/compiler.h"

/* From here on, the process is killed if it opens a file, makes a connection, starts or signals a
 * process, or maps executable memory. */
PD_MUST_USE bool policy_enter(void);

#endif
