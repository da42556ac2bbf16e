/* What Go's table says of one function, and of the calls that were inlined into it. */
#ifndef PD_SYMBOLS_GO_FUNCTION_H
#define PD_SYMBOLS_GO_FUNCTION_H

#include "base/hash_index.h"
#include "symbols/go/pclntab.h"

typedef struct pd_go_function {
    uint64_t entry, size;
    uint32_t name, unit, start_line;
    uint32_t files, lines, inline_indexes; /* offsets of tables of values; 0 for none */
    uint32_t inline_tree;                  /* an offset in the function data, or PD_NONE */
} pd_go_function;

typedef struct pd_go_call {
    uint32_t name, start_line;
    uint32_t place; /* in the function: the offset of an instruction with the line of the call */
} pd_go_call;

/* False if no function holds the address. */
PD_MUST_USE bool pd_go_function_at(const pd_pclntab *table, uint64_t address,
                                   pd_go_function *function);

/* An item of a tree of inlined calls. False if the tree is too short. */
PD_MUST_USE bool pd_go_call_at(const pd_pclntab *table, pd_cursor tree, uint32_t index,
                               pd_go_call *call);

/* Reads the function data, which holds those trees. Empty if it is not found. */
pd_bytes pd_go_read_function_data(const pd_elf *elf, const pd_pclntab *table);

#endif
