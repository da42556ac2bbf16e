#include "symbols/dwarf/dwarf.h"

#include "symbols/dwarf/functions.h"
#include "symbols/dwarf/injected.h"
#include "symbols/dwarf/line_table.h"
#include "symbols/dwarf/ranges.h"
#include "symbols/dwarf/split.h"
#include "symbols/elf/headers.h"
#include "symbols/elf_view.h"

struct pd_dwarf {
    pd_dwarf_module module;
    pd_dwarf_file *file;
    pd_address_map unit_at;
    pd_address_map unit_by_lines; /* for the units that give no ranges */
    bool has_unit_by_lines;
    uint64_t line_bias; /* how much too high the addresses in its line table are */
    pd_split_units split_units;
    pd_function_namer namer;
};

static pd_range span_of_code(const pd_elf *elf) {
    uint64_t start = UINT64_MAX, end = 0;
    for (size_t i = 0; i < elf->section_count; i++) {
        const pd_elf_section *section = &elf->sections[i];
        if (!(section->flags & PD_SHF_EXECINSTR)) continue;
        start = pd_min(start, section->address);
        end = pd_max(end, pd_add_capped(section->address, section->size));
    }
    return (pd_range){start, end - pd_min(start, end)};
}

/* The link holds a path and a build id. Its bytes are never released, since the query keeps the
 * path. */
static void read_supplement(pd_dwarf_file *file, pd_bytes link) {
    pd_dwarf_module *module = file->module;
    pd_cursor c = pd_cursor_over(link, false);
    pd_found_file found = {.query = {.kind = PD_FILE_ELF, .path = pd_take_string(&c)}};
    found.query.build_id = pd_build_id_from(pd_rest(&c));
    pd_elf elf;
    if (found.query.build_id.size &&
        pd_find_file_with(module->source, ".debug_str", &found, &elf)) {
        file->supplement = pd_dwarf_file_read(module, &found, &elf, false);
        pd_elf_close(&elf);
    } else {
        pd_report(pd_warnings_of(module->cx), PD_CODE_MISSING_DEBUG_INFO, pd_at(0),
                  "%.*s lacks inlined frames, because its supplementary debug file %.*s was not "
                  "found",
                  PD_TEXT(module->path), PD_TEXT(found.query.path));
    }
    file->lacks_supplement = !file->supplement;
}

static pd_bytes read_supplement_link(pd_context *cx, const pd_elf *elf) {
    pd_elf_view view;
    pd_elf_view_begin(&view, elf, cx);
    pd_bytes link = pd_elf_read(&view.elf, pd_elf_section_named(elf, ".gnu_debugaltlink"));
    pd_elf_view_end(&view);
    return link;
}

pd_dwarf *pd_dwarf_open(pd_object *object, pd_optional *memory, pd_source_functions *functions,
                        bool wants_lines) {
    pd_symbol_table *symbols = pd_object_functions(object);
    pd_found_file found;
    pd_elf elf;
    if (!pd_object_open_dwarf(object, &found, &elf)) return NULL;
    /* The offsets in a kernel module's DWARF are right only once it has been relocated. */
    pd_dwarf *dwarf = !elf.is_relocatable && pd_optional_open(memory, object->source->cx)
                          ? pd_arena_allocate(memory->cx, sizeof *dwarf)
                          : NULL;
    pd_bytes link = {0};
    if (dwarf) {
        pd_context *cx = memory->cx;
        dwarf->module = (pd_dwarf_module){cx, object->source, object->code.query.path,
                                          span_of_code(&elf), .spare_steps = 0};
        dwarf->namer = (pd_function_namer){cx, functions, symbols, .wants_lines = wants_lines};
        dwarf->file = pd_dwarf_file_read(&dwarf->module, &found, &elf, false);
        link = read_supplement_link(cx, &elf);
    }
    pd_elf_close(&elf);
    if (!dwarf || !dwarf->file) return NULL;
    if (link.size) read_supplement(dwarf->file, link);
    /* By the time that a later recording asks for a line, the input with the file may be gone. */
    for (pd_dwarf_file *file = dwarf->file; file && wants_lines && object->source->region;
         file = file->supplement)
        pd_dwarf_file_read_lines(file);
    pd_map_units(dwarf->file, &dwarf->unit_at);
    if (wants_lines) dwarf->line_bias = pd_adapt_to_injected_file(dwarf->file, symbols);
    return dwarf;
}

static void add_sequences(pd_dwarf *dwarf, uint32_t number) {
    pd_dwarf_unit *unit = &PD_AT(&dwarf->file->units, number);
    pd_dwarf_entry root;
    if (unit->is_indexed || !pd_read_entry(pd_root_of(unit), &root) ||
        root.abbreviation->tag != PD_TAG_COMPILE_UNIT || pd_has_ranges(root.abbreviation))
        return;
    const pd_line_table *table = pd_line_rows_of(unit);
    if (!table || !pd_dwarf_spend(unit, table->sequence_at.runs.count)) return;
    for (size_t i = 0; i + 1 < table->sequence_at.runs.count; i++) {
        struct pd_address_run run = PD_AT(&table->sequence_at.runs, i);
        if (run.value != PD_NONE)
            pd_add_code_range(&dwarf->module, &dwarf->unit_by_lines, run.start,
                              PD_AT(&table->sequence_at.runs, i + 1).start, number);
    }
}

/* A unit need not say which addresses it covers. Its line table then does, at a higher cost. */
static uint32_t find_unit(pd_dwarf *dwarf, uint64_t address) {
    uint32_t number = pd_address_map_find(&dwarf->unit_at, address);
    if (number != PD_NONE) return number;
    if (!dwarf->has_unit_by_lines) {
        dwarf->has_unit_by_lines = true;
        for (uint32_t i = 0; i < dwarf->file->units.count && !dwarf->module.cx->stopped; i++)
            add_sequences(dwarf, i);
        pd_address_map_flatten(dwarf->module.cx, &dwarf->unit_by_lines);
    }
    return pd_address_map_find(&dwarf->unit_by_lines, address);
}

void pd_dwarf_frames_at(pd_dwarf *dwarf, uint64_t address, pd_source_frames *frames) {
    pd_context *cx = dwarf->module.cx;
    address += dwarf->line_bias;
    uint32_t number = find_unit(dwarf, address);
    if (number == PD_NONE) return;
    pd_dwarf_unit *skeleton = &PD_AT(&dwarf->file->units, number);
    pd_dwarf_unit *unit = pd_full_unit(&dwarf->split_units, skeleton);
    pd_scopes *scopes = pd_scopes_of(unit);
    if (!scopes) return;

    bool wants_lines = dwarf->namer.wants_lines;
    const pd_line_row *row = wants_lines ? pd_line_row_at(skeleton, address) : NULL;
    pd_source_frame frame = {.function = PD_NONE};
    if (row) frame = (pd_source_frame){PD_NONE, row->line, pd_dwarf_file_path(unit, row->file)};
    number = pd_address_map_find(&scopes->innermost, address);
    if (number == PD_NONE && row) PD_IGNORE(PD_APPEND(cx, frames, frame));
    while (number != PD_NONE) {
        pd_code_scope *scope = &PD_AT(&scopes->code, number);
        frame.function = pd_function_of_scope(&dwarf->namer, unit, scope);
        PD_IGNORE(PD_APPEND(cx, frames, frame));
        number = scope->caller;
        if (!wants_lines || number == PD_NONE) continue;
        frame.file = pd_dwarf_file_path(unit, scope->call_file);
        frame.line = scope->call_line;
    }
}
