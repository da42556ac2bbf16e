#include "timeline/queueing.h"

#include "common/cursor.h"
#include "timeline/clock.h"

enum { ATTR_INHERIT = 1 << 1, KSYMBOL_GONE = 1 };

static pd_cursor over_host_words(pd_bytes words) {
    return pd_cursor_over(words, PD_HOST_BIG_ENDIAN);
}

static void add_word(pd_queueing *queueing, uint64_t word) {
    PD_IGNORE(pd_buffer_add(queueing->cx, &queueing->words, pd_bytes_at(&word, sizeof word)));
}

static pd_bytes in_host_order(pd_queueing *queueing, pd_words words) {
    pd_cursor c = pd_cursor_over_words(words);
    if (words.big_endian == PD_HOST_BIG_ENDIAN) return pd_rest(&c);
    PD_CLEAR(&queueing->words);
    while (c.left) add_word(queueing, pd_u64(&c));
    return pd_buffer_bytes(&queueing->words);
}

/* The kernel's frames from the callchain, then the user's from the hardware's call stack. */
static pd_bytes with_branch_stack(pd_queueing *queueing, const pd_sample *sample) {
    PD_CLEAR(&queueing->words);
    for (pd_cursor c = pd_cursor_over_words(sample->callchain); c.left;) {
        uint64_t word = pd_u64(&c);
        if (word == PD_CONTEXT_USER || word == PD_CONTEXT_USER_DEFERRED) break;
        add_word(queueing, word);
    }
    add_word(queueing, PD_CONTEXT_USER);
    add_word(queueing, pd_branch_at(&sample->branches, 0).to);
    for (size_t i = 0; i < sample->branches.count; i++)
        add_word(queueing, pd_branch_at(&sample->branches, i).from);
    return pd_buffer_bytes(&queueing->words);
}

/* Stores the innermost address in `entry`, and returns the callers. The innermost address varies
 * far more than its callers do, so keeping it apart leaves several times fewer callchains to store
 * and to name. */
static inline pd_callchain_key split_stack(const pd_queueing *queueing, pd_entry *entry,
                                           pd_bytes words) {
    pd_cpumode mode = entry->mode;
    for (pd_cursor c = over_host_words(words); c.left;) {
        pd_bytes from_here = pd_rest(&c);
        uint64_t word = pd_u64(&c);
        if (word >= PD_CONTEXT_FIRST) {
            mode = pd_mode_after(word);
            continue;
        }
        if (queueing->parts.depth == PD_DEPTH_CHAIN || !entry->as.sample.address) {
            entry->as.sample.address = word;
            entry->mode = (uint8_t)mode;
        }
        return (pd_callchain_key){word == entry->as.sample.address ? pd_rest(&c) : from_here, mode};
    }
    return (pd_callchain_key){0};
}

static void set_callers(pd_queueing *queueing, pd_entry *entry, pd_callchain_key callers) {
    entry->as.sample.callers = pd_callchain_intern(queueing->cx, &queueing->callchains, callers);
    entry->memory += pd_callchain_memory(callers);
}

static bool ends_in_cookie(pd_bytes words) {
    pd_cursor c = pd_after(over_host_words(words), words.size - 16);
    return pd_u64(&c) == PD_CONTEXT_USER_DEFERRED;
}

void pd_queueing_join(pd_queueing *queueing, pd_entry *sample, const pd_entry *frames) {
    const pd_callchain *kernel_part =
        pd_callchain_at(&queueing->callchains, sample->as.sample.callers);
    PD_ASSERT(kernel_part->count >= 2); /* it ends in a marker and a cookie */
    pd_buffer *words = &queueing->words;
    PD_CLEAR(words);
    PD_IGNORE(pd_buffer_add(queueing->cx, words,
                            pd_bytes_at(kernel_part->words, (kernel_part->count - 1) * 8u)));
    if (frames && frames->as.sample.address == kernel_part->words[kernel_part->count - 1] &&
        pd_has_callchain(frames))
        PD_IGNORE(pd_buffer_add(
            queueing->cx, words,
            pd_callchain_words(pd_callchain_at(&queueing->callchains, frames->as.sample.callers))));
    sample->kind = PD_ENTRY_LATE_SAMPLE;
    set_callers(queueing, sample, split_stack(queueing, sample, pd_buffer_bytes(words)));
}

