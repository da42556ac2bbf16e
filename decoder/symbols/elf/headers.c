#include "symbols/elf/headers.h"

#include "common/elf_notes.h"
#include "symbols/decompress.h"
#include "symbols/elf/dynamic.h"
#include "symbols/elf/salvage.h"

enum { ET_REL = 1, PT_LOAD = 1, PT_DYNAMIC = 2, PT_NOTE = 4, PT_GNU_EH_FRAME = 0x6474e550 };
enum { PF_EXECUTE = 1, PF_WRITE = 2 };
/* So many bytes of a compressed file give its first byte: more than a block of zstd. */
enum { COMPRESSED_START = PD_OR_TINY(256 << 10, 2048) };
enum {
    LONGEST_SECTION_NAME = 64,
    SMALLEST_HEADER = 64,
    MOST_NOTES = 16,
    LARGEST_NOTES = PD_OR_TINY(65536, 256)
};
/* A 16-bit field with this value stands for one in the first section's header. */
enum { EXTENDED = 0xffff };

struct header_table {
    uint64_t offset;
    size_t width;
    uint64_t count;
};

struct header {
    struct header_table segments, sections;
    uint64_t names_index;
    /* How far the file's segments reach, and how far all that the headers describe does. */
    uint64_t segments_end, end;
};

struct segment {
    uint32_t type, flags;
    pd_range in_file;
    uint64_t address, memory_size, alignment;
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
    header->end = c.failed ? SMALLEST_HEADER : 0;
    return true;
}

static uint64_t end_of_table(struct header_table table) {
    return pd_add_capped(table.offset, pd_multiply_capped(table.width, table.count));
}

static pd_bytes read_table(const pd_elf *elf, struct header_table table) {
    return pd_symbol_file_read(&elf->file, table.offset,
                               pd_multiply_capped(table.width, table.count));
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
    section.info = pd_u32(&c);
    section.alignment = pd_uint(&c, elf->word);
    return section;
}

static void read_extended_counts(const pd_elf *elf, struct header *header) {
    if (!header->sections.offset) return;
    /* The first header must be there even if the count of them all is in it, and so is lost. */
    header->end =
        pd_max(header->end, pd_add_capped(header->sections.offset, header->sections.width));
    pd_bytes bytes =
        pd_symbol_file_read(&elf->file, header->sections.offset, header->sections.width);
    pd_elf_section first = parse_section(elf, pd_cursor_over(bytes, elf->big_endian));
    pd_release_bytes(elf->cx, bytes);
    if (header->sections.count == 0) header->sections.count = first.size;
    if (header->names_index == EXTENDED) header->names_index = first.link;
    if (header->segments.count == EXTENDED) header->segments.count = first.info;
}

/* Even sections that cannot be used, for lack of their names, show how long the file should be. */
static void measure_sections(const pd_elf *elf, pd_cursor c, struct header *header) {
    while (c.left) {
        pd_elf_section section = parse_section(elf, pd_take(&c, header->sections.width));
        if (section.type && section.type != PD_SHT_NOBITS && section.size)
            header->end = pd_max(header->end, pd_add_capped(section.offset, section.size));
    }
}

