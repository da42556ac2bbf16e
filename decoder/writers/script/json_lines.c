/* script --json: one object for each sample. */
#include "writers/format/keys.h"
#include "writers/format/profile_json.h"
#include "writers/script/forms.h"
#include "writers/script/record_fields.h"

static void put_frames(pd_json *json, const pd_profile *profile, uint32_t number) {
    const pd_location *location = &PD_AT(&profile->locations, number);
    pd_line_list lines = pd_lines_of(profile, number);
    for (size_t i = 0; i < lines.count; i++) {
        pd_line line = PD_AT(&lines, i);
        const pd_function *function = pd_function_of(profile, line);
        pd_json_object(json, NULL);
        pd_json_text(json, "name", function->named ? function->name : pd_string("[unknown]"));
        pd_json_module(json, &PD_AT(&profile->modules, location->module));
        if (number != PD_TRUNCATED) pd_json_hex(json, "offset", location->position);
        if (line.file) pd_json_text(json, "file", pd_file_of(profile, line));
        if (line.number) pd_json_unsigned(json, "line", line.number);
        if (i + 1 < lines.count) pd_json_bool(json, "inlined", true);
        if (location->is_guess) pd_json_bool(json, "guessed", true);
        pd_json_end(json);
    }
}

static void put_attached(pd_json *json, const pd_attachment *attachment,
                         const pd_key_list *written) {
    for (size_t i = 0; i < attachment->count; i++) {
        const pd_attached_value *value = &attachment->values[i];
        if (value->text.size && !pd_key_list_has(written, value->key))
            pd_json_text(json, pd_keys[value->key].name, value->text);
    }
}

static void put_sample(pd_out *out, pd_profile_builder *builder, pd_record_fields *fields,
                       const pd_timed_sample *sample, pd_stack stack) {
    bool has_record_fields = fields->chosen & PD_RECORD_FIELDS;
    if (has_record_fields && !pd_read_record_fields(fields, sample)) return;
    const pd_profile *profile = &builder->profile;
    const pd_reader *reader = builder->timeline.reader;
    const pd_entry *entry = &sample->entry;
    const pd_event *event = pd_event_at(reader, entry->event);
    const pd_profile_thread *thread = &PD_AT(&profile->threads, sample->named_thread);
    pd_json json = {.out = out};
    pd_json_object(&json, NULL);
    pd_json_text(&json, "event", pd_event_numbered(reader, sample->event)->name);
    pd_json_text(&json, "thread", pd_thread_name(profile, sample->named_thread));
    pd_json_signed(&json, "pid", thread->pid);
    pd_json_signed(&json, "tid", thread->tid);
    if (entry->as.sample.cpu >= 0) pd_json_signed(&json, "cpu", entry->as.sample.cpu);
    if (entry->time) pd_json_unsigned(&json, "time", entry->time);
    pd_json_unsigned(&json, "period", entry->as.sample.period);
    for (size_t i = 0; i < builder->options.keys.count; i++) {
        uint8_t key = PD_AT(&builder->options.keys, i);
        uint64_t value = pd_key_of(pd_builder_subject(builder, sample), key);
        if (!out->cx->stopped) pd_json_key(&json, profile, key, value);
    }
    if (entry->as.sample.payload && entry->as.sample.payload->attachment)
        put_attached(&json, entry->as.sample.payload->attachment, &builder->options.keys);
    if (entry->as.sample.payload && entry->as.sample.payload->raw.size) {
        pd_visitor visitor = pd_json_visitor(&json);
        pd_json_object(&json, "fields");
        (void)pd_visit_tracepoint(reader, event, entry->as.sample.payload->raw, &visitor);
        pd_json_end(&json);
    }
    if (has_record_fields) pd_record_fields_json(&json, fields);
    pd_json_array(&json, "stack");
    put_frames(&json, profile, stack.leaf);
    pd_location_list callers = pd_callers(profile, stack.callers);
    for (size_t i = 0; i < callers.count; i++) put_frames(&json, profile, PD_AT(&callers, i));
    pd_json_end(&json);
    pd_json_end_line(&json);
}

/* As `records` has it, without its place in the file. */
static void put_record(void *context, const pd_record *record) {
    const pd_record_fields *fields = context;
    pd_json json = {.out = fields->out};
    pd_json_object(&json, NULL);
    pd_json_string(&json, "type", pd_record_name(record->type));
    pd_visitor visitor = pd_json_visitor(&json);
    pd_visit_record(fields->builder->timeline.reader, record, &visitor);
    pd_json_end_line(&json);
}

void pd_put_script_json(pd_out *out, pd_profile_builder *builder, const pd_job *job) {
    pd_record_fields fields = {out, builder, .chosen = job->fields.added};
    pd_timeline_show_records(&builder->timeline, builder->settings->shown_types,
                             (pd_observer){put_record, &fields});
    pd_stack stack;
    for (const pd_timed_sample *sample; (sample = pd_builder_next(builder, &stack));)
        put_sample(out, builder, &fields, sample, stack);
    pd_report_record_fields(&fields);
}