/* simpleperf and hiperf unwind as they record, and may keep the stack bytes as well. */
static bool has_user_frames(pd_bytes words) {
    for (pd_cursor c = over_host_words(words); c.left;)
        if (pd_mode_after(pd_u64(&c)) == PD_CPUMODE_USER) return c.left > 0;
    return false;
}

/* On aarch64, perf records it beside frame-pointer stacks. Returns 0 if it was not recorded so. */
static inline uint64_t link_register_of(const pd_sample *sample) {
    const uint64_t bit = UINT64_C(1) << 30;
    const pd_registers *registers = &sample->user_registers;
    if (!registers->abi || !(registers->mask & bit) || sample->user_stack.size) return 0;
    pd_cursor c = pd_after(pd_cursor_over_words(registers->values),
                           8 * (uint64_t)pd_count_bits(registers->mask & (bit - 1)));
    return pd_u64(&c);
}

static inline pd_callchain_key callers_in(const pd_queueing *queueing, pd_entry *entry,
                                          pd_bytes words) {
    if (!ends_in_cookie(words)) return split_stack(queueing, entry, words);
    entry->kind = PD_ENTRY_DEFERRED_SAMPLE;
    return (pd_callchain_key){words, entry->mode};
}

/* Fills in the sample's stack and payload, and returns its callers. */
static inline pd_callchain_key set_details(pd_queueing *queueing, pd_entry *entry,
                                           const pd_record *record) {
    const pd_sample *sample = &record->sample;
    const pd_attr *attr = &record->event->attr;
    bool has_stack = queueing->parts.depth != PD_DEPTH_ADDRESS;
    bool branches = sample->branches.count && attr->branch_sample_type & PD_BRANCH_CALL_STACK;
    pd_bytes words = !has_stack ? pd_string("")
                     : branches ? with_branch_stack(queueing, sample)
                                : in_host_order(queueing, sample->callchain);
    bool raw = queueing->parts.raw && attr->type == PD_TYPE_TRACEPOINT;
    bool unwinds = has_stack && sample->user_stack.size && sample->user_registers.abi &&
                   !queueing->parts.skips_unwinding && !has_user_frames(words);
    bool whole = queueing->parts.record || (sample->branches.count && queueing->parts.branches);
    if (unwinds || whole || (words.size && link_register_of(sample))) {
        pd_payload parts = {.link_register = has_stack ? link_register_of(sample) : 0};
        if (whole) parts.record = record->bytes;
        if (raw) parts.raw = sample->raw;
        if (unwinds) parts.registers = sample->user_registers;
        if (unwinds) parts.stack = sample->user_stack;
        entry->as.sample.payload = pd_payload_copy(queueing->cx, parts, &entry->memory);
    } else if (raw) {
        entry->as.sample.payload = pd_payload_of_raw(queueing->cx, &queueing->recent_payloads,
                                                     sample->raw, &entry->memory);
    }
    return callers_in(queueing, entry, words);
}

void pd_queueing_flush(pd_queueing *queueing) {
    uint32_t callchains[PD_BATCH];
    size_t count = queueing->batch_count;
    queueing->batch_count = queueing->batch_size = 0;
    if (!pd_callchains_intern(queueing->cx, &queueing->callchains, queueing->keys, count,
                              callchains))
        return;
    for (size_t i = 0; i < count; i++)
        PD_AT(&queueing->queue.entries, queueing->batch[i]).as.sample.callers = callchains[i];
}

/* Without sample_id_all only samples have times, and file order is the best there is. */
static inline bool has_place(const pd_event *event, uint64_t time) {
    return pd_is_time(time) && event && event->attr.flags & PD_ATTR_SAMPLE_ID_ALL;
}

static inline bool has_place_in_time(const pd_record *record) {
    return has_place(record->event, record->sample_id.time);
}

