/* The memory half of the context. */
#include <inttypes.h>
#include <stdalign.h>

#include "base/context.h"

enum { ARENA_BLOCK = 32 << 10 };

/* Stands before each allocation. */
struct pd_block {
    alignas(max_align_t) struct pd_block *next;
    struct pd_block *previous;
    size_t size; /* with this header */
};

void pd_context_open(pd_context *cx, const pd_memory *memory, const pd_options *options) {
    *cx = (pd_context){.memory = *memory, .reached = pd_at(0)};
    if (options) cx->options = *options;
    pd_limits *limits = &cx->options.limits;
    if (!limits->max_memory && !limits->max_expansion && !limits->expansion_ratio)
        *limits = (pd_limits)PD_DEFAULT_LIMITS;
}

void pd_context_close(pd_context *cx) {
    while (cx->blocks) pd_release(cx, cx->blocks + 1);
}

static struct pd_block *header_of(void *block) {
    return block ? (struct pd_block *)block - 1 : NULL;
}

static void point_neighbours_at(pd_context *cx, struct pd_block *block) {
    *(block->previous ? &block->previous->next : &cx->blocks) = block;
    if (block->next) block->next->previous = block;
}

void *pd_resize(pd_context *cx, void *block, uint64_t count, size_t width) {
    struct pd_block *old = header_of(block);
    size_t old_size = old ? old->size : 0;
    uint64_t size = pd_add_capped(pd_multiply_capped(count, width), sizeof *old);
    uint64_t limit = cx->options.limits.max_memory;
    if (size > PTRDIFF_MAX || size > limit - (cx->held - old_size)) {
        pd_report(cx, PD_CODE_MEMORY_LIMIT, cx->reached,
                  "decoding needs more than the memory limit of %" PRIu64 " bytes%s%s", limit,
                  PD_OPTION("; raise it with ", cx->option_names.max_memory));
        return NULL;
    }
    struct pd_block *new = cx->memory.resize(cx->memory.context, old, old_size, (size_t)size);
    if (!new) {
        pd_report(cx, PD_CODE_MEMORY_LIMIT, cx->reached,
                  "the system refused %" PRIu64 " bytes of memory with %" PRIu64
                  " in use, below the memory limit",
                  size, cx->held);
        return NULL;
    }
    if (!old) *new = (struct pd_block){.next = cx->blocks};
    new->size = (size_t)size;
    point_neighbours_at(cx, new);
    cx->held = cx->held - old_size + size;
    return new + 1;
}

void *pd_allocate(pd_context *cx, uint64_t count, size_t width) {
    void *block = pd_resize(cx, NULL, count, width);
    if (block) memset(block, 0, (size_t)count * width);
    return block;
}

void pd_release(pd_context *cx, void *block) {
    struct pd_block *header = header_of(block);
    if (!header) return;
    *(header->previous ? &header->previous->next : &cx->blocks) = header->next;
    if (header->next) header->next->previous = header->previous;
    cx->held -= header->size;
    cx->memory.resize(cx->memory.context, header, header->size, 0);
}

void *pd_arena_allocate(pd_context *cx, size_t size) {
#ifdef PD_SANITIZED
    /* A block each, so that the sanitizer sees where it ends. */
    const size_t largest = 0;
#else
    const size_t largest = ARENA_BLOCK / 8;
#endif
    if (size == 0 || size > largest) return pd_allocate(cx, size, 1);
    size = (size_t)pd_align8(size);
    if (size > cx->arena.size) {
        void *block = pd_allocate(cx, ARENA_BLOCK, 1);
        if (!block) return NULL;
        cx->arena = pd_bytes_at(block, ARENA_BLOCK);
    }
    cx->arena.size -= size;
    return (void *)(cx->arena.data + cx->arena.size);
}

pd_bytes pd_keep(pd_context *cx, pd_bytes bytes) {
    void *copy = pd_arena_allocate(cx, bytes.size + 1);
    if (!copy) return pd_string("");
    pd_copy(copy, bytes);
    return pd_bytes_at(copy, bytes.size);
}

bool pd_charge_expansion(pd_context *cx, uint64_t compressed, uint64_t expanded) {
    const pd_limits *limits = &cx->options.limits;
    cx->compressed_bytes = pd_add_capped(cx->compressed_bytes, compressed);
    cx->expanded_bytes = pd_add_capped(cx->expanded_bytes, expanded);
    uint64_t earned = pd_multiply_capped(cx->compressed_bytes, limits->expansion_ratio);
    uint64_t excused = pd_min(cx->cheap_bytes, pd_multiply_capped(earned, PD_STACK_EXPANSION - 1));
    uint64_t allowed = pd_add_capped(limits->max_expansion, pd_add_capped(earned, excused));
    if (cx->expanded_bytes <= allowed) return true;
    pd_report(cx, PD_CODE_EXPANSION_LIMIT, cx->reached,
              "%" PRIu64 " compressed bytes expand past the limit of %" PRIu64 " bytes%s%s",
              cx->compressed_bytes, allowed,
              PD_OPTION("; raise it with ", cx->option_names.max_expansion));
    return false;
}
