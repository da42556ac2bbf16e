#include "writers/format/profile_json.h"

void pd_json_weight(pd_json *json, pd_weight weight) {
    pd_json_unsigned(json, "samples", weight.samples);
    pd_json_unsigned(json, "period", weight.period);
}

void pd_json_thread(pd_json *json, const pd_profile *profile, uint32_t thread) {
    pd_json_text(json, "name", pd_thread_name(profile, thread));
    pd_json_signed(json, "pid", PD_AT(&profile->threads, thread).pid);
    pd_json_signed(json, "tid", PD_AT(&profile->threads, thread).tid);
}

void pd_json_module(pd_json *json, const pd_module *module) {
    pd_json_text(json, "module", module->image.path);
    if (module->image.build_id.size) pd_json_hex_bytes(json, "build_id", pd_build_id_bytes(module));
}

void pd_json_missing_symbols(pd_json *json, const pd_profile *profile, pd_symbol_gaps gaps) {
    pd_json_array(json, "missing_symbols");
    for (size_t i = 0; i < gaps.count; i++) {
        const pd_symbol_gap *gap = &PD_AT(&gaps, i);
        const pd_module *module = &PD_AT(&profile->modules, gap->module);
        pd_json_object(json, NULL);
        pd_json_module(json, module);
        pd_json_unsigned(json, "samples", gap->samples);
        pd_json_unsigned(json, "caller_samples", gap->caller_samples);
        pd_json_string(json, "symbols", pd_symbols_state_of(module));
        pd_json_string(json, "reason", pd_gap_reason_name(gap->reason));
        pd_json_string(json, "ask_for", gap->ask_for);
        pd_json_end(json);
    }
    pd_json_end(json);
}
