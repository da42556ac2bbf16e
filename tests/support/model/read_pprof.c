/* pprof: a gzipped protocol buffer, whose schema is profile.proto in the pprof project. */
#define ZLIB_CONST
#include <zlib.h>

#include "support/model/readers.h"

enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING };
enum { TIME = 9, DURATION, PERIOD_TYPE, PERIOD, COMMENT, DEFAULT_TYPE, FIELDS };

/* The occurrences of each field of a message. */
struct message {
    struct field {
        uint64_t number;
        pd_bytes bytes;
        struct field *next;
    } * fields[FIELDS];
};

struct pprof {
    const model_profile *profile;
    struct message *whole;
    const char **strings;
    size_t string_count;
    const char **locations; /* as text, by id */
    size_t location_count;
    struct contents {
        bool lacks_names, has_lines;
    } * mappings; /* by id: what its locations showed */
};

uint64_t model_take_varint(pd_bytes *rest) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        MODEL_REQUIRE(rest->size && shift < 64, "a number is whole");
        uint8_t byte = *rest->data++;
        rest->size--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
}

static struct message *parse(pd_bytes rest) {
    struct message *message = MODEL_NEW(struct message, 1);
    struct field *last[FIELDS] = {0};
    while (rest.size) {
        uint64_t tag = model_take_varint(&rest);
        struct field *field = MODEL_NEW(struct field, 1);
        field->number = model_take_varint(&rest);
        uint64_t size = tag % 8 == 2 ? field->number : 0;
        MODEL_REQUIRE(tag / 8 < FIELDS && (tag % 8 == 0 || tag % 8 == 2) && size <= rest.size,
                      "a field is well formed");
        field->bytes = (pd_bytes){rest.data, (size_t)size};
        rest = (pd_bytes){rest.data + size, rest.size - (size_t)size};
        *(last[tag / 8] ? &last[tag / 8]->next : &message->fields[tag / 8]) = field;
        last[tag / 8] = field;
    }
    return message;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name. */
#define EACH(item, message, number)                                                                \
    for (const struct field *item = (message)->fields[number]; item; item = item->next)
/* NOLINTEND(bugprone-macro-parentheses) */

static uint64_t number_in(const struct message *message, size_t field) {
    return message->fields[field] ? message->fields[field]->number : 0;
}

static size_t count_in(const struct message *message, size_t number) {
    size_t count = 0;
    EACH(field, message, number) count++;
    return count;
}

static pd_bytes bytes_in(const struct message *message, size_t field) {
    return message->fields[field] ? message->fields[field]->bytes : (pd_bytes){0};
}

static const char *string_at(const struct pprof *p, uint64_t index) {
    MODEL_REQUIRE(index < p->string_count, "a string exists");
    return p->strings[index];
}

static const char *string_in(const struct pprof *p, const struct message *message, size_t field) {
    return string_at(p, number_in(message, field));
}

/* Each starts with its id. */
static const struct message *with_id(const struct pprof *p, size_t kind, uint64_t id) {
    EACH(field, p->whole, kind) {
        pd_bytes rest = field->bytes;
        if (model_take_varint(&rest) == 8 && model_take_varint(&rest) == id)
            return parse(field->bytes);
    }
    MODEL_REQUIRE(false, "an id leads to its mapping or function");
    return NULL;
}

static bool counts_offsets(const model_program *program) {
    return program->kind == MODEL_FILE || program->kind == MODEL_VDSO;
}

static bool is_file(const struct pprof *p, const char *path) {
    const model_module *module = p->profile->story->modules;
    while (module && !model_equal(module->path, path)) module = module->next;
    return module && counts_offsets(module->program);
}

/* "module|build id|position", then "|name|system name|file|line|start line" for each line. */
static const char *read_location(const struct pprof *p, const struct message *location) {
    uint64_t address = number_in(location, 3);
    const char *text = MODEL_ROW("[unknown]", "", model_hex(address));
    if (number_in(location, 2)) {
        const struct message *mapping = with_id(p, MAPPING, number_in(location, 2));
        const char *path = string_in(p, mapping, 5);
        uint64_t start = number_in(mapping, 2);
        MODEL_REQUIRE(address >= start && address < number_in(mapping, 3),
                      "an address lies in its mapping");
        size_t id = (size_t)number_in(location, 2);
        MODEL_REQUIRE(id <= count_in(p->whole, MAPPING), "mappings are numbered from 1");
        p->mappings[id].lacks_names |= !location->fields[4];
        EACH(line, location, 4) p->mappings[id].has_lines |= number_in(parse(line->bytes), 2) != 0;
        if (is_file(p, path)) address += number_in(mapping, 4) - start;
        if (strstr(path, "_text"))
            REQUIRE_NUMBER(number_in(mapping, 4), start, "the kernel has its reference's address");
        text = MODEL_ROW(path, string_in(p, mapping, 6), model_hex(address));
    }
    EACH(field, location, 4) {
        const struct message *line = parse(field->bytes);
        const struct message *function = with_id(p, FUNCTION, number_in(line, 1));
        text = MODEL_ROW(text, string_in(p, function, 2), string_in(p, function, 3),
                         string_in(p, function, 4), model_decimal(number_in(line, 2)),
                         model_decimal(number_in(function, 5)));
    }
    return text;
}

/* pprof would strip the brackets from a name that equals its system name. */
static const char *expected_line(const model_frame *frame) {
    const model_function *function = frame->function;
    const char *name = model_spelled(function->name);
    bool is_in_own_file = function->file && model_equal(function->file, frame->file);
    return MODEL_ROW(name,
                     function->mangled_name ? function->mangled_name
                     : strpbrk(name, "<(")  ? ""
                                            : name,
                     frame->file, model_decimal(frame->line),
                     model_decimal(is_in_own_file ? function->line : 0));
}

static const char *expected_sample(const model_entry *entry) {
    const char **parts = MODEL_NEW(const char *, 2 * entry->depth + 1);
    size_t count = 0;
    parts[count++] =
        MODEL_ROW(model_spelled(entry->thread_name), model_signed(entry->sample->thread->pid),
                  model_signed(entry->sample->thread->tid));
    for (const model_frame *frame = entry->frames; frame < entry->frames + entry->depth; frame++) {
        const model_module *module = frame->place.module;
        uint64_t position =
            counts_offsets(module->program) ? frame->place.position : frame->place.address;
        if (frame == entry->frames || !frame[-1].is_inlined)
            parts[count++] = MODEL_ROW(module->program == &model_kernel ? "[kernel.kallsyms]_text"
                                                                        : module->path,
                                       module->build_id, model_hex(position));
        if (frame->function) parts[count++] = expected_line(frame);
    }
    return model_join("|", parts, count);
}

static const char *read_labels(const struct pprof *p, const struct message *sample) {
    const char *thread = "", *pid = "", *tid = "", *others = "";
    EACH(field, sample, 3) {
        const struct message *label = parse(field->bytes);
        const char *key = string_in(p, label, 1);
        if (model_equal(key, "thread")) thread = string_in(p, label, 2);
        if (model_equal(key, "pid")) pid = model_signed((int64_t)number_in(label, 3));
        if (model_equal(key, "tid")) tid = model_signed((int64_t)number_in(label, 3));
        if (!model_is_listed(key, "thread pid tid", ' '))
            others = MODEL_ROW(others, key, string_in(p, label, 2));
    }
    REQUIRE_TEXT(others, "|host|testhost", "a sample has its host, and not the name of its file");
    return MODEL_ROW(thread, pid, tid);
}

/* A weight of 0 belongs to no column, so it is left out on both sides. */
static void add_weight(model_tally *tally, size_t column, const char *sample, uint64_t weight) {
    if (weight)
        model_tally_add(tally, MODEL_ROW(model_decimal(column), sample), (model_weight){0, weight});
}

static void read_sample(const struct pprof *p, const struct message *sample, model_tally *tally) {
    pd_bytes ids = bytes_in(sample, 1), values = bytes_in(sample, 2);
    const char **parts = MODEL_NEW(const char *, ids.size + 1);
    size_t count = 0, column = 0;
    parts[count++] = read_labels(p, sample);
    while (ids.size) {
        uint64_t id = model_take_varint(&ids);
        MODEL_REQUIRE(id <= p->location_count && p->locations[id], "a sample's location exists");
        parts[count++] = p->locations[id];
    }
    const char *text = model_join("|", parts, count);
    for (; values.size; column++) add_weight(tally, column, text, model_take_varint(&values));
    REQUIRE_NUMBER(column, count_in(p->whole, SAMPLE_TYPE), "a sample has a value for each type");
}

static const char *read_type(const struct pprof *p, pd_bytes bytes) {
    const struct message *type = parse(bytes);
    return MODEL_ROW(string_in(p, type, 1), string_in(p, type, 2));
}

static const char *type_name(const model_profile_event *event) {
    return model_replaced(model_spelled(event->name), ':', '_');
}

static const char *expected_type(const model_profile_event *event, bool weighs_by_samples) {
    return MODEL_ROW(type_name(event),
                     event->counts_time && !weighs_by_samples ? "nanoseconds" : "count");
}

static void read_samples(const struct pprof *p) {
    const model_profile *profile = p->profile;
    size_t columns[MODEL_MOST_EVENTS], count = 0;
    const char *types = "", *expected_types = profile->shown ? "" : "|samples|count";
    for (size_t i = 0; i < MODEL_MOST_EVENTS; i++) {
        if (!profile->events[i].weight.samples) continue;
        columns[i] = count++;
        expected_types =
            MODEL_ROW(expected_types,
                      expected_type(&profile->events[i], profile->question->weighs_by_samples));
    }
    EACH(type, p->whole, SAMPLE_TYPE) types = MODEL_ROW(types, read_type(p, type->bytes));
    REQUIRE_TEXT(types, expected_types, "pprof has a type for each event with samples");

    model_tally found = {0}, expected = {0};
    EACH(sample, p->whole, SAMPLE) read_sample(p, parse(sample->bytes), &found);
    for (const model_entry *entry = profile->entries; entry < profile->entries + profile->count;
         entry++)
        add_weight(&expected, columns[entry->event], expected_sample(entry),
                   model_weigh(profile, (model_weight){1, entry->period}));
    model_require_same_tally(&found, &expected, "pprof has each stack with its labels and weight");
}

static void read_facts(const struct pprof *p) {
    const model_story *story = p->profile->story;
    const model_profile_event *shown = p->profile->shown;
    REQUIRE_NUMBER(number_in(p->whole, DURATION), story->last_time - story->first_time,
                   "pprof has the duration");
    REQUIRE_NUMBER(number_in(p->whole, TIME),
                   story->wall_clock_offset ? story->wall_clock_offset + story->first_time : 0,
                   "pprof has the time of day");
    REQUIRE_TEXT(string_in(p, p->whole, COMMENT), story->command_without_arguments,
                 "pprof has the command, but not the program's arguments");
    if (!shown) return;
    REQUIRE_TEXT(MODEL_ROW(string_in(p, p->whole, DEFAULT_TYPE),
                           read_type(p, bytes_in(p->whole, PERIOD_TYPE)),
                           model_decimal(number_in(p->whole, PERIOD))),
                 MODEL_ROW(type_name(shown), expected_type(shown, false),
                           model_decimal(shown->weight.period / shown->weight.samples)),
                 "pprof has the default event and its mean period");
}

/* pprof names for itself what a mapping does not claim to have. */
static void read_claims(const struct pprof *p) {
    bool has_inlines = p->profile->question->inlining != PD_INLINE_OFF;
    EACH(field, p->whole, MAPPING) {
        const struct message *mapping = parse(field->bytes);
        MODEL_REQUIRE(number_in(mapping, 1) <= count_in(p->whole, MAPPING), "a mapping has an id");
        struct contents found = p->mappings[number_in(mapping, 1)];
        MODEL_REQUIRE(number_in(mapping, 7) == !found.lacks_names &&
                          number_in(mapping, 8) == found.has_lines &&
                          number_in(mapping, 9) == found.has_lines &&
                          number_in(mapping, 10) == (found.has_lines && has_inlines),
                      "a mapping says whether it has names and lines");
    }
}

/* pprof takes the first mapping for the program. */
static void read_first_mapping(const struct pprof *p) {
    uint64_t app = 0, tool = 0;
    for (size_t i = 0; i < p->profile->count; i++) {
        const model_program *program = p->profile->entries[i].frames->place.module->program;
        app += program == &model_app;
        tool += program == &model_missing;
    }
    if (app != tool)
        REQUIRE_TEXT(string_in(p, parse(bytes_in(p->whole, MAPPING)), 5),
                     app > tool ? model_app.path : model_missing.path,
                     "the first mapping is the busiest program");
}

/* pprof may yet find the missing names itself, so that warning stays out. */
static void read_comments(const struct pprof *p, const test_result *result) {
    const struct field *comment = p->whole->fields[COMMENT]->next;
    for (size_t i = 0; i < result->problem_count; i++) {
        if (model_equal(result->problems[i].code, "missing-symbols")) continue;
        REQUIRE_TEXT(comment ? string_at(p, comment->number) : "", result->problems[i].message,
                     "pprof has the problems as comments");
        comment = comment->next;
    }
}

pd_bytes model_gunzip(pd_bytes packed) {
    MODEL_REQUIRE(packed.size > 4, "a gzip stream ends in its length");
    uint64_t size =
        tw_get(&(tw_buffer){(uint8_t *)packed.data, .size = packed.size}, packed.size - 4, 4);
    uint8_t *plain = model_allocate((size_t)size + 1, 1);
    z_stream zlib = {.next_in = packed.data,
                     .avail_in = (unsigned)packed.size,
                     .next_out = plain,
                     .avail_out = (unsigned)size + 1};
    MODEL_REQUIRE(inflateInit2(&zlib, 16 + 15) == Z_OK &&
                      inflate(&zlib, Z_FINISH) == Z_STREAM_END && !zlib.avail_in,
                  "the output is one gzip stream");
    (void)inflateEnd(&zlib);
    return (pd_bytes){plain, (size_t)size};
}

void model_read_pprof(const model_case *c) {
    struct pprof p = {c->profile, .whole = parse(model_gunzip(tw_view(&c->result->output)))};
    p.strings = MODEL_NEW(const char *, count_in(p.whole, STRING));
    EACH(string, p.whole, STRING) {
        p.strings[p.string_count++] = model_copy(string->bytes.data, string->bytes.size);
    }
    REQUIRE_TEXT(string_at(&p, 0), "", "the first string is empty");
    p.location_count = count_in(p.whole, LOCATION);
    p.mappings = MODEL_NEW(struct contents, count_in(p.whole, MAPPING) + 1);
    p.locations = MODEL_NEW(const char *, p.location_count + 1);
    EACH(field, p.whole, LOCATION) {
        const struct message *location = parse(field->bytes);
        uint64_t id = number_in(location, 1);
        MODEL_REQUIRE(id && id <= p.location_count && !p.locations[id],
                      "a location has its own id");
        p.locations[id] = read_location(&p, location);
    }
    read_samples(&p);
    read_facts(&p);
    read_claims(&p);
    read_first_mapping(&p);
    if (!c->is_tiny) read_comments(&p, c->result); /* a short list ends in a note of its own */
}