static void discard(pd_queueing *queueing, const pd_entry *entry) {
    if (pd_is_sample(entry)) pd_payload_drop(queueing->cx, entry->as.sample.payload);
    if (entry->kind == PD_ENTRY_RECORD) pd_payload_drop(queueing->cx, entry->as.record);
}

void pd_queueing_postpone_after(pd_queueing *queueing, uint64_t time) {
    pd_queueing_flush(queueing);
    pd_queue *queue = &queueing->queue;
    size_t kept = 0;
    for (size_t i = 0; i < queue->entries.count; i++) {
        pd_entry entry = PD_AT(&queue->entries, i);
        if (entry.time <= time) {
            PD_AT(&queue->entries, kept++) = entry;
            continue;
        }
        queue->memory -= entry.memory;
        pd_passes_postpone(&queueing->passes, entry.time);
        discard(queueing, &entry);
    }
    if (kept == queue->entries.count) return;
    PD_TRUNCATE(&queue->entries, kept);
    pd_queue_forget_runs(queue);
    queueing->passes.until = time;
    queueing->passes.is_partial = true;
}

static bool belongs_to_this_pass(pd_queueing *queueing, const pd_record *record) {
    return has_place_in_time(record) ? pd_passes_take(&queueing->passes, record->sample_id.time)
                                     : pd_is_first_pass(&queueing->passes);
}

static void enqueue(pd_queueing *queueing, const pd_record *record, const pd_entry *entry) {
    if (!belongs_to_this_pass(queueing, record)) {
        discard(queueing, entry);
        return;
    }
    pd_entry *slot = pd_queue_next_slots(queueing->cx, &queueing->queue, 1);
    if (!slot || queueing->cx->stopped) return; /* the entry may lack a part */
    if (has_place_in_time(record)) {
        *slot = *entry;
        pd_queue_push(&queueing->queue, 1);
    } else {
        PD_IGNORE(PD_APPEND(queueing->cx, &queueing->ready, *entry));
    }
}

/* A fast path for the samples that come one by one. It queues the sample where it was built, and
 * copies its callchain, to look that up later with others. Returns false if it does not apply. */
static inline bool queue_in_place(pd_queueing *queueing, const pd_record *record, pd_entry *entry,
                                  pd_callchain_key callers) {
    if (callers.words.size > sizeof queueing->batch_words - queueing->batch_size ||
        !has_place_in_time(record) || queueing->cx->options.no_fast_paths)
        return false;
    entry->memory += pd_callchain_memory(callers);
    pd_queue_push(&queueing->queue, 1);
    if (!callers.words.size) return true;
    uint8_t *copy = queueing->batch_words + queueing->batch_size;
    pd_copy_into(copy, sizeof queueing->batch_words - queueing->batch_size, callers.words);
    queueing->batch_size += callers.words.size;
    queueing->keys[queueing->batch_count] =
        (pd_callchain_key){pd_bytes_at(copy, callers.words.size), callers.mode};
    queueing->batch[queueing->batch_count] = queueing->queue.entries.count - 1;
    if (++queueing->batch_count == PD_BATCH) pd_queueing_flush(queueing);
    return true;
}

/* One sample for each member of the group whose counter has moved. */
static void enqueue_members(pd_queueing *queueing, const pd_record *record, pd_entry entry) {
    const pd_read_values *values = &record->sample.read;
    uint32_t thread = record->event->attr.flags & ATTR_INHERIT ? (uint32_t)entry.tid : 0;
    for (size_t i = 0; i < values->count; i++) {
        pd_counter counter = pd_counter_at(values, i);
        const pd_event *member = pd_event_of_id(queueing->passes.reader, counter.id);
        if (!member) continue;
        entry.event = (uint16_t)member->index;
        entry.as.sample.period =
            pd_counter_step(queueing->cx, &queueing->counters, counter, thread);
        if (!entry.as.sample.period) continue;
        if (pd_is_first_pass(&queueing->passes))
            pd_counter_add_to_total(queueing->cx, &queueing->counters, member->index,
                                    entry.as.sample.period);
        if (entry.as.sample.payload) entry.as.sample.payload->users++;
        enqueue(queueing, record, &entry);
    }
    pd_payload_drop(queueing->cx, entry.as.sample.payload);
}

