#include "support/generator/expect.h"
#include "common/bytes.h"
#include "support/generator/expect_listing.h"
#include "support/generator/expect_names.h"
#include "support/generator/expect_verdict.h"
#include "support/host/late_executor.h"
#include "support/host/reading.h"
#include "support/writer/writer_parts.h"

#include <stdio.h>
#include <string.h>

typedef struct comparison {
    const tw_model *model;
    const tw_layout *layout;
    const tw_cost *cost;
    pd_reader *reader;
    bool was_read[TW_MAX_GENERATED];
    const char *difference;
    char where[48];
} comparison;

#define EXPECT(c, condition) ((condition) ? (void)0 : differ(c, #condition))
#define SAME(c, got, wanted, member) EXPECT(c, (got)->member == (wanted)->member)

static void differ(comparison *c, const char *what) {
    static char text[PD_MAX_MESSAGE + 64];
    if (c->difference) return;
    (void)snprintf(text, sizeof text, "%s: %s", c->where, what);
    c->difference = text;
}

static bool has_feature(const comparison *c, uint32_t feature) {
    return !c->layout->short_header && !c->cost->lost_features[feature];
}

static bool same_words(pd_words got, tw_words wanted) {
    for (size_t i = 0; i < wanted.count; i++)
        if (pd_word_at(got, i) != wanted.items[i]) return false;
    return got.count == wanted.count;
}

/* Ticks off remembered values, in their order, among those that it is shown. */
typedef struct checklist {
    const tw_value *next;
    size_t left;
} checklist;

static checklist checklist_of(const comparison *c, tw_span span) {
    return (checklist){span.count ? c->model->values + span.first : NULL, span.count};
}

static bool same_number(const tw_value *wanted, uint64_t number) {
    uint64_t sign = UINT64_C(1) << (wanted->width * 8 - 1);
    return number == wanted->number || number == (wanted->number ^ sign) - sign;
}

static void tick(void *context, const pd_value *value) {
    checklist *list = context;
    if (!list->left || value->kind > PD_VALUE_MEMORY) return;
    const tw_value *wanted = list->next;
    if (value->kind >= PD_VALUE_TEXT ? !wanted->width && tw_same(wanted->bytes, value->bytes)
                                     : wanted->width && same_number(wanted, value->number)) {
        list->next++;
        list->left--;
    }
}

static void tick_numbers(checklist *list, tw_words numbers) {
    for (size_t i = 0; i < numbers.count; i++) tick(list, &(pd_value){.number = numbers.items[i]});
}

static void tick_bytes(checklist *list, pd_bytes bytes) {
    tick(list, &(pd_value){.kind = PD_VALUE_BYTES, .bytes = bytes});
}

static void tick_map(checklist *list, const pd_mmap *m, bool second_form) {
    tick_numbers(list, TW_WORDS(m->pid, m->tid, m->start, m->length, m->pgoff));
    if (m->build_id.size)
        tick_bytes(list, (pd_bytes){m->build_id.bytes, m->build_id.size});
    else if (second_form)
        tick_numbers(list, TW_WORDS(m->major, m->minor, m->inode, m->inode_generation));
    if (second_form) tick_numbers(list, TW_WORDS(m->prot, m->flags));
    tick_bytes(list, m->filename);
}

