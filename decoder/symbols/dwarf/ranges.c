#include "symbols/dwarf/ranges.h"

/* The kinds of item in .debug_rnglists. */
enum {
    END_OF_LIST,
    BASE_INDEX,
    INDEX_AND_INDEX,
    INDEX_AND_LENGTH,
    OFFSET_PAIR,
    BASE_ADDRESS,
    ADDRESS_AND_ADDRESS,
    ADDRESS_AND_LENGTH
};

/* An item takes this many steps, which bounds the memory for those that are kept too. */
enum { STEPS_PER_RANGE = 2 };

void pd_add_code_range(const pd_dwarf_module *module, pd_address_map *map, uint64_t start,
                       uint64_t end, uint32_t value) {
    pd_ranked_range range = {start, end, (uint32_t)pd_min(end - start, UINT32_MAX), value};
    if (start < end && pd_range_holds(module->code, start))
        PD_IGNORE(PD_APPEND(module->cx, &map->added, range));
}

/* The unit that gives the base address of this one's lists. */
static const pd_dwarf_unit *base_unit(const pd_dwarf_unit *unit) {
    return unit->skeleton ? unit->skeleton : unit;
}

static bool add_address_pairs(pd_dwarf_unit *unit, uint64_t offset, pd_address_map *map,
                              uint32_t value) {
    const pd_dwarf_unit *skeleton = unit->skeleton;
    pd_cursor c = skeleton ? pd_dwarf_section_at(skeleton->file, PD_DEBUG_RANGES,
                                                 pd_add_capped(offset, skeleton->split_ranges_base))
                           : pd_dwarf_section_at(unit->file, PD_DEBUG_RANGES, offset);
    size_t width = unit->format.address_size;
    uint64_t base = base_unit(unit)->base_address;
    uint64_t sets_base = width == 4 ? UINT32_MAX : UINT64_MAX;
    while (pd_dwarf_spend(unit, STEPS_PER_RANGE)) {
        uint64_t start = pd_uint(&c, width), end = pd_uint(&c, width);
        if (!start && !end) return !c.failed;
        if (start == sets_base)
            base = end;
        else
            pd_add_code_range(unit->file->module, map, pd_add_capped(base, start),
                              pd_add_capped(base, end), value);
    }
    return false;
}

static uint64_t take_address(const pd_dwarf_unit *unit, pd_cursor *c, bool is_index) {
    if (!is_index) return pd_uint(c, unit->format.address_size);
    pd_dwarf_value index = {.kind = PD_DWARF_ADDRESS_INDEX, .number = pd_uleb128(c)};
    uint64_t address;
    if (!pd_dwarf_address(unit, index, &address)) pd_fail(c);
    return address;
}

static pd_cursor find_range_list(const pd_dwarf_unit *unit, pd_dwarf_value list) {
    if (list.kind != PD_DWARF_RANGES_INDEX)
        return pd_dwarf_section_at(unit->file, PD_DEBUG_RNGLISTS, list.number);
    size_t width = unit->format.offset_size;
    pd_cursor table = pd_dwarf_section_at(unit->file, PD_DEBUG_RNGLISTS, unit->ranges_base);
    pd_cursor item = pd_after(table, pd_multiply_capped(list.number, width));
    pd_skip(&table, pd_uint(&item, width));
    return item.failed ? item : table;
}

static bool add_range_list(pd_dwarf_unit *unit, pd_cursor c, pd_address_map *map, uint32_t value) {
    uint64_t base = base_unit(unit)->base_address;
    while (pd_dwarf_spend(unit, STEPS_PER_RANGE)) {
        uint8_t kind = pd_u8(&c);
        bool is_index = kind == BASE_INDEX || kind == INDEX_AND_INDEX || kind == INDEX_AND_LENGTH;
        uint64_t start, end;
        switch (kind) {
        case END_OF_LIST: return !c.failed;
        case BASE_INDEX:
        case BASE_ADDRESS: base = take_address(unit, &c, is_index); continue;
        case INDEX_AND_INDEX:
        case ADDRESS_AND_ADDRESS:
            start = take_address(unit, &c, is_index);
            end = take_address(unit, &c, is_index);
            break;
        case INDEX_AND_LENGTH:
        case ADDRESS_AND_LENGTH:
            start = take_address(unit, &c, is_index);
            end = pd_add_capped(start, pd_uleb128(&c));
            break;
        case OFFSET_PAIR:
            start = pd_add_capped(base, pd_short_uleb128(&c));
            end = pd_add_capped(base, pd_short_uleb128(&c));
            break;
        default: return false;
        }
        pd_add_code_range(unit->file->module, map, start, end, value);
    }
    return false;
}

bool pd_add_entry_ranges(pd_dwarf_unit *unit, const pd_dwarf_entry *entry, pd_address_map *map,
                         uint32_t value) {
    pd_dwarf_value list = pd_value_of(entry, PD_ATTRIBUTE_RANGES);
    if (list.kind != PD_DWARF_ABSENT && base_unit(unit)->has_lost_base) return false;
    if (list.kind != PD_DWARF_ABSENT)
        return unit->format.version < 5
                   ? add_address_pairs(unit, list.number, map, value)
                   : add_range_list(unit, find_range_list(unit, list), map, value);
    pd_dwarf_value high = pd_value_of(entry, PD_ATTRIBUTE_HIGH_PC);
    uint64_t start, end;
    if (!pd_dwarf_address(unit, pd_value_of(entry, PD_ATTRIBUTE_LOW_PC), &start)) return false;
    if (high.kind == PD_DWARF_NUMBER)
        end = pd_add_capped(start, high.number);
    else if (!pd_dwarf_address(unit, high, &end))
        return false;
    pd_add_code_range(unit->file->module, map, start, end, value);
    return true;
}

/* Strict DWARF 2 cannot give a unit several ranges. Only .debug_aranges has them then. */
static void map_remaining_units(pd_dwarf_file *file, pd_address_map *map) {
    for (pd_cursor sets = pd_dwarf_section_at(file, PD_DEBUG_ARANGES, 0); sets.left;) {
        pd_dwarf_format format;
        size_t before = sets.left;
        pd_cursor c = pd_take_contribution(&sets, &format);
        pd_skip(&c, 2); /* the version */
        const pd_dwarf_unit *unit = pd_dwarf_unit_at(file, pd_uint(&c, format.offset_size));
        if (!unit || unit->is_indexed || !unit->abbreviations) continue;
        pd_skip(&c, 2); /* the sizes of an address and of a segment */
        size_t width = unit->format.address_size, header_size = before - sets.left - c.left;
        pd_skip(&c, (0 - header_size) % (2 * width));
        while (c.left) {
            uint64_t start = pd_uint(&c, width), size = pd_uint(&c, width);
            pd_add_code_range(file->module, map, start, pd_add_capped(start, size),
                              (uint32_t)(unit - file->units.items));
        }
    }
}

void pd_map_units(pd_dwarf_file *file, pd_address_map *map) {
    for (uint32_t i = 0; i < file->units.count && !file->module->cx->stopped; i++) {
        pd_dwarf_unit *unit = &PD_AT(&file->units, i);
        pd_dwarf_entry root;
        if (!pd_read_entry(pd_root_of(unit), &root) || !pd_has_ranges(root.abbreviation)) continue;
        size_t before = map->added.count;
        unit->is_indexed = pd_add_entry_ranges(unit, &root, map, i);
        if (unit->is_indexed) continue;
        PD_TRUNCATE(&map->added, before);
        pd_report_bad_unit(unit, "list of ranges");
    }
    map_remaining_units(file, map);
    pd_address_map_flatten(file->module->cx, map);
}
