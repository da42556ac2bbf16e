#include "symbols/address_map.h"

/* A binary heap of the ranges that have started, with the winner on top. */
typedef PD_VECTOR(const pd_ranked_range *) range_heap;

static bool beats(const pd_ranked_range *a, const pd_ranked_range *b) {
    return a->rank != b->rank ? a->rank < b->rank : a->value < b->value;
}

static void push(range_heap *heap, const pd_ranked_range *range) {
    size_t hole = PD_ADD_UNSET(heap, 1);
    for (; hole && beats(range, PD_AT(heap, (hole - 1) / 2)); hole = (hole - 1) / 2)
        PD_AT(heap, hole) = PD_AT(heap, (hole - 1) / 2);
    PD_AT(heap, hole) = range;
}

static void pop(range_heap *heap) {
    const pd_ranked_range *last = PD_POP(heap);
    size_t hole = 0;
    for (size_t child = 1; child < heap->count; child = 2 * hole + 1) {
        if (child + 1 < heap->count && beats(PD_AT(heap, child + 1), PD_AT(heap, child))) child++;
        if (!beats(PD_AT(heap, child), last)) break;
        PD_AT(heap, hole) = PD_AT(heap, child);
        hole = child;
    }
    if (heap->count) PD_AT(heap, hole) = last;
}

void pd_address_map_flatten(pd_context *cx, pd_address_map *map) {
    range_heap heap = {0};
    PD_SORT_BY_START(cx, &map->added);
    size_t next = 0, count = PD_RESERVE(cx, &heap, map->added.count) ? map->added.count : 0;
    uint32_t current = PD_NONE;
    while (next < count || heap.count) {
        /* The winner changes only where it ends, or where another range starts. */
        uint64_t address = pd_min(next < count ? PD_AT(&map->added, next).start : UINT64_MAX,
                                  heap.count ? PD_AT(&heap, 0)->end : UINT64_MAX);
        while (next < count && PD_AT(&map->added, next).start == address)
            push(&heap, &PD_AT(&map->added, next++));
        while (heap.count && PD_AT(&heap, 0)->end <= address) pop(&heap);
        struct pd_address_run run = {address, heap.count ? PD_AT(&heap, 0)->value : PD_NONE};
        if (run.value != current && !PD_APPEND(cx, &map->runs, run)) break;
        current = run.value;
    }
    PD_VECTOR_RELEASE(cx, &heap);
    PD_VECTOR_RELEASE(cx, &map->added);
}

uint32_t pd_address_map_find(const pd_address_map *map, uint64_t address) {
    size_t count = PD_COUNT_UP_TO(&map->runs, address);
    return count ? PD_AT(&map->runs, count - 1).value : PD_NONE;
}
