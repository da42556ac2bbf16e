#include "profile/neighbours.h"

struct tally {
    pd_neighbour_list *list;
    pd_table numbers;
};

struct walk {
    const pd_profile *profile;
    uint32_t function;
    struct tally callers, callees, places;
    size_t row;
    uint32_t inner; /* the function of the frame before, or PD_NONE at the leaf */
};

static void count(struct walk *w, struct tally *tally, pd_neighbour key, bool is_self) {
    pd_context *cx = w->profile->cx;
    uint32_t scope = key.line.number;
    uint64_t rest = key.line.number ? key.line.file : key.position + key.line.function;
    uint32_t number = pd_table_get(&tally->numbers, scope, rest);
    if (number == PD_NONE) {
        number = (uint32_t)tally->list->count;
        if (!PD_APPEND(cx, tally->list, key) ||
            !pd_table_put(cx, &tally->numbers, scope, rest, number))
            return;
    }
    pd_neighbour *found = &PD_AT(tally->list, number);
    pd_weight weight = PD_AT(&w->profile->rows, w->row).weight;
    if (is_self) pd_weight_add(&found->self, weight);
    if (found->last_row != w->row + 1) pd_weight_add(&found->total, weight);
    found->last_row = w->row + 1;
}

static void visit_location(struct walk *w, uint32_t location) {
    pd_line_list lines = pd_lines_of(w->profile, location);
    for (size_t i = 0; i < lines.count; i++) {
        pd_line line = PD_AT(&lines, i);
        if (w->inner == w->function)
            count(w, &w->callers, (pd_neighbour){.line.function = line.function}, false);
        if (line.function == w->function) {
            pd_neighbour place = {.line = {0, line.file, line.number},
                                  .position = PD_AT(&w->profile->locations, location).position};
            count(w, &w->places, place, w->inner == PD_NONE);
            if (w->inner != PD_NONE)
                count(w, &w->callees, (pd_neighbour){.line.function = w->inner}, false);
        }
        w->inner = line.function;
    }
}

static int by_weight(const void *a, const void *b, void *context) {
    const pd_neighbour *x = a, *y = b;
    int order = pd_order(pd_weigh(context, y->self), pd_weigh(context, x->self));
    return order ? order : pd_order(pd_weigh(context, y->total), pd_weigh(context, x->total));
}

bool pd_find_neighbours(const pd_profile *profile, uint32_t function, pd_neighbours *found) {
    *found = (pd_neighbours){0};
    struct walk w = {profile, function, .callers.list = &found->callers,
                     .callees.list = &found->callees, .places.list = &found->places};
    for (; w.row < profile->rows.count && !profile->cx->stopped; w.row++) {
        const pd_row *row = &PD_AT(&profile->rows, w.row);
        if (row->event != profile->busiest_event) continue;
        w.inner = PD_NONE;
        visit_location(&w, row->stack.leaf);
        pd_location_list callers = pd_callers(profile, row->stack.callers);
        for (size_t i = 0; i < callers.count; i++) visit_location(&w, PD_AT(&callers, i));
    }
    pd_context *cx = profile->cx;
    void *context = (void *)profile;
    return PD_SORT(cx, &found->callers, by_weight, context) &&
           PD_SORT(cx, &found->callees, by_weight, context) &&
           PD_SORT(cx, &found->places, by_weight, context) && !cx->stopped;
}
