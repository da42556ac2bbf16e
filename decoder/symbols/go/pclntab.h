/* The table of functions that Go's runtime needs, and that stripping therefore leaves. */
#ifndef PD_SYMBOLS_GO_PCLNTAB_H
#define PD_SYMBOLS_GO_PCLNTAB_H

#include "symbols/elf/elf.h"

/* Adds the functions of a Go program. Any other file adds none. */
void pd_go_add_functions(const pd_elf *elf, pd_symbol_table *table);

#endif
