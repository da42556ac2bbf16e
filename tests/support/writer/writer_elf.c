#include "support/writer/writer_elf.h"

#include <stdio.h>

enum { TEXT_SECTION = 1, SECTION_HEADER = sizeof(Elf64_Shdr) };

/* A table of symbols has its names in the section before it. */
static void add_header(tw_elf *elf, const char *name, uint32_t type, uint64_t address,
                       uint64_t offset, uint64_t size) {
    bool has_symbols = type == SHT_SYMTAB || type == SHT_DYNSYM;
    TW_PUT(&elf->headers, "4488884488", elf->section_names.size, type,
           address ? SHF_ALLOC | SHF_EXECINSTR : 0, address, offset, size,
           has_symbols ? elf->headers.size / SECTION_HEADER - 1 : 0, 0, 1, 0);
    tw_cstring(&elf->section_names, name);
}

void tw_elf_section(tw_elf *elf, const char *name, uint32_t type, tw_buffer *content) {
    add_header(elf, name, type, 0, elf->bytes.size, content->size);
    tw_append(&elf->bytes, content->data, content->size);
    tw_release(content);
}

void tw_elf_loaded_section(tw_elf *elf, const char *name, uint64_t address, pd_bytes content) {
    tw_splice(&elf->bytes, address, content.size, content);
    add_header(elf, name, SHT_PROGBITS, address, address, content.size);
}

static void start_symbols(tw_buffer *symbols, tw_buffer *names) {
    tw_fill(symbols, 0, sizeof(Elf64_Sym));
    tw_fill(names, 0, 1);
}

tw_elf tw_elf_new(uint16_t machine) {
    tw_elf elf = {.machine = machine, .text_size = TW_ELF_PAGE - TW_TEXT};
    tw_fill(&elf.bytes, 0, TW_ELF_PAGE);
    add_header(&elf, "", SHT_NULL, 0, 0, 0);
    add_header(&elf, ".text", SHT_PROGBITS, TW_TEXT, TW_TEXT, 0);
    start_symbols(&elf.symbols, &elf.symbol_names);
    return elf;
}

void tw_elf_symbol(tw_elf *elf, const char *name, unsigned binding, uint64_t start, uint64_t size) {
    TW_PUT(&elf->symbols, "411288", elf->symbol_names.size, ELF64_ST_INFO(binding, STT_FUNC), 0,
           TEXT_SECTION, start, size);
    tw_cstring(&elf->symbol_names, name);
}

void tw_elf_build_id(tw_elf *elf, pd_bytes id) {
    tw_buffer note = {0};
    TW_PUT(&note, "444", 4, id.size, NT_GNU_BUILD_ID);
    tw_cstring(&note, "GNU");
    tw_append(&note, id.data, id.size);
    tw_pad(&note, 0, 4);
    tw_elf_section(elf, ".note.gnu.build-id", SHT_NOTE, &note);
}

void tw_elf_stubs(tw_elf *elf, const char *name, pd_bytes code, const char *relocations,
                  size_t imports) {
    tw_elf_loaded_section(elf, name, TW_PLT, code);
    tw_buffer symbols = {0}, names = {0}, slots = {0};
    start_symbols(&symbols, &names);
    for (uint64_t i = 0; i < imports; i++) {
        char import[32];
        (void)snprintf(import, sizeof import, "import%d", (int)i);
        TW_PUT(&symbols, "411288", names.size, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 0, 0, 0);
        tw_cstring(&names, import);
        TW_PUT(&slots, "888", TW_GOT + 8 * i, ELF64_R_INFO(i + 1, R_X86_64_JUMP_SLOT), 0);
    }
    tw_elf_section(elf, ".dynstr", SHT_STRTAB, &names);
    tw_elf_section(elf, ".dynsym", SHT_DYNSYM, &symbols);
    tw_elf_section(elf, relocations, SHT_RELA, &slots);
}

void tw_uleb128(tw_buffer *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) tw_uint(out, 1, 0x80 | (value & 0x7f));
    tw_uint(out, 1, value);
}

