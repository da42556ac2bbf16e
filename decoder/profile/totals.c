#include "profile/totals.h"

#include "base/out.h"

static void add_row(pd_totals *totals, pd_slots *slots, const pd_row *row, uint32_t hash) {
    for (size_t at = hash;;) {
        pd_slot *slot = pd_slot_next(slots, hash, &at);
        if (slot->number == PD_NONE) {
            *slot = (pd_slot){hash, (uint32_t)slots->used++};
            totals->rows.items[totals->rows.count++] = *row;
            return;
        }
        pd_row *known = &totals->rows.items[slot->number];
        if (!memcmp(known, row, offsetof(pd_row, weight))) {
            pd_weight_add(&known->weight, row->weight);
            return;
        }
    }
}

static void add_batch(pd_context *cx, pd_totals *totals, pd_slots *slots, const pd_row *batch,
                      size_t count) {
    if (!pd_slots_reserve(cx, slots) || !PD_RESERVE(cx, &totals->rows, count)) return;
    uint32_t hashes[PD_BATCH];
    for (size_t i = 0; i < count; i++) {
        const pd_row *row = &batch[i];
        hashes[i] = (uint32_t)pd_hash_pair(cx->options.seed,
                                           (uint64_t)row->stack.callers << 32 | row->stack.leaf,
                                           (uint64_t)row->event << 32 | row->thread);
        pd_prefetch(pd_slot_at(slots, hashes[i]));
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t likely = pd_slots_guess(slots, hashes[i]);
        if (likely != PD_NONE) pd_prefetch(&totals->rows.items[likely].weight);
    }
    for (size_t i = 0; i < count; i++) add_row(totals, slots, &batch[i], hashes[i]);
}

/* Gives the count, which is below PD_BATCH only at the end. */
static size_t read_batch(pd_profile *profile, pd_thread_grain grain, pd_row *batch) {
    const pd_machine *machine = &profile->timeline.machine;
    for (size_t count = 0; count < PD_BATCH; count++) {
        pd_row *row = &batch[count];
        const pd_moment *moment = pd_profile_next(profile, &row->stack);
        if (!moment) return count;
        row->event = moment->entry.event;
        row->thread = grain == PD_THREADS_APART ? moment->identity
                      : grain == PD_THREADS_BY_NAME
                          ? machine->identities.items[moment->identity].name
                          : 0;
        row->weight = (pd_weight){1, moment->entry.as.sample.period};
    }
    return PD_BATCH;
}

/* As in perf report, a thread's first name also goes to the samples that came before it. */
static void name_in_hindsight(pd_totals *totals, const pd_machine *machine, pd_thread_grain grain) {
    if (grain == PD_THREADS_TOGETHER) return;
    const pd_named_thread *identities = machine->identities.items;
    bool apart = grain == PD_THREADS_APART;
    for (size_t i = 0; i < totals->rows.count && machine->named_later.count; i++) {
        uint32_t *thread = &totals->rows.items[i].thread;
        uint32_t later =
            pd_table_get(&machine->named_later, 0, apart ? identities[*thread].name : *thread);
        if (later != PD_NONE) *thread = apart ? later : identities[later].name;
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
    pd_slots slots = {0};
    for (size_t count = PD_BATCH; count == PD_BATCH;) {
        pd_row batch[PD_BATCH];
        count = read_batch(profile, grain, batch);
        add_batch(profile->cx, totals, &slots, batch, count);
    }
    pd_release(profile->cx, slots.all);
    pd_profile_finish(profile);
    if (profile->cx->stopped) return false;
    name_in_hindsight(totals, &profile->timeline.machine, grain);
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
