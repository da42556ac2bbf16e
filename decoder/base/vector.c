#include "base/vector.h"

enum { LEAST_GROWTH = PD_OR_TINY(8, 1) };

bool pd_vector_grow(pd_context *cx, void *items, size_t count, size_t *capacity, uint64_t needed,
                    size_t width) {
    uint64_t grown = pd_max(needed, (uint64_t)*capacity + *capacity / 2 + LEAST_GROWTH);
    uint8_t *block;
    memcpy(&block, items, sizeof block);
    block = pd_resize(cx, block, grown, width);
    if (!block) return false;
    memcpy(items, &block, sizeof block);
    *capacity = (size_t)grown;
    pd_poison(block + count * width, (*capacity - count) * width);
    return true;
}

bool pd_vector_extend(pd_context *cx, void *items, size_t *count, size_t *capacity, size_t wanted,
                      size_t width) {
    if (wanted > *capacity && !pd_vector_grow(cx, items, *count, capacity, wanted, width))
        return false;
    uint8_t *block;
    memcpy(&block, items, sizeof block);
    size_t first = pd_vector_add_unset(block, count, *capacity, wanted - *count, width);
    memset(block + first * width, 0, (wanted - first) * width);
    return true;
}

bool pd_buffer_add(pd_context *cx, pd_buffer *buffer, pd_bytes bytes) {
    if (!bytes.size) return true;
    if (!PD_RESERVE(cx, buffer, bytes.size)) return false;
    size_t start = PD_ADD_UNSET(buffer, bytes.size);
    pd_copy_into(buffer->items + start, buffer->count - start, bytes);
    return true;
}

struct sorter {
    size_t width;
    pd_compare *compare;
    void *context;
    uint8_t *spare;
};

/* With a constant size, the compiler turns memcpy into a move. */
static void move_item(uint8_t *to, const uint8_t *from, size_t width) {
    switch (width) {
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    case 16: memcpy(to, from, 16); break;
    default: memcpy(to, from, width);
    }
}

/* Merges the sorted runs [start, right) and [right, end), of which the second is no longer. */
static void merge(const struct sorter *sorter, const uint8_t *start, uint8_t *right, uint8_t *end) {
    size_t width = sorter->width;
    if (sorter->compare(right - width, right, sorter->context) <= 0) return;
    uint8_t *left = right, *spare = sorter->spare + (end - right);
    memcpy(sorter->spare, right, (size_t)(end - right));
    while (spare > sorter->spare) {
        bool from_left =
            left > start && sorter->compare(left - width, spare - width, sorter->context) > 0;
        end -= width;
        move_item(end, from_left ? (left -= width) : (spare -= width), width);
    }
}

bool pd_sort(pd_context *cx, void *items, size_t count, size_t width, pd_compare *compare,
             void *context) {
    if (count < 2) return true;
    struct sorter sorter = {width, compare, context, pd_resize(cx, NULL, count / 2, width)};
    if (!sorter.spare) return false;
    uint8_t *bytes = items;
    for (size_t run = 1; run < count; run *= 2)
        for (size_t start = 0; start + run < count; start += 2 * run)
            merge(&sorter, bytes + start * width, bytes + (start + run) * width,
                  bytes + pd_clamp((uint64_t)start + 2 * run, count) * width);
    pd_release(cx, sorter.spare);
    return true;
}
