#include "symbols/elf/elf.h"

#include "base/expansion.h"
#include "base/zlib_memory.h"
#include "common/elf_notes.h"

enum { ET_REL = 1, PT_LOAD = 1, ELFCOMPRESS_ZLIB = 1 };
enum { LONGEST_SECTION_NAME = 64, SMALLEST_HEADER = 64, BEST_DEFLATE_RATIO = 1032 };

struct header_table {
    uint64_t offset;
    size_t width, count;
};

struct header {
    struct header_table segments, sections;
    size_t names_index;
};

static bool parse_header(pd_elf *elf, pd_bytes bytes, struct header *header) {
    pd_cursor c = pd_cursor_over(bytes, false);
    if (!pd_accept(&c, "\177ELF")) return false;
    elf->word = pd_u8(&c) == 2 ? 8 : 4;
    c.big_endian = elf->big_endian = pd_u8(&c) == 2;
    pd_skip(&c, 10);
    elf->is_relocatable = pd_u16(&c) == ET_REL;
    elf->layout.machine = pd_u16(&c);
    pd_skip(&c, 4);
    elf->layout.entry = pd_uint(&c, elf->word);
    header->segments.offset = pd_uint(&c, elf->word);
    header->sections.offset = pd_uint(&c, elf->word);
    pd_skip(&c, 6);
    header->segments.width = pd_u16(&c);
    header->segments.count = pd_u16(&c);
    header->sections.width = pd_u16(&c);
    header->sections.count = pd_u16(&c);
    header->names_index = pd_u16(&c);
    return true;
}

static pd_bytes read_table(const pd_elf *elf, struct header_table table) {
    return pd_symbol_file_read(&elf->file, table.offset, (uint64_t)table.width * table.count);
}

static pd_elf_section parse_section(const pd_elf *elf, pd_cursor c) {
    pd_elf_section section;
    pd_cursor name = pd_after(pd_cursor_over(elf->section_names, false), pd_u32(&c));
    name = pd_take(&name, pd_clamp(name.left, LONGEST_SECTION_NAME));
    section.name = pd_take_until(&name, 0);
    section.type = pd_u32(&c);
    section.flags = pd_uint(&c, elf->word);
    section.address = pd_uint(&c, elf->word);
    section.offset = pd_uint(&c, elf->word);
    section.size = pd_uint(&c, elf->word);
    section.link = pd_u32(&c);
    return section;
}

static void read_sections(pd_elf *elf, const struct header *header) {
    pd_bytes table = read_table(elf, header->sections);
    pd_cursor c = pd_cursor_over(table, elf->big_endian);
    size_t width = header->sections.width;
    pd_elf_section names = parse_section(elf, pd_slice(c, header->names_index * width, width));
    elf->section_names = pd_symbol_file_read(&elf->file, names.offset, names.size);
    if (elf->section_names.size)
        elf->sections = pd_allocate(elf->cx, header->sections.count, sizeof *elf->sections);
    while (elf->sections && c.left) {
        pd_elf_section section = parse_section(elf, pd_take(&c, width));
        elf->is_debug_file |= section.type == PD_SHT_NOBITS && pd_bytes_are(section.name, ".text");
        elf->sections[elf->section_count++] = section;
    }
    pd_release_bytes(elf->cx, table);
}

/* A debug file keeps each segment's address and size, but not its offset. Linkers put a segment at
 * the first offset after the one before it that agrees with its address, modulo its alignment. */
static uint64_t linked_offset(const pd_elf_layout *layout, uint64_t address, uint64_t alignment) {
    uint64_t free = 0;
    if (layout->segment_count) {
        pd_range before = layout->segments[layout->segment_count - 1].in_file;
        free = before.start + before.size;
    }
    return free + ((address - free) & (alignment - 1));
}

static void add_segment(pd_elf *elf, pd_cursor c) {
    if (pd_u32(&c) != PT_LOAD) return;
    pd_skip(&c, elf->word - 4); /* 64-bit files have their flags here */
    uint64_t offset = pd_uint(&c, elf->word);
    uint64_t address = pd_uint(&c, elf->word);
    pd_skip(&c, elf->word);
    uint64_t file_size = pd_uint(&c, elf->word);
    uint64_t memory_size = pd_uint(&c, elf->word);
    pd_skip(&c, 8 - elf->word); /* and 32-bit files here */
    uint64_t alignment = pd_uint(&c, elf->word);

    pd_elf_layout *layout = &elf->layout;
    pd_range in_file = {offset, file_size};
    if (elf->is_debug_file)
        in_file = (pd_range){linked_offset(layout, address, alignment), memory_size};
    layout->segments[layout->segment_count++] = (struct pd_segment){in_file, address};
}