static void read_sections(pd_elf *elf, struct header *header) {
    /* Each entry takes memory, so it must take some of the file too. */
    if (header->sections.width < 16 + 6 * elf->word) return;
    pd_bytes table = read_table(elf, header->sections);
    pd_cursor c = pd_cursor_over(table, elf->big_endian);
    size_t width = header->sections.width;
    measure_sections(elf, c, header);
    pd_elf_section names = parse_section(elf, pd_slice(c, header->names_index * width, width));
    elf->section_names = pd_symbol_file_read(&elf->file, names.offset, names.size);
    if (elf->section_names.size)
        elf->sections = pd_allocate(elf->cx, header->sections.count, sizeof *elf->sections);
    if (elf->sections) elf->section_headers = header->sections.offset;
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

static void look_for_build_id(pd_elf *elf, pd_range notes) {
    if (elf->build_id.size) return;
    pd_bytes bytes =
        pd_symbol_file_read(&elf->file, notes.start, pd_min(notes.size, LARGEST_NOTES));
    elf->build_id = pd_build_id_from(pd_find_build_id_note(pd_cursor_over(bytes, elf->big_endian)));
    pd_release_bytes(elf->cx, bytes);
}

static struct segment parse_segment(const pd_elf *elf, pd_cursor c) {
    struct segment segment = {.type = pd_u32(&c)};
    if (elf->word == 8) segment.flags = pd_u32(&c);
    segment.in_file.start = pd_uint(&c, elf->word);
    segment.address = pd_uint(&c, elf->word);
    pd_skip(&c, elf->word);
    segment.in_file.size = pd_uint(&c, elf->word);
    segment.memory_size = pd_uint(&c, elf->word);
    if (elf->word == 4) segment.flags = pd_u32(&c);
    segment.alignment = pd_uint(&c, elf->word);
    return segment;
}

static void add_segment(pd_elf *elf, struct segment segment, size_t *notes_read) {
    pd_range in_file = segment.in_file;
    if (segment.type == PT_NOTE && (*notes_read)++ < MOST_NOTES) look_for_build_id(elf, in_file);
    if (segment.type == PT_DYNAMIC) elf->dynamic = in_file;
    if (segment.type == PT_GNU_EH_FRAME) elf->eh_frame_header = in_file;
    if (segment.type != PT_LOAD) return;
    pd_elf_layout *layout = &elf->layout;
    if (elf->is_debug_file)
        in_file = (pd_range){linked_offset(layout, segment.address, segment.alignment),
                             segment.memory_size};
    if (layout->segment_count < PD_MAX_SEGMENTS)
        layout->segments[layout->segment_count++] = (struct pd_segment){in_file, segment.address};
}

/* Without sections, only the segments show how long the file should be, and whether it has code. */
static void measure_segments(pd_elf *elf, pd_cursor c, struct header *header) {
    while (c.left) {
        struct segment segment = parse_segment(elf, pd_take(&c, header->segments.width));
        if (segment.type != PT_LOAD) continue;
        elf->is_debug_file |= (segment.flags & (PF_EXECUTE | PF_WRITE)) == PF_EXECUTE &&
                              segment.in_file.size < segment.memory_size;
        if (segment.in_file.size)
            header->segments_end = pd_max(
                header->segments_end, pd_add_capped(segment.in_file.start, segment.in_file.size));
    }
}

static void read_layout(pd_elf *elf, struct header *header) {
    pd_bytes table = read_table(elf, header->segments);
    pd_cursor c = pd_cursor_over(table, elf->big_endian);
    if (!elf->section_count) measure_segments(elf, c, header);
    for (size_t notes_read = 0; c.left;)
        add_segment(elf, parse_segment(elf, pd_take(&c, header->segments.width)), &notes_read);
    pd_release_bytes(elf->cx, table);
    for (size_t i = 0; i < PD_PLT_SECTIONS; i++) {
        const pd_elf_section *plt = pd_elf_plt_section(elf, i);
        if (plt) elf->layout.plts[i] = (pd_range){plt->address, plt->size};
    }
}

static void read_note_sections(pd_elf *elf) {
    for (size_t i = 0, notes_read = 0; i < elf->section_count && notes_read < MOST_NOTES; i++) {
        const pd_elf_section *section = &elf->sections[i];
        if (section->type != PD_SHT_NOTE) continue;
        look_for_build_id(elf, (pd_range){section->offset, section->size});
        notes_read++;
    }
}

static void look_for_cut(pd_elf *elf, struct header *header) {
    uint64_t end = pd_max(header->end, header->segments_end);
    end = pd_max(end, pd_max(end_of_table(header->segments), end_of_table(header->sections)));
    header->end = end;
    if (end > elf->file.info.size && !elf->damage.fault) elf->damage.fault = PD_FILE_CUT;
}

/* .symtab lies after the segments. .dynsym lies in the first, and outlasts the dynamic segment,
 * which says where it is. */
static void salvage_symbols(pd_elf *elf, const struct header *header) {
    const pd_elf_section *exported = pd_elf_section_of_type(elf, PD_SHT_DYNSYM);
    if (!exported) return;
    bool has_exports = exported->size;
    if (!pd_elf_salvage_symbols(elf, (pd_range){header->segments_end, UINT64_MAX}, header->end) &&
        !has_exports)
        (void)pd_elf_salvage_symbols(elf, elf->layout.segments[0].in_file, header->end);
}

static bool read_headers(pd_elf *elf) {
    struct header header = {0};
    pd_bytes start = pd_symbol_file_read_up_to(&elf->file, 0, SMALLEST_HEADER);
    bool is_elf = parse_header(elf, start, &header);
    pd_release_bytes(elf->cx, start);
    if (!is_elf) return false;
    read_extended_counts(elf, &header);
    read_sections(elf, &header);
    read_note_sections(elf);
    read_layout(elf, &header);
    look_for_cut(elf, &header);
    if (elf->section_count) return true;
    pd_elf_infer_sections(elf);
    if (elf->damage.fault) salvage_symbols(elf, &header);
    return elf->section_count > 0;
}

static bool open_plain(const pd_symbol_file *file, pd_file_damage damage, pd_elf *elf) {
    *elf = (pd_elf){.cx = file->provider->cx, .file = *file, .damage = damage};
    if (read_headers(elf)) return true;
    pd_elf_close(elf);
    return false;
}

/* Releases `stored`, which was read from `file`. What the host said of that file still holds. */
static bool open_compressed(const pd_symbol_file *file, pd_bytes stored, pd_elf *elf) {
    const pd_file_provider *provider = file->provider;
    bool is_cut;
    pd_bytes content = pd_decompress_file(provider->cx, stored, UINT64_MAX, &is_cut);
    pd_release_bytes(provider->cx, stored);
    pd_file_damage damage = {is_cut         ? PD_FILE_CUT
                             : content.size ? PD_FILE_SOUND
                                            : PD_FILE_CORRUPT,
                             stored.size};
    pd_file info = {.size = content.size, .build_id = file->info.build_id};
    return open_plain(&(pd_symbol_file){provider, info, .content = content}, damage, elf);
}

/* Most compressed files are something else, and may be huge. One that gives no byte at all goes on
 * to have its damage named. */
static bool may_hold_elf(const pd_symbol_file *file) {
    pd_context *cx = file->provider->cx;
    bool is_cut;
    pd_bytes stored = pd_symbol_file_read_up_to(file, 0, COMPRESSED_START);
    pd_bytes start = pd_decompress_file(cx, stored, SMALLEST_HEADER, &is_cut);
    bool may_be_elf =
        start.size ? pd_starts_with(start, "\177ELF") : stored.size == file->info.size;
    pd_release_bytes(cx, start);
    pd_release_bytes(cx, stored);
    return may_be_elf;
}

bool pd_elf_open(const pd_symbol_file *file, pd_elf *elf) {
    pd_bytes magic = pd_symbol_file_read(file, 0, PD_COMPRESSION_MAGIC);
    bool is_compressed = pd_is_compressed(magic) && pd_codec_of(magic) != PD_CODEC_BZIP2;
    pd_release_bytes(file->provider->cx, magic);
    if (!is_compressed || !may_hold_elf(file))
        return open_plain(file, (pd_file_damage){.size = file->info.size}, elf);
    pd_bytes stored = pd_read_compressed_file(file);
    pd_symbol_file_close(file);
    return open_compressed(file, stored, elf);
}

bool pd_elf_open_inner(const pd_elf *outer, pd_elf *inner) {
    pd_bytes stored = pd_elf_read(outer, pd_elf_section_named(outer, ".gnu_debugdata"));
    return open_compressed(&outer->file, stored, inner);
}

void pd_elf_close(pd_elf *elf) {
    pd_release(elf->cx, elf->sections);
    pd_release_bytes(elf->cx, elf->section_names);
    pd_symbol_file_close(&elf->file);
}
