#include "base/budget.h"

#include <stdalign.h>

#include "common/checked.h"
#include "common/sanitizer.h"

/* The header in front of each allocation. It is poisoned, so that ASan sees an access just before a
 * block, and therefore only functions that ASan does not check may touch it. */
struct pd_block {
    alignas(max_align_t) struct pd_block *next;
    struct pd_block *previous;
    size_t size; /* with this header */
    pd_region *region;
};

#define TOUCHES_HEADERS __attribute__((no_sanitize("address")))

static struct pd_block *header_of(void *block) {
    return block ? (struct pd_block *)block - 1 : NULL;
}

static TOUCHES_HEADERS void point_neighbours_at(pd_budget *budget, struct pd_block *block) {
    *(block->previous ? &block->previous->next : &budget->blocks) = block;
    if (block->next) block->next->previous = block;
}

/* The host may copy or reuse the block, so it gets it back without poison. */
static void *ask_host(pd_budget *budget, struct pd_block *old, size_t old_size, size_t size) {
    pd_unpoison(old, old_size);
    return budget->memory.resize(budget->memory.context, old, old_size, size);
}

TOUCHES_HEADERS void *pd_budget_try_resize(pd_budget *budget, void *block, uint64_t count,
                                           size_t width) {
    struct pd_block *old = header_of(block);
    size_t old_size = old ? old->size : 0;
    uint64_t size = pd_add_capped(pd_multiply_capped(count, width), sizeof *old);
    bool fits = size <= PTRDIFF_MAX && size <= budget->limit - (budget->held - old_size);
    struct pd_block *new = fits ? ask_host(budget, old, old_size, (size_t)size) : NULL;
    if (!new) {
        budget->refused_size = size;
        budget->refused_by_host = fits;
        return NULL;
    }
    if (!old) *new = (struct pd_block){.next = budget->blocks, .region = budget->region};
    new->size = (size_t)size;
    if (new->region) new->region->held += size - old_size;
    pd_poison(new, sizeof *new);
    point_neighbours_at(budget, new);
    budget->held = budget->held - old_size + size;
    return new + 1;
}

void *pd_budget_resize(pd_budget *budget, void *block, uint64_t count, size_t width) {
    void *resized = pd_budget_try_resize(budget, block, count, width);
    while (!resized && budget->reclaim && budget->reclaim(budget))
        resized = pd_budget_try_resize(budget, block, count, width);
    return resized;
}

TOUCHES_HEADERS void pd_budget_release(pd_budget *budget, void *block) {
    struct pd_block *header = header_of(block);
    if (!header) return;
    *(header->previous ? &header->previous->next : &budget->blocks) = header->next;
    if (header->next) header->next->previous = header->previous;
    budget->held -= header->size;
    if (header->region) header->region->held -= header->size;
    ask_host(budget, header, header->size, 0);
}

TOUCHES_HEADERS void pd_budget_release_region(pd_budget *budget, pd_region *region) {
    for (struct pd_block *block = budget->blocks, *next; region->held; block = next) {
        next = block->next;
        if (block->region == region) pd_budget_release(budget, block + 1);
    }
    *region = (pd_region){0};
}

/* A region may be gone by now, with the block or the stack frame that it was in. */
TOUCHES_HEADERS void pd_budget_release_all(pd_budget *budget) {
    budget->newest_optional = NULL;
    while (budget->blocks) {
        budget->blocks->region = NULL;
        pd_budget_release(budget, budget->blocks + 1);
    }
}
