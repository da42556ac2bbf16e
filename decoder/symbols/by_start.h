/* Sorting and searching for arrays of structs whose first member is `uint64_t start`. */
#ifndef PD_SYMBOLS_BY_START_H
#define PD_SYMBOLS_BY_START_H

#include "base/vector.h"

/* Stable. If there is no memory, the vector is left empty. */
#define PD_SORT_BY_START(cx, vector)                                                               \
    pd_sort_by_start(cx, (vector)->items, &(vector)->count, PD_ITEM_SIZE(vector))

/* How many items start at or below `address`. */
#define PD_COUNT_UP_TO(vector, address)                                                            \
    pd_count_up_to((vector)->items, (vector)->count, PD_ITEM_SIZE(vector), address)

void pd_sort_by_start(pd_context *cx, void *items, size_t *count, size_t width);
size_t pd_count_up_to(const void *items, size_t count, size_t width, uint64_t address);

#endif
