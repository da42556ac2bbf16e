#include "writers/format/json.h"

#include <float.h>

#include "common/json_string.h"

static void put_quoted(pd_out *out, pd_bytes text) {
    pd_out_char(out, '"');
    for (pd_cursor c = pd_cursor_over(text, false); c.left;) {
        uint8_t byte = pd_peek(&c);
        if (byte >= 0x20 && byte < 0x7f) {
            if (byte == '"' || byte == '\\') pd_out_char(out, '\\');
            pd_out_char(out, (char)pd_u8(&c));
            continue;
        }
        char buffer[PD_MAX_ESCAPE];
        pd_out_bytes(out, pd_take_json_escaped(&c, buffer));
    }
    pd_out_char(out, '"');
}

static void put_comma(pd_json *json) {
    if (json->needs_comma) pd_out_string(json->out, ", ");
    json->needs_comma = true;
}

static void begin_value(pd_json *json, const char *key) {
    put_comma(json);
    if (!key) return;
    pd_out_char(json->out, '"');
    pd_out_string(json->out, key);
    pd_out_string(json->out, "\": ");
}

static void begin_level(pd_json *json, const char *key, bool array) {
    begin_value(json, key);
    pd_out_char(json->out, array ? '[' : '{');
    json->in_array = json->in_array << 1 | array;
    json->needs_comma = false;
}

void pd_json_object(pd_json *json, const char *key) {
    begin_level(json, key, false);
}

void pd_json_array(pd_json *json, const char *key) {
    begin_level(json, key, true);
}

void pd_json_end(pd_json *json) {
    pd_out_char(json->out, json->in_array & 1 ? ']' : '}');
    json->in_array >>= 1;
    json->needs_comma = true;
}

void pd_json_end_line(pd_json *json) {
    pd_json_end(json);
    pd_out_char(json->out, '\n');
    json->needs_comma = false;
}

void pd_json_unsigned(pd_json *json, const char *key, uint64_t number) {
    begin_value(json, key);
    pd_out_decimal(json->out, number);
}

void pd_json_signed(pd_json *json, const char *key, int64_t number) {
    begin_value(json, key);
    pd_out_signed(json->out, number);
}

void pd_json_hex(pd_json *json, const char *key, uint64_t number) {
    begin_value(json, key);
    pd_out_string(json->out, "\"0x");
    pd_out_hex(json->out, number);
    pd_out_char(json->out, '"');
}

void pd_json_bool(pd_json *json, const char *key, bool value) {
    begin_value(json, key);
    pd_out_string(json->out, value ? "true" : "false");
}

void pd_json_real(pd_json *json, const char *key, double number) {
    begin_value(json, key);
    if (number >= -DBL_MAX && number <= DBL_MAX)
        pd_out_format(json->out, "%.15g", number);
    else
        pd_out_string(json->out, "null");
}

void pd_json_hex_bytes(pd_json *json, const char *key, pd_bytes bytes) {
    begin_value(json, key);
    pd_out_char(json->out, '"');
    pd_out_hex_bytes(json->out, bytes);
    pd_out_char(json->out, '"');
}

void pd_json_text(pd_json *json, const char *key, pd_bytes text) {
    begin_value(json, key);
    put_quoted(json->out, text);
}

void pd_json_string(pd_json *json, const char *key, const char *string) {
    pd_json_text(json, key, pd_string(string));
}

static void put_value(void *context, const pd_value *value) {
    pd_json *json = context;
    if (value->kind == PD_VALUE_MEMORY && !json->show_memory) return;
    if (value->kind != PD_VALUE_END && !(json->in_array & 1)) {
        put_comma(json);
        put_quoted(json->out, value->name);
        pd_out_string(json->out, ": ");
        json->needs_comma = false;
    }
    double real;
    switch (value->kind) {
    case PD_VALUE_UNSIGNED: pd_json_unsigned(json, NULL, value->number); break;
    case PD_VALUE_SIGNED: pd_json_signed(json, NULL, (int64_t)value->number); break;
    case PD_VALUE_HEX: pd_json_hex(json, NULL, value->number); break;
    case PD_VALUE_BOOL: pd_json_bool(json, NULL, value->number != 0); break;
    case PD_VALUE_REAL:
        memcpy(&real, &value->number, sizeof real);
        pd_json_real(json, NULL, real);
        break;
    case PD_VALUE_TEXT: pd_json_text(json, NULL, value->bytes); break;
    case PD_VALUE_BYTES:
    case PD_VALUE_MEMORY: pd_json_hex_bytes(json, NULL, value->bytes); break;
    case PD_VALUE_OBJECT: pd_json_object(json, NULL); break;
    case PD_VALUE_ARRAY: pd_json_array(json, NULL); break;
    case PD_VALUE_END: pd_json_end(json); break;
    }
}

pd_visitor pd_json_visitor(pd_json *json) {
    return (pd_visitor){json, put_value};
}
