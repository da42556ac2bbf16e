/* Writes call-frame instructions. */
#include "harness/symbols/call_frames.h"

static void put_instruction(tw_buffer *out, uint8_t op, size_t column) {
    tw_uint(out, 1, op);
    fuzz_uleb(out, column);
}

void fuzz_put_cfa_rule(const fuzz_rules *r, size_t column) {
    int64_t offset = (int64_t)(r->cfa - r->registers->values[column]);
    /* A rule replaces the one before it, of whatever kind that was. */
    if (!r->are_plain && FUZZ_ONE_IN(r->c, 4)) {
        tw_uint(r->out, 1, DW_CFA_def_cfa_expression);
        fuzz_put_expression(r->c, r->out, r->registers, NULL, r->cfa + 8);
    }
    if (!r->are_plain && FUZZ_ONE_IN(r->c, 5)) {
        tw_uint(r->out, 1, DW_CFA_def_cfa_expression);
        fuzz_put_expression(r->c, r->out, r->registers, NULL, r->cfa);
        return;
    }
    bool is_factored = offset < 0 || FUZZ_ONE_IN(r->c, 3);
    if (FUZZ_ONE_IN(r->c, 2)) {
        put_instruction(r->out, is_factored ? DW_CFA_def_cfa_sf : DW_CFA_def_cfa, column);
    } else {
        put_instruction(r->out, DW_CFA_def_cfa_register, column);
        tw_uint(r->out, 1, is_factored ? DW_CFA_def_cfa_offset_sf : DW_CFA_def_cfa_offset);
    }
    if (is_factored)
        fuzz_sleb(r->out, offset / r->cie->data_unit);
    else
        fuzz_uleb(r->out, (uint64_t)offset);
}

/* `ops` are the instructions with an unsigned offset, a signed one, and an expression. */
static void put_rule(const fuzz_rules *r, const uint8_t ops[3], size_t column, uint64_t number) {
    int64_t offset = (int64_t)(number - r->cfa), factored = offset / r->cie->data_unit;
    if (!r->are_plain && FUZZ_ONE_IN(r->c, 8)) { /* a rule that the right one replaces */
        put_instruction(r->out, FUZZ_PICK(r->c, DW_CFA_expression, DW_CFA_val_expression), column);
        fuzz_put_expression(r->c, r->out, r->registers, &r->cfa, number + 8);
    }
    if (offset % r->cie->data_unit || (!r->are_plain && FUZZ_ONE_IN(r->c, 4))) {
        put_instruction(r->out, ops[2], column);
        fuzz_put_expression(r->c, r->out, r->registers, &r->cfa, number);
    } else if (factored < 0 || FUZZ_ONE_IN(r->c, 3)) {
        put_instruction(r->out, ops[1], column);
        fuzz_sleb(r->out, factored);
    } else {
        if (ops[0] == DW_CFA_offset_extended && FUZZ_ONE_IN(r->c, 2))
            tw_uint(r->out, 1, DW_CFA_offset + column);
        else
            put_instruction(r->out, ops[0], column);
        fuzz_uleb(r->out, (uint64_t)factored);
    }
}

void fuzz_put_saved_rule(const fuzz_rules *r, size_t column, uint64_t address) {
    put_rule(r, (uint8_t[]){DW_CFA_offset_extended, DW_CFA_offset_extended_sf, DW_CFA_expression},
             column, address);
}

void fuzz_put_value_rule(const fuzz_rules *r, size_t column, uint64_t value) {
    put_rule(r, (uint8_t[]){DW_CFA_val_offset, DW_CFA_val_offset_sf, DW_CFA_val_expression}, column,
             value);
}

void fuzz_put_copy_rule(const fuzz_rules *r, size_t column, size_t from) {
    put_instruction(r->out, column == from ? DW_CFA_same_value : DW_CFA_register, column);
    if (column != from) fuzz_uleb(r->out, from);
}

void fuzz_put_undefined_rule(const fuzz_rules *r, size_t column) {
    put_instruction(r->out, DW_CFA_undefined, column);
}

static void advance(const fuzz_rules *r, tw_buffer *out, uint64_t units) {
    size_t power = FUZZ_BELOW(r->c, 4);
    if (power == 3) {
        tw_uint(out, 1, DW_CFA_advance_loc + units);
        return;
    }
    tw_uint(out, 1, DW_CFA_advance_loc1 + power);
    tw_uint(out, 1u << power, units);
}

/* Rules that would lead astray. */
static void put_wrong_rules(const fuzz_rules *r, tw_buffer *out) {
    put_instruction(out, DW_CFA_def_cfa, fuzz_swept(r->c, 40));
    fuzz_uleb(out, 1);
    put_instruction(out, DW_CFA_undefined, r->cie->return_column);
}

/* Instructions that leave the row as it was. */
static void put_detour(const fuzz_rules *r, tw_buffer *out) {
    fuzz_case *c = r->c;
    bool is_damaged = c->condition == FUZZ_DAMAGED;
    size_t depth = 1 + fuzz_swept(c, FUZZ_MOST_REMEMBERED - 1 + is_damaged);
    switch (FUZZ_BELOW(c, 5)) {
    case 0:
        for (size_t i = 0; i < depth; i++) {
            tw_uint(out, 1, DW_CFA_remember_state);
            put_wrong_rules(r, out);
        }
        tw_fill(out, DW_CFA_restore_state, depth + (is_damaged && FUZZ_ONE_IN(c, 2)));
        break;
    case 1: put_instruction(out, DW_CFA_GNU_args_size, fuzz_bits(c, 12)); break;
    case 2: /* a register that no unwinder keeps, or in a damaged case any */
        put_instruction(out, FUZZ_PICK(c, DW_CFA_offset_extended, DW_CFA_register),
                        (is_damaged ? 0 : FUZZ_COLUMNS) + fuzz_swept(c, 255));
        fuzz_uleb(out, fuzz_swept(c, 70));
        break;
    case 3: put_instruction(out, DW_CFA_restore_extended, FUZZ_COLUMNS + fuzz_swept(c, 255)); break;
    default: tw_uint(out, 1, DW_CFA_nop);
    }
}

/* Rules that a CIE gives can be changed, and restored. */
static void put_restoring(const fuzz_rules *r, tw_buffer *out) {
    size_t column = FUZZ_ONE_IN(r->c, 2) ? r->cie->return_column : fuzz_swept(r->c, 32);
    put_instruction(out, DW_CFA_undefined, column);
    if (FUZZ_ONE_IN(r->c, 2))
        tw_uint(out, 1, DW_CFA_restore + column);
    else
        put_instruction(out, DW_CFA_restore_extended, column);
}

tw_buffer *fuzz_make_fde_program(const fuzz_rules *r, uint64_t start, uint64_t offset) {
    fuzz_case *c = r->c;
    tw_buffer *out = fuzz_buffer(c, r->out->big_endian);
    uint64_t units = offset / r->cie->code_unit, first = FUZZ_BELOW(c, units + 1);
    if (FUZZ_ONE_IN(c, 2)) put_restoring(r, out);
    advance(r, out, first);
    if (r->cie->encoding == FUZZ_UDATA8 && FUZZ_ONE_IN(c, 2))
        TW_PUT(out, "18", DW_CFA_set_loc, start + units * r->cie->code_unit);
    else
        advance(r, out, units - first);
    fuzz_put_bytes(out, r->out);
    for (size_t count = FUZZ_BELOW(c, 3); count--;) put_detour(r, out);
    if (FUZZ_ONE_IN(c, 4)) return out;
    advance(r, out, 1);
    put_wrong_rules(r, out);
    return out;
}
