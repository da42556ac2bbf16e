/* Runs a call-frame program, to get the row of rules for one address. */
#include "symbols/dwarf/cfi.h"

/* DW_CFA. The first three have their operand in the low six bits. */
enum { ADVANCE_LOC = 0x40, OFFSET = 0x80, RESTORE = 0xc0, SMALL_OPERAND = 0x3f };
enum {
    NOP,
    SET_LOC,
    ADVANCE_LOC1,
    ADVANCE_LOC2,
    ADVANCE_LOC4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEF_CFA,
    DEF_CFA_REGISTER,
    DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SF,
    DEF_CFA_SF,
    DEF_CFA_OFFSET_SF,
    VAL_OFFSET,
    VAL_OFFSET_SF,
    VAL_EXPRESSION,
    AARCH64_NEGATE_RA_STATE = 0x2d,
    GNU_ARGS_SIZE
};

enum { MAX_REMEMBERED = 8 };

struct state {
    uint8_t cfa_base;
    uint64_t cfa_offset;
    pd_rule cfa_expression;        /* if set, it replaces the two members above */
    pd_rule rules[PD_COLUMNS + 1]; /* the last takes the rules of registers that do not matter */
    bool is_signed;
};

struct machine {
    const pd_cfi *cfi;
    const pd_cie *cie;
    pd_cursor code;
    uint64_t location;
    struct state now, initial, remembered[MAX_REMEMBERED];
    size_t depth;
};

static uint8_t column_of(uint64_t number) {
    return (uint8_t)pd_min(number, PD_COLUMNS);
}

static uint64_t take_factored(struct machine *m, bool is_signed) {
    return (is_signed ? (uint64_t)pd_sleb128(&m->code) : pd_uleb128(&m->code)) * m->cie->data_unit;
}

static pd_rule take_expression(struct machine *m, uint8_t kind) {
    pd_bytes code = pd_take_bytes(&m->code, pd_uleb128(&m->code));
    return (pd_rule){.kind = kind, .number = code.size, .expression = code.data};
}

static pd_rule take_rule(struct machine *m, uint8_t op, uint8_t column) {
    switch (op) {
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
        return (pd_rule){.kind = PD_RULE_AT_OFFSET,
                         .number = take_factored(m, op == OFFSET_EXTENDED_SF)};
    case VAL_OFFSET:
    case VAL_OFFSET_SF:
        return (pd_rule){.kind = PD_RULE_OFFSET, .number = take_factored(m, op == VAL_OFFSET_SF)};
    case REGISTER:
        return (pd_rule){.kind = PD_RULE_REGISTER, .base = column_of(pd_uleb128(&m->code))};
    case EXPRESSION: return take_expression(m, PD_RULE_AT_EXPRESSION);
    case VAL_EXPRESSION: return take_expression(m, PD_RULE_EXPRESSION);
    case RESTORE_EXTENDED: return m->initial.rules[column];
    case UNDEFINED: return (pd_rule){.kind = PD_RULE_UNDEFINED};
    case SAME_VALUE: break;
    default: pd_fail(&m->code);
    }
    return (pd_rule){.kind = PD_RULE_SAME};
}

static void set_rule(struct machine *m, uint8_t op, uint64_t number) {
    uint8_t column = column_of(number);
    m->now.rules[column] = take_rule(m, op, column);
}

static void define_cfa(struct machine *m, uint8_t op) {
    if (op == DEF_CFA || op == DEF_CFA_SF || op == DEF_CFA_REGISTER) {
        m->now.cfa_base = column_of(pd_uleb128(&m->code));
        m->now.cfa_expression.kind = PD_RULE_SAME;
    }
    if (op == DEF_CFA || op == DEF_CFA_OFFSET) m->now.cfa_offset = pd_uleb128(&m->code);
    if (op == DEF_CFA_SF || op == DEF_CFA_OFFSET_SF) m->now.cfa_offset = take_factored(m, true);
}

