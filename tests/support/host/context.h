/* A run's context, for tests that call one stage directly. */
#ifndef TESTS_SUPPORT_CONTEXT_H
#define TESTS_SUPPORT_CONTEXT_H

#include "base/context.h"
#include "support/host/heap.h"

/* Close it with pd_context_close, which frees all that the stage allocated. */
static inline pd_context test_context_over(test_heap *heap) {
    pd_memory memory = test_heap_memory(heap);
    pd_context cx;
    pd_context_open(&cx, &memory, NULL);
    return cx;
}

#endif
