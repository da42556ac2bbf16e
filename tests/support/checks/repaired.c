#include "support/checks/repaired.h"

#include "common/bytes.h"
#include "common/cursor.h"
#include "support/checks/require.h"
#include "support/host/reading.h"

enum {
    HEADER = 8,
    FLAGS_OF_OLD_PERF = 38,
    ATTR_OF_OLD_PERF = 128,
    NEAR_LARGEST_RECORD = 65000,
    LARGEST_RECORD = 65528,
    COUNTED_TYPES = 128
};

/* It must not move once it is open. */
typedef struct side {
    test_source source;
    test_heap heap;
    pd_reader *reader;
    size_t counts[COUNTED_TYPES]; /* of the records so far, by type */
} side;

typedef struct comparison {
    test_source input;
    const pd_options *options;
    side before, after;
} comparison;

static void open_side(side *s, test_source source, const pd_options *options) {
    *s = (side){.source = source};
    pd_memory memory = test_heap_memory(&s->heap);
    pd_input input = test_source_input(&s->source);
    s->reader = pd_open(&memory, &input, options);
}

static const pd_record *next_record(side *s) {
    const pd_record *record = pd_next(s->reader);
    if (record && record->type < COUNTED_TYPES) s->counts[record->type]++;
    return record;
}

static pd_bytes bytes_of(pd_words words) {
    return (pd_bytes){words.data, words.count * 8};
}

static bool same_words(pd_words a, pd_words b) {
    return tw_same(bytes_of(a), bytes_of(b));
}

static bool same_but_padded(pd_bytes before, pd_bytes after) {
    if (after.size < before.size || after.size - before.size >= 8) return false;
    for (size_t i = before.size; i < after.size; i++)
        if (after.data[i]) return false;
    return tw_same(before, (pd_bytes){after.data, before.size});
}

static bool is_deferred(pd_words chain) {
    return chain.count >= 2 && pd_word_at(chain, chain.count - 2) == PD_CONTEXT_USER_DEFERRED;
}

/* Whether a record has these frames for the sample, as far as they fit beside one more word. If
 * none has any, they must be empty. */
static bool are_deferred_frames(const comparison *c, const pd_record *sample, pd_bytes frames) {
    uint64_t cookie = pd_word_at(sample->sample.callchain, sample->sample.callchain.count - 1);
    bool has_any = false, found = false;
    side again;
    open_side(&again, c->input, c->options);
    for (const pd_record *record; !found && (record = pd_next(again.reader));) {
        if (record->type != PD_RECORD_CALLCHAIN_DEFERRED || record->as.deferred.cookie != cookie ||
            record->sample_id.tid != sample->sample_id.tid)
            continue;
        pd_words chain = record->as.deferred.callchain;
        size_t space = LARGEST_RECORD - tw_least(sample->bytes.size + 8, LARGEST_RECORD);
        chain.count = tw_least(chain.count, space / 8);
        has_any = true;
        found = is_deferred(chain) ? !frames.size : tw_same(bytes_of(chain), frames);
    }
    pd_close(again.reader);
    return found || (!has_any && !frames.size);
}

static bool same_callchain(const comparison *c, const pd_record *before, const pd_record *after) {
    pd_words old = before->sample.callchain, new = after->sample.callchain;
    if (!is_deferred(old)) return same_words(old, new);
    old.count -= 2;
    while (old.count && pd_word_at(old, old.count - 1) == PD_CONTEXT_USER_DEFERRED) old.count--;
    if (pd_word_at(new, old.count) != PD_CONTEXT_USER) return false;
    pd_bytes frames = {new.data + (old.count + 1) * 8, (new.count - old.count - 1) * 8};
    new.count = old.count;
    return same_words(old, new) && are_deferred_frames(c, before, frames);
}

static bool same_counters(const pd_read_values *a, const pd_read_values *b) {
    for (size_t i = 0; i < a->count; i++) {
        pd_counter first = pd_counter_at(a, i), second = pd_counter_at(b, i);
        if (memcmp(&first, &second, sizeof first) != 0) return false;
    }
    return a->count == b->count && a->enabled == b->enabled && a->running == b->running;
}

