/* What the files of the DWARF generator share.
 *
 * The program's code is FUZZ_SLOTS slots of equal size. A unit, a function or an inlined call
 * covers any set of them, which is a mask with a bit for each. */
#ifndef FUZZERS_HARNESS_SYMBOLS_DWARF_H
#define FUZZERS_HARNESS_SYMBOLS_DWARF_H

#include "harness/symbols/elf_file.h"

enum { FUZZ_SLOTS = 32, FUZZ_SOURCES = 5, FUZZ_DIRECTORIES = 3, FUZZ_SOURCE_FUNCTIONS = 6 };
enum { FUZZ_MOST_UNITS = 3, FUZZ_MOST_QUALIFIERS = 35 };

enum {
    DW_TAG_class_type = 0x02,
    DW_TAG_lexical_block = 0x0b,
    DW_TAG_compile_unit = 0x11,
    DW_TAG_structure_type = 0x13,
    DW_TAG_union_type = 0x17,
    DW_TAG_inlined_subroutine = 0x1d,
    DW_TAG_subprogram = 0x2e,
    DW_TAG_variable = 0x34,
    DW_TAG_namespace = 0x39,
    DW_TAG_partial_unit = 0x3c,
    DW_TAG_skeleton_unit = 0x4a
};

enum {
    DW_AT_name = 0x03,
    DW_AT_stmt_list = 0x10,
    DW_AT_low_pc = 0x11,
    DW_AT_high_pc = 0x12,
    DW_AT_language = 0x13,
    DW_AT_comp_dir = 0x1b,
    DW_AT_abstract_origin = 0x31,
    DW_AT_decl_file = 0x3a,
    DW_AT_decl_line = 0x3b,
    DW_AT_external = 0x3f,
    DW_AT_specification = 0x47,
    DW_AT_ranges = 0x55,
    DW_AT_call_file = 0x58,
    DW_AT_call_line = 0x59,
    DW_AT_linkage_name = 0x6e,
    DW_AT_str_offsets_base = 0x72,
    DW_AT_addr_base = 0x73,
    DW_AT_rnglists_base = 0x74,
    DW_AT_dwo_name = 0x76,
    DW_AT_MIPS_linkage_name = 0x2007,
    DW_AT_GNU_dwo_name = 0x2130,
    DW_AT_GNU_dwo_id = 0x2131,
    DW_AT_GNU_ranges_base = 0x2132,
    DW_AT_GNU_addr_base = 0x2133
};

enum {
    DW_FORM_addr = 0x01,
    DW_FORM_block2 = 0x03,
    DW_FORM_block4,
    DW_FORM_data2,
    DW_FORM_data4,
    DW_FORM_data8,
    DW_FORM_string,
    DW_FORM_block,
    DW_FORM_block1,
    DW_FORM_data1,
    DW_FORM_flag,
    DW_FORM_sdata,
    DW_FORM_strp,
    DW_FORM_udata,
    DW_FORM_ref_addr,
    DW_FORM_ref1,
    DW_FORM_ref2,
    DW_FORM_ref4,
    DW_FORM_ref8,
    DW_FORM_ref_udata,
    DW_FORM_indirect,
    DW_FORM_sec_offset,
    DW_FORM_exprloc,
    DW_FORM_flag_present,
    DW_FORM_strx,
    DW_FORM_addrx,
    DW_FORM_ref_sup4,
    DW_FORM_strp_sup,
    DW_FORM_data16,
    DW_FORM_line_strp,
    DW_FORM_ref_sig8,
    DW_FORM_implicit_const,
    DW_FORM_loclistx,
    DW_FORM_rnglistx,
    DW_FORM_ref_sup8,
    DW_FORM_strx1,
    DW_FORM_strx2,
    DW_FORM_strx3,
    DW_FORM_strx4,
    DW_FORM_addrx1,
    DW_FORM_addrx2,
    DW_FORM_addrx3,
    DW_FORM_addrx4,
    DW_FORM_GNU_addr_index = 0x1f01,
    DW_FORM_GNU_str_index,
    DW_FORM_GNU_ref_alt = 0x1f20,
    DW_FORM_GNU_strp_alt,
    DW_FORM_LLVM_addrx_offset = 0x2001
};

