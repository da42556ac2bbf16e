#include "symbols/by_start.h"

static uint64_t start_of(const void *item) {
    return *(const uint64_t *)item;
}

/* One stable pass of a radix sort, on the byte at `shift`. */
static void distribute(uint8_t *to, const uint8_t *from, size_t size, size_t width,
                       unsigned shift) {
    size_t offsets[256] = {0};
    for (size_t at = 0; at < size; at += width)
        offsets[start_of(from + at) >> shift & 255] += width;
    for (size_t digit = 0, total = 0; digit < 256; digit++) {
        total += offsets[digit];
        offsets[digit] = total - offsets[digit];
    }
    for (size_t at = 0; at < size; at += width) {
        size_t *place = &offsets[start_of(from + at) >> shift & 255];
        memcpy(to + *place, from + at, width);
        *place += width;
    }
}

/* A large library has 100,000 symbols in hash order, and only three or four bytes of their
 * addresses differ. So this is several times as fast as pd_sort. */
void pd_sort_by_start(pd_context *cx, void *items, size_t *count, size_t width) {
    uint8_t *from = items;
    size_t size = *count * width;
    uint64_t differing = 0;
    bool is_sorted = true;
    for (size_t at = width; at < size; at += width) {
        uint64_t before = start_of(from + at - width), start = start_of(from + at);
        differing |= before ^ start;
        is_sorted &= before <= start;
    }
    if (is_sorted) return;
    uint8_t *spare = pd_resize(cx, NULL, *count, width), *to = spare;
    if (!spare) {
        *count = 0;
        return;
    }
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (!(differing >> shift & 255)) continue;
        distribute(to, from, size, width, shift);
        from = to;
        to = from == spare ? items : spare;
    }
    if (from == spare) memcpy(items, spare, size);
    pd_release(cx, spare);
}

size_t pd_count_up_to(const void *items, size_t count, size_t width, uint64_t address) {
    const uint8_t *first = items;
    size_t low = 0;
    /* No branch depends on the data, so none is mispredicted. */
    for (; count > 1; count -= count / 2) {
        pd_prefetch(first + (low + count / 4) * width);
        pd_prefetch(first + (low + count / 2 + count / 4) * width);
        low += start_of(first + (low + count / 2) * width) <= address ? count / 2 : 0;
    }
    return low + (count && start_of(first + low * width) <= address);
}
