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

bool file_is_same_as(int fd, int other) {
    struct stat a, b;
    return fstat(fd, &a) == 0 && fstat(other, &b) == 0 && file_is_same(&a, &b);
}

uint64_t file_size(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

int64_t file_number_after(const char *path, const char *label) {
    char text[256] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    const char *found = fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? strstr(text, label) : NULL;
    file_close(&fd);
    return found ? strtoll(found + strlen(label), NULL, 10) : -1;
}

/* -1 if the kernel does not say. statx would, but only from Linux 5.8 on. */
static int64_t mount_of(int fd) {
    char path[40];
    (void)snprintf(path, sizeof path, "/proc/self/fdinfo/%d", fd);
    return file_number_after(path, "mnt_id:");
}

bool file_is_on_same_mount(int a, int b) {
    struct stat one, other;
    int64_t mount = mount_of(a);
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
