#include "symbols/elf/headers.h"

#include "common/elf_notes.h"
#include "symbols/decompress.h"
#include "symbols/elf/dynamic.h"

enum { ET_REL = 1, PT_LOAD = 1, PT_DYNAMIC = 2, PT_NOTE = 4, PT_GNU_EH_FRAME = 0x6474e550 };
enum { LONGEST_SECTION_NAME = 64, SMALLEST_HEADER = 64, MOST_NOTES = 16, LARGEST_NOTES = 65536 };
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
    return pd_lent_file_read(&elf->file, table.offset,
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
    pd_bytes bytes = pd_lent_file_read(&elf->file, header->sections.offset, header->sections.width);
    pd_elf_section first = parse_section(elf, pd_cursor_over(bytes, elf->big_endian));
    pd_release_bytes(elf->cx, bytes);
    if (header->sections.count == 0) header->sections.count = first.size;
    if (header->names_index == EXTENDED) header->names_index = first.link;
    if (header->segments.count == EXTENDED) header->segments.count = first.info;
}

static void read_sections(pd_elf *elf, const struct header *header) {
    /* Each entry takes memory, so it must take some of the file too. */
    if (header->sections.width < 16 + 6 * elf->word) return;
    pd_bytes table = read_table(elf, header->sections);
    pd_cursor c = pd_cursor_over(table, elf->big_endian);
    size_t width = header->sections.width;
    pd_elf_section names = parse_section(elf, pd_slice(c, header->names_index * width, width));
    elf->section_names = pd_lent_file_read(&elf->file, names.offset, names.size);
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

static void look_for_build_id(pd_elf *elf, pd_range notes) {
    if (elf->build_id.size) return;
    pd_bytes bytes = pd_lent_file_read(&elf->file, notes.start, pd_min(notes.size, LARGEST_NOTES));
    elf->build_id = pd_build_id_from(pd_find_build_id_note(pd_cursor_over(bytes, elf->big_endian)));
    pd_release_bytes(elf->cx, bytes);
}

static void add_segment(pd_elf *elf, pd_cursor c, size_t *notes_read) {
    uint32_t type = pd_u32(&c);
    pd_skip(&c, elf->word - 4); /* 64-bit files have their flags here */
    uint64_t offset = pd_uint(&c, elf->word);
    uint64_t address = pd_uint(&c, elf->word);
    pd_skip(&c, elf->word);
    pd_range in_file = {offset, pd_uint(&c, elf->word)};
    uint64_t memory_size = pd_uint(&c, elf->word);
    pd_skip(&c, 8 - elf->word); /* and 32-bit files here */
    uint64_t alignment = pd_uint(&c, elf->word);

    if (type == PT_NOTE && (*notes_read)++ < MOST_NOTES) look_for_build_id(elf, in_file);
    if (type == PT_DYNAMIC) elf->dynamic = in_file;
    if (type == PT_GNU_EH_FRAME) elf->eh_frame_header = in_file;
    if (type != PT_LOAD) return;
    pd_elf_layout *layout = &elf->layout;
    if (elf->is_debug_file)
        in_file = (pd_range){linked_offset(layout, address, alignment), memory_size};
    if (layout->segment_count < PD_MAX_SEGMENTS)
        layout->segments[layout->segment_count++] = (struct pd_segment){in_file, address};
}

static void read_layout(pd_elf *elf, const struct header *header) {
    pd_bytes table = read_table(elf, header->segments);
    pd_cursor c = pd_cursor_over(table, elf->big_endian);
    for (size_t notes_read = 0; c.left;)
        add_segment(elf, pd_take(&c, header->segments.width), &notes_read);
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

/* Outside x86, the kernel resizes these as it loads a module. What follows them cannot be placed.
 */
static bool grows_while_loading(const pd_elf *elf, const pd_elf_section *section) {
    return elf->layout.machine != PD_EM_X86_64 && elf->layout.machine != PD_EM_386 &&
           (pd_bytes_are(section->name, ".plt") || pd_bytes_are(section->name, ".stubs") ||
            pd_bytes_are(section->name, ".text.ftrace_trampoline"));
}

/* Gives a kernel module's code sections their offsets from its base, as the kernel does: in the
 * order of their headers, without those that it frees after loading. */
static void place_module_code(pd_elf *elf) {
    uint64_t end = 0;
    bool is_known = true;
    for (size_t i = 0; i < elf->section_count; i++) {
        pd_elf_section *section = &elf->sections[i];
        is_known &= !grows_while_loading(elf, section);
        if (!is_known || pd_starts_with(section->name, ".init"))
            section->flags &= ~(uint64_t)PD_SHF_EXECINSTR;
        if (!(section->flags & PD_SHF_EXECINSTR)) continue;
        section->address = end + ((0 - end) & (pd_max(section->alignment, 1) - 1));
        end = section->address + section->size;
    }
}

static bool read_headers(pd_elf *elf) {
    struct header header = {0};
    pd_bytes start = pd_lent_file_read(&elf->file, 0, SMALLEST_HEADER);
    bool is_elf = parse_header(elf, start, &header);
    pd_release_bytes(elf->cx, start);
    if (!is_elf) return false;
    read_extended_counts(elf, &header);
    read_sections(elf, &header);
    read_note_sections(elf);
    read_layout(elf, &header);
    if (elf->is_relocatable) place_module_code(elf);
    if (!elf->section_count) pd_elf_infer_sections(elf);
    return elf->section_count > 0;
}

static bool open_plain(const pd_lent_file *file, pd_elf *elf) {
    *elf = (pd_elf){.cx = file->lender->cx, .file = *file};
    if (read_headers(elf)) return true;
    pd_elf_close(elf);
    return false;
}

/* Releases `stored`. */
static bool open_compressed(const pd_lender *lender, pd_bytes stored, pd_elf *elf) {
    pd_bytes content = pd_decompress(lender->cx, pd_compression_of(stored), stored, UINT64_MAX);
    pd_release_bytes(lender->cx, stored);
    return open_plain(&(pd_lent_file){lender, .info.size = content.size, .content = content}, elf);
}

bool pd_elf_open(const pd_lent_file *file, pd_elf *elf) {
    pd_bytes magic = pd_lent_file_read(file, 0, PD_COMPRESSION_MAGIC);
    bool is_compressed = pd_compression_of(magic) != PD_COMPRESSION_NONE;
    pd_release_bytes(file->lender->cx, magic);
    if (!is_compressed) return open_plain(file, elf);
    pd_bytes stored = pd_lent_file_read_all(file);
    pd_lent_file_close(file);
    return open_compressed(file->lender, stored, elf);
}

bool pd_elf_open_inner(const pd_elf *outer, pd_elf *inner) {
    pd_bytes stored = pd_elf_read(outer, pd_elf_section_named(outer, ".gnu_debugdata"));
    return open_compressed(outer->file.lender, stored, inner);
}

void pd_elf_close(pd_elf *elf) {
    pd_release(elf->cx, elf->sections);
    pd_release_bytes(elf->cx, elf->section_names);
    pd_lent_file_close(&elf->file);
}
