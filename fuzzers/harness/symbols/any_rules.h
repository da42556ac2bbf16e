/* What the files that try arbitrary call-frame rules share.
 *
 * A real stack shows only rules that work. Here the rules, the registers and the stack are all
 * drawn freely, and a plain unwinder says where they lead, or why they lead nowhere. That unwinder
 * follows the rules as they were drawn, and reads none of the bytes that were written for them. */
#ifndef FUZZERS_HARNESS_SYMBOLS_ANY_RULES_H
#define FUZZERS_HARNESS_SYMBOLS_ANY_RULES_H

#include "harness/symbols/call_frames.h"
#include "symbols/unwind/unwind.h"

typedef struct fuzz_expression {
    struct fuzz_operation {
        uint8_t op;
        uint64_t operand; /* for a jump, the number of an operation; or more, to leave the code */
        uint64_t column;
    } operations[FUZZ_MOST_STEPS + 1];
    size_t count;
} fuzz_expression;

/* `op` is DW_CFA_nop for the same value; or DW_CFA_undefined, _offset, _val_offset, _register,
 * _expression or _val_expression. */
typedef struct fuzz_rule {
    uint8_t op;
    uint64_t number; /* an offset in bytes, or a column */
    const fuzz_expression *expression;
} fuzz_rule;

typedef struct fuzz_row {
    bool is_malformed, is_signal_frame, is_signed;
    uint64_t return_column, cfa_column, cfa_offset;
    const fuzz_expression *cfa_expression; /* if not NULL, it gives the CFA */
    fuzz_rule rules[FUZZ_COLUMNS];
} fuzz_row;

/* The rules for one address, or the reason why it has none. */
typedef struct fuzz_site {
    const fuzz_row *row;
    pd_unwind_end why;
} fuzz_site;

/* One frame's registers, and the recorded stack. */
typedef struct fuzz_thread {
    const fuzz_processor *processor;
    size_t word;
    uint64_t values[FUZZ_COLUMNS], known;
    uint64_t stack_start;
    const tw_buffer *stack;
    bool has_missed_stack; /* a read fell outside it */
} fuzz_thread;

static inline bool fuzz_register(const fuzz_thread *t, uint64_t column, uint64_t *value) {
    bool is_known = column < FUZZ_COLUMNS && (t->known >> column & 1);
    *value = is_known ? t->values[column] : 0;
    return is_known;
}

static inline bool fuzz_stack_word(fuzz_thread *t, uint64_t address, uint64_t *value) {
    uint64_t offset = address - t->stack_start;
    bool is_there = offset < t->stack->size && t->stack->size - offset >= t->word;
    *value = is_there ? tw_get(t->stack, (size_t)offset, t->word) : 0;
    t->has_missed_stack |= !is_there;
    return is_there;
}

/* any_expression.c. The first appends a block, for a stack that starts with `depth` values. */
const fuzz_expression *fuzz_put_any_expression(fuzz_case *c, const fuzz_processor *p, size_t depth,
                                               tw_buffer *out);
bool fuzz_evaluate(const fuzz_expression *e, fuzz_thread *t, const uint64_t *cfa, uint64_t *result);

/* any_rules.c: a program of call-frame instructions, and the state that it has reached. */
typedef struct fuzz_cfi_program {
    const fuzz_elf *elf;
    const fuzz_processor *processor;
    fuzz_cie cie;
    tw_buffer *out;
    fuzz_row row, initial, remembered[FUZZ_MOST_REMEMBERED];
    size_t depth;
} fuzz_cfi_program;

/* Writes a CIE. Returns its state, or NULL if no unwinder may use it. */
const fuzz_cfi_program *fuzz_put_any_cie(const fuzz_cfi_section *s, const fuzz_processor *p,
                                         fuzz_cie *cie);

/* Writes an FDE for `size` bytes of code, and gives each of those its row. */
void fuzz_put_any_fde(const fuzz_cfi_section *s, const fuzz_cfi_program *cie, uint64_t start,
                      size_t size, fuzz_site *sites);

/* plain_unwinder.c */
enum { FUZZ_LONGEST_WALK = 12 };

/* A module in a process. Each byte of it has a site. */
typedef struct fuzz_mapping {
    pd_module_key key;
    uint64_t start, position;
    size_t size;
    fuzz_site *sites;
} fuzz_mapping;

enum { FUZZ_MAPPINGS = 5 };

const fuzz_mapping *fuzz_mapping_at(const fuzz_mapping mappings[FUZZ_MAPPINGS], uint64_t address);

typedef struct fuzz_walk {
    pd_unwound_frame frames[FUZZ_LONGEST_WALK];
    size_t count;
    pd_unwind_end end; /* PD_UNWIND_END_COUNT if what follows rests on an unknown value */
} fuzz_walk;

fuzz_walk fuzz_unwind(fuzz_thread thread, const fuzz_mapping mappings[FUZZ_MAPPINGS]);

#endif
