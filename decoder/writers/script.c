/* The text of perf script. Every sample has the callchain form, which is the one that FlameGraph,
 * speedscope and Firefox Profiler read. */
#include <inttypes.h>
#include <stdio.h>

#include "common/escape.h"
#include "profile/missing_symbols.h"
#include "writers/format/text.h"
#include "writers/writers.h"

enum { WIDEST_EVENT = 64, STRIDE = 64 };

/* A range of script.text. Its size is 0 until it has been formatted. */
struct piece {
    uint32_t start, size;
};
typedef PD_VECTOR(struct piece) pieces;

struct script {
    pd_context *cx;
    pd_out *out;
    pd_profile_builder *builder;
    const pd_profile *profile;
    /* Each frame, thread and event is formatted once, and then copied. */
    pd_buffer text;
    pieces locations, threads, events;
    size_t events_measured, event_width;
};

static void add_string(struct script *script, const char *string) {
    PD_IGNORE(pd_buffer_add(script->cx, &script->text, pd_string(string)));
}

static void add_hex(struct script *script, uint64_t number, size_t width) {
    pd_byte_writer w = pd_buffer_writer(script->cx, &script->text, PD_MAX_DIGITS);
    pd_write_digits(&w, number, 16, width, ' ');
    pd_buffer_commit(&script->text, &w);
}

static void format_line(struct script *script, uint32_t number, pd_line line) {
    const pd_location *location = &PD_AT(&script->profile->locations, number);
    const pd_function *function = pd_function_of(script->profile, line);
    const pd_image *image = &PD_AT(&script->profile->modules, location->module).image;
    add_string(script, "\t");
    add_hex(script,
            location->position + (image->kind == PD_IMAGE_KSYMBOL ? location->map.start : 0), 16);
    add_string(script, " ");
    pd_add_escaped(script->cx, &script->text,
                   function->named ? function->name : pd_string("[unknown]"), "");
    if (location->is_guess) add_string(script, PD_GUESS_MARK);
    if (function->named && number != PD_TRUNCATED) {
        add_string(script, "+0x");
        add_hex(script, location->position - function->start, 1);
    }
    add_string(script, " (");
    /* Importers do not expect a space in a file's name. */
    pd_add_escaped(script->cx, &script->text, image->path, " ");
    add_string(script, ")\n");
}

static void format_location(struct script *script, uint32_t number) {
    pd_line_list lines = pd_lines_of(script->profile, number);
    for (size_t i = 0; i < lines.count; i++) format_line(script, number, PD_AT(&lines, i));
}

/* Importers would take a line that starts with one of these for a frame, a comment or JSON. */
static void format_thread(struct script *script, uint32_t named_thread) {
    const pd_machine *machine = script->profile->machine;
    pd_cursor name = pd_cursor_over(pd_machine_name(machine, named_thread), false);
    if (pd_peek(&name) < 0x80)
        pd_add_escaped(script->cx, &script->text, pd_take_bytes(&name, 1), " #{");
    pd_add_escaped(script->cx, &script->text, pd_rest(&name), "");
    /* stackcollapse-perf.pl wants two characters before the space that precedes the tid. */
    int32_t number = PD_AT(&machine->named_threads, named_thread).tid;
    if (pd_machine_name(machine, named_thread).size == 1 && number >= 10000)
        add_string(script, " ");
    char tid[16];
    (void)snprintf(tid, sizeof tid, " %5" PRId32 " ", number);
    add_string(script, tid);
}

static void format_event(struct script *script, uint32_t event) {
    const pd_recording *recording = pd_reader_recording(script->profile->reader);
    while (script->events_measured < recording->event_count) {
        size_t size = recording->events[script->events_measured++]->name.size;
        script->event_width = pd_clamp(pd_max(script->event_width, size), WIDEST_EVENT);
    }
    pd_bytes name = recording->events[event]->name;
    for (size_t i = name.size; i < script->event_width; i++) add_string(script, " ");
    pd_add_escaped(script->cx, &script->text, name, " ");
    add_string(script, ": ");
}

