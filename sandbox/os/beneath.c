#include "sandbox/os/beneath.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/bytes.h"
#include "sandbox/os/files.h"

enum { MAX_DEPTH = 256 };

static int refuse(int fd, int error) {
    file_close(&fd);
    errno = error;
    return -1;
}

static bool is_in_kernel_file_system(int fd) {
    struct statfs system;
    return fstatfs(fd, &system) != 0 || system.f_type == PROC_SUPER_MAGIC ||
           system.f_type == SYSFS_MAGIC || system.f_type == DEBUGFS_MAGIC ||
           system.f_type == TRACEFS_MAGIC;
}

/* A path being resolved one name at a time. The kernel is never given ".." or a link to follow, so
 * a tree that changes meanwhile cannot lead out of the root either. */
typedef struct path_walk {
    int directories[MAX_DEPTH]; /* the root, which is borrowed, and each one entered since */
    size_t depth;
    unsigned links_left;
    char rest[PATH_MAX];
} path_walk;

static void leave_directories(path_walk *walk, size_t depth) {
    while (walk->depth > depth) file_close(&walk->directories[walk->depth--]);
}

/* Puts the link's target in front of the rest of the path. */
static bool expand_link(path_walk *walk, const char *target, size_t size) {
    size_t rest_size = strlen(walk->rest) + 1;
    errno = ELOOP;
    /* A link in /proc stands for an open file, whatever its text says. */
    if (!walk->links_left-- || is_in_kernel_file_system(walk->directories[walk->depth]))
        return false;
    errno = ENAMETOOLONG;
    if (size + rest_size > sizeof walk->rest) return false;
    memmove(walk->rest + size, walk->rest, rest_size);
    memcpy(walk->rest, target, size);
    if (*target == '/') leave_directories(walk, 0);
    return true;
}

static bool take_name(path_walk *walk, char name[NAME_MAX + 1]) {
    const char *start = walk->rest + strspn(walk->rest, "/");
    size_t length = strcspn(start, "/");
    errno = length ? ENAMETOOLONG : EINVAL; /* the path ends in a directory */
    if (!length || length > NAME_MAX) return false;
    memcpy(name, start, length);
    name[length] = 0;
    memmove(walk->rest, start + length, strlen(start + length) + 1);
    return true;
}

static int walk_to_file(path_walk *walk, int flags) {
    char name[NAME_MAX + 1], target[PATH_MAX];
    while (take_name(walk, name)) {
        if (strcmp(name, ".") == 0) continue;
        if (strcmp(name, "..") == 0) {
            leave_directories(walk, walk->depth ? walk->depth - 1 : 0);
            continue;
        }
        int at = walk->directories[walk->depth];
        ssize_t size = readlinkat(at, name, target, sizeof target);
        if (size > 0) {
            if (!expand_link(walk, target, (size_t)size)) return -1;
            continue;
        }
        if (!*walk->rest) return openat(at, name, flags | O_NOFOLLOW | O_CLOEXEC);
        int next = openat(at, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (next < 0) return -1;
        if (walk->depth + 1 == MAX_DEPTH) return refuse(next, ENAMETOOLONG);
        walk->directories[++walk->depth] = next;
    }
    return -1;
}

int file_resolve_by_steps(int root, const char *path, link_rule links, int flags) {
    path_walk walk = {.directories = {root},
                      .links_left = links == FOLLOW_NO_LINKS ? 0 : FILE_MAX_LINKS};
    if (snprintf(walk.rest, sizeof walk.rest, "%s", path) >= PATH_MAX)
        return refuse(-1, ENAMETOOLONG);
    int fd = walk_to_file(&walk, flags);
    leave_directories(&walk, 0);
    return fd;
}

static int resolve(int root, const char *path, link_rule links, int flags) {
    struct open_how how = {.flags = (unsigned)flags | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS |
                                      (links == FOLLOW_NO_LINKS ? RESOLVE_NO_SYMLINKS : 0)};
    /* EAGAIN: a rename anywhere on the machine has raced with a "..". */
    for (int tries = 0; tries < 64; tries++) {
        int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
        if (fd >= 0) return fd;
        /* Older container engines answer a call that they do not know with EPERM. */
        if (errno == ENOSYS || errno == EPERM)
            return file_resolve_by_steps(root, path, links, flags);
        if (errno != EAGAIN) break;
    }
    return -1;
}

/* The kernel's own file systems have regular files that block, or act, when they are read. */
static bool is_ordinary(int fd, struct stat *status) {
    return fstat(fd, status) == 0 && S_ISREG(status->st_mode) && !is_in_kernel_file_system(fd);
}

/* The path is resolved once, to a handle that opens nothing. The file behind that handle is then
 * opened, so it cannot have been swapped for a device meanwhile. */
int file_open_beneath(int root, const char *path, link_rule links, struct stat *status) {
    enum { FOR_READING = O_RDONLY | O_NONBLOCK | O_NOCTTY };
    int handle = resolve(root, path, links, O_PATH);
    if (handle < 0) return -1;
    if (!is_ordinary(handle, status)) return refuse(handle, EINVAL);
    char own_link[32];
    (void)snprintf(own_link, sizeof own_link, "/proc/self/fd/%d", handle);
    int fd = open(own_link, FOR_READING | O_CLOEXEC);
    /* Where /proc is not mounted, only the path leads back to the file. */
    if (fd < 0 && errno == ENOENT) fd = resolve(root, path, links, FOR_READING);
    file_close(&handle);
    struct stat opened;
    return fd < 0 || (fstat(fd, &opened) == 0 && file_is_same(&opened, status))
               ? fd
               : refuse(fd, EINVAL);
}
