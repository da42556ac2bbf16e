#include "profile/totals.h"

#include "base/out.h"

/* Finds rows by their keys. */
struct index {
    struct slot {
        uint32_t hash;
        uint32_t row; /* PD_NONE in a free slot */
    } * slots;
    size_t capacity;
};

static bool grow(pd_context *cx, struct index *index) {
    size_t capacity = index->capacity ? index->capacity * 2 : 64;
    struct slot *slots = pd_resize(cx, NULL, capacity, sizeof *slots);
    if (!slots) return false;
    memset(slots, 0xff, capacity * sizeof *slots);
    for (size_t i = 0; i < index->capacity; i++) {
        if (index->slots[i].row == PD_NONE) continue;
        size_t at = index->slots[i].hash;
        while (slots[at & (capacity - 1)].row != PD_NONE) at++;
        slots[at & (capacity - 1)] = index->slots[i];
    }
    pd_release(cx, index->slots);
    *index = (struct index){slots, capacity};
    return true;
}

static void add_row(pd_context *cx, pd_totals *totals, struct index *index, const pd_row *row) {
    if (totals->rows.count >= index->capacity / 2 && !grow(cx, index)) return;
    uint32_t hash = (uint32_t)pd_hash_pair(cx->options.seed,
                                           (uint64_t)row->stack.callers << 32 | row->stack.leaf,
                                           (uint64_t)row->event << 32 | row->thread);
    for (size_t at = hash;; at++) {
        struct slot *slot = &index->slots[at & (index->capacity - 1)];
        if (slot->row == PD_NONE) {
            if (PD_APPEND(cx, &totals->rows, *row))
                *slot = (struct slot){hash, (uint32_t)totals->rows.count - 1};
            return;
        }
        pd_row *known = &totals->rows.items[slot->row];
        if (slot->hash == hash && !memcmp(known, row, offsetof(pd_row, weight))) {
            pd_weight_add(&known->weight, row->weight);
            return;
        }
    }
}

static void add_up_events(pd_totals *totals, const pd_profile *profile) {
    while (totals->events.count < pd_reader_recording(profile->reader)->event_count)
        if (!PD_PUSH(profile->cx, &totals->events)) return;
    for (size_t i = 0; i < totals->rows.count; i++) {
        const pd_row *row = &totals->rows.items[i];
        pd_weight_add(&totals->events.items[row->event], row->weight);
    }
    uint64_t most = 0;
    for (uint32_t event = 0; event < totals->events.count; event++) {
        if (totals->events.items[event].samples <= most) continue;
        most = totals->events.items[event].samples;
        totals->busiest_event = event;
    }
}

bool pd_totals_collect(pd_totals *totals, pd_profile *profile, pd_thread_grain grain) {
    *totals = (pd_totals){.busiest_event = PD_NONE};
    const pd_machine *machine = &profile->timeline.machine;
    struct index index = {0};
    pd_row row = {0};
    for (const pd_moment *moment; (moment = pd_profile_next(profile, &row.stack));) {
        row.event = moment->entry.event;
        if (grain == PD_THREADS_APART) row.thread = moment->identity;
        if (grain == PD_THREADS_BY_NAME)
            row.thread = machine->identities.items[moment->identity].name;
        row.weight = (pd_weight){1, moment->entry.as.sample.period};
        add_row(profile->cx, totals, &index, &row);
    }
    pd_release(profile->cx, index.slots);
    pd_profile_finish(profile);
    add_up_events(totals, profile);
    return !profile->cx->stopped;
}

void pd_totals_warn_of_choice(const pd_totals *totals, const pd_profile *profile) {
    if (totals->busiest_event == PD_NONE) return;
    uint64_t samples = totals->events.items[totals->busiest_event].samples;
    if (samples == profile->samples) return;
    pd_report(profile->cx, PD_CODE_EVENT_CHOSEN, pd_at(0),
              "showing %.*s, the event with most samples (%s of %s); choose another with --event",
              PD_TEXT(pd_profile_event(profile, totals->busiest_event)->name),
              pd_group_digits(samples).text, pd_group_digits(profile->samples).text);
}

bool pd_totals_group_by_callers(pd_totals *totals, const pd_profile *profile) {
    size_t lists = profile->lists.strings.count, count = totals->rows.count;
    uint32_t *next = pd_allocate(profile->cx, lists + 1, sizeof *next);
    pd_row *rows = totals->rows.items, *grouped = pd_resize(profile->cx, NULL, count, sizeof *rows);
    if (!next || !grouped) return false;
    for (size_t i = 0; i < count; i++) next[rows[i].stack.callers + 1]++;
    for (size_t i = 1; i < lists; i++) next[i] += next[i - 1];
    for (size_t i = 0; i < count; i++) grouped[next[rows[i].stack.callers]++] = rows[i];
    pd_release(profile->cx, next);
    pd_release(profile->cx, rows);
    totals->rows.items = grouped;
    totals->rows.capacity = count;
    return true;
}
