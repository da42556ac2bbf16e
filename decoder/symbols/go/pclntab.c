#include "symbols/go/pclntab.h"

enum { FIRST_WORD = 8, TEXT_WORD = 2, MODULE_TEXT_WORD = 22 };

static bool parse_header(const pd_elf *elf, pd_cursor whole, pd_pclntab *go) {
    pd_cursor c = whole;
    uint32_t magic = pd_u32(&c);
    uint8_t version = (uint8_t)magic;
    if (magic >> 8 != 0xffffff || pd_u16(&c) != 0) return false;
    uint8_t instruction_size = pd_u8(&c);
    if (pd_u8(&c) != elf->word) return false;
    *go = (pd_pclntab){.version = version,
                       .instruction_size = instruction_size,
                       .count = pd_uint(&c, elf->word),
                       .field = elf->word,
                       .has_offsets = version == PD_GO_1_18 || version == PD_GO_1_20,
                       .functions = whole,
                       .names = whole};
    go->index = c;
    if (version == PD_GO_1_2) return true;
    if (version != PD_GO_1_16 && !go->has_offsets) return false;

    pd_skip(&c, elf->word); /* the number of files */
    if (go->has_offsets) {
        go->text = pd_uint(&c, elf->word);
        go->field = 4;
    }
    go->names = pd_after(whole, pd_uint(&c, elf->word));
    go->units = pd_after(whole, pd_uint(&c, elf->word));
    go->files = pd_after(whole, pd_uint(&c, elf->word));
    go->values = pd_after(whole, pd_uint(&c, elf->word));
    go->index = go->functions = pd_after(whole, pd_uint(&c, elf->word));
    return true;
}

/* A function repeats its entry point, which tells a real table from bytes that only start alike. */
static bool take_function(const pd_pclntab *go, pd_cursor *index, pd_symbol_entry *function) {
    uint64_t start = pd_uint(index, go->field);
    pd_cursor details = pd_after(go->functions, pd_uint(index, go->field)), next = *index;
    uint64_t end = pd_uint(&next, go->field), repeated = pd_uint(&details, go->field);
    pd_cursor name = pd_after(go->names, pd_u32(&details));
    *function = pd_symbol_entry_at(go->text + start, end - start, pd_rest(&name));
    return repeated == start && start <= end && !next.failed && !details.failed;
}

static bool starts_here(const pd_elf *elf, pd_cursor c, pd_pclntab *go) {
    if (!parse_header(elf, c, go)) return false;
    pd_cursor index = go->index;
    return take_function(go, &index, &(pd_symbol_entry){0});
}

/* In a position-independent program the word may be 0 until the loader relocates it. */
uint64_t pd_go_relocated_word(const pd_elf *elf, uint64_t address) {
    pd_bytes bytes =
        pd_symbol_file_read(&elf->file, pd_elf_range_from(&elf->layout, address).start, elf->word);
    pd_cursor c = pd_cursor_over(bytes, elf->big_endian);
    uint64_t word = pd_uint(&c, elf->word);
    pd_release_bytes(elf->cx, bytes);
    if (word) return word;

    bytes = pd_elf_read(elf, pd_elf_section_of_type(elf, PD_SHT_RELA));
    for (c = pd_cursor_over(bytes, elf->big_endian); c.left && !word;) {
        pd_cursor addend = pd_after(c, 2 * elf->word), entry = pd_take(&c, 3 * elf->word);
        if (pd_uint(&entry, elf->word) == address) word = pd_uint(&addend, elf->word);
    }
    pd_release_bytes(elf->cx, bytes);
    return word;
}

/* Where Go's own code starts, or 0. C code may come before it in .text. Since Go 1.26 only the
 * runtime's module data says. */
static uint64_t find_text(const pd_elf *elf, uint64_t header_address) {
    const pd_elf_section *module = pd_elf_section_named(elf, ".go.module");
    return pd_go_relocated_word(elf, module ? module->address + MODULE_TEXT_WORD * elf->word
                                            : header_address + FIRST_WORD + TEXT_WORD * elf->word);
}

/* An external linker merges the table into a larger section. */
static const pd_elf_section *section_with_table(const pd_elf *elf) {
    const pd_elf_section *section = pd_elf_section_named(elf, ".gopclntab");
    if (!section) section = pd_elf_section_named(elf, ".data.rel.ro.gopclntab");
    if (!section && pd_elf_section_named(elf, ".go.buildinfo"))
        section = pd_elf_section_named(elf, ".data.rel.ro");
    return section;
}

bool pd_may_have_pclntab(const pd_elf *elf) {
    return section_with_table(elf);
}

bool pd_pclntab_read(const pd_elf *elf, pd_pclntab *go) {
    const pd_elf_section *section = section_with_table(elf);
    pd_bytes bytes = pd_elf_read(elf, section);
    pd_cursor c = pd_cursor_over(bytes, elf->big_endian);
    while (c.left && !starts_here(elf, c, go)) pd_skip(&c, elf->word);
    if (!c.left) return false;
    go->address = section->address + bytes.size - c.left;
    if (go->has_offsets && !go->text) go->text = find_text(elf, go->address);
    return !go->has_offsets || go->text;
}

void pd_go_add_functions(const pd_elf *elf, pd_symbol_table *table) {
    pd_pclntab go;
    if (!pd_pclntab_read(elf, &go)) return;
    pd_symbol_entry function;
    for (uint64_t i = 0; i < go.count && take_function(&go, &go.index, &function); i++)
        if (!PD_APPEND(elf->cx, table, function)) return;
}