/* False for a type that has no member in pd_record. */
static bool tick_members(checklist *list, const pd_record *record) {
    const pd_task *task = &record->as.task;
    const pd_ksymbol *ksymbol = &record->as.ksymbol;
    const pd_file_id *id = &record->as.file_id;
    const pd_simpleperf_symbol *symbol = &record->as.symbol;
    switch (record->type) {
    case PD_RECORD_MMAP:
    case PD_RECORD_MMAP2: tick_map(list, &record->as.mmap, record->type == PD_RECORD_MMAP2); break;
    case PD_RECORD_COMM:
        tick_numbers(list, TW_WORDS(record->as.comm.pid, record->as.comm.tid));
        tick_bytes(list, record->as.comm.name);
        break;
    case PD_RECORD_FORK:
    case PD_RECORD_EXIT:
        tick_numbers(list, TW_WORDS(task->pid, task->ppid, task->tid, task->ptid, task->time));
        break;
    case PD_RECORD_LOST:
        tick_numbers(list, TW_WORDS(record->as.lost.id, record->as.lost.count));
        break;
    case PD_RECORD_LOST_SAMPLES: tick_numbers(list, TW_WORDS(record->as.lost.count)); break;
    case PD_RECORD_KSYMBOL:
        tick_numbers(list,
                     TW_WORDS(ksymbol->address, ksymbol->length, ksymbol->kind, ksymbol->flags));
        tick_bytes(list, ksymbol->name);
        break;
    case PD_RECORD_HEADER_BUILD_ID:
        tick_bytes(list, (pd_bytes){id->build_id.bytes, id->build_id.size});
        tick_bytes(list, id->filename);
        break;
    case PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL: tick_bytes(list, record->as.kallsyms); break;
    case PD_RECORD_SIMPLEPERF_SYMBOL:
        tick_numbers(list, TW_WORDS(symbol->address, symbol->length, symbol->dso_id));
        tick_bytes(list, symbol->name);
        break;
    case PD_RECORD_CALLCHAIN_DEFERRED:
        tick_numbers(list, TW_WORDS(record->as.deferred.cookie));
        for (size_t i = 0; i < record->as.deferred.callchain.count; i++)
            tick_numbers(list, TW_WORDS(pd_word_at(record->as.deferred.callchain, i)));
        break;
    default: return false;
    }
    return true;
}

static void compare_sample_id(comparison *c, const pd_sample_id *got, const tw_sample *wanted,
                              uint64_t fields) {
    EXPECT(c, got->pid == (fields & PD_SAMPLE_TID ? wanted->pid : -1));
    EXPECT(c, got->tid == (fields & PD_SAMPLE_TID ? wanted->tid : -1));
    EXPECT(c, got->cpu == (fields & PD_SAMPLE_CPU ? wanted->cpu : -1));
    EXPECT(c, got->time == (fields & PD_SAMPLE_TIME ? wanted->time : 0));
    EXPECT(c, got->id == (fields & (PD_SAMPLE_ID | PD_SAMPLE_IDENTIFIER) ? wanted->id : 0));
    EXPECT(c, got->stream_id == (fields & PD_SAMPLE_STREAM_ID ? wanted->stream_id : 0));
}

static void compare_counters(comparison *c, const pd_read_values *got, const tw_sample *wanted) {
    SAME(c, got, wanted, enabled);
    SAME(c, got, wanted, running);
    EXPECT(c, got->count == wanted->counter_count);
    for (size_t i = 0; i < wanted->counter_count; i++) {
        pd_counter counter = pd_counter_at(got, i);
        EXPECT(c, !memcmp(&counter, &wanted->counters[i], sizeof counter));
    }
}

static void compare_branches(comparison *c, const pd_branch_stack *got, const tw_sample *wanted) {
    SAME(c, got, wanted, hw_index);
    EXPECT(c, got->count == wanted->branch_count);
    for (size_t i = 0; i < wanted->branch_count; i++) {
        const pd_branch a = pd_branch_at(got, i), b = wanted->branches[i];
        EXPECT(c, a.from == b.from && a.to == b.to && a.counters == b.counters);
        EXPECT(c, a.mispredicted == b.mispredicted && a.predicted == b.predicted);
        EXPECT(c, a.in_transaction == b.in_transaction && a.aborted == b.aborted);
        EXPECT(c, a.cycles == b.cycles && a.type == b.type && a.speculation == b.speculation);
        EXPECT(c, a.new_type == b.new_type && a.privilege == b.privilege);
    }
}

/* Vector registers follow those of the mask, and are skipped. */
static bool same_registers(const pd_registers *got, tw_registers wanted, uint64_t mask) {
    if (wanted.abi) wanted.values.count = (size_t)__builtin_popcountll(mask);
    return got->abi == wanted.abi && got->mask == (wanted.abi ? mask : 0) &&
           same_words(got->values, wanted.values);
}

