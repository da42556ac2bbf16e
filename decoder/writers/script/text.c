/* The text of perf script. By default every sample has the callchain form, which is the one that
 * FlameGraph, speedscope and Firefox Profiler read. */
#include <inttypes.h>
#include <stdio.h>

#include "common/escape.h"
#include "writers/format/keys.h"
#include "writers/format/text.h"
#include "writers/script/forms.h"
#include "writers/script/record_fields.h"
#include "writers/script/sideband.h"
#include "writers/script/trace_text.h"

enum { WIDEST_EVENT = 64, COMM_WIDTH = 16 };
enum { FRAME_FIELDS = PD_FIELD_IP | PD_FIELD_SYM | PD_FIELD_SYMOFF | PD_FIELD_DSO };
enum {
    USUAL_FIELDS = PD_FIELD_COMM | PD_FIELD_TID | PD_FIELD_CPU | PD_FIELD_TIME | PD_FIELD_PERIOD |
                   PD_FIELD_EVENT | PD_FIELD_TRACE | FRAME_FIELDS
};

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
    const pd_reader *reader;
    const pd_job *job;
    uint32_t fields;
    bool owes_header;
    pd_trace_writer traces;
    pd_record_fields record_fields;
    /* Each frame, thread and event is formatted once, and then copied. */
    pd_buffer text;
    pieces locations, threads, padded_threads, events;
    size_t events_measured, event_width;
};

static void add_string(struct script *script, const char *string) {
    PD_IGNORE(pd_buffer_add(script->cx, &script->text, pd_string(string)));
}

/* Writes the text that was added from `start` on, and forgets it. */
static void put_added(struct script *script, size_t start) {
    pd_cursor text = pd_after(pd_cursor_over(pd_buffer_bytes(&script->text), false), start);
    pd_out_bytes(script->out, pd_rest(&text));
    PD_TRUNCATE(&script->text, start);
}

static void add_hex(struct script *script, uint64_t number, size_t width) {
    pd_byte_writer w = pd_buffer_writer(script->cx, &script->text, PD_MAX_DIGITS);
    pd_write_digits(&w, number, 16, width, ' ');
    pd_buffer_commit(&script->text, &w);
}

static void add_number(struct script *script, const char *before, int64_t number, int width,
                       const char *after) {
    char text[32];
    (void)snprintf(text, sizeof text, "%s%*" PRId64 "%s", before, width, number, after);
    add_string(script, text);
}

/* What follows a frame's address. As in perf, an inlined function has the offset of the one around
 * it. */
static void format_frame(struct script *script, uint32_t number, pd_line line, bool is_inlined) {
    const pd_profile *profile = script->profile;
    const pd_location *location = &PD_AT(&profile->locations, number);
    pd_line_list lines = pd_lines_of(profile, number);
    const pd_function *function = pd_function_of(profile, line);
    if (script->fields & PD_FIELD_SYM) {
        add_string(script, " ");
        pd_add_escaped(script->cx, &script->text,
                       function->named ? function->name : pd_string("[unknown]"), "");
        if (location->is_guess) add_string(script, PD_GUESS_MARK);
        if (function->named && number != PD_TRUNCATED && script->fields & PD_FIELD_SYMOFF) {
            add_string(script, "+0x");
            add_hex(script, location->position - pd_function_of(profile, PD_LAST(&lines))->start,
                    1);
        }
    }
    if (is_inlined || script->fields & PD_FIELD_DSO) {
        add_string(script, " (");
        /* Importers do not expect a space in a file's name. */
        pd_add_escaped(script->cx, &script->text,
                       is_inlined ? pd_string("inlined")
                                  : PD_AT(&profile->modules, location->module).image.path,
                       " ");
        add_string(script, ")");
    }
    if (line.number) {
        add_string(script, "\n  ");
        pd_add_escaped(script->cx, &script->text, pd_file_of(profile, line), "");
        add_number(script, ":", line.number, 0, "");
    }
}

