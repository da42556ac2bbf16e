/* V8 and LLVM add the size of an ELF header to the address of each line in a jitdump, to suit the
 * files that an older `perf inject` made. Other writers do not. */
#ifndef PD_SYMBOLS_LINE_BIAS_H
#define PD_SYMBOLS_LINE_BIAS_H

#include <stdbool.h>
#include <stdint.h>

enum { PD_LINE_BIAS = 64 };

/* A function's first line starts with the function as a rule, and never after it. */
static inline bool pd_shows_line_bias(uint64_t first_offset, uint64_t code_size) {
    return first_offset == PD_LINE_BIAS ||
           (first_offset >= code_size && first_offset - PD_LINE_BIAS < code_size);
}

#endif
