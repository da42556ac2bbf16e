#include "timeline/intake.h"

#include "common/cursor.h"
#include "timeline/clock.h"

enum { ATTR_INHERIT = 1 << 1, KSYMBOL_GONE = 1 };

static pd_cursor over_host_words(pd_bytes words) {
    return pd_cursor_over(words, PD_HOST_BIG_ENDIAN);
}

static void add_word(pd_intake *intake, uint64_t word) {
    PD_IGNORE(pd_buffer_add(intake->cx, &intake->words, pd_bytes_at(&word, sizeof word)));
}

static pd_bytes in_host_order(pd_intake *intake, pd_words words) {
    pd_cursor c = pd_cursor_over_words(words);
    if (words.big_endian == PD_HOST_BIG_ENDIAN) return pd_rest(&c);
    PD_CLEAR(&intake->words);
    while (c.left) add_word(intake, pd_u64(&c));
    return pd_buffer_bytes(&intake->words);
}

/* The kernel's frames from the callchain, then the user's from the hardware's call stack. */
static pd_bytes with_branch_stack(pd_intake *intake, const pd_sample *sample) {
    PD_CLEAR(&intake->words);
    for (pd_cursor c = pd_cursor_over_words(sample->callchain); c.left;) {
        uint64_t word = pd_u64(&c);
        if (word == PD_CONTEXT_USER || word == PD_CONTEXT_USER_DEFERRED) break;
        add_word(intake, word);
    }
    add_word(intake, PD_CONTEXT_USER);
    add_word(intake, pd_branch_at(&sample->branches, 0).to);
    for (size_t i = 0; i < sample->branches.count; i++)
        add_word(intake, pd_branch_at(&sample->branches, i).from);
    return pd_buffer_bytes(&intake->words);
}

/* Stores the innermost address in `entry`, and returns the callers. The innermost address varies
 * far more than its callers do, so keeping it apart leaves several times fewer callchains to store
 * and to name. */
static inline pd_callchain_key split_stack(const pd_intake *intake, pd_entry *entry,
                                           pd_bytes words) {
    pd_cpumode mode = entry->mode;
    for (pd_cursor c = over_host_words(words); c.left;) {
        pd_bytes from_here = pd_rest(&c);
        uint64_t word = pd_u64(&c);
        if (word >= PD_CONTEXT_FIRST) {
            mode = pd_mode_after(word);
            continue;
        }
        if (intake->depth == PD_DEPTH_CHAIN || !entry->as.sample.address) {
            entry->as.sample.address = word;
            entry->mode = (uint8_t)mode;
        }
        return (pd_callchain_key){word == entry->as.sample.address ? pd_rest(&c) : from_here, mode};
    }
    return (pd_callchain_key){0};
}

static void set_callers(pd_intake *intake, pd_entry *entry, pd_callchain_key callers) {
    entry->as.sample.callers = pd_callchain_intern(intake->cx, &intake->callchains, callers);
    entry->memory += pd_callchain_memory(callers);
}

static bool ends_in_cookie(pd_bytes words) {
    pd_cursor c = pd_after(over_host_words(words), words.size - 16);
    return pd_u64(&c) == PD_CONTEXT_USER_DEFERRED;
}

void pd_intake_join(pd_intake *intake, pd_entry *sample, const pd_entry *frames) {
    const pd_callchain *kernel_part =
        pd_callchain_at(&intake->callchains, sample->as.sample.callers);
    PD_ASSERT(kernel_part->count >= 2); /* it ends in a marker and a cookie */
    pd_buffer *words = &intake->words;
    PD_CLEAR(words);
    PD_IGNORE(pd_buffer_add(intake->cx, words,
                            pd_bytes_at(kernel_part->words, (kernel_part->count - 1) * 8u)));
    if (frames && frames->as.sample.address == kernel_part->words[kernel_part->count - 1] &&
        pd_has_callchain(frames))
        PD_IGNORE(pd_buffer_add(
            intake->cx, words,
            pd_callchain_words(pd_callchain_at(&intake->callchains, frames->as.sample.callers))));
    sample->kind = PD_ENTRY_SAMPLE;
    set_callers(intake, sample, split_stack(intake, sample, pd_buffer_bytes(words)));
}