static void format_location(struct script *script, uint32_t number) {
    const pd_location *location = &PD_AT(&script->profile->locations, number);
    const pd_image *image = &PD_AT(&script->profile->modules, location->module).image;
    pd_line_list lines = pd_lines_of(script->profile, number);
    for (size_t i = 0; i < lines.count; i++) {
        add_string(script, "\t");
        add_hex(script,
                location->position + (image->kind == PD_IMAGE_KSYMBOL ? location->map.start : 0),
                16);
        format_frame(script, number, PD_AT(&lines, i), i + 1 < lines.count);
        add_string(script, "\n");
    }
}

/* Importers would take a line that starts with one of these for a frame, a comment or JSON. */
static void add_thread(struct script *script, pd_bytes comm, size_t width, int32_t pid,
                       int32_t tid) {
    if (script->fields & PD_FIELD_COMM) {
        for (size_t size = comm.size; size < width; size++) add_string(script, " ");
        pd_cursor name = pd_cursor_over(comm, false);
        /* stackcollapse-perf.pl wants two characters before the space that precedes the tid. */
        bool is_short = name.left == 1 && tid >= 10000;
        if (pd_peek(&name) < 0x80)
            pd_add_escaped(script->cx, &script->text, pd_take_bytes(&name, 1), " #{");
        pd_add_escaped(script->cx, &script->text, pd_rest(&name), "");
        add_string(script, is_short ? "  " : " ");
    }
    bool has_pid = script->fields & PD_FIELD_PID, has_tid = script->fields & PD_FIELD_TID;
    if (has_pid) add_number(script, "", pid, 5, has_tid ? "/" : " ");
    if (has_tid) add_number(script, "", tid, has_pid ? -5 : 5, " ");
}

static void add_named_thread(struct script *script, uint32_t number, size_t width) {
    const pd_profile_thread *thread = &PD_AT(&script->profile->threads, number);
    add_thread(script, pd_thread_name(script->profile, number), width, thread->pid, thread->tid);
}

static void format_thread(struct script *script, uint32_t named_thread) {
    add_named_thread(script, named_thread, 0);
}

static void format_padded_thread(struct script *script, uint32_t named_thread) {
    add_named_thread(script, named_thread, COMM_WIDTH);
}

static void format_event(struct script *script, uint32_t event) {
    const pd_recording *recording = pd_reader_recording(script->reader);
    while (script->events_measured < recording->event_count) {
        size_t size = recording->events[script->events_measured++]->name.size;
        script->event_width = pd_clamp(pd_max(script->event_width, size), WIDEST_EVENT);
    }
    pd_bytes name = pd_event_numbered(script->reader, event)->name;
    for (size_t i = name.size; i < script->event_width && !pd_is_produced(event); i++)
        add_string(script, " ");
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
        PD_CLEAR(&script->padded_threads);
        PD_CLEAR(&script->events);
    }
    size_t start = script->text.count;
    format(script, number);
    if (script->cx->stopped || !PD_EXTEND(script->cx, list, (size_t)number + 1))
        return (struct piece){0};
    struct piece piece = {(uint32_t)start, (uint32_t)(script->text.count - start)};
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
static void put_numbers(const struct script *script, const pd_entry *sample, uint32_t fields) {
    char text[4 * PD_MAX_DIGITS];
    pd_byte_writer w = pd_byte_writer_over(text, sizeof text);
    if (fields & PD_FIELD_CPU && sample->as.sample.cpu >= 0) {
        pd_write_string(&w, "[");
        pd_write_digits(&w, (uint32_t)sample->as.sample.cpu, 10, 3, '0');
        pd_write_string(&w, "] ");
    }
    if (fields & PD_FIELD_TIME) {
        uint64_t fraction = sample->time % 1000000000;
        pd_write_digits(&w, sample->time / 1000000000, 10, 5, ' ');
        pd_write_string(&w, ".");
        if (script->job->nanoseconds)
            pd_write_digits(&w, fraction, 10, 9, '0');
        else
            pd_write_digits(&w, fraction / 1000, 10, 6, '0');
        pd_write_string(&w, ": ");
    }
    if (fields & PD_FIELD_PERIOD) {
        pd_write_digits(&w, sample->as.sample.period, 10, 10, ' ');
        pd_write_string(&w, " ");
    }
    pd_out_bytes(script->out, pd_written(&w));
}

