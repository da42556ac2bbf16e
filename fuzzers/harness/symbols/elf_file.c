/* Collects the sections and segments of an ELF file. */
#include "harness/symbols/elf_file.h"

#include <zlib.h>

#include "harness/symbols/compress.h"
#include "symbols/elf/elf.h"

enum { SECTION_ALIGNMENT = 16, USUAL_SEGMENTS = 8, USUAL_LOADS = 4, COMPRESS_ZSTD = 2 };

pd_bytes fuzz_any_build_id(fuzz_case *c) {
    size_t size = fuzz_swept(c, FUZZ_LONGEST_BUILD_ID);
    uint8_t *bytes = fuzz_zeros(c, size);
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)tw_noise(&c->choices);
    if (size) bytes[0] |= 0x10;
    return (pd_bytes){bytes, FUZZ_ONE_IN(c, 8) ? 0 : size};
}

pd_build_id fuzz_recorded_id(fuzz_case *c, pd_bytes id) {
    pd_build_id recorded = {.size = (uint8_t)tw_least(id.size, PD_MAX_BUILD_ID)};
    if (!id.size) return recorded;
    memcpy(recorded.bytes, id.data, recorded.size);
    recorded.padded = FUZZ_ONE_IN(c, 4);
    if (recorded.padded) recorded.size = PD_MAX_BUILD_ID;
    return recorded;
}

static fuzz_section *new_section(fuzz_elf *elf, fuzz_section section) {
    REQUIRE(elf->section_count < FUZZ_MOST_SECTIONS, "a generated file has few sections");
    section.index = (uint32_t)elf->section_count;
    elf->sections[elf->section_count++] = section;
    return &elf->sections[section.index];
}

static void put_note(tw_buffer *notes, const char *owner, uint32_t type, pd_bytes content) {
    TW_PUT(notes, "444", strlen(owner) + 1, content.size, type);
    tw_cstring(notes, owner);
    tw_pad(notes, 0, 4);
    tw_append(notes, content.data, content.size);
    tw_pad(notes, 0, 4);
}

static void add_build_id(fuzz_elf *elf) {
    static const char *const owners[] = {"Go", "GNUs", "Linux", ""};
    fuzz_case *c = elf->c;
    tw_buffer *notes = fuzz_elf_buffer(elf);
    pd_bytes other = pd_bytes_at("another note's words", fuzz_swept(c, 20));
    if (FUZZ_ONE_IN(c, 3)) put_note(notes, "GNU", NT_GNU_ABI_TAG, other);
    if (FUZZ_ONE_IN(c, 3)) put_note(notes, FUZZ_ANY(c, owners), NT_GNU_BUILD_ID, other);
    if (elf->build_id.size) put_note(notes, "GNU", NT_GNU_BUILD_ID, elf->build_id);
    fuzz_elf_point_at(elf, PT_NOTE, fuzz_elf_load(elf, ".note.gnu.build-id", SHT_NOTE, notes));
}

fuzz_elf *fuzz_elf_new(fuzz_case *c, uint16_t type, uint16_t machine, pd_bytes build_id) {
    if (!machine) machine = FUZZ_PICK(c, EM_X86_64, EM_AARCH64, EM_386, EM_ARM, EM_RISCV, EM_S390);
    bool is_32_bit = machine == EM_386 || machine == EM_ARM ||
                     (machine != EM_X86_64 && machine != EM_AARCH64 && FUZZ_ONE_IN(c, 2));
    bool big_endian = machine != EM_X86_64 && machine != EM_386 && FUZZ_ONE_IN(c, 2);
    return fuzz_elf_like(&(fuzz_elf){c, machine, type, big_endian, .word = is_32_bit ? 4 : 8}, type,
                         build_id);
}

