#ifndef FUZZERS_HARNESS_ARCHIVES_MASKING_H
#define FUZZERS_HARNESS_ARCHIVES_MASKING_H

#include "harness/fuzz.h"

/* Generates an ELF file that names home folders, and requires that the copy for a scrubbed bundle
 * is, byte for byte, what writers/pack/masked_elf.h describes. */
void fuzz_check_masked_elf(tw_choices choices);

#endif
