/* Makes call-frame information and ELF files from choices. They are sound in structure, and their
 * counts, depths and lengths go to the limits of the code that reads them. */
#ifndef FUZZERS_HARNESS_SYMBOL_GENERATOR_H
#define FUZZERS_HARNESS_SYMBOL_GENERATOR_H

#include "support/writer/writer_buffer.h"

/* An input that starts like this is a script for these generators. */
#define FUZZ_SCRIPT_MARK "GENERATE"

/* False if the input is no such script. */
bool fuzz_take_script(pd_bytes input, tw_choices *choices);

/* Appends a .eh_frame or .debug_frame section for address 0, about `size` bytes of code at `code`.
 */
void fuzz_generate_call_frames(tw_choices *choices, tw_buffer *out, bool is_debug_frame,
                               uint64_t code, uint64_t size);

/* Fills an empty buffer with a file of either class and byte order. */
void fuzz_generate_elf(tw_choices *choices, tw_buffer *out);

enum { FUZZ_FUNCTION_SIZE = 16 };

/* A file whose functions are called f0, f1 and so on. The names are in just one of the places where
 * a file can keep them, and the file may be compressed or lie in an APK. */
typedef struct fuzz_program {
    tw_buffer file;
    uint64_t position; /* of the first function, as a recording would give it */
    size_t function_count;
    bool only_exports; /* it has no section headers */
    bool is_damaged;   /* then it may have any names */
} fuzz_program;

fuzz_program fuzz_generate_program(tw_choices *choices);

#endif