fuzz_elf *fuzz_elf_like(const fuzz_elf *other, uint16_t type, pd_bytes build_id) {
    fuzz_case *c = other->c;
    fuzz_elf *elf = fuzz_zeros(c, sizeof *elf);
    *elf = (fuzz_elf){c,
                      other->machine,
                      type,
                      other->big_endian,
                      other->word,
                      build_id,
                      .suits_llvm = other->suits_llvm};
    elf->page = FUZZ_PICK(c, 64, 16, 256, 64, 1024);
    elf->bias = FUZZ_PICK(c, 0, 0x400000, 0x1000, 0xc0000000,
                          elf->word == 4 ? 0x8048000 : UINT64_C(0xffffffff81000000));
    elf->segment_header_size =
        (elf->word == 4 ? 32 : 56) + (!elf->suits_llvm && FUZZ_ONE_IN(c, 8) ? 8 : 0);
    size_t most_spare = PD_MAX_SEGMENTS - (c->condition == FUZZ_DAMAGED ? 0 : USUAL_LOADS);
    size_t spare_segments = FUZZ_ONE_IN(c, 8) ? fuzz_swept(c, most_spare) : 0;
    elf->image = fuzz_elf_buffer(elf);
    tw_fill(elf->image, 0, 64 + (USUAL_SEGMENTS + spare_segments) * elf->segment_header_size);
    elf->segments[elf->segment_count++] =
        (struct fuzz_segment){PT_LOAD, PF_R, 0, elf->bias, elf->image->size};
    new_section(elf, (fuzz_section){.name = ""});
    add_build_id(elf);
    while (spare_segments--) {
        fuzz_elf_begin_segment(elf, PF_R);
        tw_fill(elf->image, 0xff, 8);
        elf->segments[elf->last_load].size = 8;
    }
    return elf;
}

void fuzz_elf_begin_segment(fuzz_elf *elf, uint32_t flags) {
    tw_pad(elf->image, 0, FUZZ_ONE_IN(elf->c, 4) ? elf->page : SECTION_ALIGNMENT);
    elf->bias += elf->page * (1 + FUZZ_BELOW(elf->c, 40));
    elf->last_load = elf->segment_count++;
    elf->segments[elf->last_load] =
        (struct fuzz_segment){PT_LOAD, flags, elf->image->size, elf->bias + elf->image->size, 0};
}

uint64_t fuzz_elf_next_address(const fuzz_elf *elf) {
    return elf->bias + elf->image->size + (0 - elf->image->size) % SECTION_ALIGNMENT;
}

static fuzz_section *load(fuzz_elf *elf, const char *name, uint32_t type, tw_buffer *content) {
    struct fuzz_segment *segment = &elf->segments[elf->last_load];
    tw_pad(elf->image, 0, SECTION_ALIGNMENT);
    fuzz_section section = {name,
                            .type = type,
                            .flags = SHF_ALLOC | (segment->flags & PF_X ? SHF_EXECINSTR : 0),
                            .address = fuzz_elf_next_address(elf),
                            .offset = elf->image->size,
                            .size = content->size,
                            .alignment = 4,
                            .part = FUZZ_ELF_CODE};
    fuzz_put_bytes(elf->image, content);
    segment->size = elf->image->size - segment->offset;
    return new_section(elf, section);
}

fuzz_section *fuzz_elf_load(fuzz_elf *elf, const char *name, uint32_t type, tw_buffer *content) {
    fuzz_maybe_damage(elf->c, content, type == SHT_NOTE ? 16 : 4);
    return load(elf, name, type, content);
}

fuzz_section *fuzz_elf_load_code(fuzz_elf *elf, const char *name, size_t size) {
    tw_buffer *code = fuzz_elf_buffer(elf);
    tw_fill(code, 0xcc, size);
    return load(elf, name, SHT_PROGBITS, code);
}

static void compress_section(fuzz_elf *elf, fuzz_section *section) {
    fuzz_case *c = elf->c;
    bool is_old_style = FUZZ_ONE_IN(c, 3), is_zstd = !is_old_style && FUZZ_ONE_IN(c, 2);
    tw_buffer *stored = fuzz_buffer(c, is_old_style || elf->big_endian);
    size_t size = section->content->size;
    uint32_t type = is_zstd ? COMPRESS_ZSTD : ELFCOMPRESS_ZLIB;
    if (is_old_style) {
        section->name = fuzz_text(c, ".z%s", section->name + 1);
        tw_append(stored, "ZLIB", 4);
        tw_uint(stored, 8, size);
    } else {
        section->flags |= SHF_COMPRESSED;
        if (elf->word == 8) TW_PUT(stored, "4488", type, 0, size, 1);
        if (elf->word == 4) TW_PUT(stored, "444", type, size, 1);
    }
    fuzz_put_bytes(stored, fuzz_compress(c, section->content, is_zstd ? FUZZ_ZSTD : FUZZ_ZLIB));
    fuzz_maybe_damage(c, stored, 4);
    section->content = stored;
}

