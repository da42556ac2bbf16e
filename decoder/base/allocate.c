#include "base/allocate.h"

#include "base/optional.h"
#include "common/sanitizer.h"

enum { ARENA_BLOCK = PD_OR_TINY(32 << 10, 256) };

void *pd_resize(pd_context *cx, void *block, uint64_t count, size_t width) {
    void *resized = pd_budget_resize(&cx->budget, block, count, width);
    if (!resized) pd_report_refused_memory(cx);
    return resized;
}

void *pd_allocate(pd_context *cx, uint64_t count, size_t width) {
    void *block = pd_resize(cx, NULL, count, width);
    if (block) memset(block, 0, (size_t)count * width);
    return block;
}

void pd_release(pd_context *cx, void *block) {
    pd_budget_release(&cx->budget, block);
}

void *pd_arena_allocate(pd_context *cx, size_t size) {
    /* A sanitizer sees where an allocation ends only if it has a block of its own. */
    if (PD_SANITIZED || size == 0 || size > ARENA_BLOCK / 8) return pd_allocate(cx, size, 1);
    size = (size_t)pd_align8(size);
    pd_bytes *arena = cx->budget.region ? &cx->budget.region->arena : &cx->arena;
    if (size > arena->size) {
        /* A run may have thousands of small optional contexts, each with its own arena. */
        if (pd_is_optional(cx) && cx->budget.held < ARENA_BLOCK) return pd_allocate(cx, size, 1);
        void *block = pd_resize(cx, NULL, ARENA_BLOCK, 1);
        if (!block) return NULL;
        *arena = pd_bytes_at(block, ARENA_BLOCK);
    }
    arena->size -= size;
    return memset((void *)(arena->data + arena->size), 0, size);
}

pd_bytes pd_keep(pd_context *cx, pd_bytes bytes) {
    void *copy = pd_arena_allocate(cx, bytes.size);
    if (!copy) return pd_string("");
    pd_copy_into(copy, bytes.size, bytes);
    return pd_bytes_at(copy, bytes.size);
}

void pd_release_region(pd_context *cx, pd_region *region) {
    for (pd_optional *optional = cx->budget.newest_optional, *older; optional; optional = older) {
        older = optional->older;
        if (optional->region == region) pd_optional_close(optional);
    }
    pd_budget_release_region(&cx->budget, region);
}
