#include "support/host/heap.h"

#include <stdlib.h>

#include "common/sanitizer.h"

/* ASan maps and unmaps each block of this size, which can take longer than decoding a short input.
 * So a few freed ones are kept, poisoned, for the next request of exactly their size. */
enum { LARGE = 128 << 10, SPARE_COUNT = 8 };

static struct spare_block {
    void *block;
    size_t size;
} spares[SPARE_COUNT];

/* An empty place comes first. Then a run frees as many blocks as it allocates, and libFuzzer does
 * not run the input again to look for a leak. */
static struct spare_block *place_for_spare(void) {
    static size_t next;
    for (size_t i = 0; i < SPARE_COUNT; i++)
        if (!spares[i].block) return &spares[i];
    return &spares[next++ % SPARE_COUNT];
}

static void release(void *block, size_t size) {
    if (PD_ASAN && size >= LARGE) {
        struct spare_block *place = place_for_spare(), old = *place;
        pd_poison(block, size);
        *place = (struct spare_block){block, size};
        block = old.block;
    }
    free(block);
}

static void *allocate(size_t size) {
    for (size_t i = 0; size >= LARGE && i < SPARE_COUNT; i++) {
        if (spares[i].size != size) continue;
        void *block = spares[i].block;
        spares[i] = (struct spare_block){0};
        pd_unpoison(block, size);
        return block;
    }
    return malloc(size);
}

static void *resize(void *context, void *block, size_t old_size, size_t new_size) {
    test_heap *heap = context;
    void *resized = NULL;
    if (new_size == 0) {
        release(block, old_size);
    } else {
        if (++heap->requests == heap->refuse_at) return NULL;
        resized = block ? realloc(block, new_size) : allocate(new_size);
        if (!resized) return NULL;
        if (block && new_size > heap->largest_grown) heap->largest_grown = new_size;
    }
    heap->held = heap->held - old_size + new_size;
    if (heap->held > heap->peak) heap->peak = heap->held;
    return resized;
}

pd_memory test_heap_memory(test_heap *heap) {
    return (pd_memory){heap, resize};
}
