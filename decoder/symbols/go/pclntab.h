/* The table of functions that Go's runtime needs, and that stripping therefore leaves. */
#ifndef PD_SYMBOLS_GO_PCLNTAB_H
#define PD_SYMBOLS_GO_PCLNTAB_H

#include "symbols/elf/elf.h"

/* The low byte of the magic, by the release that brought each layout. */
enum { PD_GO_1_2 = 0xfb, PD_GO_1_16 = 0xfa, PD_GO_1_18 = 0xf0, PD_GO_1_20 = 0xf1 };

typedef struct pd_pclntab {
    uint8_t version, instruction_size;
    uint64_t address; /* of its header */
    uint64_t count;
    size_t field;     /* the width of an entry point or an offset in `index` */
    bool has_offsets; /* entry points count from `text`, and are no addresses */
    uint64_t text;
    pd_cursor index, functions, names;
    pd_cursor units, files, values; /* from Go 1.16 on */
} pd_pclntab;

/* Judged by the names of its sections alone. */
bool pd_may_have_pclntab(const pd_elf *elf);

/* False unless it is a Go program. The table's bytes are never released. */
PD_MUST_USE bool pd_pclntab_read(const pd_elf *elf, pd_pclntab *go);

/* The word at an address, as the loader would leave it at base 0. */
uint64_t pd_go_relocated_word(const pd_elf *elf, uint64_t address);

/* Adds the functions of a Go program. Any other file adds none. */
void pd_go_add_functions(const pd_elf *elf, pd_symbol_table *table);

#endif
