#include "support/host/reading.h"

#include <string.h>

#include "reader/reader.h"
#include "support/checks/recount.h"
#include "support/checks/require.h"

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

uint64_t test_hash(uint64_t hash, pd_bytes bytes) {
    size_t at = 0;
    for (uint64_t word; bytes.size - at >= 8; at += 8) {
        memcpy(&word, bytes.data + at, 8);
        hash = mix(hash, word);
    }
    for (; at < bytes.size; at++) hash = mix(hash, bytes.data[at]);
    return mix(hash, bytes.size);
}

static void hash_value(void *context, const pd_value *value) {
    test_hasher *hasher = context;
    hasher->values++;
    hasher->hash = test_hash(mix(hasher->hash, value->kind), value->name);
    if (value->kind == PD_VALUE_OBJECT || value->kind == PD_VALUE_ARRAY)
        hasher->depth++;
    else if (value->kind == PD_VALUE_END)
        REQUIRE(hasher->depth-- > 0, "only an open object or array ends");
    else if (value->kind >= PD_VALUE_TEXT)
        hasher->hash = test_hash(hasher->hash, value->bytes);
    else
        hasher->hash = mix(hasher->hash, value->number);
}

pd_visitor test_hashing_visitor(test_hasher *hasher) {
    return (pd_visitor){hasher, hash_value};
}

static void require_inside(const pd_record *record, const void *data, size_t count, size_t width) {
    size_t offset = (uintptr_t)data - (uintptr_t)record->bytes.data, size = record->bytes.size;
    REQUIRE(!count || (offset <= size && count <= (size - offset) / width),
            "a field lies inside its record");
}

static void require_words_inside(const pd_record *record, pd_words words) {
    require_inside(record, words.data, words.count, 8);
    REQUIRE(pd_word_at(words, words.count) == 0, "a word past the end is zero");
}

static void require_bytes_inside(const pd_record *record, pd_bytes bytes) {
    require_inside(record, bytes.data, bytes.size, 1);
}

static void require_registers(const pd_record *record, const pd_registers *registers) {
    require_words_inside(record, registers->values);
    size_t index = 0;
    for (unsigned number = 0; registers->values.count && number <= 64; number++) {
        uint64_t value = 0;
        if (pd_register_at(registers, number, &value))
            REQUIRE(value == pd_word_at(registers->values, index++), "registers are in bit order");
    }
    REQUIRE(index == registers->values.count, "each recorded register has a number");
}

static void require_sample(const pd_record *record) {
    const pd_sample *s = &record->sample;
    require_words_inside(record, s->read.words);
    require_words_inside(record, s->callchain);
    require_words_inside(record, s->branches.entries);
    require_words_inside(record, s->branches.counters);
    require_registers(record, &s->user_registers);
    require_registers(record, &s->interrupt_registers);
    require_bytes_inside(record, s->raw);
    require_bytes_inside(record, s->user_stack);
    require_bytes_inside(record, s->aux);
    require_inside(record, s->branches.entries.data, s->branches.count, 24);
    REQUIRE(s->read.count <= s->read.words.count, "each counter has its words");
    REQUIRE(s->user_stack.size <= s->user_stack_room, "a user stack fits its space");
    REQUIRE(!pd_branch_at(&s->branches, s->branches.count).from &&
                !pd_counter_at(&s->read, s->read.count).value,
            "a branch or counter past the end is zero");
}

static void require_record(const pd_record *record) {
    REQUIRE(record->bytes.size >= 8, "a record holds its header");
    if (!record->decoded) return;
    switch (record->type) {
    case PD_RECORD_SAMPLE: require_sample(record); break;
    case PD_RECORD_MMAP:
    case PD_RECORD_MMAP2:
        require_bytes_inside(record, record->as.mmap.filename);
        REQUIRE(record->as.mmap.build_id.size <= PD_MAX_BUILD_ID, "a build id fits its array");
        break;
    case PD_RECORD_COMM: require_bytes_inside(record, record->as.comm.name); break;
    case PD_RECORD_KSYMBOL: require_bytes_inside(record, record->as.ksymbol.name); break;
    case PD_RECORD_CALLCHAIN_DEFERRED:
        require_words_inside(record, record->as.deferred.callchain);
        break;
    default: break;
    }
}

