#include <elf.h>
#include <string.h>

#include "harness/symbol_generator.h"
#include "mutator/limits.h"

/* Addresses equal offsets. The code's sections name a range, and have no bytes of their own. */
enum { TEXT = 0x100, TEXT_SIZE = 0x400, PLT = 0x40, GOT = 0x800, MOST_STUBS = 8 };
enum { NO_SECTION, TEXT_SECTION, SYMBOL_NAMES };

typedef struct elf_file {
    tw_choices *choices;
    tw_buffer *out, headers, section_names;
    bool is_64;
    size_t section_count;
} elf_file;

static void add_header(elf_file *e, const char *name, uint32_t type, uint64_t flags,
                       uint64_t offset, uint64_t size) {
    TW_PUT(&e->headers, e->is_64 ? "4488884488" : "4444444444", e->section_names.size, type, flags,
           flags ? offset : 0, offset, size, SYMBOL_NAMES, 0, 1, 0);
    tw_cstring(&e->section_names, name);
    e->section_count++;
}

/* For the bytes from `start` on. */
static void end_section(elf_file *e, const char *name, uint32_t type, size_t start) {
    add_header(e, name, type, 0, start, e->out->size - start);
}

static size_t put_symbol_names(elf_file *e, size_t offsets[], size_t count) {
    static const char *const starts[] = {"f",         "_text", "_Z1f",  "_ZN1a1bEv",
                                         "_RNvC1a1b", "$x",    "main@@"};
    size_t start = e->out->size;
    tw_uint(e->out, 1, 0);
    for (size_t i = 0; i < count; i++) {
        offsets[i] = e->out->size - start;
        tw_cstring(e->out, TW_ANY(e->choices, starts));
        if (!tw_one_in(e->choices, 3)) continue;
        e->out->size--;
        size_t wanted = fuzz_near_limit(e->choices, 4097),
               length = e->out->size - start - offsets[i];
        tw_fill(e->out, 'i', wanted - tw_least(length, wanted));
        tw_uint(e->out, 1, 0);
    }
    return start;
}

/* Functions that follow one another, or that each lie inside the one before. */
static void put_symbols(elf_file *e, const char *name, uint32_t type, const size_t names[4]) {
    size_t start = e->out->size, count = fuzz_near_limit(e->choices, 65);
    bool nested = tw_one_in(e->choices, 2);
    for (size_t i = 0; i < count; i++) {
        uint64_t address = TEXT + i * 4,
                 size = nested ? TEXT_SIZE - i * 15 : 4 * tw_below(e->choices, 3);
        uint64_t info = ELF64_ST_INFO(tw_below(e->choices, 3),
                                      tw_one_in(e->choices, 8) ? STT_NOTYPE : STT_FUNC);
        if (e->is_64)
            TW_PUT(e->out, "411288", names[i % 4], info, 0, TEXT_SECTION, address, size);
        else
            TW_PUT(e->out, "444112", names[i % 4], address, size, info, 0, TEXT_SECTION);
    }
    end_section(e, name, type, start);
}

static void put_plt(elf_file *e, uint64_t machine) {
    size_t start = e->out->size, count = tw_below(e->choices, MOST_STUBS + 1),
           word = e->is_64 ? 8 : 4;
    uint64_t type = machine == EM_AARCH64 ? R_AARCH64_JUMP_SLOT : R_X86_64_JUMP_SLOT;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t symbol = fuzz_near_limit(e->choices, 66);
        TW_PUT(e->out, e->is_64 ? "888" : "444", GOT + i * word,
               symbol << (e->is_64 ? 32 : 8) | type, 0);
    }
    end_section(e, ".rela.plt", SHT_RELA, start);
    add_header(e, ".plt", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, PLT,
               16 * (count + tw_below(e->choices, 3)));
}