static void compare_sample(comparison *c, const pd_sample *got, const tw_sample *wanted,
                           const pd_attr *attr) {
    SAME(c, got, wanted, ip);
    SAME(c, got, wanted, addr);
    SAME(c, got, wanted, weight);
    SAME(c, got, wanted, data_src);
    SAME(c, got, wanted, transaction);
    SAME(c, got, wanted, phys_addr);
    SAME(c, got, wanted, cgroup);
    SAME(c, got, wanted, data_page_size);
    SAME(c, got, wanted, code_page_size);
    SAME(c, got, wanted, user_stack_room);
    uint64_t usual_period =
        attr->flags & PD_ATTR_FREQ || !attr->sample_period ? 1 : attr->sample_period;
    EXPECT(c,
           got->period == (attr->sample_type & PD_SAMPLE_PERIOD ? wanted->period : usual_period));
    EXPECT(c, same_words(got->callchain, wanted->callchain));
    EXPECT(c, same_registers(&got->user_registers, wanted->user_registers, attr->sample_regs_user));
    EXPECT(c, same_registers(&got->interrupt_registers, wanted->interrupt_registers,
                             attr->sample_regs_intr));
    EXPECT(c, tw_same(got->user_stack, wanted->user_stack));
    EXPECT(c, tw_same(got->aux, wanted->aux));
    bool padded = attr->sample_type & PD_SAMPLE_RAW && !wanted->raw_unpadded;
    EXPECT(c, got->raw.size == (padded ? (wanted->raw.size + 11) / 8 * 8 - 4 : wanted->raw.size));
    EXPECT(c, tw_same((pd_bytes){got->raw.data, tw_least(got->raw.size, wanted->raw.size)},
                      wanted->raw));
    compare_counters(c, &got->read, wanted);
    compare_branches(c, &got->branches, wanted);
}

static void compare_record(comparison *c, const pd_record *got, size_t index) {
    const tw_record *wanted = &c->model->recording->records[index];
    const pd_attr *attr = &c->model->recording->events[wanted->sample.event].attr;
    (void)snprintf(c->where, sizeof c->where, "record of type %u", wanted->type);
    SAME(c, got, wanted, type);
    SAME(c, got, wanted, misc);
    EXPECT(c, got->decoded == tw_is_known_type(wanted->type));
    bool in_part = c->layout->container == PD_CONTAINER_DIRECTORY && wanted->part;
    EXPECT(c, got->part == (in_part ? wanted->part - 1 : PD_MAIN_PART));
    bool has_id = wanted->has_trailer || wanted->type == PD_RECORD_SAMPLE;
    if (has_id) EXPECT(c, got->event && got->event->index == wanted->sample.event);
    compare_sample_id(c, &got->sample_id, &wanted->sample, has_id ? attr->sample_type : 0);
    if (c->difference) return;

    const char *unlisted = test_misnamed_field(c->reader, got);
    if (unlisted) differ(c, unlisted);
    const tw_buffer *data = &c->model->recording->data;
    EXPECT(c, got->bytes.size <= data->size - wanted->offset &&
                  (wanted->split ||
                   !memcmp(got->bytes.data, data->data + wanted->offset, got->bytes.size)));
    checklist members = checklist_of(c, c->model->records[index]), visited = members;
    pd_visitor visitor = {&visited, tick};
    if (wanted->type == PD_RECORD_SAMPLE) {
        compare_sample(c, &got->sample, &wanted->sample, attr);
        EXPECT(c, got->extra_size == (attr->sample_type > PD_SAMPLE_KNOWN_BITS ? 8 : 0));
        if (!has_feature(c, PD_FEATURE_TRACING_DATA) || !visited.left) return;
        EXPECT(c, pd_visit_tracepoint(c->reader, got->event, got->sample.raw, &visitor));
    } else {
        if (tick_members(&members, got)) EXPECT(c, members.left == 0);
        pd_visit_record(c->reader, got, &visitor);
    }
    EXPECT(c, visited.left == 0);
}

/* Records that the layout adds, which the model knows nothing of. */
static bool is_framing(const comparison *c, const pd_record *record, size_t next) {
    const tw_recording *r = c->model->recording;
    switch (record->type) {
    case PD_RECORD_COMPRESSED:
    case PD_RECORD_COMPRESSED2:
    case PD_RECORD_SIMPLEPERF_SPLIT: return true;
    case PD_RECORD_FINISHED_ROUND:
        return c->layout->rounds_between &&
               (next == r->record_count || r->records[next].type != record->type ||
                (record->part != PD_MAIN_PART));
    default: return false;
    }
}

