/* The library says how large a block is when it gives it back, so blocks need no header. Small ones
 * are cut from chunks and reused by size class; each large one is a mapping of its own.
 *
 * The library's budget counts the bytes that it asked for, but the machine pays for pages. So the
 * heap counts what it has mapped, and refuses to go far beyond the budget. The kernel's limit would
 * refuse too, but only after the heap had taken the room that the stack needs to grow. */
#include "sandbox/worker/heap.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/checked.h"

enum { ALIGNMENT = 16, LARGEST_SMALL = 64 << 10, CHUNK = 1 << 20 };
enum { CACHE_LINE = 64, PREFETCHED = 4 * CACHE_LINE };
enum { HUGE_PAGE = 2 << 20, SMALLEST_HUGE = 4 << 20 };

/* For rounding and free blocks, so that a run usually meets the library's limit first. */
enum { HEADROOM = 32 << 20 };

typedef struct free_block {
    struct free_block *next;
    size_t size;
} free_block;

typedef struct size_class {
    unsigned index;
    size_t size;
} size_class;

/* Steps of 16 bytes up to 512, then 16 steps to each doubling. */
static size_class class_of(size_t size) {
    size_t last = size - 1;
    unsigned doublings = last < 32 * ALIGNMENT ? 0 : (unsigned)(55 - __builtin_clzll(last));
    size_t steps = last / ALIGNMENT >> doublings;
    return (size_class){16 * doublings + (unsigned)steps, (steps + 1) * ALIGNMENT << doublings};
}