static void put_locations(struct script *script, pd_location_list list) {
    for (size_t i = 0; i < list.count; i++)
        put_piece(script, &script->locations, PD_AT(&list, i), format_location);
}

struct sample {
    pd_timed_sample timed;
    pd_stack stack;
};

/* perf gives a sample with no callchain one line, which importers drop. So we do that only in text
 * that is not for them: one that lacks a usual field, or has something that they cannot read. */
static bool has_one_line(const struct script *script, const pd_event *event) {
    const pd_job *job = script->job;
    bool is_for_importers = !job->fields.removed && !(script->fields & PD_RECORD_FIELDS) &&
                            !script->builder->settings->shown_types;
    return job->hides_callchains || !(script->fields & PD_FIELD_IP) ||
           !(is_for_importers || event->attr.sample_type & PD_SAMPLE_CALLCHAIN);
}

/* As in perf, a tracepoint shows its period only on request, and on one line its address too. */
static uint32_t fields_of(const struct script *script, const pd_event *event, bool is_one_line) {
    uint32_t unusual = PD_FIELD_PERIOD | (is_one_line ? PD_FIELD_IP : 0);
    return event->attr.type == PD_TYPE_TRACEPOINT
               ? script->fields & ~(unusual & ~script->job->fields.added)
               : script->fields & ~(uint32_t)PD_FIELD_TRACE;
}

/* Here the address is the one that the program saw. */
static void put_leaf_on_the_line(struct script *script, const struct sample *sample) {
    size_t start = script->text.count;
    pd_line_list lines = pd_lines_of(script->profile, sample->stack.leaf);
    add_string(script, " ");
    add_hex(script, sample->timed.entry.as.sample.address, 16);
    format_frame(script, sample->stack.leaf, PD_AT(&lines, 0), false);
    put_added(script, start);
}

static void put_keys(struct script *script, const pd_timed_sample *sample) {
    const pd_subject *subject = pd_builder_subject(script->builder, sample);
    const pd_key_list *keys = &script->builder->options.keys;
    for (size_t i = 0; i < keys->count; i++) {
        uint64_t value = pd_key_of(subject, PD_AT(keys, i));
        if (script->cx->stopped) return;
        size_t start = script->text.count;
        pd_add_key_text(&script->text, script->profile, PD_AT(keys, i), value);
        pd_cursor text = pd_after(pd_cursor_over(pd_buffer_bytes(&script->text), false), start);
        pd_out_text(script->out, pd_rest(&text));
        pd_out_char(script->out, ' ');
        PD_TRUNCATE(&script->text, start);
    }
}

