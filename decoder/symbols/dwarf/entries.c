#include "symbols/dwarf/entries.h"

/* An entry can be read many times through references, so its length has a bound. */
enum { LONGEST_ENTRY = PD_OR_TINY(64 << 10, 1024) };

void pd_take_values(const pd_dwarf_unit *unit, pd_cursor *c, const pd_abbreviation *abbreviation,
                    pd_dwarf_entry *entry) {
    entry->abbreviation = abbreviation;
    for (size_t i = 0; i < abbreviation->form_count; i++) {
        pd_attribute_form item = PD_AT(&unit->abbreviations->forms, abbreviation->first_form + i);
        pd_dwarf_value *value = &entry->values[item.attribute];
        *value = pd_take_form(c, item.form, unit->format);
        if (item.form == PD_FORM_IMPLICIT_CONST) value->number = item.constant;
    }
}

static bool read_in_open_unit(pd_dwarf_reference reference, pd_dwarf_entry *entry) {
    pd_dwarf_unit *unit = reference.unit;
    pd_cursor c = pd_after(unit->entries, reference.offset - pd_root_of(unit).offset);
    c = pd_take(&c, pd_min(c.left, LONGEST_ENTRY));
    const pd_abbreviation *abbreviation = pd_abbreviation_for(unit->abbreviations, pd_uleb128(&c));
    if (abbreviation) pd_take_values(unit, &c, abbreviation, entry);
    return abbreviation && !c.failed;
}

bool pd_read_entry(pd_dwarf_reference reference, pd_dwarf_entry *entry) {
    return reference.unit && pd_dwarf_unit_open(reference.unit) &&
           read_in_open_unit(reference, entry);
}

/* The bases go first, since the other values may be indexes. A split unit has no bases of its own,
 * and keeps those that it was given. */
static void take_root(pd_dwarf_unit *unit, const pd_dwarf_entry *root) {
    unit->strings_base += pd_value_of(root, PD_ATTRIBUTE_STR_OFFSETS_BASE).number;
    unit->ranges_base += pd_value_of(root, PD_ATTRIBUTE_RNGLISTS_BASE).number;
    unit->addresses_base = pd_value_of(root, PD_ATTRIBUTE_ADDR_BASE).number;
    unit->split_ranges_base = pd_value_of(root, PD_ATTRIBUTE_GNU_RANGES_BASE).number;
    pd_dwarf_value base = pd_value_of(root, PD_ATTRIBUTE_LOW_PC);
    unit->has_lost_base =
        base.kind != PD_DWARF_ABSENT && !pd_dwarf_address(unit, base, &unit->base_address);
    unit->has_lines = pd_has_attribute(root->abbreviation, PD_ATTRIBUTE_STMT_LIST);
    unit->lines_offset = pd_value_of(root, PD_ATTRIBUTE_STMT_LIST).number;
    unit->language = (uint16_t)pd_value_of(root, PD_ATTRIBUTE_LANGUAGE).number;
    unit->directory = pd_dwarf_string(unit, pd_value_of(root, PD_ATTRIBUTE_COMP_DIR));
    unit->split_name = pd_dwarf_string(unit, pd_value_of(root, PD_ATTRIBUTE_DWO_NAME));
    if (!unit->split_id) unit->split_id = pd_value_of(root, PD_ATTRIBUTE_DWO_ID).number;
}

bool pd_dwarf_unit_open(pd_dwarf_unit *unit) {
    if (unit->was_opened) return unit->abbreviations;
    unit->was_opened = true;
    unit->abbreviations = pd_abbreviations_of(unit);
    pd_dwarf_entry root;
    if (unit->abbreviations && read_in_open_unit(pd_root_of(unit), &root)) {
        take_root(unit, &root);
        return true;
    }
    pd_report_bad_unit(unit, unit->abbreviations ? "entry" : "table of abbreviations");
    unit->abbreviations = NULL;
    return false;
}

static pd_bytes string_at(const pd_dwarf_file *file, pd_dwarf_section section, uint64_t offset) {
    if (!file) return (pd_bytes){0};
    pd_cursor c = pd_dwarf_section_at(file, section, offset);
    c = pd_take(&c, pd_min(c.left, PD_MAX_DWARF_STRING));
    return pd_take_until(&c, 0);
}

static bool read_item(pd_cursor table, uint64_t index, size_t width, uint64_t *item) {
    pd_skip(&table, pd_multiply_capped(index, width));
    *item = pd_uint(&table, width);
    return !table.failed;
}

pd_bytes pd_dwarf_string(const pd_dwarf_unit *unit, pd_dwarf_value value) {
    const pd_dwarf_file *file = unit->file;
    switch (value.kind) {
    case PD_DWARF_TEXT:
        return pd_bytes_at(value.text.data, pd_clamp(value.text.size, PD_MAX_DWARF_STRING));
    case PD_DWARF_STRING_OFFSET: return string_at(file, PD_DEBUG_STR, value.number);
    case PD_DWARF_LINE_STRING_OFFSET: return string_at(file, PD_DEBUG_LINE_STR, value.number);
    case PD_DWARF_SUPPLEMENT_STRING_OFFSET:
        return string_at(file->supplement, PD_DEBUG_STR, value.number);
    case PD_DWARF_STRING_INDEX:
        if (!read_item(pd_dwarf_section_at(file, PD_DEBUG_STR_OFFSETS, unit->strings_base),
                       value.number, unit->format.offset_size, &value.number))
            return (pd_bytes){0};
        return string_at(file, PD_DEBUG_STR, value.number);
    default: return (pd_bytes){0};
    }
}

bool pd_dwarf_address(const pd_dwarf_unit *unit, pd_dwarf_value value, uint64_t *address) {
    *address = value.number;
    if (value.kind != PD_DWARF_ADDRESS_INDEX) return value.kind == PD_DWARF_ADDRESS;
    if (unit->skeleton) unit = unit->skeleton;
    bool is_there = read_item(pd_dwarf_section_at(unit->file, PD_DEBUG_ADDR, unit->addresses_base),
                              value.number, unit->format.address_size, address);
    *address = pd_add_capped(*address, value.addend);
    return is_there;
}

pd_dwarf_reference pd_dwarf_follow(pd_dwarf_unit *unit, pd_dwarf_value value) {
    if (value.kind == PD_DWARF_UNIT_REFERENCE && value.number < unit->end - unit->start)
        return (pd_dwarf_reference){unit, unit->start + value.number};
    const pd_dwarf_file *file = value.kind == PD_DWARF_FILE_REFERENCE ? unit->file
                                : value.kind == PD_DWARF_SUPPLEMENT_REFERENCE
                                    ? unit->file->supplement
                                    : NULL;
    return (pd_dwarf_reference){file ? pd_dwarf_unit_at(file, value.number) : NULL, value.number};
}