static void put_build_id(elf_file *e) {
    size_t start = e->out->size,
           size = tw_one_in(e->choices, 2) ? 4 : fuzz_near_limit(e->choices, 33);
    TW_PUT(e->out, "444", 4, size, NT_GNU_BUILD_ID);
    tw_append(e->out, "GNU\0seed", 8);
    tw_fill(e->out, 0, size);
    end_section(e, ".note.gnu.build-id", SHT_NOTE, start);
}

static void put_sections(elf_file *e, uint64_t machine) {
    size_t names[4];
    add_header(e, "", SHT_NULL, 0, 0, 0);
    add_header(e, ".text", tw_one_in(e->choices, 6) ? SHT_NOBITS : SHT_PROGBITS,
               SHF_ALLOC | SHF_EXECINSTR, TEXT, TEXT_SIZE);
    end_section(e, ".strtab", SHT_STRTAB, put_symbol_names(e, names, TW_COUNT(names)));
    if (!tw_one_in(e->choices, 4)) put_symbols(e, ".symtab", SHT_SYMTAB, names);
    if (tw_one_in(e->choices, 2)) put_symbols(e, ".dynsym", SHT_DYNSYM, names);
    if (tw_one_in(e->choices, 2)) put_plt(e, machine);
    if (tw_one_in(e->choices, 2)) put_build_id(e);
    for (int is_debug_frame = 0; is_debug_frame < 2; is_debug_frame++) {
        size_t start = e->out->size;
        if (!tw_one_in(e->choices, 3)) continue;
        fuzz_generate_call_frames(e->choices, e->out, is_debug_frame, TEXT, TEXT_SIZE);
        end_section(e, is_debug_frame ? ".debug_frame" : ".eh_frame", SHT_PROGBITS, start);
    }
    /* The last section holds the names, its own among them. */
    char name[67] = "";
    size_t own_length = fuzz_near_limit(e->choices, sizeof name - 1);
    memset(name, 's', own_length);
    add_header(e, name, SHT_STRTAB, 0, e->out->size, e->section_names.size + own_length + 1);
    tw_append(e->out, e->section_names.data, e->section_names.size);
}

void fuzz_generate_elf(tw_choices *choices, tw_buffer *out) {
    static const uint16_t machines[] = {EM_X86_64, EM_AARCH64, EM_386, EM_ARM, EM_RISCV};
    out->big_endian = tw_one_in(choices, 4);
    elf_file e = {choices, out, .headers.big_endian = out->big_endian,
                  .is_64 = !tw_one_in(choices, 4)};
    uint64_t machine = TW_ANY(choices, machines);
    tw_fill(out, 0, TEXT + TEXT_SIZE);
    put_sections(&e, machine);

    size_t sections_at = out->size, segments_at = sections_at + e.headers.size,
           segment_count = fuzz_near_limit(choices, 34);
    tw_append(out, e.headers.data, e.headers.size);
    for (size_t i = segment_count; i--;) {
        uint64_t at = i * 0x10000, size = TEXT + TEXT_SIZE;
        if (e.is_64)
            TW_PUT(out, "44888888", PT_LOAD, PF_X, at, at, at, size, size, 4096);
        else
            TW_PUT(out, "44444444", PT_LOAD, at, at, at, size, size, PF_X, 4096);
    }

    tw_buffer header = {.big_endian = out->big_endian};
    tw_append(&header, ELFMAG, SELFMAG);
    TW_PUT(&header, "11118", e.is_64 ? ELFCLASS64 : ELFCLASS32,
           out->big_endian ? ELFDATA2MSB : ELFDATA2LSB, 1, 0, 0);
    TW_PUT(&header, e.is_64 ? "2248884222222" : "2244444222222",
           tw_one_in(choices, 6) ? ET_REL : ET_DYN, machine, 1, TEXT, segments_at, sections_at, 0,
           e.is_64 ? 64 : 52, e.is_64 ? 56 : 32, segment_count, e.is_64 ? 64 : 40, e.section_count,
           e.section_count - 1);
    tw_splice(out, 0, header.size, tw_view(&header));
    tw_release(&header);
    tw_release(&e.headers);
    tw_release(&e.section_names);
}
