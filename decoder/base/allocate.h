/* How the stages get memory. A refused allocation is reported here and stops the run, so its caller
 * only has to give up. */
#ifndef PD_BASE_ALLOCATE_H
#define PD_BASE_ALLOCATE_H

#include "base/problems.h"

/* Zeroed memory for `count` items, or NULL. */
PD_MUST_USE void *pd_allocate(pd_context *cx, uint64_t count, size_t width);

/* Like realloc: new bytes are not zeroed, and on failure the block stays as it was. */
PD_MUST_USE void *pd_resize(pd_context *cx, void *block, uint64_t count, size_t width);

/* Gives a block back before the context closes. NULL is allowed. */
void pd_release(pd_context *cx, void *block);

/* Allocates cheaply, for small things that last as long as their region. The memory is zeroed and
 * aligned to 8. */
PD_MUST_USE void *pd_arena_allocate(pd_context *cx, size_t size);

/* A copy in the arena. Empty if there is no memory. */
pd_bytes pd_keep(pd_context *cx, pd_bytes bytes);

/* Frees the region's blocks, and closes the optional contexts that were opened in it. */
void pd_release_region(pd_context *cx, pd_region *region);

#endif
