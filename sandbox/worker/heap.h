/* The worker's memory. It has its own allocator because malloc's system calls are the C library's
 * to choose, and because here a large block can grow without being copied. */
#ifndef SANDBOX_WORKER_HEAP_H
#define SANDBOX_WORKER_HEAP_H

#include <perfdecode/host.h>

enum { HEAP_CLASS_COUNT = 44 };

/* Zero it first. For one thread. */
typedef struct heap {
    uint8_t *fresh; /* the unused end of the latest chunk of small blocks */
    size_t fresh_size;
    void *freed[HEAP_CLASS_COUNT]; /* for each size class, a list through the blocks' first words */
} heap;

pd_memory heap_memory(heap *h);

/* The address space that it may take to hold this many bytes. */
uint64_t heap_address_space(uint64_t bytes);

#endif