/* Only two bits of the ABI are kept, and with none of those set there are no registers. */
static bool same_registers(const pd_registers *a, const pd_registers *b) {
    return (a->abi & 3) == b->abi && (!b->abi || same_words(a->values, b->values));
}

static bool same_memory(const pd_sample *a, const pd_sample *b) {
    return same_registers(&a->user_registers, &b->user_registers) &&
           same_registers(&a->interrupt_registers, &b->interrupt_registers) &&
           tw_same(a->user_stack, b->user_stack) && same_but_padded(a->aux, b->aux);
}

static bool same_sample(const comparison *c, const pd_record *before, const pd_record *after) {
    const pd_sample *a = &before->sample, *b = &after->sample;
    return a->ip == b->ip && a->addr == b->addr && a->period == b->period &&
           a->weight == b->weight && a->data_src == b->data_src && a->cgroup == b->cgroup &&
           a->transaction == b->transaction && a->phys_addr == b->phys_addr &&
           a->data_page_size == b->data_page_size && a->code_page_size == b->code_page_size &&
           same_counters(&a->read, &b->read) && same_but_padded(a->raw, b->raw) &&
           same_words(a->branches.entries, b->branches.entries) &&
           a->branches.hw_index == b->branches.hw_index && same_callchain(c, before, after) &&
           same_memory(a, b);
}

typedef struct body_hasher {
    test_hasher hasher;
    bool has_ended;
} body_hasher;

static void hash_body_field(void *context, const pd_value *value) {
    body_hasher *body = context;
    body->has_ended |=
        pd_bytes_are(value->name, "sample_id") || pd_bytes_are(value->name, "extra_size");
    if (!body->has_ended) test_hashing_visitor(&body->hasher).visit(&body->hasher, value);
}

static uint64_t hash_body(const side *s, const pd_record *record) {
    body_hasher body = {0};
    pd_visit_record(s->reader, record, &(pd_visitor){&body, hash_body_field});
    return body.hasher.hash;
}

/* Empty if the input does not hold it as it is. */
static pd_bytes payload_of(const side *s, const pd_record *record) {
    if (record->part != PD_MAIN_PART || pd_reader_recording(s->reader)->wrapper)
        return (pd_bytes){0};
    return (pd_bytes){s->source.parts[0].data + record->offset + record->bytes.size,
                      (size_t)record->payload_size};
}

static bool same_tool_record(const comparison *c, const pd_record *before, const pd_record *after) {
    pd_bytes payload = before->payload_size ? payload_of(&c->before, before) : (pd_bytes){0};
    return same_but_padded((pd_bytes){before->bytes.data + HEADER, before->bytes.size - HEADER},
                           (pd_bytes){after->bytes.data + HEADER, after->bytes.size - HEADER}) &&
           before->payload_size == after->payload_size &&
           (!payload.size || tw_same(payload, payload_of(&c->after, after)));
}

/* An id is replaced unless it leads to the record's event. */
static bool same_origin(const comparison *c, const pd_record *before, const pd_record *after) {
    const pd_sample_id *a = &before->sample_id, *b = &after->sample_id;
    if (before->event && before->event->index != after->event->index) return false;
    bool keeps_id = a->id && pd_event_of_id(c->after.reader, a->id) == after->event;
    return !a->fields ||
           (a->pid == b->pid && a->tid == b->tid && a->cpu == b->cpu && a->time == b->time &&
            a->stream_id == b->stream_id && (!keeps_id || a->id == b->id));
}

/* Before its attr has come, a READ record is just bytes. It keeps those that the first event's
 * layout takes. With too few it is dropped, and then does not pass for the next one. */
static bool same_early_read(const pd_record *before, const pd_record *after) {
    size_t trailer = 8 * (size_t)__builtin_popcountll(after->sample_id.fields);
    pd_bytes kept = {after->bytes.data + HEADER, after->bytes.size - HEADER - trailer};
    pd_bytes given = {before->bytes.data + HEADER,
                      tw_least(before->bytes.size - HEADER, kept.size)};
    return !after->event->index && same_but_padded(given, kept);
}

