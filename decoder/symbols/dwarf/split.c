#include "symbols/dwarf/split.h"

#include "symbols/dwarf/line_table.h"
#include "symbols/elf/headers.h"

enum { COLUMN_INFO = 1, COLUMN_ABBREV = 3, COLUMN_STR_OFFSETS = 6, COLUMN_RNGLISTS = 8 };
enum { MOST_COLUMNS = 16 };

static void add_unit(pd_split_units *units, pd_dwarf_unit *unit) {
    pd_context *cx = unit->file->module->cx;
    uint32_t number = (uint32_t)units->all.count;
    PD_IGNORE(PD_APPEND(cx, &units->all, unit) &&
              pd_table_put(cx, &units->by_id, 0, unit->split_id, number));
}

/* A row of a package's index says where one unit's share of each section starts. */
static void add_packaged_unit(pd_split_units *units, pd_dwarf_file *file, uint64_t id,
                              pd_cursor columns, pd_cursor row) {
    uint32_t offsets[COLUMN_RNGLISTS + 1] = {0};
    while (columns.left) {
        uint32_t column = pd_u32(&columns), offset = pd_u32(&row);
        if (column < PD_COUNT_OF(offsets)) offsets[column] = offset;
    }
    pd_dwarf_unit *unit = row.failed ? NULL : pd_dwarf_unit_at(file, offsets[COLUMN_INFO]);
    if (!unit || unit->is_indexed) return;
    unit->is_indexed = true;
    unit->split_id = id;
    unit->abbreviations_offset = pd_add_capped(unit->abbreviations_offset, offsets[COLUMN_ABBREV]);
    unit->strings_base += offsets[COLUMN_STR_OFFSETS];
    unit->ranges_base += offsets[COLUMN_RNGLISTS];
    add_unit(units, unit);
}

static void add_package(pd_split_units *units, pd_dwarf_file *file) {
    pd_cursor c = pd_dwarf_section_at(file, PD_DEBUG_CU_INDEX, 4);
    uint32_t column_count = pd_u32(&c), row_count = pd_u32(&c), slot_count = pd_u32(&c);
    pd_cursor ids = pd_take_array(&c, slot_count, 8), numbers = pd_take_array(&c, slot_count, 4);
    pd_cursor columns = pd_take_array(&c, column_count, 4);
    pd_cursor rows = pd_take_array(&c, row_count, columns.left);
    if (c.failed || column_count > MOST_COLUMNS) return;
    while (ids.left) {
        uint64_t id = pd_u64(&ids), number = pd_u32(&numbers);
        if (number)
            add_packaged_unit(units, file, id, columns,
                              pd_after(rows, (number - 1) * columns.left));
    }
}

static void add_file(pd_split_units *units, pd_dwarf_file *file) {
    bool is_package = file->sections[PD_DEBUG_CU_INDEX].size;
    for (size_t i = 0; i < file->units.count; i++) {
        pd_dwarf_unit *unit = &PD_AT(&file->units, i);
        /* Its tables start just after their headers. */
        if (unit->format.version == 5) {
            unit->strings_base = unit->format.offset_size == 4 ? 8 : 16;
            unit->ranges_base = unit->strings_base + 4;
        }
        if (!is_package && pd_dwarf_unit_open(unit)) add_unit(units, unit);
    }
    if (is_package) add_package(units, file);
}

/* Reads the files that go by this path, until one has the unit. Returns its number, or PD_NONE. */
static uint32_t search(pd_split_units *units, const pd_dwarf_unit *skeleton, pd_bytes path) {
    pd_dwarf_module *module = skeleton->file->module;
    uint32_t number = pd_table_get(&units->by_id, 0, skeleton->split_id);
    if (number != PD_NONE || !pd_intern_new(module->cx, &units->searched, path)) return number;
    pd_found_file found = {
        .query = {.kind = PD_FILE_ELF, .path = PD_LAST(&units->searched.strings)}};
    pd_elf elf;
    while (number == PD_NONE &&
           pd_find_file_with(module->source, ".debug_info.dwo", &found, &elf)) {
        pd_dwarf_file *file = pd_dwarf_file_read(module, &found, &elf, true);
        pd_elf_close(&elf);
        if (file) add_file(units, file);
        number = pd_table_get(&units->by_id, 0, skeleton->split_id);
        found.query.candidate++;
    }
    return number;
}

static uint32_t search_package(pd_split_units *units, const pd_dwarf_unit *skeleton) {
    char path[PD_MAX_PATH];
    pd_byte_writer w = pd_byte_writer_over(path, sizeof path);
    pd_write_bytes(&w, skeleton->file->module->path);
    pd_write_string(&w, ".dwp");
    return w.failed ? PD_NONE : search(units, skeleton, pd_written(&w));
}

pd_dwarf_unit *pd_full_unit(pd_split_units *units, pd_dwarf_unit *unit) {
    if (unit->split) return unit->split;
    unit->split = unit;
    if (!unit->split_name.size) return unit;
    const pd_dwarf_module *module = unit->file->module;
    pd_bytes parts[] = {unit->directory, unit->split_name};
    uint32_t number = search_package(units, unit);
    if (number == PD_NONE)
        number = search(units, unit, pd_join_path(module->cx, parts, PD_COUNT_OF(parts)));
    pd_dwarf_unit *split = number == PD_NONE ? NULL : PD_AT(&units->all, number);
    if (split && !split->skeleton && pd_dwarf_unit_open(split)) {
        split->skeleton = unit;
        return unit->split = split;
    }
    if (!units->was_reported)
        pd_report(pd_warnings_of(module->cx), PD_CODE_MISSING_DEBUG_INFO, pd_at(0),
                  "%.*s lacks inlined frames, because no .dwp file was found for it, nor a %.*s of "
                  "the same build",
                  PD_TEXT(module->path), PD_TEXT(unit->split_name));
    units->was_reported = true;
    return unit;
}
