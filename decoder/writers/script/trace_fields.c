#include "writers/script/trace_fields.h"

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

void pd_put_trace_fields(pd_out *out, const pd_reader *reader, const pd_event *event,
                         pd_bytes raw) {
    struct fields fields = {.out = out, .separator = ""};
    (void)pd_visit_tracepoint(reader, event, raw, &(pd_visitor){&fields, put_field});
}
