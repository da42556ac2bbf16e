/* Opens a file beneath a directory, by a path that a stranger may have chosen. */
#ifndef SANDBOX_OS_BENEATH_H
#define SANDBOX_OS_BENEATH_H

#include <sys/stat.h>

#include "common/compiler.h"

enum { FILE_MAX_LINKS = 40 }; /* followed in one path, as by Linux */

typedef enum link_rule { FOLLOW_LINKS_INSIDE, FOLLOW_NO_LINKS } link_rule;

/* Opens an ordinary file for reading, as if `root` were "/": neither ".." nor a symbolic link leads
 * out of it. A FIFO, a device or a file of /proc or /sys is not even opened. Returns -1 and sets
 * errno on failure. */
PD_MUST_USE int file_open_beneath(int root, const char *path, link_rule links, struct stat *status);

/* How the above finds the file without openat2, as in gVisor and before Linux 5.6. It opens
 * whatever it finds, with `flags`. */
PD_MUST_USE int file_resolve_by_steps(int root, const char *path, link_rule links, int flags);

#endif
