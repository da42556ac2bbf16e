#include "symbols/by_start.h"

static uint64_t start_of(const void *item) {
    return *(const uint64_t *)item;
}

static int compare_starts(const void *a, const void *b, void *context) {
    (void)context;
    return pd_order(start_of(a), start_of(b));
}

void pd_sort_by_start(pd_context *cx, void *items, size_t *count, size_t width) {
    size_t sorted = 1;
    for (const uint8_t *item = items; sorted < *count && start_of(item) <= start_of(item + width);
         item += width)
        sorted++;
    if (sorted < *count && !pd_sort(cx, items, *count, width, compare_starts, NULL)) *count = 0;
}

size_t pd_count_up_to(const void *items, size_t count, size_t width, uint64_t address) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (start_of((const uint8_t *)items + middle * width) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