static inline pd_entry entry_for(const pd_record *record, pd_entry_kind kind, int32_t pid,
                                 int32_t tid) {
    return (pd_entry){.time = record->sample_id.time,
                      .pid = pid,
                      .tid = tid,
                      .memory = PD_ENTRY_MEMORY,
                      .kind = (uint8_t)kind,
                      .mode = record->misc & PD_MISC_CPUMODE};
}

/* Makes the entry a sample with no callers and no payload yet. The members are set one by one,
 * because copying a whole entry would have to wait for the stores that built it. */
static inline void start_sample(pd_entry *entry, const pd_batched_sample *sample) {
    entry->time = sample->time;
    entry->pid = sample->pid;
    entry->tid = sample->tid;
    entry->memory = PD_ENTRY_MEMORY;
    entry->kind = PD_ENTRY_SAMPLE;
    entry->mode = sample->misc & PD_MISC_CPUMODE;
    entry->event = (uint16_t)sample->event->index;
    entry->as.sample.address = sample->ip;
    entry->as.sample.period = sample->period;
    entry->as.sample.payload = NULL;
    entry->as.sample.callers = PD_NONE;
    entry->as.sample.cpu = sample->cpu;
}

/* The entry is built in the queue's next slot, where most samples can stay. The others are copied
 * out again: once for each member of a group, or into the list of entries that have no time. */
static void take_sample(pd_queueing *queueing, const pd_record *record) {
    PD_ASSERT(record->event);
    /* Every pass follows the counters, since a member's period is the step from its last value. */
    bool counters = record->sample.read.format & PD_READ_ID;
    bool wanted =
        !PD_UNLIKELY(queueing->passes.is_partial) || belongs_to_this_pass(queueing, record);
    if (!wanted && !counters) return;
    pd_entry *entry = pd_queue_next_slots(queueing->cx, &queueing->queue, 1);
    if (!entry) return;
    const pd_sample_id *id = &record->sample_id;
    start_sample(entry, &(pd_batched_sample){.time = id->time,
                                             .ip = record->sample.ip,
                                             .period = record->sample.period,
                                             .pid = id->pid,
                                             .tid = id->tid,
                                             .cpu = id->cpu,
                                             .misc = record->misc,
                                             .event = record->event});
    pd_callchain_key callers =
        wanted ? set_details(queueing, entry, record) : (pd_callchain_key){0};
    if (!counters && queue_in_place(queueing, record, entry, callers)) return;

    pd_entry sample = *entry;
    if (callers.words.size) set_callers(queueing, &sample, callers);
    if (counters)
        enqueue_members(queueing, record, sample);
    else
        enqueue(queueing, record, &sample);
}

_Static_assert((int)PD_SAMPLE_BATCH <= PD_CALLCHAIN_BATCH, "a batch's chains are interned at once");

/* The callchains are looked up where they lie, in the reader's buffer. */
void pd_queueing_batch(pd_queueing *queueing, pd_sample_batch *batch, uint64_t full) {
    pd_queue *queue = &queueing->queue;
    pd_entry *entries = pd_queue_next_slots(queueing->cx, queue, batch->count);
    const bool has_stack = queueing->parts.depth != PD_DEPTH_ADDRESS;
    pd_callchain_key keys[PD_SAMPLE_BATCH];
    uint64_t memory = queue->memory;
    size_t count = 0;
    for (; entries && count < batch->count && memory < full; count++) {
        const pd_batched_sample *sample = &batch->samples[count];
        if (!has_place(sample->event, sample->time)) break;
        pd_entry *entry = &entries[count];
        start_sample(entry, sample);
        if (queueing->parts.raw && sample->event->attr.type == PD_TYPE_TRACEPOINT)
            entry->as.sample.payload = pd_payload_of_raw(queueing->cx, &queueing->recent_payloads,
                                                         sample->raw, &entry->memory);
        keys[count] =
            has_stack ? callers_in(queueing, entry, sample->callchain) : (pd_callchain_key){0};
        entry->memory += pd_callchain_memory(keys[count]);
        memory += entry->memory;
    }
    uint32_t callchains[PD_SAMPLE_BATCH];
    if (!pd_callchains_intern(queueing->cx, &queueing->callchains, keys, count, callchains))
        count = 0;
    for (size_t i = 0; i < count; i++) entries[i].as.sample.callers = callchains[i];
    pd_queue_push(queue, count);
    batch->count = count;
    for (size_t i = 0; i < count && queueing->feeds_producers; i++) {
        const pd_batched_sample *sample = &batch->samples[i];
        pd_extent_note(&queueing->extent,
                       &(pd_sample_id){.cpu = sample->cpu, .time = sample->time, .id = sample->id});
    }
}

