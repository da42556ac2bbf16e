#include "timeline/sorter.h"

enum {
    FIRST_PASS_CAPACITY = PD_OR_TINY(256 << 20, 2048),
    SMALLEST_ROUND = PD_OR_TINY(2 << 20, 1024), /* in bytes; small enough to stay in the cache */
    TURN_RECORDS = PD_OR_TINY(128, 5),          /* a part's turn ends at this many records, */
    TURN_MEMORY = PD_OR_TINY(128 << 10, 512),   /* or at this many bytes */
    LONG_QUEUE = PD_OR_TINY(1 << 16, 4)
};

/* The queue numbers its entries with 32 bits. */
#define LARGEST_CAPACITY PD_OR_TINY(UINT64_C(64) << 30, 32 << 10)

static bool is_single_file(const pd_sorter *sorter) {
    return pd_reader_part_count(sorter->passes->first_reader) == 1;
}

/* A file gets a small queue at first: if that is not enough, a second pass often needs still less.
 * Otherwise the queue may take half of the memory that the parts' buffers leave. */
static void set_capacity(pd_sorter *sorter) {
    uint64_t memory = sorter->cx->options.limits.max_memory;
    if (pd_is_first_pass(sorter->passes) && is_single_file(sorter) &&
        pd_reader_can_restart(sorter->passes->first_reader))
        sorter->capacity = pd_min(FIRST_PASS_CAPACITY, memory / 8);
    else
        sorter->capacity =
            pd_min(LARGEST_CAPACITY, (memory - pd_min(memory, sorter->parts.buffer_bytes)) / 2);
}

pd_sorter pd_sorter_over(pd_queueing *queueing, pd_observer observer) {
    pd_sorter sorter = {.cx = queueing->cx,
                        .queueing = queueing,
                        .observer = observer,
                        .passes = &queueing->passes};
    set_capacity(&sorter);
    return sorter;
}

void pd_sorter_report_late_entry(const pd_sorter *sorter) {
    pd_context *cx = sorter->cx;
    if (sorter->overflowed)
        pd_report(cx, PD_CODE_OUT_OF_ORDER, cx->reached,
                  "the stream is too far out of time order to be sorted within the memory limit, "
                  "so some samples may have the wrong thread name or module; save it to a file "
                  "first, which can be sorted at any size");
    else
        pd_report(cx, PD_CODE_OUT_OF_ORDER, cx->reached,
                  "some records come later in the recording than their times allow, so samples "
                  "near them may be out of order, or have the wrong thread name or module");
}

bool pd_sorter_pop_batch(pd_sorter *sorter) {
    pd_queueing *queueing = sorter->queueing;
    size_t most = sorter->cx->options.no_fast_paths ? 1 : PD_BATCH;
    size_t count = pd_queue_pop(&queueing->queue, sorter->due, most);
    for (const pd_entry *entry = sorter->due; entry < sorter->due + count; entry++) {
        if (pd_has_callchain(entry))
            pd_prefetch(pd_callchain_at(&queueing->callchains, entry->as.sample.callers));
        if (PD_UNLIKELY(queueing->parts.raw) && pd_is_sample(entry))
            pd_payload_prefetch(entry->as.sample.payload);
    }
    sorter->next_due = 0;
    sorter->due_count = count;
    return count > 0;
}

static void drain(pd_sorter *sorter, uint64_t until, uint64_t keep) {
    pd_queueing_flush(sorter->queueing);
    pd_queue_start_draining(sorter->cx, &sorter->queueing->queue, until, keep);
    sorter->records_at_drain = sorter->passes->records_read;
    sorter->round_memory = 0;
}

/* No entry older than this is still to be handed out. A later pass takes nothing before its first
 * time, so the entries that have exactly that time are in order already. */
static uint64_t due_time(const pd_sorter *sorter) {
    return pd_max(sorter->top_time, sorter->passes->from);
}

static void shrink_queue(pd_sorter *sorter) {
    if (!pd_reader_can_restart(sorter->passes->first_reader)) {
        sorter->overflowed = true;
        drain(sorter, 0, sorter->capacity / 2);
        return;
    }
    bool only_notes_times = pd_is_first_pass(sorter->passes) && is_single_file(sorter);
    uint64_t last_kept = only_notes_times ? 0 : pd_queue_median_time(&sorter->queueing->queue) - 1;
    pd_queueing_postpone_after(sorter->queueing, pd_max(last_kept, due_time(sorter)));
    drain(sorter, due_time(sorter), UINT64_MAX);
}

