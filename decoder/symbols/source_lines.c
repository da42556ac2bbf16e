/* Chooses the source of inlined functions and lines for each kind of module. */
#include "symbols/state.h"
#include "symbols/symbols.h"

static void add_frames_of_object(pd_symbols *symbols, pd_object *object, uint64_t address) {
    pd_source_state *state = &symbols->sources;
    if (!PD_EXTEND(symbols->source.cx, &state->of_object, (size_t)object->index + 1)) return;
    struct pd_object_sources *sources = &PD_AT(&state->of_object, object->index);
    if (!sources->was_opened)
        *sources = (struct pd_object_sources){
            true, pd_dwarf_open(object, &state->functions, state->wants_lines)};
    if (sources->dwarf) pd_dwarf_frames_at(sources->dwarf, address, &state->frames);
}

void pd_symbols_want_lines(pd_symbols *symbols) {
    symbols->sources.wants_lines = true;
}

const pd_source_frames *pd_source_frames_at(pd_symbols *symbols, pd_module_symbols *module,
                                            uint64_t position) {
    pd_module_data *data = (pd_module_data *)module;
    pd_source_state *state = &symbols->sources;
    PD_CLEAR(&state->frames);
    pd_search_files(symbols, data);
    if (data->object) {
        pd_object *object = pd_object_at(&symbols->objects, data->object, &position);
        uint64_t address;
        if (object && pd_elf_address_of(&object->layout, position, &address))
            add_frames_of_object(symbols, object, address);
    } else if (module->key.kind == PD_MODULE_KERNEL) {
        pd_object *vmlinux = pd_vmlinux_at(symbols, data, &position);
        if (vmlinux) add_frames_of_object(symbols, vmlinux, position);
    }
    return &state->frames;
}

const pd_source_function *pd_source_function_of(const pd_symbols *symbols, uint32_t identity) {
    return &PD_AT(&symbols->sources.functions.all, identity);
}