static __attribute__((noinline)) void take_off_cpu_sample(pd_queueing *queueing,
                                                          const pd_record *record) {
    bool big_endian = pd_reader_recording(queueing->passes.reader)->big_endian;
    pd_record ordinary = pd_off_cpu_sample(&queueing->known_threads, record, big_endian);
    take_sample(queueing, &ordinary);
}

static void take_user_frames(pd_queueing *queueing, const pd_record *record) {
    const pd_sample_id *id = &record->sample_id;
    pd_entry entry = entry_for(record, PD_ENTRY_USER_FRAMES, id->pid, id->tid);
    entry.as.sample.address = record->as.deferred.cookie;
    pd_bytes words = in_host_order(queueing, record->as.deferred.callchain);
    set_callers(queueing, &entry, (pd_callchain_key){words, PD_CPUMODE_USER});
    enqueue(queueing, record, &entry);
}

static void take_mmap(pd_queueing *queueing, const pd_record *record) {
    pd_entry entry = entry_for(record, PD_ENTRY_MAP, record->as.mmap.pid, record->as.mmap.tid);
    entry.as.map = pd_map_of_mmap(queueing->cx, &queueing->processes->images, record);
    if (entry.as.map.start < entry.as.map.end) enqueue(queueing, record, &entry);
}

static void take_ksymbol(pd_queueing *queueing, const pd_record *record) {
    bool gone = record->as.ksymbol.flags & KSYMBOL_GONE;
    pd_entry entry = entry_for(record, gone ? PD_ENTRY_KSYMBOL_GONE : PD_ENTRY_MAP, -1, -1);
    entry.mode = PD_CPUMODE_KERNEL;
    entry.as.map =
        pd_map_of_ksymbol(queueing->cx, &queueing->processes->images, &record->as.ksymbol);
    if (gone || entry.as.map.start < entry.as.map.end) enqueue(queueing, record, &entry);
}

static void take_comm(pd_queueing *queueing, const pd_record *record) {
    pd_entry entry = entry_for(record, PD_ENTRY_COMM, record->as.comm.pid, record->as.comm.tid);
    pd_note_thread(queueing->cx, &queueing->known_threads, entry.pid, entry.tid);
    pd_bytes name = record->as.comm.name;
    entry.as.comm.is_exec = record->misc & PD_MISC_COMM_EXEC;
    entry.as.comm.name =
        name.size ? pd_intern(queueing->cx, &queueing->processes->names, name) : PD_NONE;
    enqueue(queueing, record, &entry);
}

static void take_fork(pd_queueing *queueing, const pd_record *record) {
    const pd_task *task = &record->as.task;
    pd_entry entry = entry_for(record, PD_ENTRY_FORK, task->pid, task->tid);
    pd_note_thread(queueing->cx, &queueing->known_threads, task->pid, task->tid);
    entry.as.fork.ppid = task->ppid;
    entry.as.fork.ptid = task->ptid;
    entry.as.fork.synthesized = record->misc & PD_MISC_FORK_SYNTHESIZED;
    enqueue(queueing, record, &entry);
}

