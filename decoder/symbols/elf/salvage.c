/* A symbol table is known by its form: an entry of zeros, then a run of entries whose functions all
 * lie in the file's segments. Its strings are believed only if the names start where strings do. */
#include "symbols/elf/salvage.h"

enum { LARGEST_SEARCH = PD_OR_TINY(64 << 20, 4096) };

static bool is_sound(const pd_elf *elf, const pd_elf_symbol *symbol, uint64_t whole_size) {
    if (symbol->name >= whole_size || (symbol->type > PD_STT_TLS && !pd_is_function(symbol)))
        return false;
    if (pd_is_function(symbol) && symbol->section)
        return pd_elf_range_from(&elf->layout, symbol->value).size;
    return symbol->name || symbol->section;
}

/* Takes the entries after the first. Empty unless one of them is a function. */
static pd_cursor take_entries(const pd_elf *elf, pd_cursor *c, uint64_t whole_size) {
    pd_cursor start = *c;
    bool has_function = false;
    for (pd_cursor next = *c;; *c = next) {
        pd_elf_symbol symbol = pd_elf_take_symbol(elf, &next);
        if (next.failed || !is_sound(elf, &symbol, whole_size)) break;
        has_function |= pd_is_function(&symbol) && symbol.section;
    }
    return pd_take(&start, has_function ? start.left - c->left : 0);
}

/* lld puts the names of the sections between the symbols and their strings. */
static void skip_section_names(pd_cursor *c) {
    pd_cursor names = *c;
    if (pd_u8(&names) != 0 || pd_peek(&names) != '.') return;
    while (pd_peek(&names)) (void)pd_take_until(&names, 0);
    *c = names;
}

/* A name may be the tail of a longer string, but most are not. */
static bool are_strings_of(const pd_elf *elf, pd_cursor entries, pd_cursor strings) {
    size_t whole = 0, tails = 0;
    if (pd_peek(&strings)) return false;
    while (entries.left) {
        uint32_t name = pd_elf_take_symbol(elf, &entries).name;
        if (!name || name >= strings.left) continue;
        pd_cursor c = pd_after(strings, name - 1);
        *(pd_u8(&c) ? &tails : &whole) += 1;
        if (pd_peek(&c) < ' ') return false;
    }
    return whole > tails;
}

/* The strings end where the bytes are no text. Beyond that, an offset may lead to the wrong name.
 */
static size_t size_of_text(pd_cursor strings) {
    pd_cursor c = strings;
    while (c.left && (!pd_peek(&c) || pd_peek(&c) >= ' ')) pd_skip(&c, 1);
    return strings.left - c.left;
}

static bool add_sections(pd_elf *elf, pd_range symbols, pd_range strings) {
    size_t count = elf->section_count;
    pd_elf_section *sections = pd_resize(elf->cx, elf->sections, count + 2, sizeof *sections);
    if (!sections) return false;
    sections[count] =
        (pd_elf_section){.type = PD_SHT_STRTAB, .offset = strings.start, .size = strings.size};
    sections[count + 1] = (pd_elf_section){.type = PD_SHT_SYMTAB,
                                           .link = (uint32_t)count,
                                           .offset = symbols.start,
                                           .size = symbols.size};
    elf->sections = sections;
    elf->section_count += 2;
    return true;
}

static bool starts_table(const pd_elf *elf, pd_cursor *c) {
    static const uint8_t zeros[24];
    size_t size = pd_elf_symbol_size(elf);
    return pd_bytes_equal(pd_take_bytes(c, size), pd_bytes_at(zeros, size));
}

bool pd_elf_salvage_symbols(pd_elf *elf, pd_range range, uint64_t whole_size) {
    /* The tables come after any debug information, so the end of a long range is what counts. */
    const pd_budget *budget = &elf->cx->budget;
    uint64_t end = pd_min(pd_add_capped(range.start, range.size), elf->file.info.size);
    uint64_t most = pd_min(LARGEST_SEARCH, (budget->limit - budget->held) / 4);
    uint64_t start = pd_max(range.start, end - pd_min(end, most)) & ~(uint64_t)(elf->word - 1);
    pd_bytes bytes = pd_symbol_file_read(&elf->file, start, end - pd_min(start, end));

    bool is_found = false;
    for (pd_cursor c = pd_cursor_over(bytes, elf->big_endian); c.left && !is_found;) {
        pd_cursor rest = c;
        bool may_be_table = starts_table(elf, &rest);
        pd_range symbols = {end - c.left, 0};
        pd_skip(&c, elf->word);
        if (!may_be_table) continue;
        /* No run has an entry of zeros in it, so few runs overlap, and the search stays linear. */
        pd_cursor entries = take_entries(elf, &rest, whole_size);
        if (!entries.left) continue;
        symbols.size = end - rest.left - symbols.start;
        skip_section_names(&rest);
        is_found = are_strings_of(elf, entries, rest) &&
                   add_sections(elf, symbols, (pd_range){end - rest.left, size_of_text(rest)});
    }
    pd_release_bytes(elf->cx, bytes);
    return is_found;
}
