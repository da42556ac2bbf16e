#include "timeline/producers/tracepoints.h"

#include "container/event_names.h"

bool pd_is_tracepoint(const pd_event *event, const char *name) {
    if (event->attr.type != PD_TYPE_TRACEPOINT) return false;
    size_t start = strlen(name) - 1;
    if (name[start] != '*') return pd_match_event_name(event, name) != PD_NO_MATCH;
    return pd_bytes_equal(pd_bytes_at(name, start),
                          pd_bytes_at(event->name.data, pd_clamp(event->name.size, start)));
}

bool pd_has_tracepoint(const pd_recording *recording, const char *name) {
    for (size_t i = 0; i < recording->event_count; i++)
        if (pd_is_tracepoint(recording->events[i], name)) return true;
    return false;
}

const pd_tracepoint *pd_format_of_sample(const pd_production *p, const pd_entry *sample) {
    return pd_find_tracepoint(pd_reader_metadata(p->reader),
                              &pd_event_at(p->reader, sample->event)->attr);
}

static __attribute__((noinline)) struct pd_found_tracepoint
look_up(const pd_production *p, const pd_entry *sample, const pd_wanted_tracepoint *wanted) {
    const pd_event *event = pd_event_at(p->reader, sample->event);
    struct pd_found_tracepoint found = {.is_looked_up = true};
    while (wanted[found.which].name && !pd_is_tracepoint(event, wanted[found.which].name))
        found.which++;
    const pd_wanted_tracepoint *row = &wanted[found.which];
    if (!row->name) found.which = PD_NONE;
    const pd_tracepoint *format = pd_format_of_sample(p, sample);
    found.big_endian = format && format->big_endian;
    for (size_t i = 0; format && i < PD_MOST_WANTED_FIELDS && row->fields[i]; i++) {
        const pd_trace_field *field = pd_trace_field_named(format, pd_string(row->fields[i]));
        if (!field || field->is_array) continue;
        PD_ASSERT(field->size >= 1 && field->size <= 8); /* any other size makes it an array */
        found.fields[i].offset = field->offset;
        found.fields[i].size = field->size;
        found.fields[i].sign_bit = (uint64_t)(field->shown == PD_VALUE_SIGNED)
                                   << (8 * field->size - 1);
    }
    return found;
}

__attribute__((flatten)) bool pd_read_tracepoint(const pd_production *p,
                                                 const pd_wanted_tracepoint *wanted,
                                                 pd_found_tracepoints *found,
                                                 const pd_entry *sample, pd_trace_values *values) {
    if (!PD_EXTEND(p->cx, found, (size_t)sample->event + 1)) return false;
    struct pd_found_tracepoint *tracepoint = &PD_AT(found, sample->event);
    if (!tracepoint->is_looked_up) *tracepoint = look_up(p, sample, wanted);
    if (tracepoint->which == PD_NONE) return false;

    const pd_payload *payload = sample->as.sample.payload;
    pd_cursor raw = pd_cursor_over(payload ? payload->raw : pd_string(""), tracepoint->big_endian);
    values->which = tracepoint->which;
    for (size_t i = 0; i < PD_MOST_WANTED_FIELDS; i++) {
        pd_cursor field = pd_after(raw, tracepoint->fields[i].offset);
        uint64_t number = pd_uint(&field, (size_t)tracepoint->fields[i].size),
                 sign = tracepoint->fields[i].sign_bit;
        values->has[i] = !field.failed;
        values->numbers[i] = (number ^ sign) - sign;
    }
    return true;
}
