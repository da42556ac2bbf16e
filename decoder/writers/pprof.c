/* A profile in pprof's format, whose schema is profile.proto in the pprof project. Locations,
 * functions and mappings have their numbers plus 1 for ids. */
#include <stdio.h>

#include "base/interner.h"
#include "base/message_list.h"
#include "common/cursor.h"
#include "profile/keys.h"
#include "writers/format/protobuf_stream.h"
#include "writers/format/text.h"
#include "writers/writers.h"

/* Field numbers. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_TYPE = 14
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING, LABEL_NUMBER };
enum { MAP_ID = 1, MAP_START, MAP_LIMIT, MAP_OFFSET, MAP_FILE, MAP_BUILD_ID };
enum { MAP_HAS_FUNCTIONS = 7, MAP_HAS_FILES, MAP_HAS_LINES, MAP_HAS_INLINE_FRAMES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_START_LINE };

/* Each sample has a value for every event, so their number must have a bound. */
enum { MOST_EVENTS = PD_OR_TINY(1024, 6) };

/* A range of one module, at the address where it was first seen in any process. */
struct mapping {
    pd_map map;
    uint32_t module;
    bool lacks_names; /* for any of its locations */
    bool has_lines;   /* for any of them */
};

struct pprof {
    pd_context *cx;
    pd_profile *profile;
    pd_proto *proto;
    pd_interner strings;
    pd_index_list texts; /* the number of each of the profile's strings, or 0 until it is needed */
    pd_buffer text;
    pd_index_list columns; /* by event: its place among a sample's values, or PD_NONE */
    uint32_t column_count;
    PD_VECTOR(struct mapping) mappings;
    pd_table mapping_numbers;
    bool has_inlines;
    /* In pprof a file belongs to a function, not to a line. So a function has one entry for each
     * file that its lines lie in. The first has the function's number, and the others follow all
     * those. */
    pd_index_list first_files; /* by function; 1 + the file, or 0 until a line has one */
    pd_table further_files;    /* by function and file */
};

static uint32_t number_text(struct pprof *pprof) {
    uint32_t number = pd_intern(pprof->cx, &pprof->strings, pd_buffer_bytes(&pprof->text));
    PD_CLEAR(&pprof->text);
    return number;
}

/* Escaped, because protobuf wants UTF-8 and pprof prints names as they are. */
static uint32_t number_name(struct pprof *pprof, pd_bytes name) {
    pd_add_escaped(pprof->cx, &pprof->text, name, "");
    return number_text(pprof);
}

static uint32_t number_string(struct pprof *pprof, const char *string) {
    return number_name(pprof, pd_string(string));
}

/* Parca and Pyroscope join a profile's types with colons, and cannot query one that holds any. */
static uint32_t number_type(struct pprof *pprof, pd_bytes name) {
    pd_add_escaped(pprof->cx, &pprof->text, name, "");
    for (size_t i = 0; i < pprof->text.count; i++)
        if (PD_AT(&pprof->text, i) == ':') PD_AT(&pprof->text, i) = '_';
    return number_text(pprof);
}

static void put_value_type(struct pprof *pprof, unsigned field, pd_bytes name, const char *unit) {
    pd_proto_begin(pprof->proto, field);
    pd_proto_number(pprof->proto, TYPE_NAME, number_type(pprof, name));
    pd_proto_number(pprof->proto, TYPE_UNIT, number_string(pprof, unit));
    pd_proto_end(pprof->proto);
}

static const char *unit_of_period(const pd_profile_event *event) {
    return event->counts_time ? "nanoseconds" : "count";
}

/* The period type says what lies between two samples of the default event, and how much of it. */
static void put_default_event(struct pprof *pprof, uint32_t index) {
    const pd_profile_event *event = &PD_AT(&pprof->profile->events, index);
    pd_proto_number(pprof->proto, PROFILE_DEFAULT_TYPE, number_type(pprof, event->name));
    put_value_type(pprof, PROFILE_PERIOD_TYPE, event->name, unit_of_period(event));
    pd_proto_number(pprof->proto, PROFILE_PERIOD, event->weight.period / event->weight.samples);
}