/* An index that lies in no table, but whose offset would wrap round to the first item. */
#define FUZZ_WRAPPING_INDEX (UINT64_C(1) << 62)

/* A line of one of the program's source files. */
typedef struct fuzz_place {
    size_t source;
    uint32_t line;
} fuzz_place;

typedef struct fuzz_source_function {
    fuzz_function expected;
    const char *name, *linkage_name; /* the second may be NULL */
    const char *symbol;              /* of its out-of-line copies; or NULL */
    bool is_external, is_folded;
    fuzz_place place;
    struct fuzz_qualifier {
        uint16_t tag;
        const char *name; /* NULL if it has none */
    } qualifiers[FUZZ_MOST_QUALIFIERS];
    size_t qualifier_count;
} fuzz_source_function;

/* A physical function, or a call that was inlined. */
typedef struct fuzz_scope {
    uint32_t slots;
    const fuzz_source_function *function;
    fuzz_place call;
    struct fuzz_scope *caller, *first_callee, *next;
} fuzz_scope;

typedef struct fuzz_dwarf_model {
    fuzz_case *c;
    fuzz_elf *elf;
    const fuzz_section *text;
    size_t instruction_size, slot_size;
    uint16_t language;
    bool suits_llvm;                           /* it keeps to what LLVM 14 can read */
    const char *directories[FUZZ_DIRECTORIES]; /* the first is the compiler's */
    struct fuzz_source {
        size_t directory;
        const char *name, *path;
    } sources[FUZZ_SOURCES]; /* only line programs refer to the last */
    fuzz_source_function functions[FUZZ_SOURCE_FUNCTIONS];
    struct fuzz_unit_model {
        uint32_t slots;
        fuzz_scope *first_function;
    } units[FUZZ_MOST_UNITS];
    size_t unit_count;
    fuzz_place lines[FUZZ_SLOTS];
    const fuzz_scope *innermost[FUZZ_SLOTS];
    const fuzz_scope *flawed; /* the first function of a unit that ends in a flaw; or NULL */
    uint32_t lost_slots;      /* of the units that are flawed, or have calls nested too deeply */
    bool has_two_spellings;   /* the first two sources are one file */
} fuzz_dwarf_model;

static inline uint64_t fuzz_slot_address(const fuzz_dwarf_model *m, size_t slot) {
    return m->text->address + slot * m->slot_size;
}

const char *fuzz_join_path(fuzz_case *c, const char *directory, const char *name);

/* dwarf_model.c: draws a program, and loads its code into a new ELF file. */
fuzz_dwarf_model *fuzz_draw_dwarf_model(fuzz_case *c, bool suits_llvm);
/* Fills in up to FUZZ_MOST_FRAMES, and returns their count. */
size_t fuzz_frames_of_slot(const fuzz_dwarf_model *m, size_t slot, fuzz_frame *frames);
enum { FUZZ_MOST_FRAMES = PD_MAX_INLINE_DEPTH + 2 };

typedef struct fuzz_span {
    uint64_t start, end;
} fuzz_span;

/* The addresses of a mask, in any order. Neighbouring slots are mostly joined. */
size_t fuzz_spans_of(const fuzz_dwarf_model *m, uint32_t slots, fuzz_span spans[FUZZ_SLOTS]);

/* The sections of a program, of dwz's supplement, or of a .dwo or .dwp file. */
typedef struct fuzz_dwarf_file {
    tw_buffer *info, *abbrev, *str, *str_offsets, *rnglists, *cu_index;
    tw_buffer *line_str, *addr, *ranges, *aranges, *line;
    bool shares_abbreviations; /* among all its units */
    uint64_t abbreviation_code, code_step;
    struct fuzz_dwarf_file *supplement;
} fuzz_dwarf_file;

/* Where an entry lies. */
typedef struct fuzz_entry {
    const struct fuzz_unit *unit;
    size_t offset;
} fuzz_entry;