static size_t round_up(size_t size, size_t multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

/* The memory that a block of this size really uses. */
static size_t extent_of(const heap *h, size_t size) {
    return size <= LARGEST_SMALL ? class_of(size).size : round_up(size, h->page_size);
}

static void add_free_block(heap *h, void *memory, size_t extent) {
    free_block *block = memory, **list = &h->freed[class_of(extent).index];
    *block = (free_block){*list, extent};
    *list = block;
}

/* Cuts the range into blocks whose sizes are powers of two, since those are all size classes. */
static void add_free_range(heap *h, uint8_t *start, size_t size) {
    for (size_t extent = LARGEST_SMALL; size > 0; size -= extent, start += extent) {
        while (extent > size) extent /= 2;
        add_free_block(h, start, extent);
    }
}

static bool unmap(heap *h, void *start, size_t size) {
    if (munmap(start, size) != 0) return false;
    h->mapped -= size;
    return true;
}

static free_block *merge_by_address(free_block *one, free_block *other) {
    free_block *merged = NULL, **end = &merged;
    while (one && other) {
        free_block **lower = (uintptr_t)one < (uintptr_t)other ? &one : &other;
        *end = *lower;
        end = &(*lower)->next;
        *lower = *end;
    }
    *end = one ? one : other;
    return merged;
}

/* Empties the free lists into one list, in the order of addresses. This is a merge sort in which
 * `runs[i]` holds 2^i blocks, or none. */
static free_block *take_all_free_blocks(heap *h) {
    free_block *runs[64] = {0}, *all = NULL;
    for (size_t index = 0; index < HEAP_CLASS_COUNT; index++) {
        while (h->freed[index]) {
            free_block *run = h->freed[index], **place = runs;
            h->freed[index] = run->next;
            run->next = NULL;
            for (; *place; *place++ = NULL) run = merge_by_address(run, *place);
            *place = run;
        }
    }
    for (size_t i = 0; i < PD_COUNT_OF(runs); i++) all = merge_by_address(all, runs[i]);
    return all;
}

/* Unmaps the whole pages of a free range, and keeps its two ends. False if it has no such page. */
static bool release_range(heap *h, uint8_t *start, size_t size) {
    size_t head = round_up((uintptr_t)start, h->page_size) - (uintptr_t)start;
    if (size < head + h->page_size) return false;
    size_t tail = (size - head) % h->page_size;
    if (!unmap(h, start + head, size - head - tail)) return false;
    add_free_range(h, start, head);
    add_free_range(h, start + size - tail, tail);
    return true;
}

/* Gives back the pages that hold only free blocks, so that other sizes can have the memory. */
static void release_free_pages(heap *h) {
    h->freed_since_release = 0;
    for (free_block *first = take_all_free_blocks(h), *after; first; first = after) {
        size_t size = 0;
        for (after = first; (uint8_t *)after == (uint8_t *)first + size; after = after->next)
            size += after->size;
        if (release_range(h, (uint8_t *)first, size)) continue;
        for (free_block *block = first, *next; block != after; block = next) {
            next = block->next;
            add_free_block(h, block, block->size);
        }
    }
}

static bool has_room(heap *h, size_t size) {
    if (size > h->max_mapped - h->mapped && h->freed_since_release >= CHUNK) release_free_pages(h);
    return size <= h->max_mapped - h->mapped;
}

/* Makes a mapping, or changes its size. Huge pages spare a large table most of its page faults and
 * TLB misses. The kernel aligns a mapping for them only if its size is a multiple of theirs, so we
 * ask for such a size and give back the excess. */
static void *map(heap *h, void *old, size_t old_extent, size_t extent) {
    bool is_huge = extent >= SMALLEST_HUGE;
    size_t asked = is_huge ? round_up(extent, HUGE_PAGE) : extent;
    if (asked > old_extent && !has_room(h, asked - old_extent)) return NULL;
    uint8_t *mapping =
        old ? mremap(old, old_extent, asked, MREMAP_MAYMOVE)
            : mmap(NULL, asked, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return NULL;
    h->mapped = h->mapped - old_extent + asked;
    if (asked > extent) (void)unmap(h, mapping + extent, asked - extent);
    if (is_huge) (void)madvise(mapping, extent, MADV_HUGEPAGE);
    return mapping;
}

static void *take(heap *h, size_t extent) {
    if (extent > LARGEST_SMALL) return map(h, NULL, 0, extent);
    free_block **list = &h->freed[class_of(extent).index], *reused = *list;
    if (reused) {
        *list = reused->next;
        /* The payloads of queued samples come and go by the million, and leave the cache between.
         */
        for (size_t offset = 0; *list && offset < pd_min(extent, PREFETCHED); offset += CACHE_LINE)
            __builtin_prefetch((uint8_t *)*list + offset, 1);
        return reused;
    }
    if (h->fresh_size < extent) {
        uint8_t *chunk = map(h, NULL, 0, CHUNK);
        if (!chunk) return NULL;
        add_free_range(h, h->fresh, h->fresh_size);
        h->freed_since_release += h->fresh_size;
        h->fresh = chunk;
        h->fresh_size = CHUNK;
    }
    uint8_t *block = h->fresh;
    h->fresh += extent;
    h->fresh_size -= extent;
    return block;
}

static void give_back(heap *h, void *block, size_t extent) {
    if (extent > LARGEST_SMALL) {
        (void)unmap(h, block, extent);
    } else {
        add_free_block(h, block, extent);
        h->freed_since_release += extent;
    }
}

static void *resize(void *context, void *block, size_t old_size, size_t new_size) {
    heap *h = context;
    if (new_size > SIZE_MAX / 2) return NULL;
    size_t from = block ? extent_of(h, old_size) : 0, to = new_size ? extent_of(h, new_size) : 0;
    if (from == to) return block;
    if (from > LARGEST_SMALL && to > LARGEST_SMALL) return map(h, block, from, to);

    void *moved = to ? take(h, to) : NULL;
    if (to && !moved) return NULL;
    if (block && moved) memcpy(moved, block, pd_clamp(old_size, new_size));
    if (block) give_back(h, block, from);
    return moved;
}

uint64_t heap_address_space(uint64_t max_memory) {
    return pd_add_capped(max_memory, HEADROOM);
}

pd_memory heap_open(heap *h, uint64_t max_memory) {
    *h = (heap){.page_size = (size_t)getpagesize(), .max_mapped = heap_address_space(max_memory)};
    return (pd_memory){.context = h, .resize = resize};
}
