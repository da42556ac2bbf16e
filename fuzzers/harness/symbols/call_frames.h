/* What the files that generate call-frame information share.
 *
 * The model is a real stack: it has the value of every register in every frame, and the bytes in
 * which callees have saved them. Rules are then written that lead from each frame to its caller. */
#ifndef FUZZERS_HARNESS_SYMBOLS_CALL_FRAMES_H
#define FUZZERS_HARNESS_SYMBOLS_CALL_FRAMES_H

#include "harness/symbols/elf_file.h"

enum { FUZZ_COLUMNS = 33 };
enum { FUZZ_UDATA8 = 4 }; /* one of the encodings of an address */

typedef struct fuzz_registers {
    uint64_t values[FUZZ_COLUMNS];
    uint64_t known; /* a bit for each that an unwinder can know */
    size_t sp;      /* its column */
    uint64_t word_at_sp;
} fuzz_registers;

typedef struct fuzz_cie {
    size_t offset; /* in its section */
    bool is_debug_frame, is_signal_frame, has_augmentation_data, has_lsda;
    uint8_t encoding;
    uint64_t code_unit, return_column;
    int64_t data_unit;
} fuzz_cie;

/* cfi_expression.c: appends a block with an expression that gives `value`. If `cfa` is not NULL,
 * the stack starts with that. */
void fuzz_put_expression(fuzz_case *c, tw_buffer *out, const fuzz_registers *registers,
                         const uint64_t *cfa, uint64_t value);

/* cfi_rules.c. Each writes one instruction, of any that says so. */
typedef struct fuzz_rules {
    fuzz_case *c;
    const fuzz_cie *cie;
    const fuzz_registers *registers; /* of the frame */
    uint64_t cfa;
    tw_buffer *out;
    bool are_plain; /* offsets from registers only */
} fuzz_rules;

void fuzz_put_cfa_rule(const fuzz_rules *r, size_t column);
void fuzz_put_saved_rule(const fuzz_rules *r, size_t column, uint64_t address);
void fuzz_put_value_rule(const fuzz_rules *r, size_t column, uint64_t value);
void fuzz_put_copy_rule(const fuzz_rules *r, size_t column, size_t from);
void fuzz_put_undefined_rule(const fuzz_rules *r, size_t column);

/* An FDE's program, for which the rules in `r->out` come to hold at `offset` in its function. */
tw_buffer *fuzz_make_fde_program(const fuzz_rules *r, uint64_t start, uint64_t offset);

/* cfi_entries.c: a .eh_frame or .debug_frame section. */
typedef struct fuzz_cfi_section {
    const fuzz_elf *elf;
    tw_buffer *out;
    uint64_t address;
    bool is_debug_frame;
} fuzz_cfi_section;

fuzz_cie fuzz_draw_cie(const fuzz_cfi_section *s, size_t return_column, bool is_signal_frame);
void fuzz_put_cie(const fuzz_cfi_section *s, fuzz_cie *cie, const tw_buffer *program);
void fuzz_put_fde(const fuzz_cfi_section *s, const fuzz_cie *cie, uint64_t start, uint64_t size,
                  const tw_buffer *program);

#endif
