#include "profile/totals.h"

#include "base/hash.h"

static void add_row(pd_totals *totals, pd_hash_index *index, const pd_row *row, uint32_t hash) {
    pd_hash_probe probe = pd_hash_probe_for(index, hash);
    for (uint32_t number; (number = pd_hash_probe_next(&probe)) != PD_NONE;) {
        pd_row *known = &PD_AT(&totals->rows, number);
        if (memcmp(known, row, offsetof(pd_row, weight)) != 0) continue;
        pd_weight_add(&known->weight, row->weight);
        return;
    }
    pd_hash_index_add(index, &probe, (uint32_t)totals->rows.count++);
    PD_LAST(&totals->rows) = *row; /* add_batch has reserved it */
}

static void add_batch(pd_context *cx, pd_totals *totals, pd_hash_index *index, const pd_row *batch,
                      size_t count) {
    if (!pd_hash_index_reserve(cx, index, count) || !PD_RESERVE(cx, &totals->rows, count)) return;
    uint32_t hashes[PD_BATCH];
    for (size_t i = 0; i < count; i++) {
        const pd_row *row = &batch[i];
        hashes[i] = (uint32_t)pd_hash_pair(cx->options.seed,
                                           (uint64_t)row->stack.callers << 32 | row->stack.leaf,
                                           (uint64_t)row->event << 32 | row->thread);
        pd_hash_index_prefetch(index, hashes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t likely = pd_hash_index_first(index, hashes[i]);
        if (likely != PD_NONE) pd_prefetch(&PD_AT(&totals->rows, likely).weight);
    }
    for (size_t i = 0; i < count; i++) add_row(totals, index, &batch[i], hashes[i]);
}

/* Gives the count, which is below PD_BATCH only at the end. */
static size_t read_batch(pd_profile *profile, pd_thread_grain grain, pd_row *batch) {
    const pd_machine *machine = &profile->timeline.machine;
    for (size_t count = 0; count < PD_BATCH; count++) {
        pd_row *row = &batch[count];
        const pd_timed_sample *timed = pd_profile_next(profile, &row->stack);
        if (!timed) return count;
        row->event = timed->entry.event;
        row->thread = grain == PD_THREADS_APART ? timed->named_thread
                      : grain == PD_THREADS_BY_NAME
                          ? machine->named_threads.items[timed->named_thread].name
                          : 0;
        row->weight = (pd_weight){1, timed->entry.as.sample.period};
    }
    return PD_BATCH;
}

/* As in perf report, a thread's first name also goes to the samples that came before it. */
static void name_in_hindsight(pd_totals *totals, const pd_machine *machine, pd_thread_grain grain) {
    if (grain == PD_THREADS_TOGETHER) return;
    const pd_named_thread *named_threads = machine->named_threads.items;
    bool apart = grain == PD_THREADS_APART;
    for (size_t i = 0; i < totals->rows.count && machine->named_later.count; i++) {
        uint32_t *thread = &totals->rows.items[i].thread;
        uint32_t later =
            pd_table_get(&machine->named_later, 0, apart ? named_threads[*thread].name : *thread);
        if (later != PD_NONE) *thread = apart ? later : named_threads[later].name;
    }
}

static bool add_up_events(pd_totals *totals, const pd_profile *profile) {
    const pd_recording *recording = pd_reader_recording(profile->reader);
    if (!pd_list_events(profile->cx, &totals->events, recording)) return false;
    for (size_t i = 0; i < totals->rows.count; i++) {
        const pd_row *row = &totals->rows.items[i];
        pd_weight_add(&PD_AT(&totals->events, row->event).weight, row->weight);
    }
    if (!pd_merge_hybrid_events(profile->cx, &totals->events, recording)) return false;
    for (size_t i = 0; i < totals->rows.count && totals->events.count > 1; i++) {
        pd_row *row = &totals->rows.items[i];
        row->event = PD_AT(&totals->events, row->event).merged_into;
    }
    totals->busiest_event = pd_busiest_event(&totals->events);
    return true;
}

bool pd_totals_collect(pd_totals *totals, pd_profile *profile, pd_thread_grain grain) {
    *totals = (pd_totals){.busiest_event = PD_NONE};
    pd_hash_index index = {0};
    for (size_t count = PD_BATCH; count == PD_BATCH;) {
        pd_row batch[PD_BATCH];
        count = read_batch(profile, grain, batch);
        add_batch(profile->cx, totals, &index, batch, count);
    }
    pd_hash_index_release(profile->cx, &index);
    pd_profile_finish(profile);
    if (profile->cx->stopped) return false;
    name_in_hindsight(totals, &profile->timeline.machine, grain);
    return add_up_events(totals, profile);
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
