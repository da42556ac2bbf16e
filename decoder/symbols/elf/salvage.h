/* For a file that was cut before its section headers, which linkers write last. */
#ifndef PD_SYMBOLS_ELF_SALVAGE_H
#define PD_SYMBOLS_ELF_SALVAGE_H

#include "symbols/elf/elf.h"

/* Looks in a range of the file for a symbol table that is followed by its strings, and adds the two
 * as sections. `whole_size` is how long the file should be. False if there is none. */
bool pd_elf_salvage_symbols(pd_elf *elf, pd_range range, uint64_t whole_size);

#endif
