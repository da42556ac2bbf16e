#include "symbols/kernel/placed_table.h"

#include "symbols/state.h"
#include "symbols/symbols.h"

bool pd_kallsyms_lists_module(pd_symbols *symbols, pd_bytes path) {
    return pd_kallsyms_module_at(symbols->source.cx, &symbols->kernel.kallsyms, path);
}

bool pd_placed_table_of(pd_symbols *symbols, pd_module_symbols *module, pd_placed_table *table) {
    (void)pd_module_symbols_search(symbols, module);
    const pd_module_data *data = (const pd_module_data *)module;
    pd_kallsyms *kallsyms = &symbols->kernel.kallsyms;
    *table = (pd_placed_table){data->functions, .shift = data->shift};
    if (data->functions == &kallsyms->kernel) return true;
    const pd_kallsyms_module *listed =
        pd_kallsyms_module_at(symbols->source.cx, kallsyms, module->key.path);
    if (!listed || data->functions != &listed->functions) return false;
    table->module =
        PD_AT(&kallsyms->module_names.strings, (size_t)(listed - kallsyms->modules.items));
    return true;
}
