/* Where the kernel puts the code sections of a module that it loads. */
#ifndef PD_SYMBOLS_ELF_MODULE_LAYOUT_H
#define PD_SYMBOLS_ELF_MODULE_LAYOUT_H

#include "symbols/elf/elf.h"

/* Gives each code section its offset from the module's base as its address. A section that is freed
 * after loading, or whose place cannot be known, no longer counts as code. */
void pd_place_module_code(pd_elf *elf, bool may_be_cortex_a53);

#endif
