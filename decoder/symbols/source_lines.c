/* Chooses the source of inlined functions and lines for each kind of module. */
#include "symbols/state.h"
#include "symbols/symbols.h"

static void add_frames_of_object(pd_symbols *symbols, pd_object *object, uint64_t address) {
    pd_source_state *state = &symbols->sources;
    if (!PD_EXTEND(symbols->source.cx, &state->of_object, (size_t)object->index + 1)) return;
    struct pd_object_sources *sources = &PD_AT(&state->of_object, object->index);
    if (!sources->was_opened) {
        sources->was_opened = true;
        sources->dwarf = pd_dwarf_open(object, &state->functions, state->wants_lines);
        if (!sources->dwarf)
            sources->go = pd_go_lines_open(object, &state->functions, state->wants_lines);
    }
    if (sources->dwarf) pd_dwarf_frames_at(sources->dwarf, address, &state->frames);
    if (sources->go) pd_go_frames_at(sources->go, address, &state->frames);
}

static void add_frame_of_jitdump(pd_symbols *symbols, const pd_jitdump *dump, uint64_t position) {
    size_t count = PD_COUNT_UP_TO(&dump->lines, position);
    pd_jit_line found = count ? PD_AT(&dump->lines, count - 1) : (pd_jit_line){0};
    if (!found.line) return;
    pd_source_frame frame = {PD_NONE, found.line, PD_AT(&dump->files.strings, found.file)};
    PD_IGNORE(PD_APPEND(symbols->source.cx, &symbols->sources.frames, frame));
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
    } else if (data->jitdump) {
        add_frame_of_jitdump(symbols, data->jitdump, position);
    } else if (module->key.kind == PD_MODULE_KERNEL) {
        pd_object *vmlinux = pd_vmlinux_at(symbols, data, &position);
        if (vmlinux) add_frames_of_object(symbols, vmlinux, position);
    }
    return &state->frames;
}

const pd_source_function *pd_source_function_of(const pd_symbols *symbols, uint32_t identity) {
    return &PD_AT(&symbols->sources.functions.all, identity);
}