static bool same_record(const comparison *c, const pd_record *before, const pd_record *after) {
    if (before->type != after->type || before->misc != after->misc) return false;
    if (before->type >= PD_RECORD_HEADER_ATTR) return same_tool_record(c, before, after);
    if (!same_origin(c, before, after)) return false;
    if (before->type == PD_RECORD_READ && !before->event) return same_early_read(before, after);
    if (before->type != PD_RECORD_SAMPLE)
        return hash_body(&c->before, before) == hash_body(&c->after, after);
    return before->event && (!before->decoded || same_sample(c, before, after));
}

/* The others go into the header, or are of no use to older perf. */
static bool must_be_kept(const pd_record *record) {
    if (record->bytes.size > NEAR_LARGEST_RECORD || record->extra_size) return false;
    switch (record->type) {
    case PD_RECORD_CALLCHAIN_DEFERRED: return false;
    case PD_RECORD_AUXTRACE_INFO:
    case PD_RECORD_AUXTRACE: return true;
    case PD_RECORD_FINISHED_ROUND:
    case PD_RECORD_FINISHED_INIT:
    case PD_RECORD_STAT_CONFIG:
    case PD_RECORD_STAT_ROUND:
    case PD_RECORD_ID_INDEX:
    case PD_RECORD_THREAD_MAP:
    case PD_RECORD_CPU_MAP:
    case PD_RECORD_STAT:
    case PD_RECORD_TIME_CONV: return record->bytes.size % 8 == 0;
    default:
        return record->decoded && record->event &&
               (record->sample_id.fields || !(record->event->attr.flags & PD_ATTR_SAMPLE_ID_ALL));
    }
}

static const char *compare_records(comparison *c, bool says_dropped) {
    const pd_record *after = next_record(&c->after);
    size_t kept = 0;
    for (const pd_record *before; (before = next_record(&c->before));) {
        if (after && same_record(c, before, after)) {
            after = next_record(&c->after);
            kept++;
        } else if (must_be_kept(before) &&
                   (!says_dropped || before->type == PD_RECORD_SAMPLE ||
                    pd_reader_recording(c->before.reader)->event_count == 1)) {
            return "a repaired file has each record, with the same fields";
        }
    }
    /* The data cannot be empty. */
    if (!kept && after && after->type == PD_RECORD_FINISHED_ROUND) {
        c->after.counts[PD_RECORD_FINISHED_ROUND]--;
        after = next_record(&c->after);
    }
    return after ? "a repaired file has no record that the input lacks" : NULL;
}

void test_require_note(const test_result *repair, const char *words, bool is_due) {
    bool is_said = false, are_notes_merged = false;
    for (size_t i = 0; i < repair->problem_count; i++) {
        const pd_problem *problem = &repair->problems[i];
        if (strncmp(problem->code, "repair-", strlen("repair-")) != 0) continue;
        is_said |= strstr(problem->message, words) != NULL;
        are_notes_merged |= problem->count > 1;
    }
    REQUIRE(is_said == is_due || (is_due && are_notes_merged), words);
}

static bool has_id(const pd_event *event, uint64_t id) {
    for (size_t i = 0; i < event->id_count; i++)
        if (event->ids[i] == id) return true;
    return false;
}

static bool same_event(const comparison *c, const pd_event *before, const pd_event *after) {
    pd_attr a = before->attr, b = after->attr;
    /* Joined streams may have the same ids, and then only the first of them keeps those. */
    for (size_t i = 0; i < before->id_count; i++) {
        const pd_event *owner = pd_event_of_id(c->after.reader, before->ids[i]);
        if (!owner || owner->index > after->index) return false;
        if (owner != after &&
            !has_id(pd_reader_recording(c->before.reader)->events[owner->index], before->ids[i]))
            return false;
    }
    uint64_t fields = a.sample_type & PD_SAMPLE_KNOWN_BITS;
    return tw_same(before->name, after->name) && a.type == b.type && a.config == b.config &&
           a.config1 == b.config1 && a.config2 == b.config2 && a.config3 == b.config3 &&
           a.config4 == b.config4 && a.sig_data == b.sig_data && a.clockid == b.clockid &&
           a.sample_period == b.sample_period && a.sample_max_stack == b.sample_max_stack &&
           (a.flags & ((UINT64_C(1) << FLAGS_OF_OLD_PERF) - 1)) == b.flags &&
           (fields | PD_SAMPLE_IDENTIFIER) == (b.sample_type | PD_SAMPLE_IDENTIFIER) &&
           (a.read_format & PD_READ_KNOWN_BITS) == b.read_format &&
           a.branch_sample_type % PD_BRANCH_COUNTERS == b.branch_sample_type &&
           a.wakeup_events == b.wakeup_events && a.bp_type == b.bp_type &&
           a.sample_regs_intr == b.sample_regs_intr && a.aux_watermark == b.aux_watermark &&
           a.aux_sample_size == b.aux_sample_size && a.aux_action == b.aux_action &&
           b.sample_regs_user == a.sample_regs_user && b.sample_stack_user == a.sample_stack_user;
}

