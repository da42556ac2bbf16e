/* Gives the function of a scope its name, and an identity that all its copies share. */
#ifndef PD_SYMBOLS_DWARF_FUNCTIONS_H
#define PD_SYMBOLS_DWARF_FUNCTIONS_H

#include "symbols/dwarf/scopes.h"
#include "symbols/source_frame.h"

typedef struct pd_function_namer {
    pd_context *cx;
    pd_source_functions *functions;
    pd_symbol_table *symbols; /* of the module */
    bool wants_lines;
    pd_buffer key;
} pd_function_namer;

/* `scope` is one of the unit's. PD_NONE if its function has no name. */
uint32_t pd_function_of_scope(pd_function_namer *namer, pd_dwarf_unit *unit, pd_code_scope *scope);

#endif
