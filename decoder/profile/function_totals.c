#include "profile/function_totals.h"

/* Where a function was last counted. Both count from 1, so that 0 is nowhere. */
struct mark {
    size_t group; /* as a caller in this group of rows */
    size_t row;   /* in the leaf of this row */
};

struct counting {
    const pd_profile *profile;
    pd_function_totals *totals; /* its functions are in the profile's order until they are sorted */
    PD_VECTOR(struct mark) marks;
};

static void count_callers(struct counting *counting, uint32_t list, pd_weight weight,
                          size_t group) {
    pd_location_list callers = pd_callers(counting->profile, list);
    for (size_t i = 0; i < callers.count; i++) {
        pd_line_list lines = pd_lines_of(counting->profile, PD_AT(&callers, i));
        for (size_t k = 0; k < lines.count; k++) {
            uint32_t function = PD_AT(&lines, k).function;
            struct mark *mark = &PD_AT(&counting->marks, function);
            if (mark->group != group)
                pd_weight_add(&PD_AT(&counting->totals->functions, function).total, weight);
            mark->group = group;
        }
    }
}

static void count_leaf(struct counting *counting, size_t index, size_t group) {
    const pd_row *row = &PD_AT(&counting->profile->rows, index);
    pd_weight_add(&PD_AT(&counting->totals->self_of_location, row->stack.leaf), row->weight);
    pd_line_list lines = pd_lines_of(counting->profile, row->stack.leaf);
    for (size_t k = 0; k < lines.count; k++) {
        uint32_t function = PD_AT(&lines, k).function;
        pd_function_total *total = &PD_AT(&counting->totals->functions, function);
        struct mark *mark = &PD_AT(&counting->marks, function);
        if (k == 0) pd_weight_add(&total->self, row->weight);
        if (mark->group != group && mark->row != index + 1)
            pd_weight_add(&total->total, row->weight);
        mark->row = index + 1;
    }
}

/* Counts the rows from `first` on that have the same callers. Returns the index after them. */
static size_t count_group(struct counting *counting, size_t first) {
    const pd_profile *profile = counting->profile;
    uint32_t callers = PD_AT(&profile->rows, first).stack.callers;
    pd_weight sum = {0};
    size_t end = first;
    for (; end < profile->rows.count && PD_AT(&profile->rows, end).stack.callers == callers; end++)
        if (PD_AT(&profile->rows, end).event == profile->busiest_event)
            pd_weight_add(&sum, PD_AT(&profile->rows, end).weight);

    count_callers(counting, callers, sum, first + 1);
    for (size_t i = first; i < end; i++)
        if (PD_AT(&profile->rows, i).event == profile->busiest_event)
            count_leaf(counting, i, first + 1);
    return end;
}

static uint64_t self_weight(const struct counting *counting, uint32_t location) {
    return pd_weigh(counting->profile, PD_AT(&counting->totals->self_of_location, location));
}

/* One step of an insertion sort that keeps only the first few. */
static void note_hot_location(const struct counting *counting, pd_function_total *total,
                              uint32_t location) {
    size_t at = total->hottest_count;
    total->hottest_count += at < PD_HOTTEST_LOCATIONS;
    uint64_t weight = self_weight(counting, location);
    for (; at > 0 && self_weight(counting, total->hottest[at - 1]) < weight; at--)
        if (at < PD_HOTTEST_LOCATIONS) total->hottest[at] = total->hottest[at - 1];
    if (at < PD_HOTTEST_LOCATIONS) total->hottest[at] = location;
}

static void find_hottest_locations(const struct counting *counting) {
    const pd_profile *profile = counting->profile;
    for (uint32_t location = 0; location < profile->locations.count; location++) {
        if (!PD_AT(&counting->totals->self_of_location, location).samples) continue;
        pd_line_list lines = pd_lines_of(profile, location);
        pd_line innermost = PD_AT(&lines, 0);
        if (!pd_function_of(profile, innermost)->named)
            note_hot_location(counting, &PD_AT(&counting->totals->functions, innermost.function),
                              location);
    }
}

static int by_weight(const void *a, const void *b, void *context) {
    const pd_profile *profile = context;
    const pd_function_total *x = a, *y = b;
    int order = pd_order(pd_weigh(profile, y->self), pd_weigh(profile, x->self));
    if (!order) order = pd_order(pd_weigh(profile, y->total), pd_weigh(profile, x->total));
    return order ? order
                 : pd_bytes_order(PD_AT(&profile->functions, x->function).name,
                                  PD_AT(&profile->functions, y->function).name);
}

bool pd_total_functions(const pd_profile *profile, pd_function_totals *totals) {
    pd_context *cx = profile->cx;
    struct counting counting = {.profile = profile, .totals = totals};
    *totals = (pd_function_totals){0};
    if (!PD_EXTEND(cx, &totals->functions, profile->functions.count) ||
        !PD_EXTEND(cx, &totals->self_of_location, profile->locations.count) ||
        !PD_EXTEND(cx, &counting.marks, profile->functions.count))
        return false;
    for (size_t next = 0; next < profile->rows.count;) next = count_group(&counting, next);
    PD_VECTOR_RELEASE(cx, &counting.marks);
    find_hottest_locations(&counting);

    size_t kept = 0;
    for (uint32_t function = 0; function < totals->functions.count; function++) {
        pd_function_total total = PD_AT(&totals->functions, function);
        total.function = function;
        if (total.total.samples) PD_AT(&totals->functions, kept++) = total;
    }
    PD_TRUNCATE(&totals->functions, kept);
    return PD_SORT(cx, &totals->functions, by_weight, (void *)profile);
}
