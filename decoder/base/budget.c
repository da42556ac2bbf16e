#include "base/budget.h"

#include <stdalign.h>

#include "common/checked.h"

/* The header in front of each allocation. */
struct pd_block {
    alignas(max_align_t) struct pd_block *next;
    struct pd_block *previous;
    size_t size; /* with this header */
};

static struct pd_block *header_of(void *block) {
    return block ? (struct pd_block *)block - 1 : NULL;
}

static void point_neighbours_at(pd_budget *budget, struct pd_block *block) {
    *(block->previous ? &block->previous->next : &budget->blocks) = block;
    if (block->next) block->next->previous = block;
}

void *pd_budget_resize(pd_budget *budget, void *block, uint64_t count, size_t width) {
    struct pd_block *old = header_of(block);
    size_t old_size = old ? old->size : 0;
    uint64_t size = pd_add_capped(pd_multiply_capped(count, width), sizeof *old);
    bool fits = size <= PTRDIFF_MAX && size <= budget->limit - (budget->held - old_size);
    struct pd_block *new =
        fits ? budget->memory.resize(budget->memory.context, old, old_size, (size_t)size) : NULL;
    if (!new) {
        budget->refused_size = size;
        budget->refused_by_host = fits;
        return NULL;
    }
    if (!old) *new = (struct pd_block){.next = budget->blocks};
    new->size = (size_t)size;
    point_neighbours_at(budget, new);
    budget->held = budget->held - old_size + size;
    return new + 1;
}

void pd_budget_release(pd_budget *budget, void *block) {
    struct pd_block *header = header_of(block);
    if (!header) return;
    *(header->previous ? &header->previous->next : &budget->blocks) = header->next;
    if (header->next) header->next->previous = header->previous;
    budget->held -= header->size;
    budget->memory.resize(budget->memory.context, header, header->size, 0);
}

void pd_budget_release_all(pd_budget *budget) {
    while (budget->blocks) pd_budget_release(budget, budget->blocks + 1);
}