static void put_sample_types(struct pprof *pprof) {
    const pd_profile *profile = pprof->profile;
    pd_message_list left_out = {0};
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const pd_profile_event *event = &PD_AT(&profile->events, i);
        PD_AT(&pprof->columns, i) = PD_NONE;
        if (!event->weight.samples) continue;
        bool shown_to_come = i < profile->shown_event;
        if (pprof->column_count + shown_to_come >= MOST_EVENTS) {
            pd_list_add(&left_out, "%.*s", PD_TEXT(event->name));
            continue;
        }
        PD_AT(&pprof->columns, i) = pprof->column_count++;
        put_value_type(pprof, PROFILE_SAMPLE_TYPE, event->name,
                       profile->weighs_by_samples ? "count" : unit_of_period(event));
        if (i == profile->shown_event) put_default_event(pprof, i);
    }
    if (left_out.length)
        pd_report(pprof->cx, PD_CODE_EVENT_CHOSEN, pd_at(0),
                  "the profile holds only %d of the events; left out: %s%s%s", MOST_EVENTS,
                  pd_list_text(&left_out),
                  PD_OPTION("; choose another with ", pprof->cx->option_names.event));
    if (pprof->column_count) return;
    put_value_type(pprof, PROFILE_SAMPLE_TYPE, pd_string("samples"), "count");
    put_value_type(pprof, PROFILE_PERIOD_TYPE, pd_string("samples"), "count");
}

/* The labels are keys of a row's thread. `numbers` has the string of each one's name, or 0. */
static void put_labels(struct pprof *pprof, const pd_row *row, const uint32_t *numbers) {
    for (size_t i = 0; i < PD_KEY_COUNT; i++) {
        uint8_t key = (uint8_t)i;
        if (!numbers[key]) continue;
        uint64_t value = pd_key_of(&(pd_subject){pprof->profile, .thread = row->thread}, key);
        bool is_text = pd_keys[key].kind == PD_AS_TEXT;
        if (key == PD_KEY_host && !pd_key_value(pprof->profile, key, value).bytes.size) continue;
        if (is_text && !PD_AT(&pprof->texts, value))
            PD_AT(&pprof->texts, value) =
                number_name(pprof, pd_key_value(pprof->profile, key, value).bytes);
        pd_proto_begin(pprof->proto, SAMPLE_LABEL);
        pd_proto_number(pprof->proto, LABEL_KEY, numbers[key]);
        pd_proto_number(pprof->proto, is_text ? LABEL_STRING : LABEL_NUMBER,
                        is_text ? PD_AT(&pprof->texts, value) : value);
        pd_proto_end(pprof->proto);
    }
}

static void put_stack_and_values(struct pprof *pprof, const pd_row *row) {
    pd_proto *proto = pprof->proto;
    pd_location_list callers = pd_callers(pprof->profile, row->stack.callers);
    pd_proto_begin(proto, SAMPLE_LOCATIONS);
    pd_proto_ids(proto, &row->stack.leaf, 1);
    pd_proto_ids(proto, callers.items, callers.count);
    pd_proto_end(proto);
    uint64_t value = pd_weigh(pprof->profile, row->weight);
    pd_proto_begin(proto, SAMPLE_VALUES);
    for (uint32_t column = 0; column < pprof->column_count; column++)
        pd_proto_item(proto, column == PD_AT(&pprof->columns, row->event) ? value : 0);
    pd_proto_end(proto);
}

static void put_samples(struct pprof *pprof) {
    uint32_t labels[PD_KEY_COUNT] = {0};
    /* One recording gives the same profile, whatever its file is called. */
    for (size_t key = 0; key < PD_KEY_COUNT; key++)
        if (pd_keys[key].label && (key != PD_KEY_recording || pprof->profile->is_merged))
            labels[key] = number_string(pprof, pd_keys[key].label);
    for (size_t i = 0; i < pprof->profile->rows.count && !pprof->cx->stopped; i++) {
        const pd_row *row = &PD_AT(&pprof->profile->rows, i);
        if (PD_AT(&pprof->columns, row->event) == PD_NONE) continue;
        pd_proto_begin(pprof->proto, PROFILE_SAMPLE);
        put_labels(pprof, row, labels);
        put_stack_and_values(pprof, row);
        pd_proto_end(pprof->proto);
    }
}

/* NULL if the location is in no map, or if there is no memory. */
static struct mapping *mapping_of(struct pprof *pprof, const pd_location *location) {
    if (location->module == PD_UNKNOWN_MODULE) return NULL;
    uint32_t number = pd_table_number(pprof->cx, &pprof->mapping_numbers, location->module,
                                      location->map.position);
    if (number == pprof->mappings.count)
        PD_IGNORE(PD_APPEND(pprof->cx, &pprof->mappings,
                            ((struct mapping){location->map, .module = location->module})));
    if (number >= pprof->mappings.count) return NULL;
    struct mapping *mapping = &PD_AT(&pprof->mappings, number);
    uint64_t length = pd_max(location->map.end - location->map.start,
                             location->position - location->map.position + 1);
    mapping->map.end = pd_max(mapping->map.end, pd_add_capped(mapping->map.start, length));
    return mapping;
}

