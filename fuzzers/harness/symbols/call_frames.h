/* What the files that generate call-frame information share.
 *
 * The model is a real stack: it has the value of every register in every frame, and the bytes in
 * which callees have saved them. Rules are then written that lead from each frame to its caller. */
#ifndef FUZZERS_HARNESS_SYMBOLS_CALL_FRAMES_H
#define FUZZERS_HARNESS_SYMBOLS_CALL_FRAMES_H

#include "harness/symbols/elf_file.h"

enum {
    DW_OP_deref = 0x06,
    DW_OP_const1u = 0x08,
    DW_OP_constu = 0x10,
    DW_OP_consts,
    DW_OP_dup,
    DW_OP_drop,
    DW_OP_over,
    DW_OP_pick,
    DW_OP_swap,
    DW_OP_and = 0x1a,
    DW_OP_minus = 0x1c,
    DW_OP_mul = 0x1e,
    DW_OP_neg,
    DW_OP_not,
    DW_OP_or,
    DW_OP_plus,
    DW_OP_plus_uconst,
    DW_OP_shl,
    DW_OP_shr,
    DW_OP_xor = 0x27,
    DW_OP_bra,
    DW_OP_eq,
    DW_OP_ge,
    DW_OP_gt,
    DW_OP_le,
    DW_OP_lt,
    DW_OP_ne,
    DW_OP_skip,
    DW_OP_lit0,
    DW_OP_breg0 = 0x70,
    DW_OP_bregx = 0x92,
    DW_OP_nop = 0x96
};

enum {
    DW_CFA_nop,
    DW_CFA_set_loc,
    DW_CFA_advance_loc1,
    DW_CFA_advance_loc2,
    DW_CFA_advance_loc4,
    DW_CFA_offset_extended,
    DW_CFA_restore_extended,
    DW_CFA_undefined,
    DW_CFA_same_value,
    DW_CFA_register,
    DW_CFA_remember_state,
    DW_CFA_restore_state,
    DW_CFA_def_cfa,
    DW_CFA_def_cfa_register,
    DW_CFA_def_cfa_offset,
    DW_CFA_def_cfa_expression,
    DW_CFA_expression,
    DW_CFA_offset_extended_sf,
    DW_CFA_def_cfa_sf,
    DW_CFA_def_cfa_offset_sf,
    DW_CFA_val_offset,
    DW_CFA_val_offset_sf,
    DW_CFA_val_expression,
    DW_CFA_AARCH64_negate_ra_state = 0x2d,
    DW_CFA_GNU_args_size,
    DW_CFA_advance_loc = 0x40,
    DW_CFA_offset = 0x80,
    DW_CFA_restore = 0xc0
};

/* The decoder's limits: on an expression's stack and steps, and on remembered rows. */
enum { FUZZ_DEEPEST_STACK = 16, FUZZ_MOST_STEPS = 64, FUZZ_MOST_REMEMBERED = 8 };

/* On aarch64: the link register, and the words before the registers in the kernel's rt_sigframe. */
enum { FUZZ_LR = 30, FUZZ_SIGNAL_WORDS = 39 };

enum { FUZZ_COLUMNS = 33 };
enum { FUZZ_UDATA8 = 4 }; /* one of the encodings of an address */

/* processors.c: x86-64, i386 and aarch64. */
typedef struct fuzz_processor {
    uint16_t machine;
    uint8_t sp, fp, pc, return_column, general_count;
    uint64_t mask, optional_mask; /* of the registers that perf records */
} fuzz_processor;

extern const fuzz_processor fuzz_processors[3];

/* The column of the register with the kernel's number, or FUZZ_COLUMNS if it has none. */
size_t fuzz_column_of(const fuzz_processor *p, size_t number);

/* The registers in `mask`, as a sample has them. */
pd_registers fuzz_record_registers(const fuzz_elf *elf, const fuzz_processor *p, uint64_t mask,
                                   const uint64_t values[FUZZ_COLUMNS]);

typedef struct fuzz_registers {
    uint64_t values[FUZZ_COLUMNS];
    uint64_t known; /* a bit for each that an unwinder can know */
    size_t sp;      /* its column */
    uint64_t word_at_sp;
} fuzz_registers;

typedef struct fuzz_cie {
    size_t offset; /* in its section */
    bool is_debug_frame, is_signal_frame, has_augmentation_data, has_lsda;
    bool has_unknown_letter; /* in its augmentation */
    uint8_t encoding;
    uint64_t code_unit, return_column;
    int64_t data_unit;
} fuzz_cie;

/* cfi_expression.c: appends a block with an expression that gives `value`. If `cfa` is not NULL,
 * the stack starts with that. */
void fuzz_put_expression(fuzz_case *c, tw_buffer *out, const fuzz_registers *registers,
                         const uint64_t *cfa, uint64_t value);

/* What an operator with two operands gives. `b` is the top of the stack. */
uint64_t fuzz_result_of(uint8_t op, uint64_t a, uint64_t b);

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
