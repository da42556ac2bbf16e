#include "writers/script/trace_text.h"

#include "writers/format/text.h"

enum { LONGEST_KNOWN = PD_OR_TINY(512, 32) };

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

static bool find_kernel_name(void *context, uint64_t address, pd_bytes *name, uint64_t *offset) {
    pd_trace_writer *writer = context;
    writer->has_kernel_name = true;
    pd_symbol symbol;
    if (!pd_builder_kernel_symbol(writer->builder, address, &symbol)) return false;
    *name = symbol.name;
    *offset = symbol.offset;
    return true;
}

void pd_trace_writer_open(pd_trace_writer *writer, pd_out *out, pd_profile_builder *builder) {
    *writer = (pd_trace_writer){out, builder,
                                .printer = {pd_reader_metadata(builder->timeline.reader),
                                            .kernel = {find_kernel_name, writer}}};
}

static void remember(pd_context *cx, struct pd_known_trace *known, const pd_event *event,
                     pd_payload *payload, pd_bytes text) {
    payload->users++;
    pd_payload_drop(cx, known->payload);
    known->payload = payload;
    known->event = event;
    PD_CLEAR(&known->text);
    pd_add_escaped(cx, &known->text, text, "");
}

void pd_put_trace(pd_trace_writer *writer, const pd_event *event, pd_payload *payload) {
    pd_out *out = writer->out;
    struct pd_known_trace *known = &writer->known[payload->slot];
    if (known->payload == payload && known->event == event) {
        pd_out_bytes(out, pd_buffer_bytes(&known->text));
        return;
    }
    pd_bytes text;
    writer->has_kernel_name = false;
    if (!pd_print_tracepoint(&writer->printer, event, payload->raw, &text)) {
        struct fields fields = {.out = out, .separator = ""};
        (void)pd_visit_tracepoint(writer->builder->timeline.reader, event, payload->raw,
                                  &(pd_visitor){&fields, put_field});
        return;
    }
    pd_out_text(out, text);
    if (payload->is_repeated && !writer->has_kernel_name && text.size <= LONGEST_KNOWN)
        remember(out->cx, known, event, payload, text);
}
