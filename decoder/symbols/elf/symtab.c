/* .symtab and .dynsym. */
#include "symbols/elf/elf.h"

enum { STT_NOTYPE = 0, STT_OBJECT = 1, STT_FUNC = 2, STT_GNU_IFUNC = 10 };
enum { STB_GLOBAL = 1, STB_WEAK = 2 };
enum { STV_INTERNAL = 1, STV_HIDDEN = 2 };

struct entry {
    uint32_t name;
    uint8_t type, binding, visibility;
    uint16_t section;
    uint64_t value, size;
};

static size_t entry_size(const pd_elf *elf) {
    return 8 + 2 * elf->word;
}

static struct entry take_entry(const pd_elf *elf, pd_cursor *c) {
    struct entry entry = {.name = pd_u32(c)};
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

pd_elf_symbols pd_elf_read_symbols(const pd_elf *elf, const pd_elf_section *section) {
    if (!section) return (pd_elf_symbols){0};
    pd_elf_symbols symbols = {.entries = pd_elf_read(elf, section)};
    symbols.strings = pd_elf_read(elf, pd_elf_section_at(elf, section->link));
    return symbols;
}

static pd_cursor name_at(const pd_elf_symbols *symbols, uint32_t offset) {
    return pd_after(pd_cursor_over(symbols->strings, false), offset);
}

pd_bytes pd_elf_symbol_name(const pd_elf *elf, const pd_elf_symbols *symbols, uint64_t index) {
    pd_cursor c = pd_after(pd_cursor_over(symbols->entries, elf->big_endian),
                           pd_multiply_capped(index, entry_size(elf)));
    pd_cursor name = name_at(symbols, pd_u32(&c));
    return pd_rest(&name);
}

/* Assembly code often has labels and no functions. Those that start with '$' only mark what kind of
 * instructions follow. */
static bool names_code(const struct entry *entry, pd_cursor name) {
    if (entry->type == STT_NOTYPE)
        return entry->visibility != STV_HIDDEN && entry->visibility != STV_INTERNAL &&
               pd_peek(&name) != '$';
    return entry->type == STT_FUNC || entry->type == STT_GNU_IFUNC || entry->type == STT_OBJECT;
}

static pd_binding binding_of(const struct entry *entry) {
    if (entry->binding == STB_WEAK) return PD_BINDING_WEAK;
    return entry->binding == STB_GLOBAL ? PD_BINDING_GLOBAL : PD_BINDING_LOCAL;
}

/* Only a kernel module's first code section has a known address. The kernel alone knows where it
 * put the others. */
static const pd_elf_section *first_code_section(const pd_elf *elf) {
    for (size_t i = 0; i < elf->section_count; i++)
        if (elf->sections[i].flags & PD_SHF_EXECINSTR && elf->sections[i].size)
            return pd_bytes_are(elf->sections[i].name, ".text") ? &elf->sections[i] : NULL;
    return NULL;
}

static pd_symbol_entry function_of(const pd_elf *elf, const struct entry *entry,
                                   const pd_elf_section *section, pd_bytes name) {
    bool is_thumb = elf->layout.machine == PD_EM_ARM && entry->value & 1;
    pd_symbol_entry function = pd_symbol_entry_at(entry->value - is_thumb, entry->size, name);
    function.binding = (uint8_t)binding_of(entry);
    function.unsized = entry->size == 0;
    if (function.unsized) function.end = pd_add_capped(section->address, section->size);
    return function;
}

/* The string table is never released, since the functions' names point into it. */
static void add_functions(const pd_elf *elf, const pd_elf_section *from, pd_symbol_table *table) {
    pd_elf_symbols symbols = pd_elf_read_symbols(elf, from);
    pd_cursor c = pd_cursor_over(symbols.entries, elf->big_endian);
    const pd_elf_section *module_text = first_code_section(elf);
    size_t count = c.left / entry_size(elf);
    if (!PD_RESERVE(elf->cx, table, count)) return;
    while (count--) {
        struct entry entry = take_entry(elf, &c);
        const pd_elf_section *section = pd_elf_section_at(elf, entry.section);
        if (!section || !(section->flags & PD_SHF_EXECINSTR)) continue;
        if (elf->is_relocatable && section != module_text) continue;
        pd_cursor name = name_at(&symbols, entry.name);
        if (entry.name && names_code(&entry, name))
            PD_APPEND_RESERVED(table, function_of(elf, &entry, section, pd_rest(&name)));
    }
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

void pd_elf_load_functions(const pd_elf *elf, pd_symbol_table *table) {
    const pd_elf_section *all = pd_elf_section_of_type(elf, PD_SHT_SYMTAB);
    const pd_elf_section *exported = pd_elf_section_of_type(elf, PD_SHT_DYNSYM);
    add_functions(elf, all, table);
    /* .symtab repeats .dynsym, unless it was stripped in part. */
    if (exported && (!all || all->size < exported->size)) add_functions(elf, exported, table);
    PD_SORT_BY_START(elf->cx, table);
    drop_inner_labels(table);
}
