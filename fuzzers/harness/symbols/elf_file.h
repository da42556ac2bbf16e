/* An ELF file of either class and byte order, as a linker lays it out. From one of these come the
 * whole file, a stripped one and a separate debug file. */
#ifndef FUZZERS_HARNESS_SYMBOLS_ELF_FILE_H
#define FUZZERS_HARNESS_SYMBOLS_ELF_FILE_H

#include <elf.h>

#include "harness/symbols/questions.h"

/* The parts that tools take out of a file. */
enum {
    FUZZ_ELF_CODE = 1, /* all that is loaded, and the sections that only a stripped file has */
    FUZZ_ELF_SYMTAB = 2,
    FUZZ_ELF_DEBUG = 4,
    FUZZ_ELF_SECTION_HEADERS = 8,
    FUZZ_ELF_WHOLE = 15,
    FUZZ_ELF_STRIPPED = FUZZ_ELF_CODE | FUZZ_ELF_SECTION_HEADERS,
    FUZZ_ELF_DEBUG_FILE = FUZZ_ELF_WHOLE & ~FUZZ_ELF_CODE
};

enum { FUZZ_MOST_SECTIONS = 40, FUZZ_MOST_SEGMENTS = 32, FUZZ_LONGEST_BUILD_ID = 64 };

typedef struct fuzz_section {
    const char *name;
    uint32_t index, type, link, info;
    uint64_t flags, address, offset, size, alignment;
    unsigned part;
    const tw_buffer *content; /* NULL if it is loaded, and so lies in `image` */
} fuzz_section;

typedef struct fuzz_elf {
    fuzz_case *c;
    uint16_t machine, type;
    bool big_endian;
    size_t word;
    pd_bytes build_id;
    bool suits_llvm; /* its headers have their usual sizes, and no section is compressed */

    tw_buffer *image; /* what is loaded, with room for the headers */
    uint64_t bias;    /* from an offset in the last segment to its address */
    size_t page, segment_header_size;
    fuzz_section sections[FUZZ_MOST_SECTIONS];
    struct fuzz_segment {
        uint32_t type, flags;
        uint64_t offset, address, size;
    } segments[FUZZ_MOST_SEGMENTS];
    size_t section_count, segment_count, last_load;
} fuzz_elf;

/* Random bytes, from none to FUZZ_LONGEST_BUILD_ID. */
pd_bytes fuzz_any_build_id(fuzz_case *c);

/* The id as a recording has it: cut to 20 bytes, or at times padded to that. */
pd_build_id fuzz_recorded_id(fuzz_case *c, pd_bytes id);

/* `machine` is 0 for any. */
fuzz_elf *fuzz_elf_new(fuzz_case *c, uint16_t type, uint16_t machine, pd_bytes build_id);

/* Another file for the same processor. */
fuzz_elf *fuzz_elf_like(const fuzz_elf *other, uint16_t type, pd_bytes build_id);

static inline tw_buffer *fuzz_elf_buffer(const fuzz_elf *elf) {
    return fuzz_buffer(elf->c, elf->big_endian);
}

/* The sections that are loaded from now on lie in a new segment, at another distance from their
 * offsets. */
void fuzz_elf_begin_segment(fuzz_elf *elf, uint32_t flags);

/* Where the next loaded section will lie. */
uint64_t fuzz_elf_next_address(const fuzz_elf *elf);

/* These may damage the content. The second may also compress it, if it is debug information. */
fuzz_section *fuzz_elf_load(fuzz_elf *elf, const char *name, uint32_t type, tw_buffer *content);
fuzz_section *fuzz_elf_add(fuzz_elf *elf, const char *name, uint32_t type, unsigned part,
                           tw_buffer *content);

/* Loads `size` bytes that stand for instructions. */
fuzz_section *fuzz_elf_load_code(fuzz_elf *elf, const char *name, size_t size);

/* A segment, such as PT_DYNAMIC, that holds just this section. */
void fuzz_elf_point_at(fuzz_elf *elf, uint32_t type, const fuzz_section *section);

/* The file offset of an address in or near a loaded section. */
static inline uint64_t fuzz_position_in(const fuzz_section *section, uint64_t address) {
    return address - section->address + section->offset;
}

void fuzz_elf_put_symbol(const fuzz_elf *elf, tw_buffer *table, Elf64_Sym symbol);
void fuzz_elf_put_relocation(const fuzz_elf *elf, tw_buffer *table, uint64_t address,
                             uint32_t symbol, uint32_t type, const uint64_t *addend);

/* Adds .symtab and .strtab, with these as functions of one section. */
void fuzz_elf_add_functions(fuzz_elf *elf, const fuzz_section *code, const fuzz_symbol *functions,
                            size_t count);

tw_buffer *fuzz_elf_write(const fuzz_elf *elf, unsigned parts);

/* Adds a .gnu_debuglink, which has the name and the checksum of a debug file. */
void fuzz_elf_add_debug_link(fuzz_elf *elf, const char *name, const tw_buffer *debug);

/* Offers a stripped file and its debug file, which may be cut. Without a build id, a checksum links
 * the two. */
void fuzz_offer_with_debug_file(fuzz_elf *elf, const char *path, unsigned parts_of_first);

#endif
