#include "sandbox/os/temp_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "sandbox/os/files.h"

/* The flag is set before the name exists, so that a signal cannot come in between. */
static bool choose_hidden_name(temp_file *file) {
    uint64_t number;
    if (getrandom(&number, sizeof number, 0) != sizeof number) return false;
    (void)snprintf(file->hidden_name, sizeof file->hidden_name, ".perfdecode-%016" PRIx64, number);
    file->has_hidden_name = true;
    return true;
}

static bool create(temp_file *file, int directory, bool may_be_kept) {
    *file = (temp_file){.fd = -1, .directory = directory};
    /* Giving a name to a file that has none needs /proc. */
    if (!may_be_kept || access("/proc/self/fd", X_OK) == 0)
        file->fd = openat(directory, ".",
                          O_TMPFILE | O_RDWR | O_CLOEXEC | (may_be_kept ? 0 : O_EXCL), 0600);
    if (file->fd < 0 && choose_hidden_name(file))
        file->fd =
            openat(directory, file->hidden_name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (file->fd < 0) file->has_hidden_name = false;
    return file->fd >= 0;
}

bool temp_file_create(temp_file *file, int directory) {
    return create(file, directory, true);
}

void temp_file_unlink(temp_file *file) {
    if (file->has_hidden_name) (void)unlinkat(file->directory, file->hidden_name, 0);
    file->has_hidden_name = false;
}

/* linkat cannot replace a file, so the way leads through the hidden name. */
bool temp_file_keep(temp_file *file, const char *name) {
    char self[32];
    (void)snprintf(self, sizeof self, "/proc/self/fd/%d", file->fd);
    if (!file->has_hidden_name &&
        (!choose_hidden_name(file) ||
         linkat(AT_FDCWD, self, file->directory, file->hidden_name, AT_SYMLINK_FOLLOW) != 0))
        return false;
    /* A network file system may report a full disk only now. */
    int fd = file->fd;
    file->fd = -1;
    return close(fd) == 0 &&
           renameat(file->directory, file->hidden_name, file->directory, name) == 0;
}

int temp_file_nameless(int directory) {
    if (directory < 0) return memfd_create("perfdecode-spool", MFD_CLOEXEC);
    temp_file file;
    if (create(&file, directory, false)) temp_file_unlink(&file);
    return file.fd;
}

int temp_directory_open(const char *path) {
    int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int trial = directory < 0 ? -1 : temp_file_nameless(directory);
    if (trial < 0) file_close(&directory);
    file_close(&trial);
    return directory;
}

int temp_directory_open_usual(void) {
    int directory = temp_directory_open("/var/tmp");
    return directory >= 0 ? directory : temp_directory_open("/tmp");
}

/* Whoever sets TMPDIR wants no other folder to be used. */
int temp_directory_open_default(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? temp_directory_open(chosen) : temp_directory_open_usual();
}
