#include "support/heap.h"

#include <stdlib.h>

static void *resize(void *context, void *block, size_t old_size, size_t new_size) {
    test_heap *heap = context;
    void *resized = NULL;
    if (new_size == 0)
        free(block);
    else if (++heap->requests == heap->refuse_at || !(resized = realloc(block, new_size)))
        return NULL;
    heap->held = heap->held - old_size + new_size;
    if (heap->held > heap->peak) heap->peak = heap->held;
    return resized;
}

pd_memory test_heap_memory(test_heap *heap) {
    return (pd_memory){heap, resize};
}
