/* .symtab and .dynsym. */
#include "symbols/elf/elf.h"

enum { STB_GLOBAL = 1, STB_WEAK = 2 };
enum { STV_INTERNAL = 1, STV_HIDDEN = 2 };
enum { SHN_LORESERVE = 0xff00, SHN_XINDEX = 0xffff };

pd_elf_symbol pd_elf_take_symbol(const pd_elf *elf, pd_cursor *c) {
    pd_elf_symbol entry = {.name = pd_u32(c)};
    if (elf->word == 4) {
        entry.value = pd_u32(c);
        entry.size = pd_u32(c);
    }
    uint8_t info = pd_u8(c);
    entry.type = info & 15;
    entry.binding = info >> 4;
    entry.visibility = pd_u8(c) & 3;
    entry.section = pd_u16(c);
    if (elf->word == 8) {
        entry.value = pd_u64(c);
        entry.size = pd_u64(c);
    }
    return entry;
}

/* A section that lies before the headers was not cut. If it does not fit, its size is wrong. */
static pd_bytes read_what_is_left(const pd_elf *elf, const pd_elf_section *section) {
    if (!section || section->offset < elf->section_headers) return pd_elf_read(elf, section);
    uint64_t file_size = elf->file.info.size;
    pd_elf_section left = *section;
    left.size = pd_min(left.size, file_size - pd_min(left.offset, file_size));
    return pd_elf_read(elf, &left);
}

pd_elf_symbols pd_elf_read_symbols(const pd_elf *elf, const pd_elf_section *section) {
    if (!section) return (pd_elf_symbols){0};
    pd_elf_symbols symbols = {.entries = read_what_is_left(elf, section)};
    symbols.strings = read_what_is_left(elf, pd_elf_section_at(elf, section->link));
    /* The start of a name may be the name of another function. */
    while (elf->damage.fault && symbols.strings.size) {
        pd_cursor last = pd_after(pd_cursor_over(symbols.strings, false), symbols.strings.size - 1);
        if (!pd_peek(&last)) break;
        symbols.strings.size--;
    }
    return symbols;
}

static pd_cursor name_at(const pd_elf_symbols *symbols, uint32_t offset) {
    return pd_after(pd_cursor_over(symbols->strings, false), offset);
}

pd_bytes pd_elf_symbol_name(const pd_elf *elf, const pd_elf_symbols *symbols, uint64_t index) {
    pd_cursor c = pd_after(pd_cursor_over(symbols->entries, elf->big_endian),
                           pd_multiply_capped(index, pd_elf_symbol_size(elf)));
    pd_cursor name = name_at(symbols, pd_u32(&c));
    return pd_rest(&name);
}

/* Assembly code often has labels and no functions. Those that start with '$' only mark what kind of
 * instructions follow. */
static bool names_code(const pd_elf_symbol *entry, pd_cursor name) {
    if (entry->type == PD_STT_NOTYPE)
        return entry->visibility != STV_HIDDEN && entry->visibility != STV_INTERNAL &&
               pd_peek(&name) != '$';
    return pd_is_function(entry) || entry->type == PD_STT_OBJECT;
}

static pd_binding binding_of(const pd_elf_symbol *entry) {
    if (entry->binding == STB_WEAK) return PD_BINDING_WEAK;
    return entry->binding == STB_GLOBAL ? PD_BINDING_GLOBAL : PD_BINDING_LOCAL;
}

/* NULL unless the symbol lies in code. `long_index` is its entry in the table of section numbers
 * that do not fit 16 bits. */
static const pd_elf_section *code_section_of(const pd_elf *elf, const pd_elf_symbol *entry,
                                             uint32_t long_index) {
    static const pd_elf_section somewhere; /* a function without a size gets no length from it */
    if (entry->section >= SHN_LORESERVE && entry->section != SHN_XINDEX) return NULL;
    if (elf->has_inferred_sections)
        return entry->section && pd_is_function(entry) ? &somewhere : NULL;
    const pd_elf_section *section =
        pd_elf_section_at(elf, entry->section == SHN_XINDEX ? long_index : entry->section);
    return section && section->flags & PD_SHF_EXECINSTR ? section : NULL;
}

static pd_symbol_entry function_of(const pd_elf *elf, const pd_elf_symbol *entry,
                                   const pd_elf_section *section, pd_bytes name) {
    bool is_thumb = elf->layout.machine == PD_EM_ARM && entry->value & 1;
    uint64_t start = (elf->is_relocatable ? section->address : 0) + entry->value - is_thumb;
    pd_symbol_entry function = pd_symbol_entry_at(start, entry->size, name);
    function.binding = (uint8_t)binding_of(entry);
    function.unsized = entry->size == 0;
    if (function.unsized) function.end = pd_add_capped(section->address, section->size);
    return function;
}

/* The string table is never released, since the functions' names point into it. */
static void add_functions(const pd_elf *elf, const pd_elf_section *from, pd_symbol_table *table) {
    pd_elf_symbols symbols = pd_elf_read_symbols(elf, from);
    pd_cursor c = pd_cursor_over(symbols.entries, elf->big_endian);
    pd_bytes long_indexes = pd_elf_read(elf, pd_elf_section_of_type(elf, PD_SHT_SYMTAB_SHNDX));
    pd_cursor indexes = pd_cursor_over(long_indexes, elf->big_endian);
    size_t count = c.left / pd_elf_symbol_size(elf);
    if (!PD_RESERVE(elf->cx, table, count)) return;
    while (count--) {
        pd_elf_symbol entry = pd_elf_take_symbol(elf, &c);
        const pd_elf_section *section = code_section_of(elf, &entry, pd_u32(&indexes));
        if (!section) continue;
        pd_cursor name = name_at(&symbols, entry.name);
        /* A function whose name was cut off still ends the one before it. */
        if (entry.name && names_code(&entry, name))
            PD_APPEND_RESERVED(table, function_of(elf, &entry, section, pd_rest(&name)));
    }
    pd_release_bytes(elf->cx, long_indexes);
    pd_release_bytes(elf->cx, symbols.entries);
}

/* A label inside a function only marks a place, and must not name the rest of the function. */
static void drop_inner_labels(pd_symbol_table *table) {
    size_t kept = 0;
    pd_symbol_entry outer = {0};
    for (size_t i = 0; i < table->count; i++) {
        pd_symbol_entry range = PD_AT(table, i);
        if (range.unsized && range.start > outer.start && range.start < outer.end) continue;
        if (!range.unsized && range.end > outer.end) outer = range;
        PD_AT(table, kept++) = range;
    }
    PD_TRUNCATE(table, kept);
}

void pd_elf_add_functions(const pd_elf *elf, pd_symbol_table *table) {
    const pd_elf_section *all = pd_elf_section_of_type(elf, PD_SHT_SYMTAB);
    const pd_elf_section *exported = pd_elf_section_of_type(elf, PD_SHT_DYNSYM);
    add_functions(elf, all, table);
    /* .symtab repeats .dynsym, unless it was stripped in part, or cut. */
    if (exported && (!all || all->size < exported->size || elf->damage.fault))
        add_functions(elf, exported, table);
}

void pd_elf_finish_functions(pd_context *cx, pd_symbol_table *table) {
    PD_SORT_BY_START(cx, table);
    drop_inner_labels(table);
}
