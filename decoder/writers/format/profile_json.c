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

pd_advice pd_advice_for(const pd_context *cx, const pd_module *module) {
    const char *file = module->kernel ? "a copy of /proc/kallsyms made as root"
                       : module->image.kind == PD_IMAGE_JIT ? "the JIT's map file"
                       : module->image.build_id.size ? "the result of `perf archive`, unpacked"
                                                     : "the file itself";
    const char *option = module->kernel ? cx->option_names.kallsyms : cx->option_names.symbols;
    pd_advice advice;
    (void)snprintf(advice.text, sizeof advice.text, "%s%s%s", file, PD_OPTION(", for ", option));
    return advice;
}

void pd_json_missing_symbols(pd_json *json, const pd_profile *profile, pd_index_list missing) {
    pd_json_array(json, "missing_symbols");
    for (size_t i = 0; i < missing.count; i++) {
        const pd_module *module = &PD_AT(&profile->modules, PD_AT(&missing, i));
        pd_json_object(json, NULL);
        pd_json_module(json, module);
        pd_json_unsigned(json, "samples", module->samples);
        pd_json_string(json, "symbols", pd_module_state_name(module->symbols->state));
        pd_json_string(json, "ask_for", pd_advice_for(profile->cx, module).text);
        pd_json_end(json);
    }
    pd_json_end(json);
}
