/* Copies an ELF file without the names of home folders.
 *
 * Compilers put the folder that they ran in into debug information, and into the strings of
 * assertions and panics. A name is overwritten with as many x's, so every offset in the file stays
 * true. A compressed section that holds a name is blanked, and added to the end uncompressed. */
#ifndef PD_WRITERS_PACK_MASKED_ELF_H
#define PD_WRITERS_PACK_MASKED_ELF_H

#include "symbols/elf/elf.h"
#include "writers/format/tar.h"

/* Masks the last name in each occurrence of `home`, which may be empty, and any name that follows
 * /home/ or /Users/. `copy` has the size of `text`. Returns whether there was any. */
bool pd_mask_home_folders(pd_bytes text, pd_bytes home, uint8_t *copy);

/* `blanks_code` is for the files that `perf inject --jit` makes, whose code holds true addresses.
 */
void pd_add_masked_elf(pd_tar *tar, pd_bytes name, const pd_elf *elf, pd_bytes home,
                       bool blanks_code);

#endif