/* simpleperf and hiperf unwind as they record, and may keep the stack bytes as well. */
static bool has_user_frames(pd_bytes words) {
    for (pd_cursor c = over_host_words(words); c.left;)
        if (pd_mode_after(pd_u64(&c)) == PD_CPUMODE_USER) return c.left > 0;
    return false;
}

/* Returns the copy. The caller has made sure that it fits. */
static inline pd_bytes copy_to(pd_byte_writer *w, pd_bytes bytes) {
    pd_bytes copy = pd_bytes_at(w->buffer + w->used, bytes.size);
    pd_write_bytes(w, bytes);
    PD_ASSERT(!w->failed);
    return copy;
}

/* The same, with a red zone after the copy. ASan can only end one at a multiple of 8. */
static pd_bytes copy_apart(pd_byte_writer *w, pd_bytes bytes) {
    pd_bytes copy = copy_to(w, bytes);
    size_t zone = PD_RED_ZONE - copy.size % 8 * PD_ASAN;
    pd_write_zeros(w, zone);
    pd_poison(copy.data + copy.size, zone);
    return copy;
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

static void set_payload(pd_intake *intake, pd_entry *entry, const pd_sample *sample, bool raw,
                        bool unwinds) {
    pd_payload parts = {.users = 1};
    if (intake->depth != PD_DEPTH_ADDRESS) parts.link_register = link_register_of(sample);
    if (raw) parts.raw = sample->raw;
    if (unwinds) {
        parts.registers = sample->user_registers;
        parts.stack = sample->user_stack;
    }
    pd_bytes values = pd_bytes_at(parts.registers.values.data, parts.registers.values.count * 8);
    size_t size = sizeof parts + parts.raw.size + parts.stack.size + values.size;
    size_t red_zones = 3 * (size_t)PD_RED_ZONE;
    pd_payload *payload = pd_resize(intake->cx, NULL, size + red_zones, 1);
    if (!payload) return;
    pd_byte_writer w = pd_byte_writer_over(payload + 1, size + red_zones - sizeof parts);
    parts.registers.values.data = copy_apart(&w, values).data;
    parts.stack = copy_apart(&w, parts.stack);
    parts.raw = copy_apart(&w, parts.raw);
    *payload = parts;
    entry->as.sample.payload = payload;
    entry->memory += (uint32_t)size;
}

/* Fills in the sample's stack and payload, and returns its callers. */
static inline pd_callchain_key set_details(pd_intake *intake, pd_entry *entry,
                                           const pd_record *record) {
    const pd_sample *sample = &record->sample;
    const pd_attr *attr = &record->event->attr;
    bool branches = sample->branches.count && attr->branch_sample_type & PD_BRANCH_CALL_STACK;
    pd_bytes words =
        branches ? with_branch_stack(intake, sample) : in_host_order(intake, sample->callchain);
    bool raw = intake->keeps_raw && attr->type == PD_TYPE_TRACEPOINT;
    bool unwinds = sample->user_stack.size && sample->user_registers.abi &&
                   !intake->skips_unwinding && !has_user_frames(words);
    if (raw || unwinds || (words.size && link_register_of(sample)))
        set_payload(intake, entry, sample, raw, unwinds);
    if (!ends_in_cookie(words)) return split_stack(intake, entry, words);
    entry->kind = PD_ENTRY_DEFERRED_SAMPLE;
    return (pd_callchain_key){words, entry->mode};
}

void pd_intake_flush(pd_intake *intake) {
    uint32_t callchains[PD_BATCH];
    size_t count = intake->batch_count;
    intake->batch_count = intake->batch_size = 0;
    if (!pd_callchains_intern(intake->cx, &intake->callchains, intake->keys, count, callchains))
        return;
    for (size_t i = 0; i < count; i++)
        PD_AT(&intake->queue.entries, intake->batch[i]).as.sample.callers = callchains[i];
}

/* Without sample_id_all only samples have times, and file order is the best there is. */
static inline bool has_place_in_time(const pd_record *record) {
    return pd_is_time(record->sample_id.time) && record->event &&
           record->event->attr.flags & PD_ATTR_SAMPLE_ID_ALL;
}

void pd_intake_start_pass(pd_intake *intake, const pd_reader *reader, uint64_t from) {
    intake->reader = reader;
    intake->wanted_from = from;
    intake->wanted_until = intake->oldest_postponed = UINT64_MAX;
    intake->is_partial = from != 0;
    for (size_t i = 0; i < intake->counted.count; i++) PD_AT(&intake->counted, i) = 0;
}

static void discard(pd_intake *intake, const pd_entry *entry) {
    if (entry->kind <= PD_ENTRY_DEFERRED_SAMPLE)
        pd_payload_drop(intake->cx, entry->as.sample.payload);
}

void pd_intake_postpone_after(pd_intake *intake, uint64_t time) {
    pd_intake_flush(intake);
    pd_queue *queue = &intake->queue;
    size_t kept = 0;
    for (size_t i = 0; i < queue->entries.count; i++) {
        pd_entry entry = PD_AT(&queue->entries, i);
        if (entry.time <= time) {
            PD_AT(&queue->entries, kept++) = entry;
            continue;
        }
        queue->memory -= entry.memory;
        pd_intake_note_postponed(intake, entry.time);
        discard(intake, &entry);
    }
    if (kept == queue->entries.count) return;
    PD_TRUNCATE(&queue->entries, kept);
    pd_queue_forget_runs(queue);
    intake->wanted_until = time;
    intake->is_partial = true;
}

/* Records with no time belong to the first pass. */
static bool belongs_to_this_pass(pd_intake *intake, const pd_record *record) {
    if (!has_place_in_time(record)) return intake->wanted_from == 0;
    uint64_t time = record->sample_id.time;
    if (time > intake->wanted_until) pd_intake_note_postponed(intake, time);
    return time >= intake->wanted_from && time <= intake->wanted_until;
}

static void enqueue(pd_intake *intake, const pd_record *record, const pd_entry *entry) {
    if (!belongs_to_this_pass(intake, record)) {
        discard(intake, entry);
        return;
    }
    pd_entry *slot = pd_queue_next_slot(intake->cx, &intake->queue);
    if (!slot || intake->cx->stopped) return; /* the entry may lack a part */
    if (has_place_in_time(record)) {
        *slot = *entry;
        pd_queue_push(&intake->queue);
    } else {
        PD_IGNORE(PD_APPEND(intake->cx, &intake->ready, *entry));
    }
}

/* A fast path that queues the sample where it was built, and looks up its callchain later, in a
 * batch. Returns false if it does not apply. */
static inline bool queue_in_place(pd_intake *intake, const pd_record *record, pd_entry *entry,
                                  pd_callchain_key callers) {
    if (callers.words.size > sizeof intake->batch_words - intake->batch_size ||
        !has_place_in_time(record) || intake->cx->options.no_fast_paths)
        return false;
    entry->memory += pd_callchain_memory(callers);
    pd_queue_push(&intake->queue);
    if (!callers.words.size) return true;
    pd_byte_writer w = pd_byte_writer_over(intake->batch_words + intake->batch_size,
                                           sizeof intake->batch_words - intake->batch_size);
    intake->batch_size += callers.words.size;
    intake->keys[intake->batch_count] =
        (pd_callchain_key){copy_to(&w, callers.words), callers.mode};
    intake->batch[intake->batch_count] = intake->queue.entries.count - 1;
    if (++intake->batch_count == PD_BATCH) pd_intake_flush(intake);
    return true;
}

/* How far a counter has come since it was last read. */
static uint64_t advance(pd_intake *intake, pd_counter counter, uint32_t thread) {
    uint32_t number = pd_table_get(&intake->counter_numbers, thread, counter.id);
    if (number == PD_NONE) {
        number = (uint32_t)intake->counted.count;
        if (!PD_PUSH(intake->cx, &intake->counted) ||
            !pd_table_put(intake->cx, &intake->counter_numbers, thread, counter.id, number))
            return 0;
    }
    uint64_t before = PD_AT(&intake->counted, number);
    PD_AT(&intake->counted, number) = counter.value;
    return counter.value >= before ? counter.value - before : counter.value;
}

static void add_to_counter_total(pd_intake *intake, uint32_t event, uint64_t count) {
    if (!PD_EXTEND(intake->cx, &intake->counter_totals, (size_t)event + 1)) return;
    pd_counter_total *total = &PD_AT(&intake->counter_totals, event);
    total->samples++;
    total->count = pd_add_capped(total->count, count);
}

/* One sample for each member of the group whose counter has moved. */
static void enqueue_members(pd_intake *intake, const pd_record *record, pd_entry entry) {
    const pd_read_values *values = &record->sample.read;
    uint32_t thread = record->event->attr.flags & ATTR_INHERIT ? (uint32_t)entry.tid : 0;
    for (size_t i = 0; i < values->count; i++) {
        pd_counter counter = pd_counter_at(values, i);
        const pd_event *member = pd_event_of_id(intake->reader, counter.id);
        if (!member) continue;
        entry.event = (uint16_t)member->index;
        entry.as.sample.period = advance(intake, counter, thread);
        if (!entry.as.sample.period) continue;
        if (intake->wanted_from == 0)
            add_to_counter_total(intake, member->index, entry.as.sample.period);
        if (entry.as.sample.payload) entry.as.sample.payload->users++;
        enqueue(intake, record, &entry);
    }
    pd_payload_drop(intake->cx, entry.as.sample.payload);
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

static void take_sample(pd_intake *intake, const pd_record *record) {
    /* Every pass follows the counters, since a member's period is the step from its last value. */
    bool counters = record->sample.read.format & PD_READ_ID;
    bool wanted = !PD_UNLIKELY(intake->is_partial) || belongs_to_this_pass(intake, record);
    if (!wanted && !counters) return;
    pd_entry *entry = pd_queue_next_slot(intake->cx, &intake->queue);
    if (!entry) return;
    const pd_sample_id *id = &record->sample_id;
    /* The members are set one by one, because copying a whole entry would have to wait for the
     * stores that built it. */
    entry->time = id->time;
    entry->pid = id->pid;
    entry->tid = id->tid;
    entry->memory = PD_ENTRY_MEMORY;
    entry->kind = PD_ENTRY_SAMPLE;
    entry->mode = record->misc & PD_MISC_CPUMODE;
    entry->event = (uint16_t)record->event->index;
    entry->as.sample.address = record->sample.ip;
    entry->as.sample.period = record->sample.period;
    entry->as.sample.payload = NULL;
    entry->as.sample.callers = PD_NONE;
    entry->as.sample.cpu = id->cpu;
    pd_callchain_key callers = {0};
    if (wanted && intake->depth != PD_DEPTH_ADDRESS)
        callers = set_details(intake, entry, record);
    else if (wanted && intake->keeps_raw && record->event->attr.type == PD_TYPE_TRACEPOINT)
        set_payload(intake, entry, &record->sample, true, false);
    if (!counters && queue_in_place(intake, record, entry, callers)) return;

    pd_entry sample = *entry;
    if (callers.words.size) set_callers(intake, &sample, callers);
    if (counters)
        enqueue_members(intake, record, sample);
    else
        enqueue(intake, record, &sample);
}

static __attribute__((noinline)) void take_off_cpu_sample(pd_intake *intake,
                                                          const pd_record *record) {
    bool big_endian = pd_reader_recording(intake->reader)->big_endian;
    pd_record ordinary = pd_off_cpu_sample(&intake->known_threads, record, big_endian);
    take_sample(intake, &ordinary);
}

static void take_user_frames(pd_intake *intake, const pd_record *record) {
    const pd_sample_id *id = &record->sample_id;
    pd_entry entry = entry_for(record, PD_ENTRY_USER_FRAMES, id->pid, id->tid);
    entry.as.sample.address = record->as.deferred.cookie;
    pd_bytes words = in_host_order(intake, record->as.deferred.callchain);
    set_callers(intake, &entry, (pd_callchain_key){words, PD_CPUMODE_USER});
    enqueue(intake, record, &entry);
}

static void take_mmap(pd_intake *intake, const pd_record *record) {
    pd_entry entry = entry_for(record, PD_ENTRY_MAP, record->as.mmap.pid, record->as.mmap.tid);
    entry.as.map = pd_map_of_mmap(intake->cx, &intake->machine->images, record);
    if (entry.as.map.start < entry.as.map.end) enqueue(intake, record, &entry);
}

static void take_ksymbol(pd_intake *intake, const pd_record *record) {
    bool gone = record->as.ksymbol.flags & KSYMBOL_GONE;
    pd_entry entry = entry_for(record, gone ? PD_ENTRY_KSYMBOL_GONE : PD_ENTRY_MAP, -1, -1);
    entry.mode = PD_CPUMODE_KERNEL;
    entry.as.map = pd_map_of_ksymbol(intake->cx, &intake->machine->images, &record->as.ksymbol);
    if (gone || entry.as.map.start < entry.as.map.end) enqueue(intake, record, &entry);
}

static void take_comm(pd_intake *intake, const pd_record *record) {
    pd_entry entry = entry_for(record, PD_ENTRY_COMM, record->as.comm.pid, record->as.comm.tid);
    pd_note_thread(intake->cx, &intake->known_threads, entry.pid, entry.tid);
    pd_bytes name = record->as.comm.name;
    entry.as.comm.is_exec = record->misc & PD_MISC_COMM_EXEC;
    entry.as.comm.name = name.size ? pd_intern(intake->cx, &intake->machine->names, name) : PD_NONE;
    enqueue(intake, record, &entry);
}

static void take_fork(pd_intake *intake, const pd_record *record) {
    const pd_task *task = &record->as.task;
    pd_entry entry = entry_for(record, PD_ENTRY_FORK, task->pid, task->tid);
    pd_note_thread(intake->cx, &intake->known_threads, task->pid, task->tid);
    entry.as.fork.ppid = task->ppid;
    entry.as.fork.ptid = task->ptid;
    entry.as.fork.synthesized = record->misc & PD_MISC_FORK_SYNTHESIZED;
    enqueue(intake, record, &entry);
}

static void take_switch(pd_intake *intake, const pd_record *record) {
    if (!intake->takes_switches || !has_place_in_time(record)) return;
    const pd_sample_id *id = &record->sample_id;
    pd_entry_kind kind =
        record->misc & PD_MISC_SWITCH_OUT ? PD_ENTRY_SWITCH_OUT : PD_ENTRY_SWITCH_IN;
    pd_entry entry =
        record->type == PD_RECORD_EXIT
            ? entry_for(record, PD_ENTRY_EXIT, record->as.task.pid, record->as.task.tid)
            : entry_for(record, kind, id->pid, id->tid);
    enqueue(intake, record, &entry);
}

/* EXIT removes no thread: samples can follow it, and a thread is kept until its tid is used again.
 */
void pd_intake_record(pd_intake *intake, const pd_record *record) {
    if (record->type == PD_RECORD_SAMPLE) {
        if (!record->event) return;
        if (PD_UNLIKELY(pd_has_raw_off_cpu(record)))
            take_off_cpu_sample(intake, record);
        else
            take_sample(intake, record);
        return;
    }
    switch (record->type) {
    case PD_RECORD_MMAP:
    case PD_RECORD_MMAP2: take_mmap(intake, record); break;
    case PD_RECORD_KSYMBOL: take_ksymbol(intake, record); break;
    case PD_RECORD_COMM: take_comm(intake, record); break;
    case PD_RECORD_FORK: take_fork(intake, record); break;
    case PD_RECORD_EXIT:
    case PD_RECORD_SWITCH:
    case PD_RECORD_SWITCH_CPU_WIDE: take_switch(intake, record); break;
    case PD_RECORD_CALLCHAIN_DEFERRED: take_user_frames(intake, record); break;
    default: break;
    }
}