static bool same_file_ids(const pd_recording *before, const pd_recording *after) {
    enum { LONGEST_PATH = 4095 };
    size_t next = 0;
    for (size_t i = 0; i < before->file_id_count; i++) {
        const pd_file_id *id = &before->file_ids[i];
        if (id->filename.size > LONGEST_PATH || pd_bytes_are(id->filename, "nel.kallsyms]"))
            continue;
        if (next == after->file_id_count || !test_same_file_id(id, &after->file_ids[next++]))
            return false;
    }
    return next == after->file_id_count;
}

/* It has the offset and the size of each AUXTRACE record, and is left out if there is none. */
static bool is_trace_index_right(const comparison *c, pd_bytes index) {
    pd_cursor entries = pd_cursor_over(index, pd_reader_recording(c->after.reader)->big_endian);
    uint64_t left = pd_u64(&entries);
    bool is_right = (left > 0) == (index.size > 0);
    side again;
    open_side(&again, c->after.source, c->options);
    for (const pd_record *record; (record = pd_next(again.reader));)
        if (record->type == PD_RECORD_AUXTRACE)
            is_right &= left-- && pd_u64(&entries) == record->offset &&
                        pd_u64(&entries) == record->bytes.size;
    pd_close(again.reader);
    return is_right && !left && !entries.left;
}

static bool has_tracepoint(const side *s) {
    const pd_recording *recording = pd_reader_recording(s->reader);
    for (size_t i = 0; i < recording->event_count; i++)
        if (recording->events[i]->attr.type == PD_TYPE_TRACEPOINT) return true;
    return false;
}

static bool has_all_formats(const side *s) {
    const pd_recording *recording = pd_reader_recording(s->reader);
    test_hasher hasher = {0};
    pd_visitor visitor = test_hashing_visitor(&hasher);
    for (size_t i = 0; i < recording->event_count; i++)
        if (recording->events[i]->attr.type == PD_TYPE_TRACEPOINT &&
            !pd_visit_tracepoint(s->reader, recording->events[i], TW_BYTES(""), &visitor))
            return false;
    return true;
}

static bool is_feature_right(const comparison *c, uint32_t feature) {
    pd_bytes before = {0}, after = {0};
    bool was_there = pd_feature_bytes(c->before.reader, feature, &before);
    bool is_there = pd_feature_bytes(c->after.reader, feature, &after);
    switch (feature) {
    case PD_FEATURE_BUILD_ID:
        return is_there == (pd_reader_recording(c->after.reader)->file_id_count > 0);
    case PD_FEATURE_EVENT_DESC:
    case PD_FEATURE_HOSTNAME:
    case PD_FEATURE_CMDLINE: return true; /* compared by what they say */
    case PD_FEATURE_AUXTRACE: return is_trace_index_right(c, after);
    case PD_FEATURE_DIR_FORMAT:
    case PD_FEATURE_COMPRESSED:
    case PD_FEATURE_INIT_MAP: return !is_there;
    case PD_FEATURE_TRACING_DATA:
        return was_there ? tw_same(before, after)
                         : is_there == has_tracepoint(&c->after) && has_all_formats(&c->after);
    default: return was_there == is_there && tw_same(before, after);
    }
}

