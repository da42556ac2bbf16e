/* Writes entries. Each gets an abbreviation of its own, which grows with its attributes. */
#include "harness/symbols/dwarf.h"
#include "mutator/limits.h"

enum { MOST_NOISE = 8, VENDOR_ATTRIBUTE = 0x3a00 };

size_t fuzz_begin_length(tw_buffer *out, size_t offset_size) {
    if (offset_size == 8) tw_uint(out, 4, UINT32_MAX);
    tw_uint(out, offset_size, 0);
    return out->size;
}

void fuzz_end_length(tw_buffer *out, size_t offset_size, size_t begun) {
    tw_set(out, begun - offset_size, offset_size, out->size - begun);
}

size_t fuzz_add_string(tw_buffer *section, const char *text) {
    size_t offset = section->size;
    tw_cstring(section, text);
    return offset;
}

/* The bytes of a value, or 0 if it is no plain integer. */
static size_t width_of(const fuzz_unit *u, uint16_t form) {
    static const uint8_t widths[DW_FORM_addrx4 + 1] = {
        [DW_FORM_data1] = 1,    [DW_FORM_data2] = 2,   [DW_FORM_data4] = 4,
        [DW_FORM_data8] = 8,    [DW_FORM_ref1] = 1,    [DW_FORM_ref2] = 2,
        [DW_FORM_ref4] = 4,     [DW_FORM_ref8] = 8,    [DW_FORM_strx1] = 1,
        [DW_FORM_strx2] = 2,    [DW_FORM_strx3] = 3,   [DW_FORM_strx4] = 4,
        [DW_FORM_addrx1] = 1,   [DW_FORM_addrx2] = 2,  [DW_FORM_addrx3] = 3,
        [DW_FORM_addrx4] = 4,   [DW_FORM_flag] = 1,    [DW_FORM_ref_sup4] = 4,
        [DW_FORM_ref_sup8] = 8, [DW_FORM_ref_sig8] = 8};
    switch (form) {
    case DW_FORM_addr: return u->m->elf->word;
    case DW_FORM_ref_addr: return u->version == 2 ? u->m->elf->word : u->offset_size;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt: return u->offset_size;
    default: return form < TW_COUNT(widths) ? widths[form] : 0;
    }
}

static void put_block(tw_buffer *out, size_t length_width, size_t length) {
    if (length_width)
        tw_uint(out, length_width, length);
    else
        fuzz_uleb(out, length);
    tw_fill(out, 0x96, length);
}

static void put_value(fuzz_unit *u, uint16_t form, uint64_t value) {
    tw_buffer *out = u->file->info;
    switch (form) {
    case DW_FORM_string: /* the caller adds the text */
    case DW_FORM_flag_present: break;
    case DW_FORM_implicit_const: fuzz_sleb(u->file->abbrev, (int64_t)value); break;
    case DW_FORM_sdata: fuzz_sleb(out, (int64_t)value); break;
    case DW_FORM_data16: TW_PUT(out, "88", value, value); break;
    case DW_FORM_block1: put_block(out, 1, value % 64); break;
    case DW_FORM_block2: put_block(out, 2, value % 64); break;
    case DW_FORM_block4: put_block(out, 4, value % 64); break;
    case DW_FORM_block:
    case DW_FORM_exprloc: put_block(out, 0, value % 140); break;
    default:
        if (width_of(u, form))
            tw_uint(out, width_of(u, form), value);
        else
            fuzz_uleb(out, value);
    }
}

static void put_one(fuzz_unit *u, uint16_t attribute, uint16_t form, uint64_t value) {
    bool is_indirect = form != DW_FORM_implicit_const && !u->m->suits_llvm && FUZZ_ONE_IN(u->c, 24);
    fuzz_uleb(u->file->abbrev, attribute);
    fuzz_uleb(u->file->abbrev, is_indirect ? DW_FORM_indirect
                               : FUZZ_ONE_IN(u->c, 8)
                                   ? fuzz_maybe_wrong(u->c, form, DW_FORM_addrx4 + 2)
                                   : form);
    if (is_indirect) fuzz_uleb(u->file->info, fuzz_maybe_wrong(u->c, form, DW_FORM_addrx4 + 2));
    put_value(u, form, value);
}

