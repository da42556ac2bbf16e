/* What one pass over a unit's entries keeps: where the code of each function and of each inlined
 * call lies, and which namespaces, classes and functions enclose an entry. */
#ifndef PD_SYMBOLS_DWARF_SCOPES_H
#define PD_SYMBOLS_DWARF_SCOPES_H

#include "symbols/address_map.h"
#include "symbols/dwarf/entries.h"

/* A physical function, or a call that was inlined. */
typedef struct pd_code_scope {
    pd_dwarf_reference origin; /* the entry that describes the function */
    uint32_t caller;           /* an earlier scope; PD_NONE for a physical function */
    uint32_t call_file, call_line;
    uint32_t function; /* its identity, once `is_identified` */
    bool is_identified;
} pd_code_scope;

typedef struct pd_name_scope {
    uint64_t start, end; /* of its entry and children */
    uint32_t parent;     /* an earlier scope, or PD_NONE */
} pd_name_scope;

typedef struct pd_scopes {
    PD_VECTOR(pd_code_scope) code;
    pd_address_map innermost;
    PD_VECTOR(pd_name_scope) names;
    /* By the offset of a function's origin: where an out-of-line copy lies in the module's code. */
    pd_table copies;
} pd_scopes;

/* They are empty if the unit is malformed, which is reported. NULL if there is no memory. */
pd_scopes *pd_scopes_of(pd_dwarf_unit *unit);

/* The innermost scope of names around the entry at `offset`, or PD_NONE. */
uint32_t pd_name_scope_around(const pd_scopes *scopes, uint64_t offset);

/* An address in an out-of-line copy of the function. False if this unit has none. */
PD_MUST_USE bool pd_find_copy(const pd_dwarf_unit *unit, pd_dwarf_reference origin,
                              uint64_t *address);

#endif
