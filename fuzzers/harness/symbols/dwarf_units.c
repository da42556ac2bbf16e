/* Writes units: their headers, their root entries, and their shares of the tables of strings,
 * addresses and range lists. */
#include "harness/symbols/dwarf.h"

enum { DW_UT_compile = 1, DW_UT_type, DW_UT_partial, DW_UT_skeleton, DW_UT_split_compile };
enum { USUAL_LISTS = 8 };

/* A unit that is being written, and where each of its lengths began to count. */
struct open_unit {
    fuzz_unit *u;
    size_t info, strings, addresses, lists;
};

static fuzz_unit *new_unit(const fuzz_dwarf_model *m, fuzz_dwarf_file *file, uint16_t version) {
    fuzz_unit *u = fuzz_zeros(m->c, sizeof *u);
    *u = (fuzz_unit){m, m->c, file, .version = version ? version : FUZZ_PICK(m->c, 5, 4, 5, 3, 2)};
    u->offset_size = u->version > 2 && FUZZ_ONE_IN(m->c, 3) ? 8 : 4;
    u->has_indexes = u->version == 5 && !FUZZ_ONE_IN(m->c, 3);
    u->list_capacity = u->has_indexes ? FUZZ_BELOW(m->c, USUAL_LISTS) : 0;
    return u;
}

static void begin_tables(struct open_unit *open) {
    fuzz_unit *u = open->u;
    fuzz_dwarf_file *file = u->file;
    size_t word = u->m->elf->word;
    if (u->version == 5) {
        open->strings = fuzz_begin_length(file->str_offsets, u->offset_size);
        TW_PUT(file->str_offsets, "22", 5, 0);
        open->addresses = fuzz_begin_length(file->addr, u->offset_size);
        TW_PUT(file->addr, "211", 5, word, 0);
        open->lists = fuzz_begin_length(file->rnglists, u->offset_size);
        TW_PUT(file->rnglists, "2114", 5, word, 0, u->list_capacity);
    }
    u->strings_base = file->str_offsets->size;
    u->addresses_base = file->addr->size;
    u->lists_base = file->rnglists->size;
    if (u->version == 5) tw_fill(file->rnglists, 0, u->list_capacity * u->offset_size);
}

/* In a package, a unit's offsets count from its own share of each section. */
static struct open_unit begin_unit(fuzz_unit *u, uint8_t type) {
    fuzz_dwarf_file *file = u->file;
    size_t abbreviations = file->shares_abbreviations || u->skeleton ? 0 : file->abbrev->size;
    if (!file->shares_abbreviations || !file->abbrev->size) {
        file->code_step = FUZZ_PICK(u->c, 1, 1, 3, UINT64_MAX);
        file->abbreviation_code = file->code_step == UINT64_MAX ? 5000 : 0;
    }
    u->start = file->info->size;
    struct open_unit open = {u, .info = fuzz_begin_length(file->info, u->offset_size)};
    tw_uint(file->info, 2, u->version);
    if (u->version == 5) TW_PUT(file->info, "11", type, u->m->elf->word);
    tw_uint(file->info, u->offset_size, abbreviations);
    if (u->version < 5) tw_uint(file->info, 1, u->m->elf->word);
    if (u->version == 5 && u->split_id) tw_uint(file->info, 8, u->split_id);
    begin_tables(&open);
    return open;
}

static void end_unit(struct open_unit open) {
    const fuzz_unit *u = open.u;
    fuzz_dwarf_file *file = u->file;
    if (!file->shares_abbreviations) tw_uint(file->abbrev, 1, 0);
    fuzz_end_length(file->info, u->offset_size, open.info);
    if (u->version < 5) return;
    fuzz_end_length(file->str_offsets, u->offset_size, open.strings);
    fuzz_end_length(file->addr, u->offset_size, open.addresses);
    fuzz_end_length(file->rnglists, u->offset_size, open.lists);
}

static void put_bases(fuzz_unit *u) {
    if (!u->has_indexes) return;
    fuzz_put_offset(u, u->version == 5 ? DW_AT_addr_base : DW_AT_GNU_addr_base, u->addresses_base);
    if (u->version < 5) return;
    fuzz_put_offset(u, DW_AT_str_offsets_base, u->strings_base);
    fuzz_put_offset(u, DW_AT_rnglists_base, u->lists_base);
}

/* The root may leave its addresses to .debug_aranges, or to its line table. */
static void put_extent(fuzz_unit *u, uint32_t slots) {
    enum { AS_SPAN, AS_LIST, AS_ARANGES, AS_LINES };
    size_t way = FUZZ_BELOW(u->c, u->split_id || u->m->suits_llvm ? AS_LINES : AS_LINES + 1);
    size_t first = (size_t)__builtin_ctz(slots), count = (size_t)__builtin_popcount(slots);
    bool is_one_span = (uint64_t)slots >> first >> count == 0;
    if (way == AS_ARANGES || (way != AS_LINES && FUZZ_ONE_IN(u->c, 4))) fuzz_put_aranges(u, slots);
    if (way == AS_ARANGES || way == AS_LINES) return;
    if (way == AS_SPAN || FUZZ_ONE_IN(u->c, 2)) u->base_address = fuzz_slot_address(u->m, first);
    fuzz_put_address(u, DW_AT_low_pc, u->base_address);
    if (way == AS_SPAN && is_one_span)
        fuzz_put_address(u, DW_AT_high_pc, fuzz_slot_address(u->m, first + count));
    else
        fuzz_put_range_list(u, slots);
}

