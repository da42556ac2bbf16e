/* A table of symbols from any source. Fill it, sort it by start, then search it. */
#ifndef PD_SYMBOLS_SYMBOL_TABLE_H
#define PD_SYMBOLS_SYMBOL_TABLE_H

#include "symbols/by_start.h"
#include "symbols/margins.h"
#include "symbols/module.h"

/* In rising order of preference among aliases. */
typedef enum pd_binding { PD_BINDING_WEAK, PD_BINDING_LOCAL, PD_BINDING_GLOBAL } pd_binding;

typedef struct pd_symbol_entry {
    uint64_t start, end;
    union {
        const uint8_t *name; /* it ends at a NUL, or after `name_limit` bytes; it is not copied */
        const struct pd_resolved_names *names; /* once it is resolved */
    };
    uint16_t name_limit;
    uint8_t binding;
    bool unsized : 1;     /* it reaches to the next function, and `end` is only a limit */
    bool is_stub : 1;     /* a PLT stub: until it is resolved, its name is its target's */
    bool is_resolved : 1; /* it was chosen among its aliases, and its name is demangled */
    uint32_t farthest;    /* a node of the search tree in symbol_table.c; 0 until it is needed */
} pd_symbol_entry;

typedef PD_VECTOR(pd_symbol_entry) pd_symbol_table;

static inline pd_symbol_entry pd_symbol_entry_at(uint64_t start, uint64_t size, pd_bytes name) {
    return (pd_symbol_entry){.start = start,
                             .end = pd_add_capped(start, size),
                             .name = name.data,
                             .name_limit = (uint16_t)pd_clamp(name.size, UINT16_MAX)};
}

/* The name as its source has it. */
pd_bytes pd_mangled_name_of(const pd_symbol_entry *function);

/* Sorts a table that has been searched before. PD_SORT_BY_START will do for any other. */
void pd_symbol_table_sort_again(pd_context *cx, pd_symbol_table *table);

/* Of the symbols that hold the address, this gives the one that starts last. Of several names for
 * one start, it gives the one that perf does, which counts with its own size. */
PD_MUST_USE bool pd_symbol_table_find(pd_context *cx, pd_symbol_table *table, uint64_t address,
                                      pd_symbol *symbol);

/* After pd_symbol_table_find: narrows the margins to where that gives the same symbol, or none. */
void pd_symbol_table_narrow(pd_symbol_table *table, uint64_t address, pd_margins *margins);

/* The start of the function with this name, or 0. A linear search. */
uint64_t pd_symbol_table_start_of(const pd_symbol_table *table, const char *name);

#endif
