/* Tells MSan of writes that it does not see. The linker's --wrap sends the calls through here. */
#include <dirent.h>
#include <stdint.h>
#include <sys/stat.h>

#include "harness/msan.h"

int test_input(const uint8_t *data, size_t size) __asm__("__real_LLVMFuzzerTestOneInput");
int test_known_input(const uint8_t *data, size_t size) __asm__("__wrap_LLVMFuzzerTestOneInput");

/* AFL++'s driver reads the files that it replays by a raw system call. */
int test_known_input(const uint8_t *data, size_t size) {
    fuzz_written_by_engine(data, size);
    return test_input(data, size);
}

int real_fstat(int fd, struct stat *status) __asm__("__real_fstat64");
int known_fstat(int fd, struct stat *status) __asm__("__wrap_fstat64");

/* clang 14 does not intercept this name, which glibc has used since 2.33. */
int known_fstat(int fd, struct stat *status) {
    int result = real_fstat(fd, status);
    if (result == 0) fuzz_written_by_engine(status, sizeof *status);
    return result;
}

typedef int scan_function(int directory, const char *path, struct dirent ***found, void *filter,
                          void *order);
scan_function real_scandirat __asm__("__real_scandirat64");
scan_function known_scandirat __asm__("__wrap_scandirat64");

/* Nor this one. */
int known_scandirat(int directory, const char *path, struct dirent ***found, void *filter,
                    void *order) {
    int count = real_scandirat(directory, path, found, filter, order);
    for (int i = 0; i < count; i++) {
        fuzz_written_by_engine((const void *)&(*found)[i], sizeof(struct dirent *));
        struct dirent *entry = (*found)[i];
        fuzz_written_by_engine(entry, offsetof(struct dirent, d_name));
        fuzz_written_by_engine(entry, entry->d_reclen);
    }
    return count;
}
