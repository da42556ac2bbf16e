/* Landlock: a second barrier, in case the seccomp filter lets too much through. */
#ifndef SANDBOX_OS_LANDLOCK_H
#define SANDBOX_OS_LANDLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/compiler.h"

/* The kernel's numbers for the rights that we ever keep. */
enum {
    LANDLOCK_WRITE_FILE = 1 << 1,
    LANDLOCK_READ_FILE = 1 << 2,
    LANDLOCK_RUN_FILE = LANDLOCK_READ_FILE | 1 << 0,
    LANDLOCK_READ = LANDLOCK_READ_FILE | 1 << 3, /* and list a directory */
    LANDLOCK_RUN = LANDLOCK_READ | LANDLOCK_RUN_FILE,
    LANDLOCK_REPLACE_FILE = 1 << 5 | 1 << 8,   /* remove a file's name, make one */
    LANDLOCK_MAKE = 1 << 7 | 1 << 8 | 1 << 12, /* a directory, a file, a link */
};

typedef struct landlock_grant {
    int directory; /* the rights hold at any depth beneath it. The _FILE ones take a file too */
    uint32_t rights;
} landlock_grant;

/* Sets errno if it is not. */
bool landlock_is_available(void);

/* Takes away every right that this kernel's Landlock knows, but for those granted. With
 * `may_signal`, the process can still send signals. It succeeds on a kernel that has no Landlock.
 * Returns false and sets errno on failure. */
PD_MUST_USE bool landlock_restrict(const landlock_grant *grants, size_t count, bool may_signal);

#endif
