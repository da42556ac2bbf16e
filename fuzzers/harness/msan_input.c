/* AFL++'s driver reads the files that it replays by a raw system call, which MSan does not see. The
 * linker's --wrap sends its calls through here. */
#include <sanitizer/msan_interface.h>

#include "harness/fuzz.h"

int test_input(const uint8_t *data, size_t size) __asm__("__real_LLVMFuzzerTestOneInput");
int test_known_input(const uint8_t *data, size_t size) __asm__("__wrap_LLVMFuzzerTestOneInput");

int test_known_input(const uint8_t *data, size_t size) {
    __msan_unpoison(data, size);
    return test_input(data, size);
}
