/* DWARF call-frame information: for each address, a row of rules that recover the caller's
 * registers. Registers have their DWARF numbers. */
#ifndef PD_SYMBOLS_DWARF_CFI_H
#define PD_SYMBOLS_DWARF_CFI_H

#include "base/vector.h"
#include "common/cursor.h"

/* aarch64 has 32 registers that matter, x86-64 16. The last column is free for a return address. */
enum { PD_COLUMNS = 33 };

typedef struct pd_fde_index_entry {
    uint64_t start; /* of the code */
    size_t offset;  /* in the section */
} pd_fde_index_entry;

/* A .eh_frame or .debug_frame section. */
typedef struct pd_cfi {
    pd_cursor section;
    uint64_t address;
    size_t word; /* the size of an address */
    bool is_debug_frame;
    PD_VECTOR(pd_fde_index_entry) index; /* rising by start */
} pd_cfi;

/* A common information entry. */
typedef struct pd_cie {
    uint64_t code_unit, data_unit, return_column;
    uint8_t pointer_encoding;
    bool has_augmentation_data, is_signal_frame;
    pd_cursor program;
} pd_cie;

/* A frame description entry. */
typedef struct pd_fde {
    pd_cie cie;
    uint64_t start, size;
    pd_cursor program;
} pd_fde;

/* Fills in `index` from the other members. */
void pd_cfi_index(pd_context *cx, pd_cfi *cfi);

/* False if no FDE covers the address. */
PD_MUST_USE bool pd_cfi_find(const pd_cfi *cfi, uint64_t address, pd_fde *fde);

/* Takes an address in one of the DW_EH_PE encodings, from a cursor into the section. */
uint64_t pd_cfi_take_pointer(const pd_cfi *cfi, pd_cursor *c, uint8_t encoding);

/* The CFA, or canonical frame address, is the caller's stack pointer. */
typedef enum pd_rule_kind {
    PD_RULE_SAME,
    PD_RULE_UNDEFINED,
    PD_RULE_AT_OFFSET,     /* saved at CFA + number */
    PD_RULE_OFFSET,        /* CFA + number */
    PD_RULE_REGISTER,      /* the register `base`, + number */
    PD_RULE_AT_EXPRESSION, /* saved where `number` bytes of code at `expression` say */
    PD_RULE_EXPRESSION
} pd_rule_kind;

typedef struct pd_rule {
    uint16_t kind, column;
    uint32_t base; /* so wide as to leave no padding: equal rules are found by their bytes */
    uint64_t number;
    const uint8_t *expression;
} pd_rule;

typedef struct pd_cfi_row {
    pd_rule cfa;
    uint8_t return_column;
    bool is_signal_frame; /* the caller was interrupted, and made no call */
    bool is_signed;       /* aarch64: the return address carries an authentication code */
    bool big_endian;
    bool is_plain; /* see apply_plain */
    uint8_t rule_count;
    const pd_rule *rules; /* those that are not PD_RULE_SAME */
} pd_cfi_row;

/* Runs the FDE's program up to `address`, and takes each instruction off `steps_left`. Returns
 * false if the program is malformed or the steps run out. The row's rules go into `rule_buffer`. */
PD_MUST_USE bool pd_cfi_run(const pd_cfi *cfi, const pd_fde *fde, uint64_t address,
                            uint64_t *steps_left, pd_cfi_row *row, pd_rule rule_buffer[PD_COLUMNS]);

/* What is known of one frame: some registers, and the bytes of stack that were recorded. */
typedef struct pd_call_frame {
    uint64_t registers[PD_COLUMNS];
    uint64_t known; /* a bit for each */
    uint64_t stack_address;
    pd_cursor stack;
    size_t word; /* the size of a register */
    bool read_beyond_stack;
} pd_call_frame;

static inline PD_MUST_USE bool pd_call_frame_register(const pd_call_frame *frame, uint64_t column,
                                                      uint64_t *value) {
    if (column >= PD_COLUMNS || !(frame->known >> column & 1)) return false;
    *value = frame->registers[column];
    return true;
}

static inline PD_MUST_USE bool pd_call_frame_read(pd_call_frame *frame, uint64_t address,
                                                  uint64_t *value) {
    pd_cursor c = pd_after(frame->stack, address - frame->stack_address);
    *value = pd_uint(&c, frame->word);
    frame->read_beyond_stack |= c.failed;
    return !c.failed;
}

/* Evaluates a DWARF expression in a bounded number of steps. `first` is pushed before it starts,
 * unless it is NULL. */
PD_MUST_USE bool pd_evaluate(pd_cursor code, pd_call_frame *frame, const uint64_t *first,
                             uint64_t *result);

#endif
