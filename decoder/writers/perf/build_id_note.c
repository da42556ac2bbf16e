/* Nothing in the file moves. The note, a longer copy of the sections' names and a longer copy of
 * their table go after its end, and the ELF header is pointed at that table. */
#include "writers/perf/build_id_note.h"

enum {
    NOTE_OF_BUILD_ID = 3,
    SHN_LORESERVE = 0xff00 /* a count from here on is stored elsewhere */
};

static const char section_name[] = ".note.gnu.build-id";

/* Offsets in the ELF header and in a section's header, for addresses of `word` bytes. */
#define TABLE_AT(word) (24 + 2 * (word))
#define ENTRY_SIZE_AT(word) (34 + 3 * (word))
#define COUNT_AT(word) (36 + 3 * (word))
#define HEADER_SIZE(word) (40 + 3 * (word))
#define PLACE_AT(word) (8 + 2 * (word))
#define ENTRY_SIZE(word) (16 + 6 * (word))

static void put_file_bytes(pd_encoder *e, const pd_elf *elf, uint64_t offset, uint64_t size) {
    pd_bytes bytes = pd_symbol_file_read(&elf->file, offset, size);
    pd_put_bytes(e, bytes);
    pd_release_bytes(elf->cx, bytes);
}

/* Returns the offset in the file of what is put next. */
static uint64_t align(pd_encoder *tail, const pd_elf *elf) {
    uint64_t end = elf->file.info.size + tail->buffer.count;
    pd_put_zeros(tail, (size_t)(pd_align8(end) - end));
    return pd_align8(end);
}

static void place_section(pd_encoder *tail, size_t entry_at, size_t word, pd_range place) {
    pd_patch_uint(tail, entry_at + PLACE_AT(word), place.start, word);
    pd_patch_uint(tail, entry_at + PLACE_AT(word) + word, place.size, word);
}

static pd_range put_note(pd_encoder *tail, const pd_elf *elf, const pd_build_id *id) {
    uint64_t start = align(tail, elf);
    pd_put_u32(tail, sizeof "GNU");
    pd_put_u32(tail, id->size);
    pd_put_u32(tail, NOTE_OF_BUILD_ID);
    pd_put_bytes(tail, pd_bytes_at("GNU", sizeof "GNU"));
    pd_put_bytes(tail, pd_bytes_at(id->bytes, id->size));
    return (pd_range){start, align(tail, elf) - start};
}

static pd_range put_names(pd_encoder *tail, const pd_elf *elf) {
    uint64_t start = align(tail, elf);
    pd_put_bytes(tail, elf->section_names);
    pd_put_bytes(tail, pd_bytes_at(section_name, sizeof section_name));
    return (pd_range){start, elf->section_names.size + sizeof section_name};
}

pd_elf_edit pd_add_build_id_note(const pd_elf *elf, const pd_build_id *id) {
    pd_encoder empty = {.cx = elf->cx, .big_endian = elf->big_endian};
    pd_elf_edit edit = {empty, empty};
    size_t word = elf->word, count = elf->section_count;
    if (elf->build_id.size || !elf->section_headers || count + 1 >= SHN_LORESERVE) return edit;
    put_file_bytes(&edit.head, elf, 0, HEADER_SIZE(word));
    pd_cursor header = pd_cursor_over(pd_buffer_bytes(&edit.head.buffer), elf->big_endian);
    header = pd_after(header, ENTRY_SIZE_AT(word));
    size_t entry_size = pd_u16(&header);
    pd_skip(&header, 2);
    size_t names_index = pd_u16(&header);
    if (entry_size != ENTRY_SIZE(word) || names_index >= count) return edit;

    pd_encoder *tail = &edit.tail;
    pd_range note = put_note(tail, elf, id), names = put_names(tail, elf);
    pd_patch_uint(&edit.head, TABLE_AT(word), align(tail, elf), word);
    pd_patch_uint(&edit.head, COUNT_AT(word), count + 1, 2);
    size_t table_at = tail->buffer.count;
    put_file_bytes(tail, elf, elf->section_headers, count * ENTRY_SIZE(word));
    place_section(tail, table_at + names_index * ENTRY_SIZE(word), word, names);

    size_t entry_at = tail->buffer.count;
    pd_put_u32(tail, elf->section_names.size);
    pd_put_u32(tail, PD_SHT_NOTE);
    pd_put_zeros(tail, ENTRY_SIZE(word) - 8);
    place_section(tail, entry_at, word, note);
    return edit;
}

void pd_elf_edit_release(pd_elf_edit *edit) {
    PD_VECTOR_RELEASE(edit->head.cx, &edit->head.buffer);
    PD_VECTOR_RELEASE(edit->tail.cx, &edit->tail.buffer);
}
