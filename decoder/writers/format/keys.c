#include "writers/format/keys.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/paths.h"
#include "writers/format/profile_json.h"

void pd_add_key_text(pd_buffer *text, const pd_profile *profile, uint8_t key, uint64_t value) {
    char formatted[200] = "";
    pd_value typed = pd_key_value(profile, key, value);
    pd_bytes shown = typed.bytes;
    switch (pd_keys[key].kind) {
    case PD_AS_NUMBER:
        if ((int64_t)value >= 0) (void)snprintf(formatted, sizeof formatted, "%" PRIu64, value);
        break;
    case PD_AS_HEX: (void)snprintf(formatted, sizeof formatted, "0x%" PRIx64, value); break;
    case PD_AS_FIELD:
        if (typed.kind == PD_VALUE_SIGNED)
            (void)snprintf(formatted, sizeof formatted, "%" PRId64, (int64_t)typed.number);
        else if (typed.kind != PD_VALUE_TEXT)
            (void)snprintf(formatted, sizeof formatted,
                           typed.kind == PD_VALUE_HEX ? "0x%" PRIx64 : "%" PRIu64, typed.number);
        break;
    case PD_AS_BOOL: shown = pd_string(value ? "true" : "false"); break;
    case PD_AS_LINE:
        shown = pd_base_name(PD_AT(&profile->source_files.strings, value >> 32));
        if (value >> 32)
            (void)snprintf(formatted, sizeof formatted, "%.*s:%" PRIu32, PD_TEXT(shown),
                           (uint32_t)value);
        break;
    case PD_AS_MODULE: shown = PD_AT(&profile->modules, value).short_name; break;
    default: break;
    }
    if (formatted[0]) shown = pd_string(formatted);
    if (!shown.size && pd_keys[key].if_empty) shown = pd_string(pd_keys[key].if_empty);
    bool is_known = shown.size || pd_keys[key].kind == PD_AS_MODULE;
    PD_IGNORE(pd_buffer_add(profile->cx, text, is_known ? shown : pd_string("[unknown]")));
}

void pd_json_key(pd_json *json, const pd_profile *profile, uint8_t key, uint64_t value) {
    pd_visitor visitor = pd_json_visitor(json);
    pd_value member = pd_key_value(profile, key, value);
    if (pd_keys[key].kind == PD_AS_MODULE)
        pd_json_module(json, &PD_AT(&profile->modules, value));
    else
        visitor.visit(visitor.context, &member);
}