/* The first record from `index` on that can come at `offset`. */
static size_t skip_lost(const comparison *c, size_t index, uint64_t offset) {
    const tw_cost *cost = c->cost;
    while (index < c->model->recording->record_count &&
           (cost->records[index] == TW_LOST ||
            (cost->records[index] == TW_MAY_BE_LOST && offset >= cost->break_offset)))
        index++;
    return index;
}

static void compare_records(comparison *c, const tw_image *image) {
    size_t next = 0, count = c->model->recording->record_count;
    for (const pd_record *record; (record = pd_next(c->reader));) {
        bool in_header = record->part == PD_MAIN_PART && record->offset < image->data_offset;
        next = skip_lost(c, next, record->offset);
        if (in_header || is_framing(c, record, next)) continue;
        if (next < count) {
            compare_record(c, record, next);
            c->was_read[next] = true;
        }
        next++;
    }
    (void)snprintf(c->where, sizeof c->where, "number of records");
    EXPECT(c, skip_lost(c, next, UINT64_MAX) == count);
}

static void compare_attr(comparison *c, const pd_attr *a, const pd_attr *b) {
    EXPECT(c, a->type == b->type && a->config == b->config && a->flags == b->flags);
    EXPECT(c, a->sample_period == b->sample_period && a->sample_type == b->sample_type);
    EXPECT(c, a->read_format == b->read_format && a->wakeup_events == b->wakeup_events);
    EXPECT(c, a->bp_type == b->bp_type && a->config1 == b->config1 && a->config2 == b->config2);
    EXPECT(c, a->branch_sample_type == b->branch_sample_type && a->clockid == b->clockid);
    EXPECT(c, a->sample_regs_user == b->sample_regs_user && a->sig_data == b->sig_data);
    EXPECT(c, a->sample_regs_intr == b->sample_regs_intr && a->aux_action == b->aux_action);
    EXPECT(c, a->sample_stack_user == b->sample_stack_user && a->config3 == b->config3);
    EXPECT(c, a->aux_watermark == b->aux_watermark && a->config4 == b->config4);
    EXPECT(c, a->sample_max_stack == b->sample_max_stack);
    EXPECT(c, a->aux_sample_size == b->aux_sample_size);
}

static void compare_events(comparison *c) {
    const tw_recording *r = c->model->recording;
    const pd_recording *recording = pd_reader_recording(c->reader);
    (void)snprintf(c->where, sizeof c->where, "events");
    EXPECT(c, recording->big_endian == r->data.big_endian);
    EXPECT(c, recording->container == c->layout->container);
    EXPECT(c, recording->wrapper == c->layout->wrapper);
    SAME(c, recording, r, event_count);
    for (size_t i = 0; !c->difference && i < r->event_count; i++) {
        const pd_event *got = recording->events[i];
        const tw_event *wanted = &r->events[i];
        compare_attr(c, &got->attr, &wanted->attr);
        EXPECT(c, got->attr.size == tw_attr_size(c->layout) ||
                      (got->attr.size && got->attr.size == c->cost->spoiled_attr_size));
        EXPECT(c, got->id_count >= wanted->id_count); /* simpleperf's records add more */
        for (size_t k = 0; !c->difference && k < wanted->id_count; k++)
            EXPECT(c, got->ids[k] == wanted->ids[k] &&
                          pd_event_of_id(c->reader, wanted->ids[k]) == got);
        EXPECT(c, got->leader == (has_feature(c, PD_FEATURE_GROUP_DESC) ? wanted->leader : i));
        bool is_described = has_feature(c, PD_FEATURE_EVENT_DESC) ||
                            (wanted->format.size && has_feature(c, PD_FEATURE_TRACING_DATA));
        EXPECT(c, test_is_named_rightly(got, c->model, c->was_read, is_described));
    }
}

static void compare_features(comparison *c) {
    for (uint32_t feature = 0; !c->layout->short_header && feature < PD_FEATURE_COUNT; feature++) {
        checklist visited = checklist_of(c, c->model->features[feature]);
        if (!visited.left) continue;
        (void)snprintf(c->where, sizeof c->where, "feature %u", feature);
        bool is_there = pd_visit_feature(c->reader, feature, &(pd_visitor){&visited, tick});
        EXPECT(c, is_there == has_feature(c, feature));
        EXPECT(c, !is_there || visited.left == 0);
    }
}

