/* AFL++'s driver reads the files that it replays by a raw system call, which MSan does not see. The
 * linker's --wrap sends its calls through here. */
#include <stdint.h>

#include "harness/msan.h"

int test_input(const uint8_t *data, size_t size) __asm__("__real_LLVMFuzzerTestOneInput");
int test_known_input(const uint8_t *data, size_t size) __asm__("__wrap_LLVMFuzzerTestOneInput");

int test_known_input(const uint8_t *data, size_t size) {
    fuzz_written_by_engine(data, size);
    return test_input(data, size);
}
