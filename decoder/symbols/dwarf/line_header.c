/* The header of a line table, and the paths of its files. */
#include "symbols/dwarf/line_table.h"

enum { CONTENT_PATH = 1, CONTENT_DIRECTORY = 2 };
/* A listed file takes far more memory than it need take of the section. */
enum { STEPS_PER_FILE = 4 };

static bool add_file(pd_dwarf_unit *unit, pd_listed_files *list, pd_listed_file file) {
    return pd_dwarf_spend(unit, STEPS_PER_FILE + file.name.text.size) &&
           PD_APPEND(unit->file->module->cx, list, file);
}

/* Before version 5, each list counts from 1 and ends with an empty name. */
static void take_plain_list(pd_dwarf_unit *unit, pd_cursor *c, pd_listed_files *list,
                            bool has_details) {
    pd_listed_file file = {0};
    while (add_file(unit, list, file)) {
        file.name = (pd_dwarf_value){.kind = PD_DWARF_TEXT, .text = pd_take_string(c)};
        if (!file.name.text.size) return;
        if (!has_details) continue;
        file.directory = pd_uleb128(c);
        (void)pd_uleb128(c); /* its time */
        (void)pd_uleb128(c); /* its size */
    }
    pd_fail(c);
}

static void take_described_list(pd_dwarf_unit *unit, pd_cursor *c, pd_dwarf_format format,
                                pd_listed_files *list) {
    size_t field_count = pd_u8(c);
    pd_cursor all_fields = *c;
    for (size_t i = 0; i < 2 * field_count; i++) (void)pd_uleb128(c);
    for (uint64_t count = pd_uleb128(c); count && !c->failed; count--) {
        pd_listed_file file = {0};
        pd_cursor fields = all_fields;
        size_t before = c->left;
        for (size_t i = 0; i < field_count; i++) {
            uint64_t content = pd_short_uleb128(&fields);
            pd_dwarf_value value = pd_take_form(c, pd_short_uleb128(&fields), format);
            if (content == CONTENT_PATH) file.name = value;
            if (content == CONTENT_DIRECTORY) file.directory = value.number;
        }
        if (!pd_dwarf_spend(unit, field_count + (before - c->left) / 16) ||
            !add_file(unit, list, file))
            pd_fail(c);
    }
}

static bool parse_header(pd_dwarf_unit *unit, pd_line_table *table) {
    pd_cursor section = pd_dwarf_section_at(unit->file, PD_DEBUG_LINE, unit->lines_offset);
    pd_dwarf_format *format = &table->format;
    pd_cursor program = pd_take_contribution(&section, format);
    format->version = pd_u16(&program);
    format->address_size = unit->format.address_size;
    if (format->version < 2 || format->version > 5) return false;
    if (format->version == 5) pd_skip(&program, 2); /* the sizes of an address and of a segment */
    pd_cursor c = pd_take(&program, pd_uint(&program, format->offset_size));
    table->instruction_size = pd_u8(&c);
    pd_skip(&c, format->version >= 4 ? 2 : 1); /* operations per instruction, and is_stmt */
    table->line_base = (int8_t)pd_u8(&c);
    table->line_range = pd_u8(&c);
    table->first_special = pd_u8(&c);
    if (!table->line_range || !table->first_special) return false;
    table->operand_counts = pd_take(&c, table->first_special - 1u);
    if (format->version == 5) {
        take_described_list(unit, &c, *format, &table->directories);
        take_described_list(unit, &c, *format, &table->files);
    } else {
        take_plain_list(unit, &c, &table->directories, false);
        take_plain_list(unit, &c, &table->files, true);
    }
    if (!c.failed) table->program = program;
    return !c.failed;
}

pd_line_table *pd_line_table_of(pd_dwarf_unit *unit) {
    if (unit->lines || !unit->has_lines) return unit->lines;
    pd_context *cx = unit->file->module->cx;
    pd_dwarf_file_read_lines(unit->file);
    if (!unit->file->sections[PD_DEBUG_LINE].size) return NULL;
    /* The units that dwz makes share tables, but may lack the directory that paths start from. */
    pd_line_table *table = pd_shared_table(cx, &unit->file->line_tables, unit->lines_offset,
                                           unit->directory.size > 0, sizeof *table);
    if (table && !table->was_parsed) {
        table->was_parsed = true;
        if (!parse_header(unit, table)) {
            pd_report_bad_unit(unit, "line table");
            PD_VECTOR_RELEASE(cx, &table->directories);
            PD_VECTOR_RELEASE(cx, &table->files);
        }
    }
    return unit->lines = table;
}

pd_bytes pd_join_path(pd_context *cx, const pd_bytes *parts, size_t count) {
    size_t first = count - 1, size = parts[first].size;
    while (first && !pd_starts_with(parts[first], "/")) size += parts[--first].size + 1;
    void *text = size < PD_MAX_PATH ? pd_arena_allocate(cx, size) : NULL;
    if (!text) return pd_string("");
    pd_byte_writer w = pd_byte_writer_over(text, size);
    for (size_t i = first; i < count; i++) {
        if (w.used && !pd_ends_with(pd_written(&w), "/")) pd_write_u8(&w, '/');
        pd_write_bytes(&w, parts[i]);
    }
    return pd_written(&w);
}

pd_bytes pd_dwarf_file_path(pd_dwarf_unit *unit, uint64_t number) {
    if (unit->skeleton) unit = unit->skeleton;
    pd_line_table *table = pd_line_table_of(unit);
    if (!table || number >= table->files.count) return (pd_bytes){0};
    pd_listed_file *file = &PD_AT(&table->files, (size_t)number);
    if (file->path.data) return file->path;
    pd_bytes parts[] = {unit->directory, {0}, pd_dwarf_string(unit, file->name)};
    if (file->directory < table->directories.count)
        parts[1] = pd_dwarf_string(unit, PD_AT(&table->directories, (size_t)file->directory).name);
    /* From version 5 on, directory 0 repeats the unit's own. */
    if (file->directory == 0 && parts[1].size) parts[0].size = 0;
    if (parts[2].size) file->path = pd_join_path(unit->file->module->cx, parts, PD_COUNT_OF(parts));
    return file->path;
}