/* The value must not be negative. */
static void put_encoded(tw_buffer *out, uint8_t encoding, uint64_t value) {
    static const uint8_t widths[8] = {8, 0, 2, 4, 8};
    if (widths[encoding & 7]) {
        tw_uint(out, widths[encoding & 7], value);
        return;
    }
    tw_uleb128(out, value);
    if (encoding & TW_SIGNED && out->data[out->size - 1] & 0x40) { /* it would be a sign */
        out->data[out->size - 1] |= 0x80;
        tw_uint(out, 1, 0);
    }
}

void tw_elf_frame(tw_elf *elf, uint8_t encoding, uint64_t start, uint64_t size, pd_bytes program) {
    tw_buffer *out = &elf->call_frames;
    bool is_aarch64 = elf->machine == EM_AARCH64;
    size_t cie = out->size;
    TW_PUT(out, "441", 0, 0, 1);
    tw_cstring(out, "zR");
    TW_PUT(out, "11111", 1, 0x78, is_aarch64 ? 30 : 16, 1, encoding);
    /* def_cfa sp+0; or def_cfa rsp+8, and the return address is below that. */
    pd_bytes initial = is_aarch64 ? TW_BYTES("\x0c\x1f\0") : TW_BYTES("\x0c\x07\x08\x90\x01");
    tw_append(out, initial.data, initial.size);
    tw_set(out, cie, 4, out->size - cie - 4);

    size_t fde = out->size;
    TW_PUT(out, "44", 0, fde + 4 - cie);
    put_encoded(out, encoding, start - (encoding & TW_PC_RELATIVE ? out->size : 0));
    put_encoded(out, encoding, size);
    tw_uint(out, 1, 0);
    tw_append(out, program.data, program.size);
    tw_set(out, fde, 4, out->size - fde - 4);
}

/* An unused segment comes first and has the same bytes at another address, so only a reader that
 * minds the type of a segment finds the code. */
static void put_file_header(tw_elf *elf, size_t sections_at) {
    tw_buffer header = {0};
    size_t sections = elf->headers.size / SECTION_HEADER;
    tw_append(&header, ELFMAG, SELFMAG);
    TW_PUT(&header, "11118", ELFCLASS64, ELFDATA2LSB, EV_CURRENT, 0, 0);
    TW_PUT(&header, "2248884222222", ET_DYN, elf->machine, EV_CURRENT, elf->entry,
           sizeof(Elf64_Ehdr), sections_at, 0, sizeof(Elf64_Ehdr), sizeof(Elf64_Phdr), 2,
           SECTION_HEADER, sections, sections - 1);
    TW_PUT(&header, "44888888", PT_NULL, 0, 0, 0x8000, 0, TW_ELF_PAGE, TW_ELF_PAGE, 1);
    TW_PUT(&header, "44888888", PT_LOAD, PF_R | PF_X, 0, 0, 0, TW_ELF_PAGE, TW_ELF_PAGE,
           TW_ELF_PAGE);
    tw_splice(&elf->bytes, 0, header.size, tw_view(&header));
    tw_release(&header);
}

pd_bytes tw_elf_finish(tw_elf *elf, tw_recording *r) {
    tw_set(&elf->headers, TEXT_SECTION * SECTION_HEADER + offsetof(Elf64_Shdr, sh_size), 8,
           elf->text_size);
    if (elf->call_frames.size) tw_elf_section(elf, ".eh_frame", SHT_PROGBITS, &elf->call_frames);
    tw_elf_section(elf, ".strtab", SHT_STRTAB, &elf->symbol_names);
    tw_elf_section(elf, ".symtab", elf->is_stripped ? SHT_NULL : SHT_SYMTAB, &elf->symbols);
    add_header(elf, ".shstrtab", SHT_STRTAB, 0, elf->bytes.size,
               elf->section_names.size + sizeof ".shstrtab");
    tw_append(&elf->bytes, elf->section_names.data, elf->section_names.size);
    put_file_header(elf, elf->bytes.size);
    tw_append(&elf->bytes, elf->headers.data, elf->headers.size);
    pd_bytes file = {tw_keep(r, elf->bytes.data, elf->bytes.size), elf->bytes.size};
    tw_release(&elf->bytes);
    tw_release(&elf->headers);
    tw_release(&elf->section_names);
    return file;
}
