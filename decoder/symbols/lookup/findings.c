#include "symbols/lookup/findings.h"

#include "symbols/state.h"

bool pd_module_is_damaged(const pd_symbols *symbols, const pd_module_symbols *module) {
    return pd_search_met_damage(&symbols->source, module->key.path);
}

bool pd_module_has_only_debug_file(const pd_module_symbols *module) {
    const pd_object *object = ((const pd_module_data *)module)->object;
    return object && !object->has_code;
}
