/* Draws call-frame instructions in any order, and keeps the row that they come to. */
#include "harness/symbols/any_rules.h"

enum { SMALL_OPERANDS = 64, RESERVED_INSTRUCTION = 0x17 };

static uint64_t any_column(const fuzz_cfi_program *p) {
    fuzz_case *c = p->elf->c;
    uint64_t near = FUZZ_BELOW(c, FUZZ_COLUMNS + 2);
    if (FUZZ_ONE_IN(c, 16)) return near + FUZZ_PICK(c, 32, 256, UINT64_C(1) << 32);
    return FUZZ_PICK(c, p->cie.return_column, p->cie.return_column, p->processor->fp, near,
                     FUZZ_BELOW(c, p->processor->general_count));
}

/* Mostly a few words, in the direction of `sign`. */
static int64_t any_offset(const fuzz_cfi_program *p, int sign) {
    fuzz_case *c = p->elf->c;
    if (FUZZ_ONE_IN(c, 32)) return FUZZ_ONE_IN(c, 2) ? INT64_MAX : -INT64_MAX;
    if (FUZZ_ONE_IN(c, 16)) return (int64_t)FUZZ_BELOW(c, 33) - 16;
    return sign * ((int64_t)FUZZ_BELOW(c, 8) - 1) * (int64_t)p->elf->word;
}

/* Writes an operand that counts in the CIE's units, and returns the bytes that it stands for. */
static uint64_t put_factored(fuzz_cfi_program *p, int64_t offset, bool is_signed) {
    int64_t units = offset / p->cie.data_unit;
    if (is_signed) fuzz_sleb(p->out, units);
    if (!is_signed) fuzz_uleb(p->out, (uint64_t)units);
    return (uint64_t)(units * p->cie.data_unit);
}

/* An instruction that gives only a register or only an offset keeps the other. */
static void define_cfa(fuzz_cfi_program *p, uint8_t op, uint64_t column, int64_t offset) {
    fuzz_row *row = &p->row;
    tw_uint(p->out, 1, op);
    if (op == DW_CFA_def_cfa_expression) {
        row->cfa_expression = fuzz_put_any_expression(p->elf->c, p->processor, 0, p->out);
    } else if (op != DW_CFA_def_cfa_offset && op != DW_CFA_def_cfa_offset_sf) {
        fuzz_uleb(p->out, row->cfa_column = column);
        row->cfa_expression = NULL;
    }
    if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_offset)
        fuzz_uleb(p->out, row->cfa_offset = (uint64_t)offset);
    if (op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_offset_sf)
        row->cfa_offset = put_factored(p, offset, true);
}

static fuzz_rule put_operands(fuzz_cfi_program *p, uint8_t op, uint64_t column, int64_t offset) {
    fuzz_rule rule = {.op = op};
    switch (op) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        return (fuzz_rule){DW_CFA_offset,
                           .number = put_factored(p, offset, op != DW_CFA_offset_extended)};
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        return (fuzz_rule){DW_CFA_val_offset,
                           .number = put_factored(p, -offset, op != DW_CFA_val_offset)};
    case DW_CFA_register: fuzz_uleb(p->out, rule.number = any_column(p)); return rule;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        rule.expression = fuzz_put_any_expression(p->elf->c, p->processor, 1, p->out);
        return rule;
    case DW_CFA_restore_extended: return column < FUZZ_COLUMNS ? p->initial.rules[column] : rule;
    case DW_CFA_same_value: return (fuzz_rule){.op = DW_CFA_nop};
    default: return rule;
    }
}

static void set_rule(fuzz_cfi_program *p, uint8_t op, uint64_t column, int64_t offset) {
    bool has_short_form = op == DW_CFA_offset_extended || op == DW_CFA_restore_extended;
    if (has_short_form && column < SMALL_OPERANDS && FUZZ_ONE_IN(p->elf->c, 2)) {
        tw_uint(p->out, 1,
                (op == DW_CFA_offset_extended ? DW_CFA_offset : DW_CFA_restore) + column);
    } else {
        tw_uint(p->out, 1, op);
        fuzz_uleb(p->out, column);
    }
    fuzz_rule rule = put_operands(p, op, column, offset);
    if (column < FUZZ_COLUMNS) p->row.rules[column] = rule;
}

static void remember_state(fuzz_cfi_program *p) {
    tw_uint(p->out, 1, DW_CFA_remember_state);
    p->row.is_malformed |= p->depth == FUZZ_MOST_REMEMBERED;
    if (!p->row.is_malformed) p->remembered[p->depth++] = p->row;
}

static void restore_state(fuzz_cfi_program *p) {
    tw_uint(p->out, 1, DW_CFA_restore_state);
    p->row.is_malformed |= !p->depth;
    if (!p->row.is_malformed) p->row = p->remembered[--p->depth];
}

static void put_rare_instruction(fuzz_cfi_program *p) {
    fuzz_case *c = p->elf->c;
    switch (FUZZ_BELOW(c, 5)) {
    case 0: TW_PUT(p->out, "11", DW_CFA_GNU_args_size, DW_CFA_restore_state); break;
    case 1: restore_state(p); break;
    case 2:
        for (size_t count = FUZZ_MOST_REMEMBERED - FUZZ_BELOW(c, 2); count--;) remember_state(p);
        break;
    case 3: set_rule(p, DW_CFA_offset_extended_sf, p->processor->sp, any_offset(p, -1)); break;
    default: TW_PUT(p->out, "11", RESERVED_INSTRUCTION, DW_CFA_nop); p->row.is_malformed = true;
    }
}