static void read_layout(pd_elf *elf, const struct header *header) {
    pd_bytes table = read_table(elf, header->segments);
    pd_cursor c = pd_cursor_over(table, elf->big_endian);
    while (c.left && elf->layout.segment_count < PD_MAX_SEGMENTS)
        add_segment(elf, pd_take(&c, header->segments.width));
    pd_release_bytes(elf->cx, table);
    for (size_t i = 0; i < PD_PLT_SECTIONS; i++) {
        const pd_elf_section *plt = pd_elf_plt_section(elf, i);
        if (plt) elf->layout.plts[i] = (pd_range){plt->address, plt->size};
    }
}

static void read_build_id(pd_elf *elf) {
    /* The second is where vmlinux has it, and the third the vdso. */
    static const char *const sections[] = {".note.gnu.build-id", ".notes", ".note"};
    for (size_t i = 0; i < PD_COUNT_OF(sections) && !elf->build_id.size; i++) {
        pd_bytes notes = pd_elf_read(elf, pd_elf_section_named(elf, sections[i]));
        elf->build_id =
            pd_build_id_from(pd_find_build_id_note(pd_cursor_over(notes, elf->big_endian)));
        pd_release_bytes(elf->cx, notes);
    }
}

bool pd_elf_open(const pd_symbol_file *file, pd_elf *elf) {
    *elf = (pd_elf){.cx = file->source->cx, .file = *file};
    struct header header = {0};
    pd_bytes start = pd_symbol_file_read(file, 0, SMALLEST_HEADER);
    if (parse_header(elf, start, &header)) read_sections(elf, &header);
    pd_release_bytes(elf->cx, start);
    if (!elf->section_count) {
        pd_elf_close(elf);
        return false;
    }
    read_layout(elf, &header);
    read_build_id(elf);
    return true;
}

void pd_elf_close(pd_elf *elf) {
    pd_release(elf->cx, elf->sections);
    pd_release_bytes(elf->cx, elf->section_names);
    pd_symbol_file_close(&elf->file);
}

const pd_elf_section *pd_elf_section_named(const pd_elf *elf, const char *name) {
    for (size_t i = 0; i < elf->section_count; i++)
        if (elf->sections[i].type != PD_SHT_NOBITS && pd_bytes_are(elf->sections[i].name, name))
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

static pd_bytes decompress(const pd_elf *elf, pd_bytes stored) {
    pd_cursor c = pd_cursor_over(stored, elf->big_endian);
    uint32_t method = pd_u32(&c);
    pd_skip(&c, elf->word - 4);
    uint64_t size = pd_uint(&c, elf->word);
    pd_skip(&c, elf->word);
    if (method != ELFCOMPRESS_ZLIB || size / BEST_DEFLATE_RATIO > c.left ||
        pd_max(size, c.left) > UINT32_MAX || !pd_charge_expansion(elf->cx, c.left, size))
        return (pd_bytes){0};

    uint8_t *block = pd_resize(elf->cx, NULL, size, 1);
    z_stream stream = pd_zlib_stream(elf->cx);
    if (!block || inflateInit(&stream) != Z_OK) return (pd_bytes){0};
    stream.next_in = c.at;
    stream.avail_in = (uInt)c.left;
    stream.next_out = block;
    stream.avail_out = (uInt)size;
    bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&stream);
    return pd_bytes_at(block, whole ? stream.total_out : 0);
}

pd_bytes pd_elf_read(const pd_elf *elf, const pd_elf_section *section) {
    if (!section) return (pd_bytes){0};
    pd_bytes stored = pd_symbol_file_read(&elf->file, section->offset, section->size);
    if (!(section->flags & PD_SHF_COMPRESSED)) return stored;
    pd_bytes content = decompress(elf, stored);
    pd_release_bytes(elf->cx, stored);
    return content;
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

bool pd_elf_has_checksum(const pd_elf *elf, uint32_t checksum) {
    const uint64_t step = 1 << 20, size = elf->file.info.size;
    uLong sum = 0;
    for (uint64_t offset = 0; offset < size; offset += step) {
        pd_bytes piece = pd_symbol_file_read(&elf->file, offset, pd_min(step, size - offset));
        sum = crc32(sum, piece.data, (uInt)piece.size);
        pd_release_bytes(elf->cx, piece);
    }
    return sum == checksum;
}