/* The records must lie in one block. */
static inline void note_records(pd_context *cx, pd_passes *passes, size_t count, uint64_t oldest) {
    if (pd_is_time(oldest)) passes->oldest_in_block = pd_min(passes->oldest_in_block, oldest);
    passes->records_read += count;
    if (PD_UNLIKELY(passes->records_read % PD_RECORDS_PER_BLOCK == 0))
        pd_passes_end_block(cx, passes);
}

/* Returns false when entries have become due, and reading should pause. */
static inline bool can_read_on(pd_sorter *sorter) {
    if (PD_UNLIKELY(sorter->queueing->queue.memory > sorter->capacity)) {
        shrink_queue(sorter);
        return false;
    }
    return sorter->queueing->ready.count == 0;
}

/* Returns what can_read_on does. */
static inline bool take(pd_sorter *sorter, const pd_record *record) {
    if (PD_UNLIKELY(record->type != PD_RECORD_SAMPLE) && pd_is_first_pass(sorter->passes))
        sorter->observer.observe(sorter->observer.context, record);
    note_records(sorter->cx, sorter->passes, 1, record->sample_id.time);
    pd_queueing_record(sorter->queueing, record);
    return can_read_on(sorter);
}

static void note_times(pd_sorter *sorter, pd_clock *clock, const pd_sample_batch *batch) {
    pd_passes *passes = sorter->passes;
    pd_clock copy = *clock; /* which can stay in registers */
    uint64_t oldest = UINT64_MAX;
    for (size_t i = 0; i < batch->count; i++) {
        pd_clock_note(&copy, batch->samples[i].time);
        oldest = pd_min(oldest, batch->samples[i].time);
    }
    *clock = copy;
    note_records(sorter->cx, passes, batch->count, oldest);
}

/* Takes the samples that follow `last` in batches, as far as that is possible, and returns how
 * many. It stops at `most` samples, or once the queue's memory has reached `full`. It stops where
 * `take` would find the queue over its capacity too, since a stream's result depends on that place.
 */
static uint64_t take_batches(pd_sorter *sorter, const pd_record *last, uint32_t part,
                             pd_clock *clock, uint64_t most, uint64_t full) {
    pd_passes *passes = sorter->passes;
    if (last->type != PD_RECORD_SAMPLE || !pd_queueing_takes_batches(sorter->queueing)) return 0;
    uint64_t taken = 0;
    for (pd_sample_batch batch;;) {
        size_t in_block = (size_t)(passes->records_read % PD_RECORDS_PER_BLOCK);
        size_t wanted = pd_clamp(most - taken, PD_RECORDS_PER_BLOCK - in_block);
        if (!pd_peek_samples(passes->reader, part, wanted, &batch)) return taken;
        size_t found = batch.count;
        pd_queueing_batch(sorter->queueing, &batch, pd_min(full, sorter->capacity + 1));
        pd_pass_samples(passes->reader, part, &batch);
        if (batch.count) note_times(sorter, clock, &batch);
        taken += batch.count;
        if (batch.count < found) return taken;
    }
}

static void end_pass(pd_sorter *sorter, bool reached_end) {
    pd_passes_end(sorter->cx, sorter->passes, reached_end);
    drain(sorter, UINT64_MAX, 0);
    sorter->pass_ended = true;
    sorter->ended = sorter->passes->oldest_postponed == UINT64_MAX;
}

static void start_next_pass(pd_sorter *sorter) {
    if (!pd_passes_restart(sorter->cx, sorter->passes)) {
        sorter->ended = true;
        return;
    }
    pd_counters_rewind(&sorter->queueing->counters);
    sorter->in_parts = sorter->pass_ended = false;
    sorter->safe_time = sorter->records_at_drain = 0;
    set_capacity(sorter);
}

