/* Opens an ELF file by reading its headers. */
#ifndef PD_SYMBOLS_ELF_HEADERS_H
#define PD_SYMBOLS_ELF_HEADERS_H

#include "symbols/elf/elf.h"

/* Takes over `file`, which may be compressed as a whole, as kernel modules are. If it is not an ELF
 * file, or too little of one, this closes it and returns false. Even then, `elf` has the damage and
 * any build id. */
PD_MUST_USE bool pd_elf_open(const pd_symbol_file *file, pd_elf *elf);
/* Opens the ELF file that `outer` holds in .gnu_debugdata, which is known as MiniDebugInfo. */
PD_MUST_USE bool pd_elf_open_inner(const pd_elf *outer, pd_elf *inner);
void pd_elf_close(pd_elf *elf);

#endif
