#include "symbols/elf/elf.h"

#include "base/zlib_memory.h"
#include "symbols/decompress.h"

enum { ELFCOMPRESS_ZLIB = 1, ELFCOMPRESS_ZSTD = 2 };

static bool has_name(const pd_elf_section *section, const char *name) {
    pd_cursor rest = pd_cursor_over(section->name, false);
    if (pd_accept(&rest, ".z") && pd_starts_with(pd_rest(&rest), "debug_"))
        return pd_bytes_are(pd_rest(&rest), name + 1);
    return pd_bytes_are(section->name, name);
}

const pd_elf_section *pd_elf_section_named(const pd_elf *elf, const char *name) {
    for (size_t i = 0; i < elf->section_count; i++)
        if (elf->sections[i].type != PD_SHT_NOBITS && has_name(&elf->sections[i], name))
            return &elf->sections[i];
    return NULL;
}

const pd_elf_section *pd_elf_section_of_type(const pd_elf *elf, uint32_t type) {
    for (size_t i = 0; i < elf->section_count; i++)
        if (elf->sections[i].type == type) return &elf->sections[i];
    return NULL;
}

const pd_elf_section *pd_elf_section_at(const pd_elf *elf, uint64_t index) {
    return index < elf->section_count ? &elf->sections[index] : NULL;
}

const pd_elf_section *pd_elf_plt_section(const pd_elf *elf, size_t index) {
    static const char *const names[PD_PLT_SECTIONS] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    return pd_elf_section_named(elf, names[index]);
}

struct packing {
    pd_codec method;
    uint64_t size;
};

/* Takes the header of a compressed section. False if it is not compressed. */
static bool take_packing(const pd_elf *elf, const pd_elf_section *section, pd_cursor *c,
                         struct packing *packing) {
    if (section->flags & PD_SHF_COMPRESSED) {
        uint32_t type = pd_u32(c);
        pd_skip(c, elf->word - 4);
        packing->size = pd_uint(c, elf->word);
        pd_skip(c, elf->word);
        packing->method = type == ELFCOMPRESS_ZLIB   ? PD_CODEC_GZIP
                          : type == ELFCOMPRESS_ZSTD ? PD_CODEC_ZSTD
                                                     : PD_CODEC_NONE;
        return true;
    }
    if (!pd_starts_with(section->name, ".zdebug_") || !pd_accept(c, "ZLIB")) return false;
    c->big_endian = true;
    *packing = (struct packing){PD_CODEC_GZIP, pd_u64(c)};
    return true;
}

pd_bytes pd_elf_read(const pd_elf *elf, const pd_elf_section *section) {
    if (!section) return (pd_bytes){0};
    pd_bytes stored = pd_symbol_file_read(&elf->file, section->offset, section->size);
    pd_cursor c = pd_cursor_over(stored, elf->big_endian);
    struct packing packing;
    if (!take_packing(elf, section, &c, &packing)) return stored;
    pd_bytes content = pd_decompress(elf->cx, packing.method, pd_rest(&c), packing.size);
    pd_release_bytes(elf->cx, stored);
    return content;
}

uint64_t pd_elf_content_size(const pd_elf *elf, const pd_elf_section *section) {
    if (!section || pd_add_capped(section->offset, section->size) > elf->file.info.size) return 0;
    pd_bytes start =
        pd_symbol_file_read(&elf->file, section->offset, pd_min(section->size, 3 * elf->word));
    pd_cursor c = pd_cursor_over(start, elf->big_endian);
    struct packing packing;
    uint64_t size = take_packing(elf, section, &c, &packing) ? packing.size : section->size;
    pd_release_bytes(elf->cx, start);
    return size;
}

bool pd_elf_address_of(const pd_elf_layout *layout, uint64_t offset, uint64_t *address) {
    for (size_t i = 0; i < layout->segment_count; i++) {
        const struct pd_segment *segment = &layout->segments[i];
        if (!pd_range_holds(segment->in_file, offset)) continue;
        *address = offset - segment->in_file.start + segment->address;
        return true;
    }
    return false;
}

pd_range pd_elf_range_from(const pd_elf_layout *layout, uint64_t address) {
    for (size_t i = 0; i < layout->segment_count; i++) {
        pd_range in_file = layout->segments[i].in_file;
        uint64_t within = address - layout->segments[i].address;
        if (within < in_file.size) return (pd_range){in_file.start + within, in_file.size - within};
    }
    return (pd_range){0};
}

size_t pd_elf_plt_at(const pd_elf_layout *layout, uint64_t address) {
    size_t index = 0;
    while (index < PD_PLT_SECTIONS && !pd_range_holds(layout->plts[index], address)) index++;
    return index;
}

bool pd_elf_debug_link(const pd_elf *elf, uint32_t *checksum) {
    pd_bytes link = pd_elf_read(elf, pd_elf_section_named(elf, ".gnu_debuglink"));
    pd_cursor c = pd_after(pd_cursor_over(link, elf->big_endian), link.size - 4);
    *checksum = pd_u32(&c);
    pd_release_bytes(elf->cx, link);
    return !c.failed;
}

uint32_t pd_elf_checksum(const pd_elf *elf) {
    const uint64_t step = 1 << 20, size = elf->file.info.size;
    uLong sum = 0;
    for (uint64_t offset = 0; offset < size; offset += step) {
        pd_bytes piece = pd_symbol_file_read(&elf->file, offset, pd_min(step, size - offset));
        sum = crc32(sum, piece.data, (uInt)piece.size);
        pd_release_bytes(elf->cx, piece);
    }
    return (uint32_t)sum;
}
