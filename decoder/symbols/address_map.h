/* Says which of many ranges an address belongs to, however they overlap. Add them, flatten the map,
 * then search it. All zeros is an empty map. */
#ifndef PD_SYMBOLS_ADDRESS_MAP_H
#define PD_SYMBOLS_ADDRESS_MAP_H

#include "base/hash_index.h"
#include "symbols/by_start.h"

/* Where ranges overlap, the lowest rank wins, and then the lowest value. */
typedef struct pd_ranked_range {
    uint64_t start, end;
    uint32_t rank, value;
} pd_ranked_range;

typedef struct pd_address_map {
    PD_VECTOR(pd_ranked_range) added;
    PD_VECTOR(struct pd_address_run {
        uint64_t start; /* it lasts until the next */
        uint32_t value;
    })
    runs;
} pd_address_map;

/* Takes O(n log n) time. */
void pd_address_map_flatten(pd_context *cx, pd_address_map *map);

/* PD_NONE if no range holds the address. */
uint32_t pd_address_map_find(const pd_address_map *map, uint64_t address);

#endif
