#include "sandbox/os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/bytes.h"

void file_close(int *fd) {
    int error = errno;
    if (*fd >= 0) close(*fd);
    *fd = -1;
    errno = error;
}

bool file_is_same(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* -1 if the kernel does not say. statx would, but only from Linux 5.8 on. */
static long mount_of(int fd) {
    static const char label[] = "mnt_id:";
    char path[40], text[256] = "";
    (void)snprintf(path, sizeof path, "/proc/self/fdinfo/%d", fd);
    int info = open(path, O_RDONLY | O_CLOEXEC);
    const char *id =
        info >= 0 && read(info, text, sizeof text - 1) > 0 ? strstr(text, label) : NULL;
    file_close(&info);
    return id ? strtol(id + strlen(label), NULL, 10) : -1;
}

bool file_is_on_same_mount(int a, int b) {
    struct stat one, other;
    long mount = mount_of(a);
    if (mount >= 0) return mount == mount_of(b);
    return fstat(a, &one) == 0 && fstat(b, &other) == 0 && one.st_dev == other.st_dev;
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

bool file_reserve_standard_descriptors(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            return false;
    return true;
}
