#include "profile/symbolize.h"

static bool find_symbol(pd_symbols *symbols, pd_module_symbols *module, uint64_t position,
                        pd_symbol *symbol) {
    return pd_symbol_at(symbols, module, position, symbol) && symbol->name.size;
}

static bool find_frames(pd_symbols *symbols, pd_module_symbols *module, uint64_t position,
                        pd_symbolized *found) {
    const pd_source_frames *frames = pd_source_frames_at(symbols, module, position);
    found->frames.items = frames->items;
    found->frames.count = frames->count;
    return frames->count;
}

/* A return address may belong to the next line, or even to the next function. The call is what
 * counts, and that ends one byte earlier. */
static bool symbolize_call(pd_symbols *symbols, pd_module_symbols *module, uint64_t position,
                           pd_symbolized *found) {
    if (!position || !find_symbol(symbols, module, position - 1, &found->symbol)) return false;
    found->symbol.offset++;
    return find_frames(symbols, module, position - 1, found);
}

bool pd_symbolize(const pd_module_finder *modules, const pd_location *location, bool wants_frames,
                  pd_symbolized *found) {
    const pd_module *module = &PD_AT(&modules->profile->modules, location->module);
    pd_symbols *symbols = modules->symbols;
    pd_module_symbols *source = pd_symbols_of_module(modules, location->module);
    uint64_t position = location->position;
    *found = (pd_symbolized){0};
    /* Such a module is one function, which the kernel made and named. */
    if (module->image.kind == PD_IMAGE_KSYMBOL) {
        found->symbol = (pd_symbol){module->image.path, module->image.path, position};
        return module->image.path.size;
    }
    if (!source || module->is_replaced) return false;
    if (location->is_return && symbolize_call(symbols, source, position, found)) return true;
    if (!find_symbol(symbols, source, position, &found->symbol)) return false;
    /* No call precedes the start of a function that a signal handler returns to. */
    if (wants_frames && (!location->is_return || !found->symbol.offset))
        (void)find_frames(symbols, source, position, found);
    return true;
}