/* The bases may come after the attributes that need them. */
static void put_root_attributes(fuzz_unit *u, uint32_t slots) {
    bool are_bases_first = FUZZ_ONE_IN(u->c, 2);
    if (are_bases_first) put_bases(u);
    fuzz_put_string(u, DW_AT_comp_dir, u->m->directories[0]);
    fuzz_put_offset(u, DW_AT_stmt_list, fuzz_put_line_table(u, slots));
    if (slots) put_extent(u, slots);
    if (!are_bases_first) put_bases(u);
}

/* A unit that holds only a type, or the zeros with which some linkers pad. */
static void maybe_put_filler(const fuzz_dwarf_model *m, fuzz_dwarf_file *file) {
    if (m->suits_llvm || !FUZZ_ONE_IN(m->c, 8)) return;
    size_t begun = fuzz_begin_length(file->info, 4);
    if (FUZZ_ONE_IN(m->c, 2))
        TW_PUT(file->info, "2114841", 5, DW_UT_type, m->elf->word, 0, 1, 24, 0);
    fuzz_end_length(file->info, 4, begun);
}

static void put_entries(fuzz_unit *u, const fuzz_scope *first, fuzz_entry *origins) {
    fuzz_put_number(u, DW_AT_language, u->m->language);
    fuzz_end_entry(u);
    fuzz_put_origins(u, origins);
    if (first) fuzz_put_functions(u, first, origins);
    fuzz_end_children(u);
    if (!u->m->suits_llvm && FUZZ_ONE_IN(u->c, 8)) fuzz_end_children(u); /* padding */
}

void fuzz_put_unit(const fuzz_dwarf_model *m, fuzz_dwarf_file *file,
                   const struct fuzz_unit_model *model, fuzz_entry origins[FUZZ_SOURCE_FUNCTIONS]) {
    maybe_put_filler(m, file);
    fuzz_unit *u = new_unit(m, file, 0);
    struct open_unit open = begin_unit(u, model->slots ? DW_UT_compile : DW_UT_partial);
    fuzz_begin_entry(u, model->slots ? DW_TAG_compile_unit : DW_TAG_partial_unit, true);
    put_root_attributes(u, model->slots);
    put_entries(u, model->first_function, origins);
    end_unit(open);
}

void fuzz_put_partial_unit(const fuzz_dwarf_model *m, fuzz_dwarf_file *file,
                           fuzz_entry origins[FUZZ_SOURCE_FUNCTIONS]) {
    fuzz_put_unit(m, file, &(struct fuzz_unit_model){0}, origins);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the model's calls. */
static size_t count_scopes(const fuzz_scope *scope) {
    size_t count = 0;
    for (; scope; scope = scope->next) count += 1 + count_scopes(scope->first_callee);
    return count;
}

static void put_split_half(fuzz_unit *skeleton, fuzz_dwarf_file *file, const fuzz_scope *first) {
    fuzz_unit *u = fuzz_zeros(skeleton->c, sizeof *u);
    *u = *skeleton;
    u->skeleton = skeleton;
    u->file = file;
    u->list_count = 0;
    u->list_capacity = count_scopes(first);
    struct open_unit open = begin_unit(u, DW_UT_split_compile);
    fuzz_begin_entry(u, DW_TAG_compile_unit, true);
    if (u->version < 5) fuzz_put_attribute(u, DW_AT_GNU_dwo_id, DW_FORM_data8, u->split_id);
    put_entries(u, first, (fuzz_entry[FUZZ_SOURCE_FUNCTIONS]){0});
    end_unit(open);
}

void fuzz_put_split_unit(const fuzz_dwarf_model *m, fuzz_dwarf_file *file,
                         const struct fuzz_unit_model *model, fuzz_split_place split) {
    fuzz_unit *u = new_unit(m, file, split.version);
    u->has_indexes = true;
    u->split_id = split.id;
    struct open_unit open = begin_unit(u, DW_UT_skeleton);
    fuzz_begin_entry(u, u->version == 5 ? DW_TAG_skeleton_unit : DW_TAG_compile_unit, false);
    fuzz_put_string(u, u->version == 5 ? DW_AT_dwo_name : DW_AT_GNU_dwo_name, split.name);
    put_root_attributes(u, model->slots);
    if (u->version < 5) {
        u->split_ranges_base = file->ranges->size;
        fuzz_put_attribute(u, DW_AT_GNU_dwo_id, DW_FORM_data8, u->split_id);
        fuzz_put_offset(u, DW_AT_GNU_ranges_base, u->split_ranges_base);
    }
    fuzz_end_entry(u);
    put_split_half(u, split.file, model->first_function);
    end_unit(open);
}
