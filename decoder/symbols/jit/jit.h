/* Finds the files in which JITs name their code. */
#ifndef PD_SYMBOLS_JIT_JIT_H
#define PD_SYMBOLS_JIT_JIT_H

#include "symbols/jit/jitdump.h"

/* The dump of a PD_MODULE_JITDUMP, or NULL if it was not found. */
pd_jitdump *pd_jitdump_of(pd_symbols *symbols, pd_module_symbols *module);

/* A JIT in a container names its map after a pid that the recording does not know. Such a map can
 * only be matched by its addresses. */
typedef struct pd_stray_map {
    pd_bytes name;
    int32_t pid; /* in its name; -1 if that has none */
    pd_symbol_table functions;
    bool is_settled; /* for the caller: it has been given to a process, or fits several */
    struct pd_member *member;
} pd_stray_map;

typedef PD_VECTOR(pd_stray_map) pd_stray_maps;

/* The JIT maps in all bundles, whatever their names. The first call reads them. */
pd_stray_maps *pd_all_jit_maps(pd_symbols *symbols);

/* From now on, the map names a PD_MODULE_JIT that had none. */
void pd_adopt_jit_map(pd_module_symbols *module, pd_stray_map *map);

#endif
