/* Makes call-frame information and ELF files from choices. They are sound in structure, and their
 * counts, depths and lengths go to the limits of the code that reads them. */
#ifndef FUZZERS_HARNESS_SYMBOL_GENERATOR_H
#define FUZZERS_HARNESS_SYMBOL_GENERATOR_H

#include "support/writer_buffer.h"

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

#endif
