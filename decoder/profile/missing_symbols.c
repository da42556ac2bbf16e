#include "profile/missing_symbols.h"

#include "common/digits.h"

static int by_samples(const void *a, const void *b, void *context) {
    const pd_profile *profile = context;
    return pd_order(PD_AT(&profile->modules, *(const uint32_t *)b).samples,
                    PD_AT(&profile->modules, *(const uint32_t *)a).samples);
}

pd_index_list pd_modules_missing_symbols(const pd_profile *profile) {
    pd_index_list missing = {0};
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        const pd_module *module = &PD_AT(&profile->modules, i);
        if (!module->samples || !module->symbols) continue;
        pd_module_state state = pd_module_symbols_search(profile->symbols, module->symbols);
        if (state == PD_MODULE_MISSING || state == PD_MODULE_MISMATCH)
            PD_IGNORE(PD_APPEND(profile->cx, &missing, i));
    }
    PD_IGNORE(PD_SORT(profile->cx, &missing, by_samples, (void *)profile));
    return missing;
}

void pd_report_missing_symbols(const pd_profile *profile) {
    pd_index_list missing = pd_modules_missing_symbols(profile);
    uint64_t samples = 0;
    for (size_t i = 0; i < missing.count; i++)
        samples += PD_AT(&profile->modules, PD_AT(&missing, i)).samples;
    if (samples <= profile->samples / 100) return;

    const pd_module *worst = &PD_AT(&profile->modules, PD_AT(&missing, 0));
    const pd_option_names *names = &profile->cx->option_names;
    pd_report(profile->cx, PD_CODE_MISSING_SYMBOLS, pd_at(0),
              "%.1f%% of the samples are in modules without symbols, most in %.*s; summary lists "
              "the files%s%s%s%s%s%s%s",
              pd_share(samples, profile->samples), PD_TEXT(worst->image.path),
              PD_OPTION(" to pass with ", names->symbols), PD_OPTION(" or ", names->kallsyms),
              PD_OPTION(", and ", names->local), names->local[0] ? " uses this machine's" : "");
}
