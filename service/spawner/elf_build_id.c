#include "service/spawner/elf_build_id.h"

#include <elf.h>

#include "common/checked.h"
#include "common/elf_notes.h"

enum { MOST_NOTE_BYTES = 8192 };

typedef struct elf_file {
    elf_id_reader *read_at;
    void *file;
    bool big_endian;
    size_t word; /* the size of an address */
} elf_file;

/* The program headers or the section headers. */
typedef struct header_table {
    uint64_t offset;
    uint16_t stride, count;
    uint32_t note_type;
    size_t type_at, offset_at, size_at; /* within one header */
} header_table;

static pd_cursor load(const elf_file *elf, uint64_t offset, uint8_t *buffer, size_t size) {
    return pd_cursor_over(pd_bytes_at(buffer, elf->read_at(elf->file, offset, buffer, size)),
                          elf->big_endian);
}

static uint64_t field(pd_cursor header, size_t at, size_t width) {
    pd_skip(&header, at);
    return pd_uint(&header, width);
}

static pd_build_id search(const elf_file *elf, header_table table) {
    pd_build_id id = {0};
    for (uint64_t i = 0; i < table.count && i < ELF_ID_MOST_HEADERS && !id.size; i++) {
        uint8_t header_bytes[sizeof(Elf64_Shdr)], notes[MOST_NOTE_BYTES];
        pd_cursor header = load(elf, pd_add_capped(table.offset, i * table.stride), header_bytes,
                                sizeof header_bytes);
        if (field(header, table.type_at, 4) != table.note_type) continue;
        size_t size = pd_clamp(field(header, table.size_at, elf->word), sizeof notes);
        pd_bytes found = pd_find_build_id_note(
            load(elf, field(header, table.offset_at, elf->word), notes, size));
        found.size = pd_clamp(found.size, sizeof id.bytes);
        pd_copy_into(id.bytes, sizeof id.bytes, found);
        id.size = (uint8_t)found.size;
    }
    return id;
}

pd_build_id elf_build_id(elf_id_reader *read_at, void *file) {
    elf_file elf = {.read_at = read_at, .file = file};
    uint8_t bytes[sizeof(Elf64_Ehdr)];
    pd_cursor header = load(&elf, 0, bytes, sizeof bytes);
    if (!pd_accept(&header, ELFMAG)) return (pd_build_id){0};
    size_t word = elf.word = pd_u8(&header) == ELFCLASS64 ? 8 : 4;
    header.big_endian = elf.big_endian = pd_u8(&header) == ELFDATA2MSB;

    header_table segments = {.note_type = PT_NOTE, .offset_at = word, .size_at = 4 * word};
    header_table sections = {
        .note_type = SHT_NOTE, .type_at = 4, .offset_at = 8 + 2 * word, .size_at = 8 + 3 * word};
    pd_skip(&header, offsetof(Elf64_Ehdr, e_entry) - EI_VERSION + word);
    segments.offset = pd_uint(&header, word);
    sections.offset = pd_uint(&header, word);
    pd_skip(&header, 6); /* the flags, and this header's size */
    segments.stride = pd_u16(&header);
    segments.count = pd_u16(&header);
    sections.stride = pd_u16(&header);
    sections.count = pd_u16(&header);
    if (header.failed) return (pd_build_id){0};

    /* A kernel module has no segments. */
    pd_build_id id = search(&elf, segments);
    return id.size ? id : search(&elf, sections);
}