static void put_sample(struct script *script, const struct sample *sample) {
    const pd_entry *entry = &sample->timed.entry;
    const pd_event *event = pd_event_numbered(script->reader, sample->timed.event);
    bool is_one_line = has_one_line(script, pd_event_at(script->reader, entry->event));
    uint32_t fields = fields_of(script, event, is_one_line);
    bool has_record_fields = PD_UNLIKELY(fields & PD_RECORD_FIELDS);
    if (has_record_fields && !pd_read_record_fields(&script->record_fields, &sample->timed)) return;
    if (is_one_line)
        put_piece(script, &script->padded_threads, sample->timed.named_thread,
                  format_padded_thread);
    else
        put_piece(script, &script->threads, sample->timed.named_thread, format_thread);
    put_numbers(script, entry, fields);
    if (fields & PD_FIELD_EVENT)
        put_piece(script, &script->events, sample->timed.event, format_event);
    if (PD_UNLIKELY(script->builder->options.keys.count)) put_keys(script, &sample->timed);
    if (fields & PD_FIELD_TRACE && entry->as.sample.payload && entry->as.sample.payload->raw.size)
        pd_put_trace(&script->traces, event, entry->as.sample.payload);
    if (has_record_fields) pd_put_memory_fields(&script->record_fields);
    if (!is_one_line) {
        pd_out_char(script->out, '\n');
        put_piece(script, &script->locations, sample->stack.leaf, format_location);
        put_locations(script, pd_callers(script->profile, sample->stack.callers));
    } else if (fields & PD_FIELD_IP) {
        put_leaf_on_the_line(script, sample);
    }
    if (has_record_fields) pd_put_branch_fields(&script->record_fields);
    pd_out_char(script->out, '\n');
}

/* In pipe mode, the description arrives with the records. So the header waits for the first line.
 */
static void put_owed_header(struct script *script) {
    if (script->owes_header) pd_put_script_header(script->out, script->reader);
    script->owes_header = false;
}

/* As in perf, the name is that of the thread which the record is about, while the numbers are those
 * of its trailer, if it has one. */
static void put_record(void *context, const pd_record *record) {
    struct script *script = context;
    put_owed_header(script);
    pd_sample_id about = pd_thread_of_sideband(record);
    const pd_sample_id *id = record->sample_id.fields ? &record->sample_id : &about;
    if (record->event) {
        pd_bytes name = pd_processes_name_of(&script->builder->timeline.processes, -1, about.tid);
        size_t start = script->text.count;
        add_thread(script, name, has_one_line(script, record->event) ? COMM_WIDTH : 0, id->pid,
                   id->tid);
        put_added(script, start);
        put_numbers(script, &(pd_entry){id->time, .as.sample.cpu = id->cpu},
                    script->fields & (PD_FIELD_CPU | PD_FIELD_TIME));
    }
    pd_put_sideband(script->out, record);
}

static void prefetch_ends(pd_location_list list) {
    pd_prefetch(list.items);
    pd_prefetch(list.items + list.count);
}

/* Samples go in batches, so that the cache misses on their lists of callers overlap. One with a
 * payload ends its batch, because that lasts only until the next is read. So does any, if reading
 * the next may show other records first. False at the end. */
static bool put_batch(struct script *script) {
    const pd_profile *profile = script->profile;
    struct sample batch[PD_BATCH];
    size_t count = 0, most = script->builder->settings->shown_types ? 1 : PD_BATCH;
    const pd_timed_sample *timed;
    do {
        timed = pd_builder_next(script->builder, &batch[count].stack);
        if (!timed) break;
        batch[count].timed = *timed;
        pd_prefetch(&PD_AT(&profile->caller_lists.strings, batch[count].stack.callers));
    } while (++count < most && !timed->entry.as.sample.payload);
    put_owed_header(script);
    for (size_t i = 0; i < count; i++) prefetch_ends(pd_callers(profile, batch[i].stack.callers));
    for (size_t i = 0; i < count; i++) put_sample(script, &batch[i]);
    return timed;
}

void pd_put_script_text(pd_out *out, pd_profile_builder *builder, const pd_job *job) {
    struct script script = {out->cx,
                            out,
                            builder,
                            &builder->profile,
                            builder->timeline.reader,
                            job,
                            .fields = (USUAL_FIELDS & ~job->fields.removed) | job->fields.added,
                            .owes_header = job->header};
    script.record_fields = (pd_record_fields){out, builder, .chosen = script.fields};
    pd_trace_writer_open(&script.traces, out, builder);
    pd_timeline_show_records(&builder->timeline, builder->settings->shown_types,
                             (pd_observer){put_record, &script});
    while (put_batch(&script)) continue;
    pd_report_record_fields(&script.record_fields);
}
