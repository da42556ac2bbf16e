#include "symbols/dwarf/debug_file.h"

#include <inttypes.h>
#include <stdio.h>

#include "symbols/elf/headers.h"
#include "symbols/elf_view.h"
#include "symbols/used_files.h"

enum { STEPS_PER_BYTE = 16, SPARE_STEPS_PER_BYTE = 4 };
enum { UNIT_TYPE = 2, UNIT_SKELETON = 4, UNIT_SPLIT = 5, UNIT_SPLIT_TYPE = 6 };

/* The sets of sections that are read together. */
enum { UNITS = 1, LINES = 2, SPLIT = 4 };

/* NULL unless the section is in one of the sets, and the file has it. */
static const pd_elf_section *section_of(const pd_elf *elf, pd_dwarf_section section,
                                        unsigned sets) {
    static const struct {
        const char *name;
        unsigned sets;
    } sections[PD_DEBUG_SECTIONS] = {[PD_DEBUG_INFO] = {"info", UNITS | SPLIT},
                                     [PD_DEBUG_ABBREV] = {"abbrev", UNITS | SPLIT},
                                     [PD_DEBUG_STR] = {"str", UNITS | SPLIT},
                                     [PD_DEBUG_STR_OFFSETS] = {"str_offsets", UNITS | SPLIT},
                                     [PD_DEBUG_RNGLISTS] = {"rnglists", UNITS | SPLIT},
                                     [PD_DEBUG_CU_INDEX] = {"cu_index", UNITS | SPLIT},
                                     [PD_DEBUG_LINE_STR] = {"line_str", UNITS},
                                     [PD_DEBUG_ADDR] = {"addr", UNITS},
                                     [PD_DEBUG_RANGES] = {"ranges", UNITS},
                                     [PD_DEBUG_ARANGES] = {"aranges", UNITS},
                                     [PD_DEBUG_LINE] = {"line", LINES}};
    if (!(sections[section].sets & sets)) return NULL;
    char name[32];
    (void)snprintf(name, sizeof name, ".debug_%s%s", sections[section].name,
                   sets == SPLIT && section != PD_DEBUG_CU_INDEX ? ".dwo" : "");
    return pd_elf_section_named(elf, name);
}

static bool read_sections(pd_dwarf_file *file, const pd_elf *elf, unsigned sets) {
    pd_dwarf_module *module = file->module;
    pd_context *cx = module->cx;
    uint64_t size = 0;
    for (pd_dwarf_section i = 0; i < PD_DEBUG_SECTIONS; i++)
        size = pd_add_capped(size, pd_elf_content_size(elf, section_of(elf, i, sets)));
    /* Sections that cannot all fit are not worth reading and decompressing. */
    pd_release(cx, pd_resize(cx, NULL, size, 1));
    pd_elf_view view;
    pd_elf_view_begin(&view, elf, cx);
    for (pd_dwarf_section i = 0; i < PD_DEBUG_SECTIONS && !cx->stopped; i++) {
        const pd_elf_section *section = section_of(elf, i, sets);
        if (!section) continue;
        file->sections[i] = pd_elf_read(&view.elf, section);
        module->spare_steps += (uint64_t)file->sections[i].size * SPARE_STEPS_PER_BYTE;
        if (section->size && !file->sections[i].size)
            pd_report(pd_warnings_of(cx), PD_CODE_BAD_DEBUG_INFO, pd_at(0),
                      "%.*s lacks inlined frames or lines, because its section %.*s cannot be read",
                      PD_TEXT(module->path), PD_TEXT(section->name));
    }
    pd_elf_view_end(&view);
    return !cx->stopped;
}

/* False for a unit that is malformed, or that holds only a type. */
static bool take_header(pd_dwarf_unit *unit) {
    pd_cursor *c = &unit->entries;
    pd_dwarf_format *format = &unit->format;
    format->version = pd_u16(c);
    if (format->version == 5) {
        uint8_t type = pd_u8(c);
        if (type == UNIT_TYPE || type == UNIT_SPLIT_TYPE) return false;
        format->address_size = pd_u8(c);
        unit->abbreviations_offset = pd_uint(c, format->offset_size);
        if (type == UNIT_SKELETON || type == UNIT_SPLIT) unit->split_id = pd_u64(c);
    } else {
        unit->abbreviations_offset = pd_uint(c, format->offset_size);
        format->address_size = pd_u8(c);
    }
    if (!c->failed && format->version >= 2 && format->version <= 5 &&
        (format->address_size == 4 || format->address_size == 8))
        return true;
    pd_report_bad_unit(unit, "header");
    return false;
}

