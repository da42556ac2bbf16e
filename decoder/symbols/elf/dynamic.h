/* For a file without section headers, as sstrip leaves it. */
#ifndef PD_SYMBOLS_ELF_DYNAMIC_H
#define PD_SYMBOLS_ELF_DYNAMIC_H

#include "symbols/elf/elf.h"

/* Makes up the sections that the segments lead to, as they lead the dynamic loader: .dynsym with
 * its strings, and .eh_frame. A file with no segment to load gets none. */
void pd_elf_infer_sections(pd_elf *elf);

#endif