static void put_instruction(fuzz_cfi_program *p) {
    static const uint8_t of_cfa[] = {DW_CFA_def_cfa,           DW_CFA_def_cfa_sf,
                                     DW_CFA_def_cfa_register,  DW_CFA_def_cfa_offset,
                                     DW_CFA_def_cfa_offset_sf, DW_CFA_def_cfa_expression};
    static const uint8_t of_register[] = {
        DW_CFA_val_offset,     DW_CFA_val_offset_sf, DW_CFA_register,   DW_CFA_expression,
        DW_CFA_val_expression, DW_CFA_undefined,     DW_CFA_same_value, DW_CFA_restore_extended,
        DW_CFA_val_expression, DW_CFA_register};
    fuzz_case *c = p->elf->c;
    uint64_t column = any_column(p);
    size_t kind = FUZZ_BELOW(c, 24);
    if (kind < 6) {
        bool is_signed = FUZZ_ONE_IN(c, 2);
        set_rule(p, is_signed ? DW_CFA_offset_extended_sf : DW_CFA_offset_extended, column,
                 any_offset(p, -1));
    } else if (kind < 14) {
        uint8_t op = FUZZ_ANY(c, of_register);
        set_rule(p, op, column, any_offset(p, -1));
    } else if (kind < 19) {
        uint8_t op = FUZZ_ANY(c, of_cfa);
        column = FUZZ_PICK(c, p->processor->sp, p->processor->sp, p->processor->fp, column);
        define_cfa(p, op, column, any_offset(p, 1));
    } else if (kind < 22) {
        (p->depth && FUZZ_ONE_IN(c, 2) ? restore_state : remember_state)(p);
    } else if (kind == 22) {
        put_rare_instruction(p);
    } else if (p->processor->machine == EM_AARCH64) {
        tw_uint(p->out, 1, DW_CFA_AARCH64_negate_ra_state);
        p->row.is_signed = !p->row.is_signed;
    }
}

const fuzz_cfi_program *fuzz_put_any_cie(const fuzz_cfi_section *s, const fuzz_processor *processor,
                                         fuzz_cie *cie) {
    enum { DATA_RELATIVE = 0x20 };
    fuzz_case *c = s->elf->c;
    size_t column = FUZZ_ONE_IN(c, 8) ? FUZZ_BELOW(c, FUZZ_COLUMNS + 2) : processor->return_column;
    *cie = fuzz_draw_cie(s, column, FUZZ_ONE_IN(c, 6));
    if (FUZZ_ONE_IN(c, 16)) cie->code_unit = FUZZ_PICK(c, UINT64_C(1) << 63, UINT64_MAX);
    cie->has_unknown_letter = FUZZ_ONE_IN(c, 32);
    if (cie->has_augmentation_data && FUZZ_ONE_IN(c, 32)) cie->encoding |= DATA_RELATIVE;

    fuzz_cfi_program *p = fuzz_zeros(c, sizeof *p);
    *p = (fuzz_cfi_program){s->elf, processor, *cie, fuzz_elf_buffer(s->elf),
                            .row = {.is_signal_frame = cie->is_signal_frame,
                                    .return_column = column,
                                    .cfa_column = FUZZ_COLUMNS}};
    int64_t word = (int64_t)s->elf->word;
    if (!FUZZ_ONE_IN(c, 16))
        define_cfa(p, DW_CFA_def_cfa, processor->sp, word * (int64_t)FUZZ_BELOW(c, 6));
    if (!FUZZ_ONE_IN(c, 6)) set_rule(p, DW_CFA_offset_extended_sf, column, -word);
    while (FUZZ_ONE_IN(c, 3) && p->out->size < 64) put_instruction(p);
    fuzz_put_cie(s, cie, p->out);
    p->cie = *cie;
    p->initial = p->row;
    return column >= FUZZ_COLUMNS || cie->has_unknown_letter || cie->encoding & DATA_RELATIVE ? NULL
                                                                                              : p;
}

/* Returns the offset in the function from which the next row holds. */
static size_t advance(fuzz_cfi_program *p, uint64_t start, size_t offset, size_t size) {
    fuzz_case *c = p->elf->c;
    size_t units = FUZZ_BELOW(c, 8), power = FUZZ_BELOW(c, 4);
    if (!p->cie.encoding && FUZZ_ONE_IN(c, 2)) {
        tw_uint(p->out, 1, DW_CFA_set_loc);
        tw_uint(p->out, p->elf->word, start + offset + units);
        return offset + units;
    }
    if (FUZZ_ONE_IN(c, 8)) units += (size_t)1 << (power == 3 ? 5 : (8 << power) - 1);
    tw_uint(p->out, 1, power == 3 ? DW_CFA_advance_loc + units : DW_CFA_advance_loc1 + power);
    if (power < 3) tw_uint(p->out, (size_t)1 << power, units);
    return offset + tw_least(units, size) * (p->cie.code_unit < size ? p->cie.code_unit : size);
}

void fuzz_put_any_fde(const fuzz_cfi_section *s, const fuzz_cfi_program *cie, uint64_t start,
                      size_t size, fuzz_site *sites) {
    fuzz_case *c = s->elf->c;
    fuzz_cfi_program p = *cie;
    p.out = fuzz_elf_buffer(s->elf);
    for (size_t rows = 1 + FUZZ_BELOW(c, 4), offset = 0; rows--;) {
        for (size_t count = FUZZ_BELOW(c, 4); count--;) put_instruction(&p);
        fuzz_row *row = fuzz_zeros(c, sizeof *row);
        *row = p.row;
        for (size_t i = offset; i < size; i++) sites[i].row = row;
        if (rows) offset = advance(&p, start, offset, size);
        if (offset >= size && !p.cie.encoding) break; /* a DW_CFA_set_loc would go backwards */
    }
    fuzz_put_fde(s, &p.cie, start, size, p.out);
}