static void list_units(pd_dwarf_file *file) {
    size_t size = file->sections[PD_DEBUG_INFO].size;
    for (pd_cursor c = pd_dwarf_section_at(file, PD_DEBUG_INFO, 0); c.left;) {
        pd_dwarf_unit unit = {.start = size - c.left, .file = file};
        unit.entries = pd_take_contribution(&c, &unit.format);
        unit.end = size - c.left;
        unit.steps_left = (unit.end - unit.start) * STEPS_PER_BYTE;
        bool is_padding = !c.failed && !unit.entries.left;
        if (!is_padding && take_header(&unit) && !PD_APPEND(file->module->cx, &file->units, unit))
            return;
    }
}

pd_dwarf_file *pd_dwarf_file_read(pd_dwarf_module *module, const pd_found_file *found,
                                  const pd_elf *elf, bool is_split) {
    pd_note_used(module->source, found);
    pd_dwarf_file *file = pd_arena_allocate(module->cx, sizeof *file);
    if (!file) return NULL;
    *file = (pd_dwarf_file){.module = module, .found = *found, .big_endian = elf->big_endian};
    /* To open a compressed file again would take all its memory again, from the run. */
    file->has_read_lines = elf->file.content.data;
    unsigned sets = file->has_read_lines ? UNITS | LINES : UNITS;
    if (!read_sections(file, elf, is_split ? SPLIT : sets)) return NULL;
    list_units(file);
    return file;
}

void pd_dwarf_file_read_lines(pd_dwarf_file *file) {
    pd_elf elf;
    if (!file->has_read_lines && pd_found_file_open(file->module->source, &file->found, &elf)) {
        (void)read_sections(file, &elf, LINES);
        pd_elf_close(&elf);
    }
    file->has_read_lines = true;
}

pd_dwarf_unit *pd_dwarf_unit_at(const pd_dwarf_file *file, uint64_t offset) {
    size_t count = PD_COUNT_UP_TO(&file->units, offset);
    pd_dwarf_unit *unit = count ? &PD_AT(&file->units, count - 1) : NULL;
    return unit && offset < unit->end ? unit : NULL;
}

void *pd_shared_table(pd_context *cx, pd_shared_tables *tables, uint64_t offset, uint32_t variant,
                      size_t size) {
    uint32_t number = pd_table_get(&tables->by_offset, variant, offset);
    if (number != PD_NONE) return PD_AT(&tables->all, number);
    void *table = pd_arena_allocate(cx, size);
    number = (uint32_t)tables->all.count;
    return table && PD_APPEND(cx, &tables->all, table) &&
                   pd_table_put(cx, &tables->by_offset, variant, offset, number)
               ? table
               : NULL;
}

bool pd_dwarf_spend(pd_dwarf_unit *unit, uint64_t steps) {
    if (steps <= unit->steps_left) {
        unit->steps_left -= steps;
        return true;
    }
    uint64_t *spare = &unit->file->module->spare_steps;
    unit->steps_borrowed = pd_add_capped(unit->steps_borrowed, steps);
    if (pd_add_capped(unit->steps_borrowed, steps) > *spare) return false;
    *spare -= steps;
    return true;
}

void pd_report_bad_unit(pd_dwarf_unit *unit, const char *part) {
    if (unit->was_reported) return;
    unit->was_reported = true;
    const pd_dwarf_module *module = unit->file->module;
    pd_report(pd_warnings_of(module->cx), PD_CODE_BAD_DEBUG_INFO, pd_at(0),
              "%.*s lacks some inlined frames or lines, because the DWARF unit at offset %" PRIu64
              " has a malformed or excessive %s",
              PD_TEXT(module->path), unit->start, part);
}