typedef struct fuzz_unit {
    const fuzz_dwarf_model *m;
    fuzz_case *c;
    fuzz_dwarf_file *file;
    struct fuzz_unit *skeleton; /* NULL unless this is a split unit */
    uint16_t version;
    size_t offset_size;
    bool has_indexes;
    uint64_t split_id, base_address;
    size_t start, strings_base, addresses_base, lists_base, split_ranges_base;
    size_t list_count, list_capacity;
    size_t file_numbers[FUZZ_SOURCES]; /* in its line table */
    fuzz_entry latest;
    size_t noise_count; /* in the current entry */
} fuzz_unit;

/* dwarf_entries.c. Each attribute gets any form that can hold it, and those that no reader needs
 * come between them. */
size_t fuzz_begin_length(tw_buffer *out, size_t offset_size);
void fuzz_end_length(tw_buffer *out, size_t offset_size, size_t begun);
fuzz_entry fuzz_begin_entry(fuzz_unit *u, uint16_t tag, bool has_children);
void fuzz_end_entry(fuzz_unit *u);
void fuzz_end_children(fuzz_unit *u);
void fuzz_put_attribute(fuzz_unit *u, uint16_t attribute, uint16_t form, uint64_t value);
void fuzz_put_number(fuzz_unit *u, uint16_t attribute, uint64_t number);
void fuzz_put_offset(fuzz_unit *u, uint16_t attribute, uint64_t offset);
void fuzz_put_string(fuzz_unit *u, uint16_t attribute, const char *text);
void fuzz_put_address(fuzz_unit *u, uint16_t attribute, uint64_t address);
void fuzz_put_reference(fuzz_unit *u, uint16_t attribute, fuzz_entry target);
uint64_t fuzz_address_index(fuzz_unit *u, uint64_t address);
/* Adds the text to a section of strings, and returns its offset. */
size_t fuzz_add_string(tw_buffer *section, const char *text);

/* dwarf_ranges.c */
void fuzz_put_ranges(fuzz_unit *u, uint32_t slots);
void fuzz_put_range_list(fuzz_unit *u, uint32_t slots);
/* A list for discarded code, whose offsets would wrap round to real code. */
void fuzz_put_dead_list(fuzz_unit *u);
/* Writes a list of empty ranges, and returns the value of an attribute that points at it. */
uint64_t fuzz_put_long_list(fuzz_unit *u, size_t count);
void fuzz_put_malformed_list(fuzz_unit *u);
void fuzz_put_aranges(fuzz_unit *u, uint32_t slots);

/* dwarf_lines.c: writes the unit's line table, sets its file numbers, and returns its offset. */
size_t fuzz_put_line_table(fuzz_unit *u, uint32_t slots);

/* dwarf_functions.c. `origins` has, for each source function, an entry that the unit may refer to,
 * or none. The first of these describes those that lack one. */
void fuzz_put_origins(fuzz_unit *u, fuzz_entry origins[FUZZ_SOURCE_FUNCTIONS]);
void fuzz_put_functions(fuzz_unit *u, const fuzz_scope *first, const fuzz_entry *origins);

/* dwarf_flaws.c: entries that go just as deep as the decoder follows, and those that must make it
 * refuse their unit. */
void fuzz_put_deepest_entries(fuzz_unit *u);
void fuzz_put_flaw(fuzz_unit *u);

/* dwarf_units.c. A unit gets any version and format. */
void fuzz_put_unit(const fuzz_dwarf_model *m, fuzz_dwarf_file *file,
                   const struct fuzz_unit_model *model, fuzz_entry origins[FUZZ_SOURCE_FUNCTIONS]);
/* A unit with no code, for the supplement. */
void fuzz_put_partial_unit(const fuzz_dwarf_model *m, fuzz_dwarf_file *file,
                           fuzz_entry origins[FUZZ_SOURCE_FUNCTIONS]);

typedef struct fuzz_split_place {
    fuzz_dwarf_file *file;
    const char *name;
    uint16_t version;
    uint64_t id;
} fuzz_split_place;

/* Puts a skeleton into `file`, and the entries where `split` says. */
void fuzz_put_split_unit(const fuzz_dwarf_model *m, fuzz_dwarf_file *file,
                         const struct fuzz_unit_model *model, fuzz_split_place split);

/* dwarf_files.c: writes the model's units, and offers the files that hold them. */
void fuzz_offer_dwarf(fuzz_dwarf_model *m, const char *path);

#endif