/* An attribute that the reader must step over, in any form at all. */
static void put_noise(fuzz_unit *u) {
    static const uint16_t extensions[] = {DW_FORM_GNU_addr_index, DW_FORM_GNU_str_index,
                                          DW_FORM_GNU_ref_alt, DW_FORM_GNU_strp_alt};
    size_t standard = DW_FORM_addrx4 + 1, form = fuzz_swept(u->c, standard + 3);
    if (form >= standard) form = extensions[form - standard];
    if (form == 0 || form == 2 || form == DW_FORM_indirect) return; /* these have no values */
    if (u->m->suits_llvm && (form == DW_FORM_strx3 || form == DW_FORM_addrx3)) return;
    put_one(u, VENDOR_ATTRIBUTE + u->noise_count++, form, fuzz_bits(u->c, 63));
    if (form == DW_FORM_string) tw_cstring(u->file->info, "noise");
}

void fuzz_put_attribute(fuzz_unit *u, uint16_t attribute, uint16_t form, uint64_t value) {
    if (u->noise_count < MOST_NOISE && FUZZ_ONE_IN(u->c, 5)) put_noise(u);
    put_one(u, attribute, form, value);
}

fuzz_entry fuzz_begin_entry(fuzz_unit *u, uint16_t tag, bool has_children) {
    fuzz_dwarf_file *file = u->file;
    fuzz_entry entry = {u, file->info->size};
    file->abbreviation_code += file->code_step;
    fuzz_uleb(file->info, file->abbreviation_code);
    fuzz_uleb(file->abbrev, file->abbreviation_code);
    fuzz_uleb(file->abbrev, tag);
    tw_uint(file->abbrev, 1, has_children);
    u->noise_count = 0;
    u->latest = entry;
    return entry;
}

void fuzz_end_entry(fuzz_unit *u) {
    if (FUZZ_ONE_IN(u->c, 4)) put_noise(u);
    if (u->c->condition == FUZZ_DAMAGED && FUZZ_ONE_IN(u->c, 200))
        for (size_t count = fuzz_near_limit(&u->c->choices, 257); count--;)
            put_one(u, VENDOR_ATTRIBUTE, DW_FORM_flag, 0);
    TW_PUT(u->file->abbrev, "11", 0, 0);
}

void fuzz_end_children(fuzz_unit *u) {
    tw_uint(u->file->info, 1, 0);
}

/* Any of the forms that is wide enough. The last must hold every value. */
static uint16_t form_for(fuzz_unit *u, uint64_t value, tw_words forms) {
    uint16_t form = fuzz_pick(u->c, forms);
    size_t width = width_of(u, form);
    return width && width < 8 && value >> 8 * width ? forms.items[forms.count - 1] : form;
}

void fuzz_put_number(fuzz_unit *u, uint16_t attribute, uint64_t number) {
    uint16_t form =
        form_for(u, number,
                 TW_WORDS(DW_FORM_data1, DW_FORM_data2, DW_FORM_data4, DW_FORM_data8,
                          u->m->suits_llvm ? DW_FORM_udata : DW_FORM_sdata,
                          u->version == 5 ? DW_FORM_implicit_const : DW_FORM_data1, DW_FORM_udata));
    fuzz_put_attribute(u, attribute, form, number);
}

void fuzz_put_offset(fuzz_unit *u, uint16_t attribute, uint64_t offset) {
    uint16_t old_form = u->offset_size == 8 ? DW_FORM_data8 : DW_FORM_data4;
    fuzz_put_attribute(u, attribute, u->version >= 4 ? DW_FORM_sec_offset : old_form, offset);
}

/* Now and then a table has so many unused items that an index needs its second byte. */
static uint64_t add_item(fuzz_unit *u, tw_buffer *table, size_t base, size_t width, uint64_t item) {
    if (FUZZ_ONE_IN(u->c, 200)) tw_fill(table, 0, 256 * width);
    tw_uint(table, width, item);
    return (table->size - base) / width - 1;
}

