#include "writers/format/profile_json.h"

#include <stdio.h>

void pd_json_weight(pd_json *json, pd_weight weight) {
    pd_json_unsigned(json, "samples", weight.samples);
    pd_json_unsigned(json, "period", weight.period);
}

void pd_json_thread(pd_json *json, const pd_machine *machine, uint32_t named_thread) {
    pd_json_text(json, "name", pd_machine_name(machine, named_thread));
    pd_json_signed(json, "pid", PD_AT(&machine->named_threads, named_thread).pid);
    pd_json_signed(json, "tid", PD_AT(&machine->named_threads, named_thread).tid);
}

void pd_json_module(pd_json *json, const pd_module *module) {
    pd_json_text(json, "module", module->image.path);
    if (module->image.build_id.size) pd_json_hex_bytes(json, "build_id", pd_build_id_bytes(module));
}

/* NULL if no file would help. */
static const char *file_to_ask_for(const pd_module *module, pd_gap_reason reason) {
    if (reason >= PD_GAP_MAPS_LOST || reason == PD_GAP_REPLACED) return NULL;
    if (module->kernel) return "a copy of /proc/kallsyms made as root";
    if (pd_image_may_hold_jit(&module->image))
        return reason == PD_GAP_MISSING ? "the JIT's map file or jitdump"
                                        : "the JIT's map file, copied after the recording";
    if (reason == PD_GAP_STRIPPED || reason == PD_GAP_INCOMPLETE)
        return "the debug file, or a copy from before it was stripped";
    if (module->image.build_id.size) return "the result of `perf archive`";
    return "the file itself";
}

pd_advice pd_advice_for(const pd_profile *profile, const pd_symbol_gap *gap) {
    const pd_module *module = &PD_AT(&profile->modules, gap->module);
    const char *file = file_to_ask_for(module, gap->reason);
    pd_advice advice;
    if (!file)
        (void)snprintf(advice.text, sizeof advice.text, "a new recording, made with %s",
                       gap->reason == PD_GAP_REPLACED ? "`perf record --buildid-mmap`"
                       : gap->reason == PD_GAP_MAPS_LOST
                           ? "larger buffers, such as `perf record -m 16M`"
                           : "root's rights, so that it has every map");
    else
        (void)snprintf(advice.text, sizeof advice.text, "%s, in one tar or zip with the recording",
                       file);
    return advice;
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
        pd_json_string(json, "ask_for", pd_advice_for(profile, gap).text);
        pd_json_end(json);
    }
    pd_json_end(json);
}
