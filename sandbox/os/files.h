/* Descriptors: the few ways in which the supervisor opens and writes files. */
#ifndef SANDBOX_OS_FILES_H
#define SANDBOX_OS_FILES_H

#include <sys/stat.h>

#include <perfdecode/host.h>

enum { FILE_MAX_LINKS = 40 }; /* followed in one path, as by Linux */

typedef enum link_rule { FOLLOW_LINKS_INSIDE, FOLLOW_NO_LINKS } link_rule;

/* Opens an ordinary file for reading, as if `root` were "/": neither ".." nor a symbolic link leads
 * out of it. A FIFO, a device or a file of /proc or /sys is not even opened. -1 and errno if not.
 */
int file_open_inside(int root, const char *path, link_rule links, struct stat *status);

/* Also waits for a descriptor that does not block. False and errno on failure. */
bool file_write_all(int fd, pd_bytes bytes);

bool file_is_same(const struct stat *a, const struct stat *b);

/* Closes it unless it is -1, and sets it to -1. Keeps errno. */
void file_close(int *fd);

#endif
