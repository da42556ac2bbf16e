/* Caches the rules for unwinding from each position in a module, for all processes. */
#ifndef PD_SYMBOLS_UNWIND_ROW_CACHE_H
#define PD_SYMBOLS_UNWIND_ROW_CACHE_H

#include "symbols/state.h"
#include "symbols/unwind/end.h"

/* DWARF register numbers. */
enum { PD_X86_64_FP = 6, PD_X86_64_SP = 7, PD_X86_64_IP = 16 };
enum { PD_I386_SP = 4, PD_I386_FP = 5, PD_I386_IP = 8 };
enum { PD_AARCH64_FP = 29, PD_AARCH64_LR = 30, PD_AARCH64_SP = 31, PD_AARCH64_PC = 32 };

/* NULL, with the reason in `why`, if there are none. `machine` is an ELF machine number. The row
 * lasts until the next call, or the next allocation. */
const pd_cfi_row *pd_row_at(pd_symbols *symbols, pd_module_symbols *module, uint64_t position,
                            uint16_t machine, pd_unwind_end *why);

#endif
