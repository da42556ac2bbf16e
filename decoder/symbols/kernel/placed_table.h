/* Gives the part of kallsyms that names the kernel or a module, for a caller that writes it out. */
#ifndef PD_SYMBOLS_KERNEL_PLACED_TABLE_H
#define PD_SYMBOLS_KERNEL_PLACED_TABLE_H

#include "symbols/symbol_table.h"

typedef struct pd_placed_table {
    const pd_symbol_table *symbols;
    uint64_t shift;  /* how much higher they are than in the recorded boot */
    pd_bytes module; /* its name in kallsyms; empty for the kernel */
} pd_placed_table;

/* Whether the kallsyms that has been read has a module with this recorded path. */
bool pd_kallsyms_lists_module(pd_symbols *symbols, pd_bytes path);

/* False if the module's names do not come from kallsyms. */
PD_MUST_USE bool pd_placed_table_of(pd_symbols *symbols, pd_module_symbols *module,
                                    pd_placed_table *table);

#endif
