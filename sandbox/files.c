#include "sandbox/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <poll.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/bytes.h"

void file_close(int *fd) {
    int error = errno;
    if (*fd >= 0) close(*fd);
    *fd = -1;
    errno = error;
}

bool file_is_same(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static int refuse(int fd, int error) {
    file_close(&fd);
    errno = error;
    return -1;
}

int file_walk_inside(int root, const char *path, int flags) {
    int at = fcntl(root, F_DUPFD_CLOEXEC, 0);
    while (at >= 0) {
        path += strspn(path, "/");
        size_t length = strcspn(path, "/");
        char name[NAME_MAX + 1] = "";
        if (length > NAME_MAX) return refuse(at, ENAMETOOLONG);
        memcpy(name, path, length);
        if (strcmp(name, "..") == 0) return refuse(at, EXDEV);
        path += length;
        int next =
            openat(at, name, (*path ? O_PATH | O_DIRECTORY : flags) | O_NOFOLLOW | O_CLOEXEC);
        file_close(&at);
        if (!*path) return next;
        at = next;
    }
    return -1;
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
        if (errno == ENOSYS || errno == EPERM) return file_walk_inside(root, path, flags);
        if (errno != EAGAIN) break;
    }
    return -1;
}

/* The kernel's own file systems have regular files that block, or act, when they are read. */
static bool is_ordinary(int fd, struct stat *status) {
    struct statfs system;
    if (fstat(fd, status) != 0 || !S_ISREG(status->st_mode) || fstatfs(fd, &system) != 0)
        return false;
    return system.f_type != PROC_SUPER_MAGIC && system.f_type != SYSFS_MAGIC &&
           system.f_type != DEBUGFS_MAGIC && system.f_type != TRACEFS_MAGIC;
}

int file_open_inside(int root, const char *path, link_rule links, struct stat *status) {
    struct stat seen;
    int fd = resolve(root, path, links, O_PATH);
    if (fd < 0) return -1;
    if (!is_ordinary(fd, &seen)) return refuse(fd, EINVAL);
    close(fd);
    fd = resolve(root, path, links, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd < 0) return -1;
    return is_ordinary(fd, status) && file_is_same(&seen, status) ? fd : refuse(fd, EINVAL);
}

bool file_write_all(int fd, pd_bytes bytes) {
    while (bytes.size) {
        ssize_t written = write(fd, bytes.data, bytes.size);
        if (written >= 0)
            bytes = pd_bytes_at(bytes.data + written, bytes.size - (size_t)written);
        else if (errno == EAGAIN)
            (void)poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}