static const char *compare_headers(const comparison *c) {
    const pd_recording *before = pd_reader_recording(c->before.reader);
    const pd_recording *after = pd_reader_recording(c->after.reader);
    if (pd_reader_status(c->after.reader) != PD_COMPLETE) return "a repaired file is complete";
    if (before->event_count != after->event_count) return "a repaired file has each event";
    for (size_t i = 0; i < before->event_count; i++) {
        if (!same_event(c, before->events[i], after->events[i]))
            return "a repaired file has the same events";
        if (before->events[i]->samples != after->events[i]->samples)
            return "a repaired file has each event's samples";
    }
    if (before->event_count == 1 &&
        (before->events[0]->attr.sample_type ^ after->events[0]->attr.sample_type) &
            PD_SAMPLE_IDENTIFIER)
        return "a lone event gets no identifier";
    for (uint32_t feature = 0; feature < PD_FEATURE_COUNT; feature++)
        if (!is_feature_right(c, feature)) return "a repaired file has the same features";
    if (!same_file_ids(before, after)) return "a repaired file has the same build ids";
    if (!tw_same(before->hostname, after->hostname) ||
        !tw_same(before->command_line, after->command_line))
        return "a repaired file has the host name and command line";
    return NULL;
}

/* What such a record holds goes elsewhere in the file, so its loss gets no note. */
static bool is_absorbed(uint32_t type) {
    return (type >= PD_RECORD_HEADER_ATTR && type <= PD_RECORD_HEADER_BUILD_ID) ||
           type == PD_RECORD_HEADER_FEATURE || type == PD_RECORD_CALLCHAIN_DEFERRED ||
           type == PD_RECORD_COMPRESSED || type == PD_RECORD_COMPRESSED2;
}

static void require_dropped_records_noted(const comparison *c, const test_result *repair) {
    for (uint32_t type = 0; type < COUNTED_TYPES; type++) {
        size_t before = c->before.counts[type], after = c->after.counts[type];
        /* Of EVENT_UPDATE, the kind that holds a name is absorbed. */
        if (!before || !pd_record_name(type) || type == PD_RECORD_EVENT_UPDATE) continue;
        bool is_due = after < before && !is_absorbed(type);
        char words[80];
        (void)snprintf(words, sizeof words, "dropped %zu %s record", before - after,
                       pd_record_name(type));
        test_require_note(repair, is_due ? words : strchr(words + strlen("dropped "), ' '), is_due);
    }
}

static void require_changes_noted(const comparison *c, const test_result *repair) {
    const pd_recording *before = pd_reader_recording(c->before.reader);
    const size_t *counts = c->before.counts;
    test_require_note(repair, "removed the wrapper", before->wrapper != PD_WRAPPER_NONE);
    test_require_note(repair, "turned pipe mode", before->container == PD_CONTAINER_PIPE);
    test_require_note(repair, "joined the directory", before->container == PD_CONTAINER_DIRECTORY);
    test_require_note(repair, "unpacked",
                      counts[PD_RECORD_COMPRESSED] || counts[PD_RECORD_COMPRESSED2]);
    test_require_note(repair, "joined deferred", counts[PD_RECORD_CALLCHAIN_DEFERRED]);
    test_require_note(repair, "wrote a new header", repair->status == PD_DAMAGED);
    test_require_note(repair, "will refuse",
                      pd_reader_recording(c->after.reader)->events[0]->attr.size >
                          ATTR_OF_OLD_PERF);
    test_require_note(
        repair, "stand-ins",
        has_tracepoint(&c->before) &&
            !pd_feature_bytes(c->before.reader, PD_FEATURE_TRACING_DATA, &(pd_bytes){0}));
    test_require_note(repair, "these remain", false);
}

void test_check_repaired(test_source input, const test_result *repair, const pd_options *options) {
    comparison c = {.input = input, .options = options};
    open_side(&c.before, input, options);
    open_side(&c.after, test_source_over(tw_view(&repair->output)), options);
    const char *fault = compare_records(&c, test_problem(repair, "repair-dropped"));
    if (!fault) fault = compare_headers(&c);
    if (pd_reader_status(c.before.reader) != PD_LIMIT &&
        pd_reader_status(c.after.reader) != PD_LIMIT) {
        REQUIRE(!fault, fault);
        require_dropped_records_noted(&c, repair);
        require_changes_noted(&c, repair);
    }
    pd_close(c.before.reader);
    pd_close(c.after.reader);
}
