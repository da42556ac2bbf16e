#include "support/writer/writer_go.h"

enum { VERSION_1_20 = 0xf1, MODULE = 0x200, FUNCTION_DATA = 0x480, ZEROS = 0x500 };

tw_go tw_go_usual(void) {
    return (tw_go){0xffffff00 | VERSION_1_20, 8,    4,     "main.f",
                   TW_BYTES("\x16\2\2\6\0"),  true, false, 40};
}

/* Sets the header's next offset to where the table now ends. */
static void begin_part(tw_buffer *table, size_t *offset_at) {
    tw_set(table, *offset_at, 8, table->size);
    *offset_at += 8;
}

static tw_buffer table_of(tw_go p) {
    enum { FILES = 1, INLINE_INDEXES = 4, LINES = 9, OWN_NAME = 8 };
    bool has_offsets = (p.magic & 0xff) <= VERSION_1_20;
    size_t field = has_offsets ? 4 : 8, entry = has_offsets ? 0 : TW_TEXT;
    tw_buffer table = {0};
    TW_PUT(&table, "421188", p.magic, 0, 4, p.pointer_size, 1 + p.follows_empty, 1);
    if (has_offsets) tw_uint(&table, 8, TW_TEXT);
    size_t offset_at = table.size;
    tw_fill(&table, 0, 40);
    begin_part(&table, &offset_at);
    tw_cstring(&table, "");
    tw_cstring(&table, "main.g");
    tw_cstring(&table, p.name);
    begin_part(&table, &offset_at);
    tw_uint(&table, 4, 0);
    begin_part(&table, &offset_at);
    tw_cstring(&table, "f.go");
    begin_part(&table, &offset_at);
    tw_append(&table,
              "\0"
              "\2\x08\0"
              "\0\4\2\4\0",
              LINES);
    tw_append(&table, p.lines.data, p.lines.size);
    begin_part(&table, &offset_at);
    enum { DETAILS = 68 }; /* what follows a function's entry */
    size_t index_size = (p.follows_empty ? 5 : 3) * field;
    if (p.follows_empty)
        TW_PUT(&table, has_offsets ? "44" : "88", entry, index_size + field + DETAILS);
    TW_PUT(&table, has_offsets ? "4444" : "8888", entry, index_size, entry + TW_GO_SIZE, entry);
    TW_PUT(&table, "44444444", OWN_NAME, 0, 0, 0, FILES, p.lines.size ? LINES : 0, 3, 0);
    TW_PUT(&table, "41111444", 1, 0, 0, 0, p.data_count, 0, 0, INLINE_INDEXES);
    tw_fill(&table, 0, 16);
    if (p.follows_empty) {
        tw_uint(&table, field, entry);
        tw_fill(&table, 0, DETAILS);
    }
    return table;
}

tw_elf tw_go_elf(tw_go p) {
    tw_elf elf = tw_elf_new(EM_AARCH64);
    tw_buffer table = table_of(p);
    tw_elf_section(&elf, ".gopclntab", SHT_PROGBITS, &table);
    if (p.has_module) tw_elf_loaded_section(&elf, ".go.module", MODULE, TW_BYTES("any word"));
    /* The one call is of main.g, from the first byte. The word before points at zeros. */
    tw_set(&elf.bytes, FUNCTION_DATA + 4, 4, 1);
    tw_set(&elf.bytes, MODULE + 8 * p.function_data_word, 8, FUNCTION_DATA);
    tw_set(&elf.bytes, MODULE + 8 * p.function_data_word - 8, 8, ZEROS);
    tw_elf_symbol(&elf, p.name, STB_GLOBAL, TW_TEXT, TW_GO_SIZE);
    return elf;
}