static void remember_state(struct machine *m) {
    if (m->depth == MAX_REMEMBERED)
        pd_fail(&m->code);
    else
        m->remembered[m->depth++] = m->now;
}

static void restore_state(struct machine *m) {
    if (m->depth == 0)
        pd_fail(&m->code);
    else
        m->now = m->remembered[--m->depth];
}

static void advance(struct machine *m, uint64_t units) {
    m->location = pd_add_capped(m->location, pd_multiply_capped(units, m->cie->code_unit));
}

static void execute(struct machine *m, uint8_t op) {
    switch (op & ~SMALL_OPERAND ? op & ~SMALL_OPERAND : op) {
    case NOP: break;
    case ADVANCE_LOC: advance(m, op & SMALL_OPERAND); break;
    case ADVANCE_LOC1: advance(m, pd_u8(&m->code)); break;
    case ADVANCE_LOC2: advance(m, pd_u16(&m->code)); break;
    case ADVANCE_LOC4: advance(m, pd_u32(&m->code)); break;
    case SET_LOC:
        m->location = pd_cfi_take_pointer(m->cfi, &m->code, m->cie->pointer_encoding);
        break;
    case DEF_CFA:
    case DEF_CFA_SF:
    case DEF_CFA_REGISTER:
    case DEF_CFA_OFFSET:
    case DEF_CFA_OFFSET_SF: define_cfa(m, op); break;
    case DEF_CFA_EXPRESSION: m->now.cfa_expression = take_expression(m, PD_RULE_EXPRESSION); break;
    case REMEMBER_STATE: remember_state(m); break;
    case RESTORE_STATE: restore_state(m); break;
    case AARCH64_NEGATE_RA_STATE: m->now.is_signed = !m->now.is_signed; break;
    case GNU_ARGS_SIZE: (void)pd_uleb128(&m->code); break;
    case OFFSET: set_rule(m, OFFSET_EXTENDED, op & SMALL_OPERAND); break;
    case RESTORE: set_rule(m, RESTORE_EXTENDED, op & SMALL_OPERAND); break;
    default: set_rule(m, op, pd_uleb128(&m->code));
    }
}

static bool run(struct machine *m, pd_cursor code, uint64_t address, uint64_t *steps_left) {
    for (m->code = code; m->code.left && m->location <= address; --*steps_left) {
        if (*steps_left == 0) return false;
        execute(m, pd_u8(&m->code));
    }
    return !m->code.failed;
}

static void make_row(const struct machine *m, pd_cfi_row *row, pd_rule *rule_buffer) {
    const struct state *state = &m->now;
    pd_rule cfa = {.kind = PD_RULE_REGISTER, .base = state->cfa_base, .number = state->cfa_offset};
    *row = (pd_cfi_row){.cfa = state->cfa_expression.kind ? state->cfa_expression : cfa,
                        .return_column = (uint8_t)m->cie->return_column,
                        .is_signal_frame = m->cie->is_signal_frame,
                        .is_signed = state->is_signed,
                        .big_endian = m->code.big_endian,
                        .rules = rule_buffer};
    for (size_t column = 0; column < PD_COLUMNS; column++) {
        if (state->rules[column].kind == PD_RULE_SAME) continue;
        rule_buffer[row->rule_count] = state->rules[column];
        rule_buffer[row->rule_count++].column = (uint8_t)column;
    }
}

bool pd_cfi_run(const pd_cfi *cfi, const pd_fde *fde, uint64_t address, uint64_t *steps_left,
                pd_cfi_row *row, pd_rule rule_buffer[PD_COLUMNS]) {
    struct machine m = {
        .cfi = cfi, .cie = &fde->cie, .location = fde->start, .now.cfa_base = PD_COLUMNS};
    if (!run(&m, fde->cie.program, address, steps_left)) return false;
    m.initial = m.now;
    if (!run(&m, fde->program, address, steps_left)) return false;
    make_row(&m, row, rule_buffer);
    return true;
}
