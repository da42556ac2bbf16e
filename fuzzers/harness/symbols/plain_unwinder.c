/* Unwinds by the rows of a model, with no cache and no fast path. */
#include "harness/symbols/any_rules.h"

struct unwinder {
    fuzz_thread t;
    const fuzz_mapping *mappings;
    uint64_t address_mask;
    bool is_interrupted, is_guess;
    pd_unwind_end end;
};

const fuzz_mapping *fuzz_mapping_at(const fuzz_mapping mappings[FUZZ_MAPPINGS], uint64_t address) {
    for (size_t i = 0; i < FUZZ_MAPPINGS; i++)
        if (address - mappings[i].start < mappings[i].size) return &mappings[i];
    return NULL;
}

static bool is_aarch64(const fuzz_thread *t) {
    return t->processor->machine == EM_AARCH64;
}

static void set(fuzz_thread *t, uint64_t column, uint64_t value) {
    t->values[column] = t->word == 4 ? value & UINT32_MAX : value;
    t->known |= UINT64_C(1) << column;
}

/* A forgotten stack pointer still says how low the next frame may lie. */
static void forget(fuzz_thread *t, uint64_t column) {
    t->known &= ~(UINT64_C(1) << column);
}

static bool stop(struct unwinder *u, pd_unwind_end end) {
    u->end = end;
    return false;
}

static bool stop_for_lack(struct unwinder *u) {
    return stop(u, u->t.has_missed_stack ? PD_UNWIND_STACK_CUT : PD_UNWIND_BAD_RULE);
}

static bool find_cfa(fuzz_thread *t, const fuzz_row *row, uint64_t *cfa) {
    const fuzz_processor *p = t->processor;
    if (row->cfa_expression && fuzz_evaluate(row->cfa_expression, t, NULL, cfa)) return true;
    if (!row->cfa_expression && fuzz_register(t, row->cfa_column, cfa)) {
        *cfa += row->cfa_offset;
        return true;
    }
    /* On aarch64, the frame pointer is the address at which its old value is saved. */
    if (!is_aarch64(t) || fuzz_register(t, p->sp, cfa) || row->rules[p->fp].op != DW_CFA_offset ||
        !fuzz_register(t, p->fp, cfa))
        return false;
    *cfa -= row->rules[p->fp].number;
    return true;
}

static bool recover(fuzz_thread *t, const fuzz_row *row, size_t column, uint64_t cfa,
                    uint64_t *value) {
    fuzz_rule rule = row->rules[column];
    if (rule.op == DW_CFA_undefined) return false;
    if (rule.op == DW_CFA_register) return fuzz_register(t, rule.number, value);
    *value = cfa + rule.number;
    if (rule.expression && !fuzz_evaluate(rule.expression, t, &cfa, value)) return false;
    if (rule.op == DW_CFA_val_offset || rule.op == DW_CFA_val_expression) return true;
    bool was_popped = *value < t->stack_start && column != row->return_column;
    return was_popped ? fuzz_register(t, column, value) : fuzz_stack_word(t, *value, value);
}

static bool leave_by_row(struct unwinder *u, const fuzz_row *row) {
    const fuzz_processor *p = u->t.processor;
    uint64_t cfa, value, sp = u->t.values[p->sp];
    if (row->is_malformed) return stop(u, PD_UNWIND_BAD_RULE);
    if (!find_cfa(&u->t, row, &cfa)) return stop_for_lack(u);
    if (row->rules[row->return_column].op == DW_CFA_undefined) return stop(u, PD_UNWIND_COMPLETE);
    if (!row->is_signal_frame && (u->is_interrupted ? cfa < sp : cfa <= sp))
        return stop(u, PD_UNWIND_BAD_RULE);
    fuzz_thread callee = u->t;
    set(&u->t, p->sp, cfa);
    if (!u->is_interrupted) forget(&u->t, row->return_column); /* a call has overwritten it */
    for (size_t column = 0; column < FUZZ_COLUMNS; column++) {
        if (row->rules[column].op == DW_CFA_nop) continue;
        if (recover(&callee, row, column, cfa, &value))
            set(&u->t, column, value);
        else
            forget(&u->t, column);
    }
    u->t.has_missed_stack = callee.has_missed_stack;
    if (!fuzz_register(&u->t, row->return_column, &value)) return stop_for_lack(u);
    set(&u->t, p->pc, row->is_signed ? value & u->address_mask : value);
    u->is_interrupted = row->is_signal_frame;
    return fuzz_register(&u->t, p->sp, &sp) || stop(u, PD_UNWIND_END_COUNT);
}