static uint64_t function_id(struct pprof *pprof, pd_line line) {
    uint32_t *first = &PD_AT(&pprof->first_files, line.function);
    if (!*first) *first = line.file + 1;
    if (*first == line.file + 1) return (uint64_t)line.function + 1;
    uint32_t number = pd_table_number(pprof->cx, &pprof->further_files, line.function, line.file);
    return (uint64_t)pprof->first_files.count + number + 1;
}

static void put_line(struct pprof *pprof, pd_line line) {
    pd_proto_begin(pprof->proto, LOCATION_LINE);
    pd_proto_number(pprof->proto, LINE_FUNCTION, function_id(pprof, line));
    pd_proto_number(pprof->proto, LINE_NUMBER, line.number);
    pd_proto_end(pprof->proto);
}

/* A location with no name gets no line, which leaves pprof free to name it later. */
static void put_location(struct pprof *pprof, uint32_t number) {
    pd_proto *proto = pprof->proto;
    const pd_location *location = &PD_AT(&pprof->profile->locations, number);
    struct mapping *mapping = mapping_of(pprof, location);
    uint64_t address = number == PD_TRUNCATED ? 0 : location->position;
    pd_proto_begin(proto, PROFILE_LOCATION);
    pd_proto_number(proto, LOCATION_ID, (uint64_t)number + 1);
    if (mapping) {
        pd_proto_number(proto, LOCATION_MAPPING, (uint64_t)(mapping - pprof->mappings.items) + 1);
        address = location->position - mapping->map.position + mapping->map.start;
    }
    pd_proto_number(proto, LOCATION_ADDRESS, address);
    pd_line_list lines = pd_lines_of(pprof->profile, number);
    for (size_t i = 0; i < lines.count; i++) {
        pd_line line = PD_AT(&lines, i);
        if (mapping && line.number) mapping->has_lines = true;
        if (pd_function_of(pprof->profile, line)->named)
            put_line(pprof, line);
        else if (mapping)
            mapping->lacks_names = true;
    }
    pd_proto_end(proto);
}

static uint32_t number_build_id(struct pprof *pprof, const pd_module *module) {
    char hex[2 * PD_MAX_BUILD_ID + 1];
    pd_byte_writer w = pd_byte_writer_over(hex, sizeof hex);
    pd_write_hex(&w, pd_build_id_bytes(module));
    return number_name(pprof, pd_written(&w));
}

/* pprof relocates a kernel by the symbol that ends its name, whose address is the offset. */
static void put_mapping(struct pprof *pprof, size_t number) {
    pd_proto *proto = pprof->proto;
    const struct mapping *mapping = &PD_AT(&pprof->mappings, number);
    const pd_module *module = &PD_AT(&pprof->profile->modules, mapping->module);
    const pd_image *image = &module->image;
    pd_proto_begin(proto, PROFILE_MAPPING);
    pd_proto_number(proto, MAP_ID, (uint64_t)number + 1);
    pd_proto_number(proto, MAP_START, mapping->map.start);
    pd_proto_number(proto, MAP_LIMIT, mapping->map.end);
    if (image->kind == PD_IMAGE_FILE || image->kind == PD_IMAGE_VDSO)
        pd_proto_number(proto, MAP_OFFSET, mapping->map.position);
    if (image->kind == PD_IMAGE_KERNEL) pd_proto_number(proto, MAP_OFFSET, image->address);
    pd_add_escaped(pprof->cx, &pprof->text, image->path, "");
    pd_proto_number(proto, MAP_FILE, number_name(pprof, image->reference));
    pd_proto_number(proto, MAP_BUILD_ID, number_build_id(pprof, module));
    pd_proto_number(proto, MAP_HAS_FUNCTIONS, !mapping->lacks_names);
    if (mapping->has_lines) {
        pd_proto_number(proto, MAP_HAS_FILES, true);
        pd_proto_number(proto, MAP_HAS_LINES, true);
        pd_proto_number(proto, MAP_HAS_INLINE_FRAMES, pprof->has_inlines);
    }
    pd_proto_end(proto);
}

static bool is_program(const pd_module *module) {
    pd_cursor name = pd_cursor_over(module->short_name, false);
    while (name.left) {
        if (pd_bytes_are(pd_take_until(&name, '.'), "so")) return false;
    }
    return module->image.kind == PD_IMAGE_FILE;
}