typedef void formatter(struct script *script, uint32_t number);

/* Formats a piece and stores it. Long names at many addresses could fill the memory, so the store
 * is emptied when it grows large. */
static struct piece make_piece(struct script *script, pieces *list, uint32_t number,
                               formatter *format) {
    if (script->text.count > pd_min(32 << 20, script->cx->options.limits.max_memory / 32)) {
        PD_CLEAR(&script->text);
        PD_CLEAR(&script->locations);
        PD_CLEAR(&script->threads);
        PD_CLEAR(&script->events);
    }
    size_t start = script->text.count;
    format(script, number);
    if (!PD_EXTEND(script->cx, list, (size_t)number + 1)) return (struct piece){0};
    struct piece piece = {(uint32_t)start, (uint32_t)(script->text.count - start)};
    pd_byte_writer padding = pd_buffer_writer(script->cx, &script->text, STRIDE);
    pd_write_zeros(&padding, STRIDE);
    if (padding.failed) return (struct piece){0};
    return PD_AT(list, number) = piece;
}

static inline void put_piece(struct script *script, pieces *list, uint32_t number,
                             formatter *format) {
    struct piece piece = number < list->count ? PD_AT(list, number) : (struct piece){0};
    if (PD_UNLIKELY(!piece.size)) piece = make_piece(script, list, number, format);
    if (piece.size)
        pd_out_bytes(script->out, pd_bytes_at(script->text.items + piece.start, piece.size));
}

/* "[cpu] seconds.microseconds: period ". */
static void put_numbers(pd_out *out, const pd_entry *sample, const pd_attr *attr) {
    char text[4 * PD_MAX_DIGITS];
    pd_byte_writer w = pd_byte_writer_over(text, sizeof text);
    if (sample->as.sample.cpu >= 0) {
        pd_write_string(&w, "[");
        pd_write_digits(&w, (uint32_t)sample->as.sample.cpu, 10, 3, '0');
        pd_write_string(&w, "] ");
    }
    pd_write_digits(&w, sample->time / 1000000000, 10, 5, ' ');
    pd_write_string(&w, ".");
    pd_write_digits(&w, sample->time % 1000000000 / 1000, 10, 6, '0');
    pd_write_string(&w, ": ");
    if (attr->type != PD_TYPE_TRACEPOINT) {
        pd_write_digits(&w, sample->as.sample.period, 10, 10, ' ');
        pd_write_string(&w, " ");
    }
    pd_out_bytes(out, pd_written(&w));
}

struct fields {
    pd_out *out;
    const char *separator; /* before the next value */
    bool in_array, hidden;
};

static void put_field(void *context, const pd_value *value) {
    struct fields *fields = context;
    pd_out *out = fields->out;
    bool named = !fields->in_array;
    if (named) fields->hidden = pd_starts_with(value->name, "common_");
    fields->in_array = value->kind == PD_VALUE_ARRAY || (!named && value->kind != PD_VALUE_END);
    if (fields->hidden) return;
    if (value->kind != PD_VALUE_END) pd_out_string(out, fields->separator);
    fields->separator = value->kind == PD_VALUE_ARRAY ? "" : fields->in_array ? "," : " ";
    if (named) {
        pd_out_text(out, value->name);
        pd_out_char(out, '=');
    }
    switch (value->kind) {
    case PD_VALUE_ARRAY: pd_out_char(out, '['); break;
    case PD_VALUE_END: pd_out_char(out, ']'); break;
    case PD_VALUE_SIGNED: pd_out_signed(out, (int64_t)value->number); break;
    case PD_VALUE_TEXT: pd_out_text(out, value->bytes); break;
    case PD_VALUE_BYTES: pd_out_hex_bytes(out, value->bytes); break;
    case PD_VALUE_HEX:
        pd_out_string(out, "0x");
        pd_out_hex(out, value->number);
        break;
    default: pd_out_decimal(out, value->number);
    }
}