static void take_switch(pd_queueing *queueing, const pd_record *record) {
    if (!queueing->feeds_producers || !has_place_in_time(record)) return;
    const pd_sample_id *id = &record->sample_id;
    pd_entry_kind kind =
        record->misc & PD_MISC_SWITCH_OUT ? PD_ENTRY_SWITCH_OUT : PD_ENTRY_SWITCH_IN;
    pd_entry entry =
        record->type == PD_RECORD_EXIT
            ? entry_for(record, PD_ENTRY_EXIT, record->as.task.pid, record->as.task.tid)
            : entry_for(record, kind, id->pid, id->tid);
    entry.as.context_switch.cpu = id->cpu;
    entry.as.context_switch.is_preempted = record->misc & PD_MISC_SWITCH_PREEMPTED;
    enqueue(queueing, record, &entry);
}

static void take_lost(pd_queueing *queueing, const pd_record *record) {
    pd_entry entry = entry_for(record, PD_ENTRY_LOST, -1, -1);
    if (queueing->feeds_producers && has_place_in_time(record)) enqueue(queueing, record, &entry);
}

/* A system-wide recording lists one thread, whose number is -1. */
static void take_thread_map(pd_queueing *queueing, const pd_record *record) {
    enum { NAME_SIZE = 16 };
    if (!queueing->feeds_producers) return;
    pd_cursor body = pd_record_body(queueing->passes.reader, record);
    for (uint64_t left = pd_u64(&body); left && body.left; left--) {
        pd_entry entry = entry_for(record, PD_ENTRY_ATTACHED, -1, (int32_t)pd_u64(&body));
        pd_skip(&body, NAME_SIZE);
        enqueue(queueing, record, &entry);
    }
}

static void take_cgroup(pd_queueing *queueing, const pd_record *record) {
    if (!queueing->parts.record) return;
    pd_cursor body = pd_record_body(queueing->passes.reader, record);
    uint64_t id = pd_u64(&body);
    pd_note_cgroup(queueing->processes, id, pd_take_string(&body));
}

static void take_whole(pd_queueing *queueing, const pd_record *record) {
    pd_entry entry = entry_for(record, PD_ENTRY_RECORD, -1, -1);
    entry.as.record =
        pd_payload_copy(queueing->cx, (pd_payload){.record = record->bytes}, &entry.memory);
    if (entry.as.record) enqueue(queueing, record, &entry);
}

/* EXIT removes no thread: samples can follow it, and a thread is kept until its tid is used again.
 */
void pd_queueing_record(pd_queueing *queueing, const pd_record *record) {
    if (PD_UNLIKELY(queueing->feeds_producers) && pd_is_first_pass(&queueing->passes))
        pd_extent_note(&queueing->extent, &record->sample_id);
    if (record->type == PD_RECORD_SAMPLE) {
        if (!record->event) return;
        if (PD_UNLIKELY(pd_has_raw_off_cpu(record)))
            take_off_cpu_sample(queueing, record);
        else
            take_sample(queueing, record);
        return;
    }
    switch (record->type) {
    case PD_RECORD_MMAP:
    case PD_RECORD_MMAP2: take_mmap(queueing, record); break;
    case PD_RECORD_KSYMBOL: take_ksymbol(queueing, record); break;
    case PD_RECORD_CGROUP: take_cgroup(queueing, record); break;
    case PD_RECORD_COMM: take_comm(queueing, record); break;
    case PD_RECORD_FORK: take_fork(queueing, record); break;
    case PD_RECORD_EXIT:
    case PD_RECORD_SWITCH:
    case PD_RECORD_SWITCH_CPU_WIDE: take_switch(queueing, record); break;
    case PD_RECORD_LOST: take_lost(queueing, record); break;
    case PD_RECORD_THREAD_MAP: take_thread_map(queueing, record); break;
    case PD_RECORD_CALLCHAIN_DEFERRED: take_user_frames(queueing, record); break;
    default: break;
    }
    if (record->type < 32 && queueing->shown_types >> record->type & 1)
        take_whole(queueing, record);
}