static bool leave_signal_trampoline(struct unwinder *u) {
    const fuzz_processor *p = u->t.processor;
    fuzz_row row = {.is_signal_frame = true, .return_column = p->pc, .cfa_column = p->sp};
    for (size_t column = 0; column < FUZZ_COLUMNS; column++)
        row.rules[column] = (fuzz_rule){DW_CFA_offset, .number = 8 * (FUZZ_SIGNAL_WORDS + column)};
    return leave_by_row(u, &row);
}

/* A function in aarch64's vdso is a leaf, which may have made a frame record. The trampoline has
 * two instructions, and is entered by a return. */
static bool leave_vdso(struct unwinder *u) {
    fuzz_thread *t = &u->t;
    const fuzz_processor *p = t->processor;
    uint64_t fp, link, saved_fp, saved_link;
    if (!u->is_interrupted) return leave_signal_trampoline(u);
    if (!fuzz_register(t, FUZZ_LR, &link) || !fuzz_register(t, p->fp, &fp))
        return stop(u, PD_UNWIND_END_COUNT);
    link &= u->address_mask;
    if (t->values[p->pc] >= link && t->values[p->pc] <= link + 8) return leave_signal_trampoline(u);
    if (fuzz_stack_word(t, fp, &saved_fp) && fuzz_stack_word(t, fp + 8, &saved_link) &&
        (saved_link & u->address_mask) == link)
        set(t, p->fp, saved_fp);
    forget(t, p->sp);
    set(t, p->pc, link);
    u->is_interrupted = false;
    return true;
}

static bool leave_by_frame_pointer(struct unwinder *u) {
    fuzz_thread *t = &u->t;
    const fuzz_processor *p = t->processor;
    uint64_t fp, saved_fp, pc;
    if (!fuzz_register(t, p->fp, &fp) || fp < t->values[p->sp] || fp % t->word ||
        !fuzz_stack_word(t, fp, &saved_fp) || !fuzz_stack_word(t, fp + t->word, &pc))
        return stop(u, PD_UNWIND_NO_RULE);
    if (is_aarch64(t)) pc &= u->address_mask;
    if (!fuzz_mapping_at(u->mappings, pc - 1)) return stop(u, PD_UNWIND_NO_RULE);
    set(t, p->sp, fp + 2 * t->word);
    if (is_aarch64(t)) forget(t, p->sp); /* the record may lie anywhere in its frame */
    set(t, p->fp, saved_fp);
    set(t, p->pc, pc);
    u->is_interrupted = false;
    return u->is_guess = true;
}

static bool leave(struct unwinder *u, uint64_t address) {
    const fuzz_mapping *mapping = fuzz_mapping_at(u->mappings, address);
    u->is_guess = false;
    if (!mapping) return stop(u, PD_UNWIND_UNMAPPED);
    if (is_aarch64(&u->t) && mapping->key.kind == PD_MODULE_VDSO) return leave_vdso(u);
    fuzz_site site = mapping->sites[address - mapping->start];
    if (site.row) return leave_by_row(u, site.row);
    return site.why == PD_UNWIND_NO_RULE ? leave_by_frame_pointer(u) : stop(u, site.why);
}

fuzz_walk fuzz_unwind(fuzz_thread thread, const fuzz_mapping mappings[FUZZ_MAPPINGS]) {
    enum { FEWEST_ADDRESS_BITS = 39 };
    const fuzz_processor *p = thread.processor;
    struct unwinder u = {thread, mappings, (UINT64_C(1) << FEWEST_ADDRESS_BITS) - 1,
                         .is_interrupted = true};
    fuzz_walk walk = {.end = PD_UNWIND_UNSUPPORTED};
    uint64_t sp, pc;
    if (!fuzz_register(&thread, p->sp, &sp) || !fuzz_register(&thread, p->pc, &pc)) return walk;
    while (sp > u.address_mask || pc > u.address_mask) u.address_mask = u.address_mask << 1 | 1;
    for (bool goes_on = true; goes_on;) {
        pc = u.t.values[p->pc];
        if (!pc && !u.is_interrupted) {
            goes_on = stop(&u, PD_UNWIND_COMPLETE);
        } else if (walk.count == FUZZ_LONGEST_WALK) {
            goes_on = stop(&u, PD_UNWIND_TOO_DEEP);
        } else {
            pc -= !u.is_interrupted;
            walk.frames[walk.count++] = (pd_unwound_frame){pc, u.is_guess};
            goes_on = leave(&u, pc);
        }
    }
    walk.end = u.end;
    return walk;
}
