/* How far an answer about one position holds for its neighbours. Distances stay the same when a
 * file offset becomes an address, so each step of a search can narrow them in its own terms. */
#ifndef PD_SYMBOLS_MARGINS_H
#define PD_SYMBOLS_MARGINS_H

#include "bundle/symbol_file.h"

/* The number of bytes before and after the position. */
typedef struct pd_margins {
    uint64_t before, after;
} pd_margins;

/* The answer may change between `boundary - 1` and `boundary`. Addresses wrap around here. */
static inline void pd_margins_stop_at(pd_margins *margins, uint64_t position, uint64_t boundary) {
    margins->before = pd_min(margins->before, position - boundary);
    margins->after = pd_min(margins->after, boundary - position - 1);
}

static inline void pd_margins_stop_at_ends(pd_margins *margins, uint64_t position, pd_range range) {
    pd_margins_stop_at(margins, position, range.start);
    pd_margins_stop_at(margins, position, range.start + range.size);
}

#endif