fuzz_section *fuzz_elf_add(fuzz_elf *elf, const char *name, uint32_t type, unsigned part,
                           tw_buffer *content) {
    fuzz_maybe_damage(elf->c, content, 4);
    fuzz_section *section = new_section(
        elf, (fuzz_section){name, .type = type, .alignment = 1, .part = part, .content = content});
    if (pd_starts_with(pd_string(name), ".debug_") && content->size && !elf->suits_llvm &&
        FUZZ_ONE_IN(elf->c, 40))
        compress_section(elf, section);
    section->size = section->content->size;
    return section;
}

void fuzz_elf_point_at(fuzz_elf *elf, uint32_t type, const fuzz_section *section) {
    elf->segments[elf->segment_count++] =
        (struct fuzz_segment){type, PF_R, section->offset, section->address, section->size};
}

void fuzz_elf_put_symbol(const fuzz_elf *elf, tw_buffer *table, Elf64_Sym s) {
    s.st_shndx = fuzz_maybe_wrong(elf->c, s.st_shndx, elf->section_count + 6);
    if (elf->word == 8)
        TW_PUT(table, "411288", s.st_name, s.st_info, s.st_other, s.st_shndx, s.st_value,
               s.st_size);
    else
        TW_PUT(table, "444112", s.st_name, s.st_value, s.st_size, s.st_info, s.st_other,
               s.st_shndx);
}

void fuzz_elf_put_relocation(const fuzz_elf *elf, tw_buffer *table, uint64_t address,
                             uint32_t symbol, uint32_t type, const uint64_t *addend) {
    symbol = fuzz_maybe_wrong(elf->c, symbol, 20);
    tw_uint(table, elf->word, address);
    tw_uint(table, elf->word,
            elf->word == 8 ? ELF64_R_INFO(symbol, type) : ELF32_R_INFO(symbol, type));
    if (addend) tw_uint(table, elf->word, *addend);
}

void fuzz_elf_add_functions(fuzz_elf *elf, const fuzz_section *code, const fuzz_symbol *functions,
                            size_t count) {
    tw_buffer *table = fuzz_elf_buffer(elf), *names = fuzz_elf_buffer(elf);
    fuzz_elf_put_symbol(elf, table, (Elf64_Sym){0});
    tw_cstring(names, "");
    for (const fuzz_symbol *f = functions; f < functions + count; f++) {
        fuzz_elf_put_symbol(elf, table,
                            (Elf64_Sym){names->size, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0,
                                        code->index, f->start, f->size});
        tw_cstring(names, f->name);
    }
    fuzz_section *symtab = fuzz_elf_add(elf, ".symtab", SHT_SYMTAB, FUZZ_ELF_SYMTAB, table);
    symtab->link = fuzz_elf_add(elf, ".strtab", SHT_STRTAB, FUZZ_ELF_SYMTAB, names)->index;
}

void fuzz_elf_add_debug_link(fuzz_elf *elf, const char *name, const tw_buffer *debug) {
    tw_buffer *link = fuzz_elf_buffer(elf);
    tw_cstring(link, name);
    tw_pad(link, 0, 4);
    tw_uint(link, 4, crc32(0, debug->data, (uInt)debug->size));
    fuzz_elf_add(elf, ".gnu_debuglink", SHT_PROGBITS, FUZZ_ELF_CODE, link);
}

void fuzz_offer_with_debug_file(fuzz_elf *elf, const char *path, unsigned parts_of_first) {
    fuzz_case *c = elf->c;
    tw_buffer *debug = fuzz_elf_write(elf, FUZZ_ELF_DEBUG_FILE);
    fuzz_elf_add_debug_link(elf, fuzz_name(c, "app.debug", 0, 40), debug);
    tw_buffer *first = fuzz_elf_write(elf, parts_of_first);
    debug = fuzz_maybe_compress(c, debug);
    /* Once either file is cut, nothing may be left to show that the two belong together. */
    c->loss_is_invisible |= !elf->build_id.size;
    fuzz_maybe_cut(c, FUZZ_ONE_IN(c, 3) ? first : debug);
    bool is_debug_first = elf->build_id.size && FUZZ_ONE_IN(c, 3);
    fuzz_offer(c, PD_FILE_ELF, path, tw_view(is_debug_first ? debug : first));
    fuzz_offer(c, PD_FILE_ELF, path, tw_view(is_debug_first ? first : debug));
}
