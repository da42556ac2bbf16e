/* A fast path for large programs, such as a compiler. Most of their positions are sampled once or
 * twice, so a table of positions outgrows the processor's caches and seldom spares a search. But
 * they lie in far fewer functions. This cache has a slot for each small block of code, which holds
 * the location that was found there last, and the range of positions that share it. */
#ifndef PD_PROFILE_RANGE_CACHE_H
#define PD_PROFILE_RANGE_CACHE_H

#include "base/hash_index.h"
#include "symbols/margins.h"

typedef struct pd_range_cache pd_range_cache;

/* Makes the cache if it is NULL. Free it with pd_release. */
void pd_range_cache_put(pd_context *cx, pd_range_cache **cache, uint32_t module, uint64_t position,
                        pd_margins margins, uint32_t location);

/* The position's location, or PD_NONE. */
uint32_t pd_range_cache_get(const pd_range_cache *cache, uint32_t module, uint64_t position);

#endif
