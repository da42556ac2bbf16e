/* Tells MSan of two writes that it does not see. The linker's --wrap sends the calls through here.
 */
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
