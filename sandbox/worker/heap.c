/* The library says how large a block is when it gives it back, so blocks need no header. Small ones
 * are cut from chunks and reused by size class; each large one is a mapping of its own. */
#include "sandbox/worker/heap.h"

#include <string.h>
#include <sys/mman.h>

#include "common/checked.h"

enum { ALIGNMENT = 16, LARGEST_SMALL = 64 << 10, CHUNK = 1 << 20 };
enum { SMALL_PAGE = 4096, HUGE_PAGE = 2 << 20, SMALLEST_HUGE = 4 << 20 };

typedef struct size_class {
    unsigned index;
    size_t size;
} size_class;

/* Steps of 16 bytes up to 128, then four steps to each doubling. */
static size_class class_of(size_t size) {
    size_t last = size - 1;
    unsigned doublings = last < 8 * ALIGNMENT ? 0 : (unsigned)(57 - __builtin_clzll(last));
    size_t step = (size_t)ALIGNMENT << doublings;
    return (size_class){4 * doublings + (unsigned)(last / step), (last / step + 1) * step};
}

static size_t round_up(size_t size, size_t multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

/* The memory that a block of this size really uses. */
static size_t rounded_size(size_t size) {
    if (size <= LARGEST_SMALL) return class_of(size).size;
    return round_up(size, size < SMALLEST_HUGE ? SMALL_PAGE : HUGE_PAGE);
}

/* Huge pages spare a large table most of its page faults and TLB misses. */
static void *advised(void *mapping, size_t extent) {
    if (mapping == MAP_FAILED) return NULL;
    if (extent >= SMALLEST_HUGE) (void)madvise(mapping, extent, MADV_HUGEPAGE);
    return mapping;
}

static void *map(size_t extent) {
    int protection = PROT_READ | PROT_WRITE;
    return advised(mmap(NULL, extent, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), extent);
}

static void *take(heap *h, size_t extent) {
    if (extent > LARGEST_SMALL) return map(extent);
    void **freed = &h->freed[class_of(extent).index];
    void *block = *freed;
    if (block) {
        memcpy(freed, block, sizeof *freed);
        return block;
    }
    if (h->fresh_size < extent) {
        uint8_t *chunk = map(CHUNK);
        if (!chunk) return NULL;
        h->fresh = chunk;
        h->fresh_size = CHUNK;
    }
    block = h->fresh;
    h->fresh += extent;
    h->fresh_size -= extent;
    return block;
}

static void free_block(heap *h, void *block, size_t extent) {
    if (extent > LARGEST_SMALL) {
        munmap(block, extent);
        return;
    }
    void **freed = &h->freed[class_of(extent).index];
    memcpy(block, freed, sizeof *freed);
    *freed = block;
}

static void *resize(void *context, void *block, size_t old_size, size_t new_size) {
    heap *h = context;
    if (new_size > SIZE_MAX / 2) return NULL;
    size_t from = block ? rounded_size(old_size) : 0, to = new_size ? rounded_size(new_size) : 0;
    if (from == to) return block;
    if (from > LARGEST_SMALL && to > LARGEST_SMALL)
        return advised(mremap(block, from, to, MREMAP_MAYMOVE), to);

    void *moved = to ? take(h, to) : NULL;
    if (to && !moved) return NULL;
    if (block && moved) memcpy(moved, block, pd_clamp(old_size, new_size));
    if (block) free_block(h, block, from);
    return moved;
}

pd_memory heap_memory(heap *h) {
    return (pd_memory){.context = h, .resize = resize};
}

/* Rounding up adds at most half. Freed small blocks that are never reused can add more. The
 * kernel's limit then stops the run with the same result as the library's own. */
uint64_t heap_address_space(uint64_t bytes) {
    return pd_add_capped(pd_add_capped(bytes, bytes / 2), CHUNK);
}
