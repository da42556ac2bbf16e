/* Writes a Go program with one function at TW_TEXT. Its first 8 bytes are on line 10 of f.go, and
 * the rest on line 11. Its second half is main.g, inlined at line 10. */
#ifndef TESTS_SUPPORT_WRITER_GO_H
#define TESTS_SUPPORT_WRITER_GO_H

#include "support/writer/writer_elf.h"

enum { TW_GO_SIZE = 32 };

typedef struct tw_go {
    uint32_t magic;
    uint8_t pointer_size, data_count;
    const char *name;
    pd_bytes lines; /* pairs of a change, doubled, and a count of 4-byte instructions */
    bool has_module;
    bool follows_empty;        /* a function of no bytes comes first in the table */
    size_t function_data_word; /* where the module data has `gofunc` */
} tw_go;

/* As Go 1.20 writes it. The function is main.f. */
tw_go tw_go_usual(void);

tw_elf tw_go_elf(tw_go p);

#endif
