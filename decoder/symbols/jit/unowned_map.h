/* A JIT in a container names its map after a pid that the recording does not know. Such a map can
 * only be matched by its addresses. */
#ifndef PD_SYMBOLS_JIT_UNOWNED_MAP_H
#define PD_SYMBOLS_JIT_UNOWNED_MAP_H

#include "bundle/index.h"
#include "symbols/jit/perf_map.h"

typedef struct pd_unowned_map {
    pd_bytes name;
    int32_t pid; /* in its name; -1 if that has none */
    pd_perf_map content;
    bool is_settled; /* for the caller: it has been given to a process, or fits several */
    pd_member *member;
} pd_unowned_map;

typedef PD_VECTOR(pd_unowned_map) pd_unowned_maps;

#endif
