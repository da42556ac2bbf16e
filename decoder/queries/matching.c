#include "queries/matching.h"

#define SEVERAL (PD_NONE - 1)

void pd_matching_add(pd_matching *m, size_t side, pd_bytes name) {
    uint32_t number = pd_intern(m->cx, &m->texts, name);
    if (number != PD_NONE && PD_EXTEND(m->cx, &m->names, (size_t)number + 1))
        PD_AT(&m->names, number).is_in[side] = true;
}

static bool is_free(const pd_matching *m, uint32_t number) {
    if (number >= m->names.count) return false;
    const pd_matched_name *name = &PD_AT(&m->names, number);
    return name->is_in[PD_BEFORE] != name->is_in[PD_AFTER] && !name->partner;
}

bool pd_matching_is_free(const pd_matching *m, pd_bytes name) {
    return is_free(m, pd_interned(m->cx, &m->texts, name));
}

void pd_matching_offer(pd_matching *m, pd_bytes name, pd_bytes clue) {
    uint32_t number = pd_interned(m->cx, &m->texts, name);
    if (clue.size && is_free(m, number))
        PD_IGNORE(pd_table_put(m->cx, &m->offers, number, pd_intern(m->cx, &m->clues, clue), 0));
}

/* From a side and a clue to the name that it fits, or SEVERAL. */
static pd_table find_owners(pd_matching *m) {
    pd_table owners = {0};
    for (size_t i = 0; i < m->names.count; i++) PD_AT(&m->names, i).clue_count = 0;
    for (size_t i = 0; i < m->offers.count; i++) {
        pd_table_entry offer = PD_AT(&m->offers, i);
        pd_matched_name *name = &PD_AT(&m->names, offer.scope);
        uint32_t side = name->is_in[PD_AFTER] ? PD_AFTER : PD_BEFORE;
        bool is_first = pd_table_get(&owners, side, offer.key) == PD_NONE;
        PD_IGNORE(pd_table_put(m->cx, &owners, side, offer.key, is_first ? offer.scope : SEVERAL));
        name->clue_count++;
    }
    return owners;
}

/* From an earlier name and a later one to the number of clues that they share. */
static pd_table count_shared(pd_context *cx, const pd_table *owners) {
    pd_table shared = {0};
    for (size_t i = 0; i < owners->count; i++) {
        pd_table_entry earlier = PD_AT(owners, i);
        uint32_t later = pd_table_get(owners, PD_AFTER, earlier.key);
        if (earlier.scope != PD_BEFORE || earlier.value == SEVERAL || later >= SEVERAL) continue;
        uint32_t count = pd_table_get(&shared, earlier.value, later);
        PD_IGNORE(
            pd_table_put(cx, &shared, earlier.value, later, count == PD_NONE ? 1 : count + 1));
    }
    return shared;
}

static int most_first(const void *a, const void *b, void *context) {
    (void)context;
    return pd_order(((const pd_table_entry *)b)->value, ((const pd_table_entry *)a)->value);
}

void pd_matching_end_round(pd_matching *m) {
    pd_table owners = find_owners(m), shared = count_shared(m->cx, &owners);
    PD_IGNORE(PD_SORT(m->cx, &shared, most_first, NULL)); /* nothing is looked up in it again */
    for (size_t i = 0; i < shared.count; i++) {
        pd_table_entry pair = PD_AT(&shared, i);
        pd_matched_name *earlier = &PD_AT(&m->names, pair.scope);
        pd_matched_name *later = &PD_AT(&m->names, pair.key);
        if (earlier->partner || later->partner ||
            pair.value <= pd_min(earlier->clue_count, later->clue_count) / 2)
            continue;
        earlier->partner = (uint32_t)pair.key + 1;
        later->partner = pair.scope + 1;
    }
    pd_table_release(m->cx, &shared);
    pd_table_release(m->cx, &owners);
    pd_table_release(m->cx, &m->offers);
}

pd_bytes pd_matching_partner(const pd_matching *m, pd_bytes name) {
    uint32_t number = pd_interned(m->cx, &m->texts, name);
    uint32_t partner = number < m->names.count ? PD_AT(&m->names, number).partner : 0;
    return partner ? PD_AT(&m->texts.strings, partner - 1) : name;
}
