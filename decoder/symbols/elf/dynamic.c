#include "symbols/elf/dynamic.h"

#include "symbols/dwarf/cfi.h"

enum { DT_NULL, DT_HASH = 4, DT_STRTAB, DT_SYMTAB, DT_STRSZ = 10, DT_GNU_HASH = 0x6ffffef5 };
enum { STRINGS, SYMBOLS, EH_FRAME, SECTION_COUNT };
enum { LONGEST_CHAIN = PD_OR_TINY(4096, 32), EH_FRAME_HEADER_SIZE = 12 };

/* All but the last are addresses. */
struct dynamic {
    uint64_t hash, gnu_hash, symbols, strings, strings_size;
};

static struct dynamic read_dynamic(const pd_elf *elf) {
    struct dynamic found = {0};
    pd_bytes bytes = pd_symbol_file_read(&elf->file, elf->dynamic.start, elf->dynamic.size);
    for (pd_cursor c = pd_cursor_over(bytes, elf->big_endian); c.left;) {
        uint64_t tag = pd_uint(&c, elf->word), value = pd_uint(&c, elf->word);
        if (tag == DT_NULL) break;
        if (tag == DT_HASH) found.hash = value;
        if (tag == DT_GNU_HASH) found.gnu_hash = value;
        if (tag == DT_SYMTAB) found.symbols = value;
        if (tag == DT_STRTAB) found.strings = value;
        if (tag == DT_STRSZ) found.strings_size = value;
    }
    pd_release_bytes(elf->cx, bytes);
    return found;
}

/* The caller releases the bytes. */
static pd_bytes read_at(const pd_elf *elf, uint64_t address, uint64_t size) {
    pd_range range = pd_elf_range_from(&elf->layout, address);
    return pd_symbol_file_read(&elf->file, range.start, pd_min(range.size, size));
}

static uint32_t u32_at(const pd_elf *elf, uint64_t address) {
    pd_bytes bytes = read_at(elf, address, 4);
    pd_cursor c = pd_cursor_over(bytes, elf->big_endian);
    uint32_t value = pd_u32(&c);
    pd_release_bytes(elf->cx, bytes);
    return value;
}

/* GNU's table does not give the count. It ends with the chain that starts last. */
static uint64_t count_by_gnu_hash(const pd_elf *elf, uint64_t table) {
    uint64_t buckets_size = 4 * (uint64_t)u32_at(elf, table), first_hashed = u32_at(elf, table + 4);
    uint64_t buckets_at = table + 16 + elf->word * (uint64_t)u32_at(elf, table + 8), last = 0;
    pd_bytes buckets = read_at(elf, buckets_at, buckets_size);
    for (pd_cursor c = pd_cursor_over(buckets, elf->big_endian); c.left;)
        last = pd_max(last, pd_u32(&c));
    pd_release_bytes(elf->cx, buckets);
    if (last < first_hashed) return first_hashed;

    pd_bytes chain =
        read_at(elf, buckets_at + buckets_size + 4 * (last - first_hashed), 4 * LONGEST_CHAIN);
    for (pd_cursor c = pd_cursor_over(chain, elf->big_endian); c.left && !(pd_u32(&c) & 1);) last++;
    pd_release_bytes(elf->cx, chain);
    return last + 1;
}

static uint64_t eh_frame_address(const pd_elf *elf) {
    pd_cfi header = {.word = elf->word};
    if (!elf->eh_frame_header.size ||
        !pd_elf_address_of(&elf->layout, elf->eh_frame_header.start, &header.address))
        return 0;
    pd_bytes bytes = read_at(elf, header.address, EH_FRAME_HEADER_SIZE);
    header.section = pd_cursor_over(bytes, elf->big_endian);
    pd_cursor encoding = pd_after(header.section, 1), pointer = pd_after(header.section, 4);
    uint64_t address = pd_cfi_take_pointer(&header, &pointer, pd_u8(&encoding));
    pd_release_bytes(elf->cx, bytes);
    return pointer.failed ? 0 : address;
}

/* It is empty for address 0, and never reaches past its segment. */
static pd_elf_section section_at(const pd_elf *elf, const char *name, uint32_t type,
                                 uint64_t address, uint64_t size) {
    pd_range range = pd_elf_range_from(&elf->layout, address);
    return (pd_elf_section){.name = pd_string(name),
                            .type = type,
                            .link = STRINGS,
                            .address = address,
                            .offset = range.start,
                            .size = address ? pd_min(range.size, size) : 0};
}

void pd_elf_infer_sections(pd_elf *elf) {
    if (!elf->layout.segment_count) return;
    pd_elf_section *sections = pd_resize(elf->cx, elf->sections, SECTION_COUNT, sizeof *sections);
    if (!sections) return;
    struct dynamic found = read_dynamic(elf);
    uint64_t count = found.gnu_hash ? count_by_gnu_hash(elf, found.gnu_hash)
                     : found.hash   ? u32_at(elf, found.hash + 4)
                                    : 0;
    sections[STRINGS] =
        section_at(elf, ".dynstr", PD_SHT_STRTAB, found.strings, found.strings_size);
    sections[SYMBOLS] =
        section_at(elf, ".dynsym", PD_SHT_DYNSYM, found.symbols, count * (8 + 2 * elf->word));
    sections[EH_FRAME] =
        section_at(elf, ".eh_frame", PD_SHT_PROGBITS, eh_frame_address(elf), UINT64_MAX);
    elf->sections = sections;
    elf->section_count = SECTION_COUNT;
    elf->has_inferred_sections = true;
}