/* The inner loop of the command. It does what put_piece does, but with copies of a fixed size,
 * which need no call. It stops at a location that is new or long, and returns how many it wrote.
 *
 * The copies bypass the checked writer. They are safe because make_piece leaves STRIDE bytes after
 * the text unless it stops the run, and the loop ends when the output has less than that left. */
static size_t put_known_locations(const struct script *script, pd_location_list list) {
    pd_byte_writer w = script->out->pending;
    const pieces known = script->locations;
    const uint8_t *text = script->text.items;
    size_t done = 0;
    if (script->cx->stopped) return 0;
    for (; done < list.count && pd_space_left(&w) >= STRIDE; done++) {
        uint32_t location = PD_AT(&list, done);
        struct piece piece = location < known.count ? PD_AT(&known, location) : (struct piece){0};
        if (piece.size == 0 || piece.size > STRIDE) break;
        pd_unpoison(w.buffer + w.used, STRIDE);
        memcpy(w.buffer + w.used, text + piece.start, STRIDE);
        w.used += piece.size;
    }
    script->out->pending.used = w.used;
    return done;
}

static void put_locations(struct script *script, pd_location_list list) {
    for (size_t i = 0; i < list.count; i++) {
        if (!script->cx->options.no_fast_paths)
            i += put_known_locations(script, (pd_location_list){list.items + i, list.count - i});
        if (i < list.count) put_piece(script, &script->locations, PD_AT(&list, i), format_location);
    }
}

struct sample {
    pd_entry entry;
    uint32_t named_thread;
    pd_stack stack;
};

static void put_sample(struct script *script, const struct sample *sample) {
    const pd_entry *entry = &sample->entry;
    const pd_event *event = pd_event_at(script->profile->reader, entry->event);
    put_piece(script, &script->threads, sample->named_thread, format_thread);
    put_numbers(script->out, entry, &event->attr);
    put_piece(script, &script->events, entry->event, format_event);
    if (entry->as.sample.payload && entry->as.sample.payload->raw.size) {
        struct fields fields = {.out = script->out, .separator = ""};
        (void)pd_visit_tracepoint(script->profile->reader, event, entry->as.sample.payload->raw,
                                  &(pd_visitor){&fields, put_field});
    }
    pd_out_char(script->out, '\n');
    put_piece(script, &script->locations, sample->stack.leaf, format_location);
    put_locations(script, pd_callers(script->profile, sample->stack.callers));
    pd_out_char(script->out, '\n');
}

static void prefetch_ends(pd_location_list list) {
    pd_prefetch(list.items);
    pd_prefetch(list.items + list.count);
}

/* Samples go in batches, so that the cache misses on their lists of callers overlap. One with a
 * payload ends its batch, because that lasts only until the next is read. False at the end. */
static bool put_batch(struct script *script) {
    const pd_profile *profile = script->profile;
    struct sample batch[PD_BATCH];
    size_t count = 0;
    const pd_timed_sample *timed;
    do {
        timed = pd_builder_next(script->builder, &batch[count].stack);
        if (!timed) break;
        batch[count].entry = timed->entry;
        batch[count].named_thread = timed->named_thread;
        pd_prefetch(&PD_AT(&profile->caller_lists.strings, batch[count].stack.callers));
    } while (++count < PD_BATCH && !timed->entry.as.sample.payload);
    for (size_t i = 0; i < count; i++) prefetch_ends(pd_callers(profile, batch[i].stack.callers));
    for (size_t i = 0; i < count; i++) put_sample(script, &batch[i]);
    return timed;
}

void pd_run_script(const pd_running_job *run) {
    pd_profile_options options = {PD_DEPTH_CHAIN, PD_DETAIL_ADDRESS, .streams = true};
    struct script script = {.cx = run->cx, .out = run->out};
    script.builder = pd_start_profile(run, options);
    if (!script.builder) return;
    script.profile = &script.builder->profile;
    while (put_batch(&script)) continue;
    pd_builder_finish(script.builder);
    pd_report_missing_symbols(script.profile);
}