static void add_record(test_reading *reading, const pd_reader *reader, const pd_record *record) {
    require_record(record);
    test_hasher fields = {0};
    pd_visitor visitor = test_hashing_visitor(&fields);
    pd_visit_record(reader, record, &visitor);
    REQUIRE(fields.depth == 0, "every object and array ends");

    size_t count = reading->record_count++;
    if ((count & (count - 1)) == 0)
        reading->records = tw_resize(reading->records, (count * 2 + 1) * sizeof(test_seen));
    reading->records[count] = (test_seen){.type = record->type,
                                          .part = record->part,
                                          .offset = record->offset,
                                          .size = record->bytes.size + record->payload_size,
                                          .extra_size = record->extra_size,
                                          .compressed = record->compressed,
                                          .bytes_hash = test_hash(0, record->bytes),
                                          .fields_hash = fields.hash};
    reading->samples += record->type == PD_RECORD_SAMPLE;
    reading->usable_samples += record->type == PD_RECORD_SAMPLE && record->event;
    reading->values += fields.values;
    if (record->compressed) reading->expanded += record->bytes.size;
}

static bool is_split_end(const pd_recording *recording, pd_bytes bytes) {
    tw_buffer view = {(uint8_t *)bytes.data, bytes.size, .big_endian = recording->big_endian};
    return tw_get(&view, 0, 4) == PD_RECORD_SIMPLEPERF_SPLIT_END;
}

static void require_at_its_offset(const test_source *source, const pd_reader *reader,
                                  const pd_record *record) {
    const pd_recording *recording = pd_reader_recording(reader);
    if (record->compressed || recording->wrapper ||
        pd_feature_bytes(reader, PD_FEATURE_INIT_MAP, &(pd_bytes){0}))
        return;
    pd_bytes part = source->parts[0];
    for (size_t i = 1; i < source->part_count; i++)
        if (source->part_numbers[i - 1] == record->part) part = source->parts[i];
    size_t offset = tw_least(record->offset, part.size);
    pd_bytes there = {part.data + offset, tw_least(record->bytes.size, part.size - offset)};
    REQUIRE(tw_same(there, record->bytes) || is_split_end(recording, there),
            "a record's bytes are at its offset in its part");
}

static bool claims_more_than_it_holds(const pd_reader *reader, const pd_record *record) {
    if (record->type != PD_RECORD_COMPRESSED2 || record->compressed) return false;
    tw_buffer view = {(uint8_t *)record->bytes.data, record->bytes.size,
                      .big_endian = pd_reader_recording(reader)->big_endian};
    return view.size < 16 || tw_get(&view, 8, 8) > view.size - 16;
}

static uint64_t hash_events(const pd_recording *recording) {
    uint64_t hash = 0;
    for (size_t i = 0; i < recording->event_count; i++) {
        const pd_event *event = recording->events[i];
        REQUIRE(event->index == i && event->leader < recording->event_count && event->name.size,
                "an event has its index, a leader and a name");
        hash = mix(mix(test_hash(hash, event->name), event->samples), event->period);
        hash = test_hash(hash, (pd_bytes){(const uint8_t *)event->ids, event->id_count * 8});
    }
    return hash;
}

static void add_header(test_reading *reading, const pd_reader *reader) {
    const pd_recording *recording = pd_reader_recording(reader);
    test_hasher header = {.hash = hash_events(recording)};
    pd_visitor visitor = test_hashing_visitor(&header);
    for (uint32_t feature = 0; feature <= PD_FEATURE_COUNT; feature++) {
        pd_bytes bytes;
        if (pd_feature_bytes(reader, feature, &bytes)) header.hash = test_hash(header.hash, bytes);
        if (pd_visit_feature(reader, feature, &visitor))
            REQUIRE(pd_feature_name(feature) && header.depth == 0, "a feature has a name and ends");
    }
    pd_bytes texts[] = {recording->hostname, recording->os_release,      recording->version,
                        recording->arch,     recording->cpu_description, recording->command_line};
    for (size_t i = 0; i < TW_COUNT(texts); i++) header.hash = test_hash(header.hash, texts[i]);
    for (size_t i = 0; i < recording->file_id_count; i++) {
        const pd_file_id *id = &recording->file_ids[i];
        REQUIRE(id->build_id.size <= PD_MAX_BUILD_ID, "a build id fits its array");
        header.hash = test_hash(header.hash, id->filename);
    }
    for (size_t i = 0; i < recording->event_count; i++) {
        const pd_event *event = recording->events[i];
        pd_bytes ids = {(const uint8_t *)event->ids, event->id_count * sizeof *event->ids};
        const pd_attr *attr = &event->attr;
        uint64_t layout[] = {
            attr->sample_type,        attr->read_format,      attr->flags,
            attr->branch_sample_type, attr->sample_regs_user, attr->sample_regs_intr};
        reading->layouts_hash = test_hash(test_hash(reading->layouts_hash + i, ids),
                                          (pd_bytes){(const uint8_t *)layout, sizeof layout});
    }
    reading->event_count = recording->event_count;
    reading->has_init_map = pd_feature_bytes(reader, PD_FEATURE_INIT_MAP, &(pd_bytes){0});
    reading->header_hash = header.hash;
    reading->values += header.values;
    reading->data_size = pd_reader_data_size(reader).size;
    reading->data_lost = pd_reader_data_size(reader).lost;
    reading->container = recording->container;
    reading->wrapper = recording->wrapper;
}

