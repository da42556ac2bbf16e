/* A program with a symbol table and PLT stubs, for the files that generate one. */
#ifndef FUZZERS_HARNESS_SYMBOLS_PROGRAM_H
#define FUZZERS_HARNESS_SYMBOLS_PROGRAM_H

#include "harness/symbols/elf_file.h"

enum { FUZZ_MOST_SYMBOLS = 96, FUZZ_MOST_STUBS = 6 };

typedef struct fuzz_program {
    fuzz_case *c;
    fuzz_elf *elf;
    const fuzz_section *text, *data;
    struct fuzz_elf_symbol {
        fuzz_symbol symbol; /* a size of 0 makes it a label */
        uint8_t binding, type;
    } symbols[FUZZ_MOST_SYMBOLS]; /* rising by start */
    size_t symbol_count;
    struct fuzz_stub {
        fuzz_symbol symbol; /* it has no name if it only lies among the stubs */
        uint64_t position;
    } stubs[2 * FUZZ_MOST_STUBS + 3];
    size_t stub_count;
} fuzz_program;

typedef enum fuzz_symbol_set { FUZZ_ALL, FUZZ_EXPORTED, FUZZ_NOT_EXPORTED } fuzz_symbol_set;

/* symbol_table.c: draws the symbols, and loads their code. With `overlaps`, there are also
 * aliases, labels and functions inside functions. */
void fuzz_draw_symbols(fuzz_program *p, bool overlaps);

/* The symbol that names an address, by the manual's rules; or NULL. */
const fuzz_symbol *fuzz_symbol_at(const fuzz_program *p, fuzz_symbol_set set, uint64_t address);

/* Adds .symtab to `elf`, which has the program's sections. */
void fuzz_add_symtab(const fuzz_program *p, fuzz_elf *elf, fuzz_symbol_set set);

/* Loads .dynsym, and what leads the dynamic loader to it. Its symbols from 1 on are the imports of
 * fuzz_import. */
void fuzz_load_dynsym(const fuzz_program *p);

/* plt.c */
fuzz_symbol fuzz_import(fuzz_case *c, size_t number);
void fuzz_load_plt(fuzz_program *p);

/* Where a library starts in an APK, and where another copy of it does. */
typedef struct fuzz_apk_places {
    uint64_t start, other_start; /* the second is 0 if there is none */
    bool is_other_mappable;
} fuzz_apk_places;

/* apk.c: puts a library in a zip file as Android does. */
tw_buffer *fuzz_put_in_apk(fuzz_case *c, const tw_buffer *library, fuzz_apk_places *places);

#endif
