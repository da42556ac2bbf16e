/* An open ELF file of either class and byte order, and its sections on demand. */
#ifndef PD_SYMBOLS_ELF_ELF_H
#define PD_SYMBOLS_ELF_ELF_H

#include "bundle/symbol_file.h"
#include "common/build_id.h"
#include "common/cursor.h"
#include "symbols/symbol_table.h"

enum {
    PD_EM_386 = 3,
    PD_EM_S390 = 22,
    PD_EM_ARM = 40,
    PD_EM_X86_64 = 62,
    PD_EM_AARCH64 = 183,
    PD_EM_RISCV = 243
};

enum {
    PD_SHT_PROGBITS = 1,
    PD_SHT_SYMTAB = 2,
    PD_SHT_STRTAB = 3,
    PD_SHT_RELA = 4,
    PD_SHT_NOTE = 7,
    PD_SHT_NOBITS = 8,
    PD_SHT_DYNSYM = 11,
    PD_SHT_SYMTAB_SHNDX = 18
};
enum { PD_SHF_EXECINSTR = 4, PD_SHF_COMPRESSED = 0x800 };
enum { PD_MAX_SEGMENTS = 16 };
enum { PD_PLT, PD_PLT_SEC, PD_PLT_GOT, PD_IPLT, PD_PLT_SECTIONS };

typedef struct pd_elf_section {
    pd_bytes name;
    uint32_t type, link, info;
    uint64_t flags, address, offset, size, alignment;
} pd_elf_section;

/* The facts about a file that are kept after it is closed. */
typedef struct pd_elf_layout {
    uint16_t machine;
    uint64_t entry;
    size_t segment_count;
    struct pd_segment {
        pd_range in_file;
        uint64_t address;
    } segments[PD_MAX_SEGMENTS];
    pd_range plts[PD_PLT_SECTIONS];
} pd_elf_layout;

typedef enum pd_file_fault { PD_FILE_SOUND, PD_FILE_CUT, PD_FILE_CORRUPT } pd_file_fault;

typedef struct pd_file_damage {
    pd_file_fault fault;
    uint64_t size; /* of the file, as it is stored */
} pd_file_damage;

typedef struct pd_elf {
    pd_context *cx;
    pd_symbol_file file;
    bool big_endian;
    size_t word;         /* 4 or 8 */
    bool is_relocatable; /* a kernel module */
    bool is_debug_file;  /* it describes code, but holds none */
    pd_file_damage damage;
    pd_build_id build_id;
    pd_elf_layout layout;
    pd_range dynamic, eh_frame_header; /* these two segments, as offsets in the file */
    bool has_inferred_sections;        /* the file has none: see dynamic.h */
    uint64_t section_headers;          /* their offset in the file; 0 if they were not read */
    pd_elf_section *sections;
    size_t section_count;
    pd_bytes section_names;
} pd_elf;

/* NULL if there is none. By name, only a section with contents is found, and .zdebug_x passes for
 * .debug_x. */
const pd_elf_section *pd_elf_section_named(const pd_elf *elf, const char *name);
const pd_elf_section *pd_elf_section_of_type(const pd_elf *elf, uint32_t type);
const pd_elf_section *pd_elf_section_at(const pd_elf *elf, uint64_t index);

/* The PLT section that layout.plts[index] came from, or NULL. */
const pd_elf_section *pd_elf_plt_section(const pd_elf *elf, size_t index);

/* Reads a section, and decompresses it if need be. The caller releases the bytes. They are empty on
 * failure, and if `section` is NULL. */
pd_bytes pd_elf_read(const pd_elf *elf, const pd_elf_section *section);

/* The size that pd_elf_read would give if it succeeds. */
uint64_t pd_elf_content_size(const pd_elf *elf, const pd_elf_section *section);

/* From a file offset to the address that symbols use. False if no segment holds it. */
PD_MUST_USE bool pd_elf_address_of(const pd_elf_layout *layout, uint64_t offset, uint64_t *address);

/* The reverse: from an address to the end of its segment, as a range of the file. Empty if no
 * segment holds the address. */
pd_range pd_elf_range_from(const pd_elf_layout *layout, uint64_t address);
/* Which PLT section holds the address; PD_PLT_SECTIONS if none does. */
size_t pd_elf_plt_at(const pd_elf_layout *layout, uint64_t address);

/* A file without a build id names its debug file by a checksum, in .gnu_debuglink. */
PD_MUST_USE bool pd_elf_debug_link(const pd_elf *elf, uint32_t *checksum);
uint32_t pd_elf_checksum(const pd_elf *elf);

enum { PD_STT_NOTYPE, PD_STT_OBJECT, PD_STT_FUNC, PD_STT_TLS = 6, PD_STT_GNU_IFUNC = 10 };

typedef struct pd_elf_symbol {
    uint32_t name;
    uint8_t type, binding, visibility;
    uint16_t section;
    uint64_t value, size;
} pd_elf_symbol;

static inline size_t pd_elf_symbol_size(const pd_elf *elf) {
    return 8 + 2 * elf->word;
}

static inline bool pd_is_function(const pd_elf_symbol *symbol) {
    return symbol->type == PD_STT_FUNC || symbol->type == PD_STT_GNU_IFUNC;
}

pd_elf_symbol pd_elf_take_symbol(const pd_elf *elf, pd_cursor *c);

/* A symbol table with its strings, as far as a cut file has them. The caller releases the two
 * blocks. */
typedef struct pd_elf_symbols {
    pd_bytes entries, strings;
} pd_elf_symbols;

pd_elf_symbols pd_elf_read_symbols(const pd_elf *elf, const pd_elf_section *section);

/* Returns the string table from the symbol's name on. The name ends at the first NUL. */
pd_bytes pd_elf_symbol_name(const pd_elf *elf, const pd_elf_symbols *symbols, uint64_t index);

/* Adds the functions of .symtab and .dynsym. A kernel module's code must be placed first: see
 * module_layout.h. */
void pd_elf_add_functions(const pd_elf *elf, pd_symbol_table *table);
/* Makes such a table ready for searching. */
void pd_elf_finish_functions(pd_context *cx, pd_symbol_table *table);
/* Fills and sorts `table` for one PLT section. `functions` names the targets of indirect functions.
 */
void pd_elf_load_plt(const pd_elf *elf, size_t index, pd_symbol_table *functions,
                     pd_symbol_table *table);

#endif