/* pprof takes the first mapping for the program, so that is the busiest that looks like one. */
static void put_mappings(struct pprof *pprof) {
    size_t first = 0;
    uint64_t best = 0;
    for (size_t i = 0; i < pprof->mappings.count; i++) {
        const pd_module *module =
            &PD_AT(&pprof->profile->modules, PD_AT(&pprof->mappings, i).module);
        if (module->samples < best || !is_program(module)) continue;
        best = module->samples + 1;
        first = i;
    }
    for (size_t i = 0; i < pprof->mappings.count; i++)
        put_mapping(pprof, (first + i) % pprof->mappings.count);
}

/* Where the two names are equal, pprof strips all that stands in brackets, and so merges functions.
 * A name that came to us already demangled, as from a JIT, therefore gets no system name. */
static pd_bytes system_name_of(const pd_function *function) {
    bool would_be_stripped = false;
    if (pd_bytes_equal(function->name, function->mangled_name))
        for (pd_cursor c = pd_cursor_over(function->name, false); c.left;) {
            uint8_t byte = pd_u8(&c);
            would_be_stripped |= byte == '<' || byte == '(';
        }
    return would_be_stripped ? pd_string("") : function->mangled_name;
}

static void put_function(struct pprof *pprof, uint64_t id, pd_line line) {
    pd_proto *proto = pprof->proto;
    const pd_function *function = pd_function_of(pprof->profile, line);
    pd_bytes file = pd_file_of(pprof->profile, line);
    if (!function->named) return;
    pd_proto_begin(proto, PROFILE_FUNCTION);
    pd_proto_number(proto, FUNCTION_ID, id);
    pd_proto_number(proto, FUNCTION_NAME, number_name(pprof, function->name));
    pd_proto_number(proto, FUNCTION_SYSTEM_NAME, number_name(pprof, system_name_of(function)));
    pd_proto_number(proto, FUNCTION_FILE, number_name(pprof, file));
    if (function->start_line && line.file == function->file)
        pd_proto_number(proto, FUNCTION_START_LINE, function->start_line);
    pd_proto_end(proto);
}

static void put_functions(struct pprof *pprof) {
    uint64_t id = 1;
    for (uint32_t i = 0; i < pprof->first_files.count; i++) {
        uint32_t first = PD_AT(&pprof->first_files, i);
        put_function(pprof, id++, (pd_line){.function = i, .file = first ? first - 1 : 0});
    }
    for (size_t i = 0; i < pprof->further_files.count; i++) {
        pd_table_entry entry = PD_AT(&pprof->further_files, i);
        put_function(pprof, id++, (pd_line){.function = entry.scope, .file = (uint32_t)entry.key});
    }
}

/* The problems go into the comments, so that they travel with the profile. */
static void put_facts(struct pprof *pprof) {
    const pd_profile_recording *recording = &PD_AT(&pprof->profile->recordings, 0);
    pd_proto_number(pprof->proto, PROFILE_TIME, recording->wall_time);
    pd_proto_number(pprof->proto, PROFILE_DURATION, pd_min(recording->duration, INT64_MAX));
    pd_proto_number(pprof->proto, PROFILE_COMMENT, number_name(pprof, recording->command));
    const pd_problem *problem;
    for (size_t i = 0; (problem = pd_problem_at(pprof->cx, i)); i++)
        pd_proto_number(pprof->proto, PROFILE_COMMENT, number_string(pprof, problem->message));
}

void pd_write_pprof(pd_out *out, pd_profile *profile, bool has_inlines) {
    pd_context *cx = out->cx;
    struct pprof pprof = {cx, profile, pd_proto_open(out), .has_inlines = has_inlines};
    (void)number_string(&pprof, ""); /* the table starts with it */
    if (!PD_EXTEND(cx, &pprof.columns, profile->events.count) ||
        !PD_EXTEND(cx, &pprof.texts, profile->strings.strings.count) ||
        !PD_EXTEND(cx, &pprof.first_files, profile->functions.count) || cx->stopped)
        return;
    put_sample_types(&pprof);
    put_samples(&pprof);
    for (uint32_t i = 0; i < profile->locations.count; i++) put_location(&pprof, i);
    put_mappings(&pprof);
    put_functions(&pprof);
    put_facts(&pprof);
    for (size_t i = 0; i < pprof.strings.strings.count; i++)
        pd_proto_bytes(pprof.proto, PROFILE_STRING, PD_AT(&pprof.strings.strings, i));
    pd_proto_close(pprof.proto);
}
