/* Finds the files in which JITs name their code. */
#ifndef PD_SYMBOLS_JIT_JIT_H
#define PD_SYMBOLS_JIT_JIT_H

#include "symbols/jit/jitdump.h"
#include "symbols/jit/unowned_map.h"

/* The dump of a PD_MODULE_JITDUMP whose files have been searched, or NULL if it was not found. */
pd_jitdump *pd_jitdump_of(const pd_module_symbols *module);

/* The JIT maps in all bundles, whatever their names. The first call reads them. If there are too
 * many, it warns and gives none. */
pd_unowned_maps *pd_all_jit_maps(pd_symbols *symbols);

/* From now on, the map names a PD_MODULE_JIT that had none. */
void pd_adopt_jit_map(pd_symbols *symbols, pd_module_symbols *module, pd_unowned_map *map);

#endif
