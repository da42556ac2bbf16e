#include "profile/symbolize.h"

size_t pd_symbolize(const pd_profile *profile, const pd_module *module, uint64_t position,
                    pd_source_line found[PD_MAX_LINES]) {
    pd_symbol symbol = {0};
    /* Such a module is one function, which the kernel made and named. */
    if (module->image.kind == PD_IMAGE_KSYMBOL)
        symbol = (pd_symbol){module->image.path, module->image.path, position};
    else if (!module->symbols || module->is_replaced ||
             !pd_symbol_at(profile->symbols, module->symbols, position, &symbol))
        return 0;
    found[0] = (pd_source_line){.symbol = symbol};
    return symbol.name.size > 0;
}