test_reading test_read(test_source *source, test_heap *heap, const pd_options *options) {
    test_heap own_heap = {0};
    if (!heap) heap = &own_heap;
    test_reading reading = {.verdict.status = PD_LIMIT};
    pd_memory memory = test_heap_memory(heap);
    pd_input input = test_source_input(source);
    pd_reader *reader = pd_open(&memory, &input, options);
    if (reader) {
        bool overclaimed = false;
        test_recount recount = {0};
        for (const pd_record *record; (record = pd_next(reader));) {
            add_record(&reading, reader, record);
            require_at_its_offset(source, reader, record);
            test_recount_add(&recount, record);
            overclaimed |= claims_more_than_it_holds(reader, record);
        }
        REQUIRE(!pd_next(reader), "nothing follows the end");
        test_recount_check(&recount, reader);
        add_header(&reading, reader);
        reading.verdict.status = pd_reader_status(reader);
        pd_output sink = test_result_sink(&reading.verdict);
        const pd_problem *problem;
        for (size_t i = 0; (problem = pd_reader_problem(reader, i)); i++)
            sink.problem(sink.context, problem);
        REQUIRE(!overclaimed || test_problem(&reading.verdict, "misframed-chain") ||
                    reading.verdict.status == PD_INVALID || reading.verdict.status == PD_LIMIT,
                "a compressed record holds its data_size");
    }
    pd_close(reader);
    REQUIRE(heap->held == 0, "a reader frees all that it allocated");
    return reading;
}

void test_reading_free(test_reading *reading) {
    test_result_free(&reading->verdict);
    free(reading->records);
    *reading = (test_reading){0};
}

size_t test_shared_records(const test_reading *a, const test_reading *b) {
    size_t count = 0;
    while (count < a->record_count && count < b->record_count &&
           a->records[count].bytes_hash == b->records[count].bytes_hash)
        count++;
    return count;
}

bool test_same_file_id(const pd_file_id *a, const pd_file_id *b) {
    return tw_same(a->filename, b->filename) && a->machine == b->machine &&
           a->cpumode == b->cpumode && a->build_id.padded == b->build_id.padded &&
           tw_same((pd_bytes){a->build_id.bytes, a->build_id.size},
                   (pd_bytes){b->build_id.bytes, b->build_id.size});
}

bool test_is_prefix(const test_reading *part, const test_reading *whole) {
    return test_shared_records(part, whole) == part->record_count;
}

/* In any order: reading ahead can find a fault in a wrapper sooner. */
static uint64_t hash_problems(const test_result *verdict) {
    uint64_t sum = 0;
    for (size_t i = 0; i < verdict->problem_count; i++) {
        const pd_problem *p = &verdict->problems[i];
        uint64_t hash = test_hash(p->part, (pd_bytes){(const uint8_t *)p->code, strlen(p->code)});
        sum += mix(mix(mix(hash, p->offset), p->length), p->count);
    }
    return sum;
}

bool test_same_reading(const test_reading *a, const test_reading *b) {
    if (a->verdict.status != b->verdict.status || a->header_hash != b->header_hash ||
        hash_problems(&a->verdict) != hash_problems(&b->verdict) ||
        a->record_count != b->record_count || !test_is_prefix(a, b))
        return false;
    for (size_t i = 0; i < a->record_count; i++)
        if (a->records[i].fields_hash != b->records[i].fields_hash ||
            a->records[i].offset != b->records[i].offset)
            return false;
    return true;
}
