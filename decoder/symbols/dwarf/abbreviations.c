#include "symbols/dwarf/abbreviations.h"

enum { MOST_ATTRIBUTES = PD_OR_TINY(256, 24) };

static pd_attribute attribute_for(uint64_t code) {
    switch (code) {
    case 0x03: return PD_ATTRIBUTE_NAME;
    case 0x10: return PD_ATTRIBUTE_STMT_LIST;
    case 0x11: return PD_ATTRIBUTE_LOW_PC;
    case 0x12: return PD_ATTRIBUTE_HIGH_PC;
    case 0x13: return PD_ATTRIBUTE_LANGUAGE;
    case 0x1b: return PD_ATTRIBUTE_COMP_DIR;
    case 0x31: return PD_ATTRIBUTE_ABSTRACT_ORIGIN;
    case 0x3a: return PD_ATTRIBUTE_DECL_FILE;
    case 0x3b: return PD_ATTRIBUTE_DECL_LINE;
    case 0x3f: return PD_ATTRIBUTE_EXTERNAL;
    case 0x47: return PD_ATTRIBUTE_SPECIFICATION;
    case 0x55: return PD_ATTRIBUTE_RANGES;
    case 0x58: return PD_ATTRIBUTE_CALL_FILE;
    case 0x59: return PD_ATTRIBUTE_CALL_LINE;
    case 0x72: return PD_ATTRIBUTE_STR_OFFSETS_BASE;
    case 0x74: return PD_ATTRIBUTE_RNGLISTS_BASE;
    case 0x2131: return PD_ATTRIBUTE_DWO_ID;
    case 0x2132: return PD_ATTRIBUTE_GNU_RANGES_BASE;
    /* These had a vendor's number before they had a standard one. */
    case 0x2007:
    case 0x6e: return PD_ATTRIBUTE_LINKAGE_NAME;
    case 0x2133:
    case 0x73: return PD_ATTRIBUTE_ADDR_BASE;
    case 0x2130:
    case 0x76: return PD_ATTRIBUTE_DWO_NAME;
    default: return PD_ATTRIBUTE_IGNORED;
    }
}

static bool take_forms(const pd_dwarf_unit *unit, pd_cursor *c, pd_abbreviations *table,
                       pd_abbreviation *abbreviation) {
    for (; abbreviation->form_count <= MOST_ATTRIBUTES; abbreviation->form_count++) {
        uint64_t code = pd_short_uleb128(c), form = pd_short_uleb128(c);
        if (!code && !form) return !c->failed;
        pd_attribute_form item = {(uint16_t)pd_min(form, UINT16_MAX), (uint8_t)attribute_for(code),
                                  form == PD_FORM_IMPLICIT_CONST ? (uint32_t)pd_sleb128(c) : 0};
        if (!PD_APPEND(unit->file->module->cx, &table->forms, item)) break;
        size_t size;
        abbreviation->attributes |= 1u << item.attribute;
        abbreviation->has_fixed_size &= pd_form_size(form, unit->format, &size);
        abbreviation->size += (uint16_t)size;
    }
    return false;
}

static bool parse(pd_dwarf_unit *unit, pd_abbreviations *table) {
    pd_context *cx = unit->file->module->cx;
    pd_cursor c = pd_dwarf_section_at(unit->file, PD_DEBUG_ABBREV, unit->abbreviations_offset);
    for (uint64_t code; c.left && (code = pd_short_uleb128(&c));) {
        pd_abbreviation abbreviation = {.code = code,
                                        .first_form = (uint32_t)table->forms.count,
                                        .has_fixed_size = !cx->options.no_fast_paths};
        abbreviation.tag = (uint16_t)pd_min(pd_short_uleb128(&c), UINT16_MAX);
        abbreviation.has_children = pd_u8(&c);
        bool is_whole = take_forms(unit, &c, table, &abbreviation);
        if (!pd_dwarf_spend(unit, 1u + abbreviation.form_count) || !is_whole ||
            !PD_APPEND(cx, &table->all, abbreviation))
            return false;
    }
    PD_SORT_BY_START(cx, &table->all);
    return !c.failed;
}

const pd_abbreviations *pd_abbreviations_of(pd_dwarf_unit *unit) {
    pd_context *cx = unit->file->module->cx;
    pd_dwarf_format format = unit->format;
    /* The sizes of the forms depend on these. */
    uint32_t variant =
        (uint32_t)(format.version << 16 | format.address_size << 8 | format.offset_size);
    pd_abbreviations *table = pd_shared_table(cx, &unit->file->abbreviations,
                                              unit->abbreviations_offset, variant, sizeof *table);
    if (!table || table->is_whole) return table;
    table->is_whole = parse(unit, table);
    if (table->is_whole) return table;
    PD_VECTOR_RELEASE(cx, &table->all);
    PD_VECTOR_RELEASE(cx, &table->forms);
    return NULL;
}