/* Each draining walks the whole queue, so one is due only when the queue has grown by a quarter. */
static bool has_grown_by_a_round(pd_sorter *sorter) {
    uint64_t memory = sorter->queueing->queue.memory;
    if (!sorter->round_memory)
        sorter->round_memory = memory + memory / 4 + pd_min(SMALLEST_ROUND, sorter->capacity / 64);
    return memory > sorter->round_memory;
}

/* A round holds nothing older than the newest record of the round before the last. A long queue is
 * not walked for the sake of a few new records. False when entries have become due. */
static bool end_recorded_round(pd_sorter *sorter) {
    uint64_t until = sorter->safe_time;
    sorter->safe_time = sorter->round.reached;
    sorter->round.reached = 0;
    uint64_t new_records = sorter->passes->records_read - sorter->records_at_drain;
    if (sorter->queueing->queue.entries.count > LONG_QUEUE + 64 * new_records) return true;
    drain(sorter, until, UINT64_MAX);
    return false;
}

static void end_main_file(pd_sorter *sorter) {
    sorter->in_parts = pd_parts_open(sorter->cx, &sorter->parts, sorter->passes->reader);
}

static void read_main_file(pd_sorter *sorter) {
    bool has_rounds = is_single_file(sorter);
    for (const pd_record *record; (record = pd_next_in_part(sorter->passes->reader, 0));) {
        pd_clock_note(&sorter->round, record->sample_id.time);
        if (!take(sorter, record)) return;
        if (take_batches(sorter, record, 0, &sorter->round, UINT64_MAX, UINT64_MAX) &&
            !can_read_on(sorter))
            return;
        if (PD_UNLIKELY(record->type == PD_RECORD_FINISHED_ROUND) && has_rounds &&
            !end_recorded_round(sorter))
            return;
    }
    end_main_file(sorter);
}

static void read_main_file_again(pd_sorter *sorter) {
    pd_passes *passes = sorter->passes;
    for (const pd_record *record; (record = pd_next_in_part(passes->reader, 0));) {
        uint64_t oldest = is_single_file(sorter) ? pd_passes_oldest_unread(passes) : 0;
        bool rest_is_unwanted = oldest > passes->until;
        if (rest_is_unwanted) pd_passes_postpone(passes, oldest);
        if (rest_is_unwanted || pd_passes_outran_first(passes)) {
            end_pass(sorter, false);
            return;
        }
        if (!take(sorter, record)) return;
        if (oldest && has_grown_by_a_round(sorter)) {
            drain(sorter, oldest, UINT64_MAX);
            return;
        }
    }
    end_main_file(sorter);
}

/* Returns false when entries have become due, and reading should pause. */
static bool take_turn(pd_sorter *sorter, pd_part *part) {
    pd_passes *passes = sorter->passes;
    uint64_t turn_end = sorter->queueing->queue.memory + TURN_MEMORY;
    for (uint64_t i = 0; i < TURN_RECORDS && sorter->queueing->queue.memory < turn_end; i++) {
        const pd_record *record = pd_parts_read(sorter->cx, &sorter->parts, part, passes->reader);
        if (!record) break;
        if (PD_UNLIKELY(!pd_is_first_pass(passes)) && pd_passes_outran_first(passes)) {
            end_pass(sorter, false);
            return false;
        }
        if (!take(sorter, record)) return false;
        uint64_t left = TURN_RECORDS - 1 - i;
        i += take_batches(sorter, record, part->index, &part->clock, left, turn_end);
        if (!can_read_on(sorter)) return false;
    }
    return true;
}

/* A ring buffer is not strictly in time order, so here too an entry waits for one more round. */
static void read_parts(pd_sorter *sorter) {
    for (pd_part *part; (part = pd_parts_choose(&sorter->parts));) {
        set_capacity(sorter);
        if (!sorter->parts.one_by_one && has_grown_by_a_round(sorter)) {
            drain(sorter, sorter->safe_time, UINT64_MAX);
            sorter->safe_time = part->clock.reached;
            return;
        }
        if (!take_turn(sorter, part)) return;
    }
    end_pass(sorter, true);
}

void pd_sorter_read(pd_sorter *sorter) {
    if (sorter->pass_ended)
        start_next_pass(sorter);
    else if (sorter->in_parts)
        read_parts(sorter);
    else if (pd_is_first_pass(sorter->passes))
        read_main_file(sorter);
    else
        read_main_file_again(sorter);
}
