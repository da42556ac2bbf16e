/* Named ranges of addresses, from any source. Fill a table, sort it by start, then search it. */
#ifndef PD_SYMBOLS_FUNCTIONS_H
#define PD_SYMBOLS_FUNCTIONS_H

#include "symbols/by_start.h"
#include "symbols/symbols.h"

/* In rising order of preference among aliases. */
typedef enum pd_binding { PD_BINDING_WEAK, PD_BINDING_LOCAL, PD_BINDING_GLOBAL } pd_binding;

typedef struct pd_named_range {
    uint64_t start, end;
    union {
        const uint8_t *name; /* it ends at a NUL, or after `name_room` bytes; it is not copied */
        const struct pd_settled_names *names; /* once it is settled */
    };
    uint16_t name_room;
    uint8_t binding;
    bool unsized; /* it reaches to the next function, and `end` is only a limit */
    bool is_stub; /* its name is its target's, until it is settled */
    bool settled; /* it was chosen among its aliases, and its name is demangled */
} pd_named_range;

typedef PD_VECTOR(pd_named_range) pd_functions;

static inline pd_named_range pd_named_range_at(uint64_t start, uint64_t size, pd_bytes name) {
    return (pd_named_range){.start = start,
                            .end = pd_add_capped(start, size),
                            .name = name.data,
                            .name_room = (uint16_t)pd_clamp(name.size, UINT16_MAX)};
}

/* Of several names for one address, it gives the one that perf does. */
bool pd_functions_find(pd_context *cx, pd_functions *table, uint64_t address, pd_symbol *symbol);

/* For code that is replaced while it runs: of ranges that overlap, it gives the one whose name
 * lies last in their common text. Names are given as they are. */
bool pd_functions_find_newest(const pd_functions *table, uint64_t address, pd_symbol *symbol);

/* The start of the function with this name, or 0. A linear search. */
uint64_t pd_functions_start_of(const pd_functions *table, const char *name);

#endif