/* The last values of the feature, if the model has any. */
static void compare_kept(comparison *c, uint32_t feature, pd_bytes text, tw_words numbers) {
    tw_span span = c->model->features[feature];
    if (!span.count) return;
    size_t count = numbers.count ? numbers.count : 1;
    checklist list = checklist_of(c, (tw_span){span.first + span.count - count, count});
    if (!numbers.count) tick_bytes(&list, text);
    tick_numbers(&list, numbers);
    (void)snprintf(c->where, sizeof c->where, "what is kept of feature %u", feature);
    EXPECT(c, list.left == 0);
}

static void compare_command_line(comparison *c, pd_bytes got) {
    checklist words = checklist_of(c, c->model->features[PD_FEATURE_CMDLINE]);
    tw_buffer line = {0};
    for (size_t i = 0; i < words.left; i++) {
        if (i) tw_uint(&line, 1, ' ');
        tw_append(&line, words.next[i].bytes.data, words.next[i].bytes.size);
    }
    EXPECT(c, tw_same(got, tw_view(&line)));
    tw_release(&line);
}

static void compare_machine(comparison *c) {
    const pd_recording *got = pd_reader_recording(c->reader);
    const tw_model *model = c->model;
    const pd_bytes no_text = {0};
    const tw_words no_numbers = {0};
    if (c->layout->short_header || memchr(c->cost->lost_features, true, PD_FEATURE_COUNT)) return;
    (void)snprintf(c->where, sizeof c->where, "the machine");
    SAME(c, got, model, cpus_available);
    SAME(c, got, model, cpus_online);
    EXPECT(c, pd_bytes_are(got->arch, "x86_64"));
    EXPECT(c, got->writer == (model->simpleperf ? PD_WRITER_SIMPLEPERF : PD_WRITER_PERF));
    EXPECT(c, got->elf_machine == (model->features[PD_FEATURE_E_MACHINE].count ? 62 : 0));
    compare_command_line(c, got->command_line);
    EXPECT(c, got->file_id_count >= model->file_id_count); /* records add more */
    for (size_t i = 0; !c->difference && i < model->file_id_count; i++)
        EXPECT(c, test_same_file_id(&got->file_ids[i], &model->file_ids[i]));
    compare_kept(c, PD_FEATURE_HOSTNAME, got->hostname, no_numbers);
    compare_kept(c, PD_FEATURE_OSRELEASE, got->os_release, no_numbers);
    if (!model->simpleperf) compare_kept(c, PD_FEATURE_VERSION, got->version, no_numbers);
    compare_kept(c, PD_FEATURE_CPUDESC, got->cpu_description, no_numbers);
    compare_kept(c, PD_FEATURE_TOTAL_MEM, no_text, TW_WORDS(got->total_memory_kib));
    compare_kept(c, PD_FEATURE_CLOCK_DATA, no_text, TW_WORDS(got->wall_clock, got->event_clock));
}

const char *test_first_difference_in(const tw_model *model, const tw_layout *layout,
                                     const tw_image *image, test_source source,
                                     const tw_cost *cost) {
    test_heap heap = {0};
    pd_memory memory = test_heap_memory(&heap);
    pd_input input = test_source_input(&source);
    pd_options options = {.executor = source.chunk % 2 ? &test_late_executor : NULL};
    comparison c = {model, layout, cost, .reader = pd_open(&memory, &input, &options)};
    compare_records(&c, image);
    if (cost->status != PD_INVALID) {
        compare_events(&c);
        compare_features(&c);
        compare_machine(&c);
    }
    (void)snprintf(c.where, sizeof c.where, "verdict");
    const char *wrong = test_wrong_problem(c.reader, model, layout, cost, c.was_read);
    if (wrong) differ(&c, wrong);
    pd_close(c.reader);
    EXPECT(&c, heap.held == 0);
    return c.difference;
}

const char *test_first_difference(const tw_model *model, const tw_layout *layout, size_t chunk,
                                  bool stream) {
    static const tw_cost nothing = {.status = PD_COMPLETE};
    tw_image image = tw_write(model->recording, layout);
    test_source source = test_source_of(&image);
    source.chunk = chunk;
    source.stream = stream && !image.is_directory;
    const char *difference = test_first_difference_in(model, layout, &image, source, &nothing);
    tw_image_free(&image);
    return difference;
}
