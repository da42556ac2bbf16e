/* The worker's memory. It has its own allocator because malloc's system calls are the C library's
 * to choose, and because here a large block can grow without being copied. */
#ifndef SANDBOX_WORKER_HEAP_H
#define SANDBOX_WORKER_HEAP_H

#include <perfdecode/host.h>

enum { HEAP_CLASS_COUNT = 144 };

/* For one thread. */
typedef struct heap {
    size_t page_size;
    uint64_t mapped, max_mapped;
    uint8_t *fresh; /* the unused end of the latest chunk of small blocks */
    size_t fresh_size;
    struct free_block *freed[HEAP_CLASS_COUNT]; /* a list for each size class */
    uint64_t freed_since_release;               /* bytes of small blocks */
} heap;

/* The most that a heap maps under this memory limit, whatever is asked of it. */
uint64_t heap_address_space(uint64_t max_memory);

pd_memory heap_open(heap *h, uint64_t max_memory);

#endif
