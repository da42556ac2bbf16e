#include "profile/field_keys.h"

#include "base/message_list.h"

static pd_bytes field_name(const pd_profile *profile, uint8_t key) {
    pd_cursor name = pd_cursor_over(pd_key_name(&profile->field_keys, key), false);
    (void)pd_accept(&name, PD_FIELD_KEY_PREFIX);
    return pd_rest(&name);
}

static const pd_tracepoint *format_of(pd_reader *reader, const pd_event *event) {
    return pd_find_tracepoint(pd_reader_metadata(reader), &event->attr);
}

/* A sample that was worked out has the fields of the recorded one that it was made from. */
bool pd_read_field_key(const pd_profile *profile, pd_reader *reader, const pd_entry *sample,
                       uint8_t key, pd_value *value) {
    const pd_payload *payload = sample->as.sample.payload;
    if (!payload || !payload->raw.size) return false;
    const pd_tracepoint *format = format_of(reader, pd_event_at(reader, sample->event));
    const pd_trace_field *field =
        format ? pd_trace_field_named(format, field_name(profile, key)) : NULL;
    return field &&
           pd_read_trace_field(field, pd_cursor_over(payload->raw, format->big_endian), value);
}

uint64_t pd_field_key_of(pd_profile *profile, pd_reader *reader, const pd_entry *sample,
                         uint8_t key) {
    pd_value value = {PD_VALUE_TEXT, .bytes = pd_string("")};
    if (!pd_read_field_key(profile, reader, sample, key, &value) || value.kind == PD_VALUE_TEXT)
        return pd_profile_string(profile, value.bytes);
    if (pd_is_number(&value)) {
        uint8_t bytes[2 + sizeof value.number] = {0, (uint8_t)value.kind};
        memcpy(bytes + 2, &value.number, sizeof value.number);
        return pd_profile_string(profile, pd_bytes_at(bytes, sizeof bytes));
    }
    /* An array counts as the hex of its bytes. */
    pd_buffer hex = {0};
    pd_byte_writer w = pd_buffer_writer(profile->cx, &hex, 2 * value.bytes.size);
    pd_write_hex(&w, value.bytes);
    uint32_t string = pd_profile_string(profile, pd_written(&w));
    PD_VECTOR_RELEASE(profile->cx, &hex);
    return string;
}

pd_value pd_field_key_value(const pd_profile *profile, uint64_t value) {
    pd_bytes bytes = PD_AT(&profile->strings.strings, value);
    pd_cursor c = pd_cursor_over(bytes, PD_HOST_BIG_ENDIAN);
    if (!c.left || pd_u8(&c)) return (pd_value){PD_VALUE_TEXT, .bytes = bytes};
    pd_value_kind kind = pd_u8(&c);
    return (pd_value){kind, .number = pd_u64(&c)};
}

void pd_report_unknown_field(const pd_profile *profile, pd_reader *reader, uint8_t key) {
    const pd_recording *recording = pd_reader_recording(reader);
    pd_interner known = {0};
    pd_message_list names = {0};
    for (size_t i = 0; i < recording->event_count; i++) {
        const pd_tracepoint *format = format_of(reader, recording->events[i]);
        if (format && pd_trace_field_named(format, field_name(profile, key))) return;
        for (size_t k = 0; format && !names.left_out && k < format->fields.count; k++) {
            pd_bytes name = PD_AT(&format->fields, k).name;
            if (!pd_starts_with(name, "common_") && pd_intern_new(profile->cx, &known, name))
                pd_list_add(&names, "%.*s", PD_TEXT(name));
        }
    }
    pd_report(profile->cx, PD_CODE_KEY_NOT_RECORDED, pd_at(0),
              "the recording has no tracepoint with the field %.*s%s%s%s",
              PD_TEXT(field_name(profile, key)), names.length ? "; its fields are " : "",
              names.text, names.left_out ? " and more" : "");
}