static void put_indexed_string(fuzz_unit *u, uint16_t attribute, const char *text) {
    uint64_t index = add_item(u, u->file->str_offsets, u->strings_base, u->offset_size,
                              fuzz_add_string(u->file->str, text));
    uint16_t form = form_for(u, index,
                             TW_WORDS(DW_FORM_strx1, DW_FORM_strx2,
                                      u->m->suits_llvm ? DW_FORM_strx : DW_FORM_strx3,
                                      DW_FORM_strx4, DW_FORM_strx));
    fuzz_put_attribute(u, attribute, u->version == 5 ? form : DW_FORM_GNU_str_index, index);
}

void fuzz_put_string(fuzz_unit *u, uint16_t attribute, const char *text) {
    fuzz_case *c = u->c;
    fuzz_dwarf_file *file = u->file;
    if (FUZZ_ONE_IN(c, 4)) {
        fuzz_put_attribute(u, attribute, DW_FORM_string, 0);
        tw_cstring(file->info, text);
    } else if (u->skeleton || (u->has_indexes && u->version == 5 && !FUZZ_ONE_IN(c, 3))) {
        put_indexed_string(u, attribute, text);
    } else if (file->supplement && FUZZ_ONE_IN(c, 2)) {
        fuzz_put_attribute(u, attribute, FUZZ_PICK(c, DW_FORM_GNU_strp_alt, DW_FORM_strp_sup),
                           fuzz_add_string(file->supplement->str, text));
    } else if (u->version == 5 && FUZZ_ONE_IN(c, 3)) {
        fuzz_put_attribute(u, attribute, DW_FORM_line_strp, fuzz_add_string(file->line_str, text));
    } else {
        fuzz_put_attribute(u, attribute, DW_FORM_strp, fuzz_add_string(file->str, text));
    }
}

uint64_t fuzz_address_index(fuzz_unit *u, uint64_t address) {
    const fuzz_unit *owner = u->skeleton ? u->skeleton : u;
    return add_item(u, owner->file->addr, owner->addresses_base, u->m->elf->word, address);
}

void fuzz_put_address(fuzz_unit *u, uint16_t attribute, uint64_t address) {
    fuzz_case *c = u->c;
    if (!u->skeleton && (!u->has_indexes || FUZZ_ONE_IN(c, 3))) {
        fuzz_put_attribute(u, attribute, DW_FORM_addr, address);
    } else if (u->version < 5) {
        fuzz_put_attribute(u, attribute, DW_FORM_GNU_addr_index, fuzz_address_index(u, address));
    } else if (!u->m->suits_llvm && FUZZ_ONE_IN(c, 6)) {
        size_t addend = tw_least(address, FUZZ_BELOW(c, 256));
        fuzz_put_attribute(u, attribute, DW_FORM_LLVM_addrx_offset,
                           fuzz_address_index(u, address - addend));
        tw_uint(u->file->info, 4, addend);
    } else {
        uint64_t index = fuzz_address_index(u, address);
        uint16_t form = form_for(u, index,
                                 TW_WORDS(DW_FORM_addrx1, DW_FORM_addrx2, DW_FORM_addrx3,
                                          DW_FORM_addrx4, DW_FORM_addrx));
        fuzz_put_attribute(u, attribute, u->m->suits_llvm ? DW_FORM_addrx : form, index);
    }
}

void fuzz_put_reference(fuzz_unit *u, uint16_t attribute, fuzz_entry target) {
    if (fuzz_maybe_wrong(u->c, 1, 0) == 0) target = u->latest; /* a circle */
    uint64_t within = target.offset - u->start;
    if (target.unit->file != u->file)
        fuzz_put_attribute(u, attribute,
                           FUZZ_PICK(u->c, DW_FORM_GNU_ref_alt, DW_FORM_ref_sup4, DW_FORM_ref_sup8),
                           target.offset);
    else if (target.unit != u || (!u->skeleton && FUZZ_ONE_IN(u->c, 8)))
        fuzz_put_attribute(u, attribute, DW_FORM_ref_addr, target.offset);
    else
        fuzz_put_attribute(u, attribute,
                           form_for(u, within,
                                    TW_WORDS(DW_FORM_ref1, DW_FORM_ref2, DW_FORM_ref4, DW_FORM_ref8,
                                             DW_FORM_ref_udata)),
                           within);
}
