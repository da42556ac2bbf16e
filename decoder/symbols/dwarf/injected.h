/* The jitted-*.so files of `perf inject --jit`. Each holds one function, and one unit that has
 * nothing but a line table. That table ends where its last line starts, and keeps the bias that
 * the JIT gave its addresses. */
#ifndef PD_SYMBOLS_DWARF_INJECTED_H
#define PD_SYMBOLS_DWARF_INJECTED_H

#include "symbols/dwarf/debug_file.h"

/* If the file is such a one, this lets its last line reach to the end of the code. Returns what to
 * add to an address to look it up, which is 0 for any other file. */
uint64_t pd_adapt_to_injected_file(pd_dwarf_file *file, pd_symbol_table *symbols);

#endif
