/* Walks a recorded stack, frame by frame. It guesses only where a file has no rules for an
 * address, or code has no file, and then marks the frame. */
#include "symbols/unwind/unwind.h"

#include "symbols/unwind/row_cache.h"

enum { ABI_32 = 1, ABI_64 = 2, NO_COLUMN = PD_COLUMNS, RECORDED_REGISTERS = 33 };

struct architecture {
    uint16_t machine;
    uint8_t word, sp, fp, pc;
    uint64_t usual_mask, optional_mask; /* of the registers that perf records */
};

static const struct architecture x86_64 = {PD_EM_X86_64, 8,        PD_X86_64_SP, PD_X86_64_FP,
                                           PD_X86_64_IP, 0xff0fff, 0xf000};
static const struct architecture x86_32 = {PD_EM_386,  4,      PD_I386_SP, PD_I386_FP,
                                           PD_I386_IP, 0xffff, 0};
static const struct architecture aarch64 = {
    PD_EM_AARCH64, 8, PD_AARCH64_SP, PD_AARCH64_FP, PD_AARCH64_PC, 0x1ffffffff, UINT64_C(1) << 46};

struct walk {
    const struct architecture *architecture;
    pd_call_frame frame;
    bool is_interrupted; /* the frame's address is exact, and no return address */
    bool is_guess;
    uint64_t address_mask;
    pd_unwind_end end;
};

pd_architecture pd_architecture_of(const pd_recording *recording) {
    pd_bytes name = recording->arch;
    if (pd_bytes_are(name, "x86_64") || (pd_starts_with(name, "i") && pd_ends_with(name, "86")))
        return PD_ARCHITECTURE_X86_64;
    if (pd_starts_with(name, "aarch64") || pd_bytes_are(name, "arm64"))
        return PD_ARCHITECTURE_AARCH64;
    return name.size ? PD_ARCHITECTURE_OTHER : PD_ARCHITECTURE_UNKNOWN;
}

const char *pd_unwind_end_name(pd_unwind_end end) {
    static const char names[PD_UNWIND_END_COUNT][16] = {"complete",  "unsupported", "unmapped",
                                                        "no-file",   "no-rule",     "bad-rule",
                                                        "stack-cut", "too-deep"};
    return names[end];
}

static bool has_usual_registers(const struct architecture *architecture, uint64_t mask) {
    return (mask & ~architecture->optional_mask) == architecture->usual_mask;
}

static const struct architecture *architecture_for(const pd_unwind_request *request) {
    uint64_t mask = request->registers->mask, abi = request->registers->abi;
    bool is_unknown = request->architecture == PD_ARCHITECTURE_UNKNOWN;
    if (request->architecture == PD_ARCHITECTURE_X86_64 ||
        (is_unknown && (has_usual_registers(&x86_64, mask) || has_usual_registers(&x86_32, mask))))
        return abi == ABI_64 ? &x86_64 : abi == ABI_32 ? &x86_32 : NULL;
    bool is_aarch64 = request->architecture == PD_ARCHITECTURE_AARCH64 ||
                      (is_unknown && has_usual_registers(&aarch64, mask));
    return is_aarch64 && abi == ABI_64 ? &aarch64 : NULL;
}

static void set_register(pd_call_frame *frame, unsigned column, uint64_t value, bool is_known) {
    frame->registers[column] = frame->word == 4 ? (uint32_t)value : value;
    frame->known = (frame->known & ~(UINT64_C(1) << column)) | (uint64_t)is_known << column;
}

/* From the kernel's register numbers to DWARF's. On aarch64 they are the same. */
static unsigned column_of(const struct architecture *architecture, unsigned number) {
    static const uint8_t first_nine[] = {0, 3, 2, 1, 4, 5, 6, PD_X86_64_SP, PD_X86_64_IP};
    static const uint8_t of_i386[] = {0, 3, 1, 2, 6, 7, PD_I386_FP, PD_I386_SP, PD_I386_IP};
    if (architecture == &aarch64) return number;
    if (architecture == &x86_32) return number < PD_COUNT_OF(of_i386) ? of_i386[number] : NO_COLUMN;
    if (number < PD_COUNT_OF(first_nine)) return first_nine[number];
    return number >= 16 && number < 24 ? number - 8 : NO_COLUMN;
}

/* False without a stack pointer and a program counter. */
static bool start_walk(struct walk *walk, const pd_unwind_request *request) {
    const pd_registers *registers = request->registers;
    pd_call_frame *frame = &walk->frame;
    frame->word = walk->architecture->word;
    pd_cursor values = pd_cursor_over_words(registers->values);
    for (unsigned number = 0; number < RECORDED_REGISTERS; number++) {
        if (!(registers->mask >> number & 1)) continue;
        uint64_t value = pd_u64(&values);
        unsigned column = column_of(walk->architecture, number);
        if (column != NO_COLUMN) set_register(frame, column, value, !values.failed);
    }
    uint64_t pc;
    if (!pd_call_frame_register(frame, walk->architecture->sp, &frame->stack_address) ||
        !pd_call_frame_register(frame, walk->architecture->pc, &pc))
        return false;
    frame->stack = pd_cursor_over(request->stack, registers->values.big_endian);
    /* An authentication code takes the bits above the address space, whose size is not recorded.
     * Stacks and libraries lie near its top, and it has at least 39 bits. */
    walk->address_mask =
        UINT64_MAX >> __builtin_clzll(frame->stack_address | pc | UINT64_C(1) << 38);
    return true;
}

/* `cfa` is NULL for the rule that gives the CFA. */
static bool evaluate(pd_call_frame *frame, const pd_cfi_row *row, const pd_rule *rule,
                     const uint64_t *cfa, uint64_t *value) {
    if (rule->kind == PD_RULE_REGISTER) {
        if (!pd_call_frame_register(frame, rule->base, value)) return false;
        *value += rule->number;
        return true;
    }
    pd_bytes code = pd_bytes_at(rule->expression, (size_t)rule->number);
    return pd_evaluate(pd_cursor_over(code, row->big_endian), frame, cfa, value);
}

static bool recover(struct walk *walk, const pd_cfi_row *row, const pd_rule *rule, uint64_t cfa,
                    uint64_t *value) {
    pd_call_frame *frame = &walk->frame;
    uint64_t address = cfa + rule->number;
    switch (rule->kind) {
    case PD_RULE_AT_OFFSET: break;
    case PD_RULE_AT_EXPRESSION:
        if (!evaluate(frame, row, rule, &cfa, &address)) return false;
        break;
    case PD_RULE_OFFSET: *value = address; return true;
    case PD_RULE_UNDEFINED: return false;
    default: return evaluate(frame, row, rule, &cfa, value);
    }
    /* Compilers keep a rule in force after an epilogue has popped its register. The register then
     * has the value already. */
    if (address < frame->stack_address && rule->column != row->return_column)
        return pd_call_frame_register(frame, rule->column, value);
    return pd_call_frame_read(frame, address, value);
}

static bool stop(struct walk *walk, pd_unwind_end end) {
    walk->end = end;
    return false;
}

static bool stop_for_lack(struct walk *walk) {
    return stop(walk, walk->frame.read_beyond_stack ? PD_UNWIND_STACK_CUT : PD_UNWIND_BAD_RULE);
}

static bool find_cfa(struct walk *walk, const pd_cfi_row *row, uint64_t *cfa) {
    pd_call_frame *frame = &walk->frame;
    if (evaluate(frame, row, &row->cfa, NULL, cfa)) return true;
    if (walk->architecture != &aarch64 || frame->known >> PD_AARCH64_SP & 1) return false;
    /* The size of the last frame was not known. But the frame pointer is the address at which its
     * old value is saved. */
    for (size_t i = 0; i < row->rule_count; i++)
        if (row->rules[i].column == PD_AARCH64_FP && row->rules[i].kind == PD_RULE_AT_OFFSET &&
            pd_call_frame_register(frame, PD_AARCH64_FP, cfa)) {
            *cfa -= row->rules[i].number;
            return true;
        }
    return false;
}

static void return_to(struct walk *walk, const pd_cfi_row *row, uint64_t address) {
    set_register(&walk->frame, walk->architecture->pc,
                 row->is_signed ? address & walk->address_mask : address, true);
    walk->is_interrupted = row->is_signal_frame;
}

/* Replaces the frame's registers with its caller's. */
static bool apply(struct walk *walk, const pd_cfi_row *row) {
    pd_call_frame *frame = &walk->frame;
    const struct architecture *architecture = walk->architecture;
    uint64_t cfa, values[PD_COLUMNS], recovered = 0, pc;
    if (!find_cfa(walk, row, &cfa)) return stop_for_lack(walk);
    for (size_t i = 0; i < row->rule_count; i++) {
        const pd_rule *rule = &row->rules[i];
        if (rule->kind == PD_RULE_UNDEFINED && rule->column == row->return_column)
            return stop(walk, PD_UNWIND_COMPLETE);
        values[i] = 0;
        recovered |= (uint64_t)recover(walk, row, rule, cfa, &values[i]) << i;
    }
    /* The stack pointer must rise. Only an interrupted function can have no frame of its own, and
     * only a signal can change stacks. */
    uint64_t sp = frame->registers[architecture->sp];
    if (!row->is_signal_frame && (cfa < sp || (cfa == sp && !walk->is_interrupted)))
        return stop(walk, PD_UNWIND_BAD_RULE);

    set_register(frame, architecture->sp, cfa, true);
    if (!walk->is_interrupted) set_register(frame, row->return_column, 0, false); /* used up */
    for (size_t i = 0; i < row->rule_count; i++)
        set_register(frame, row->rules[i].column, values[i], recovered >> i & 1);
    if (!pd_call_frame_register(frame, row->return_column, &pc)) return stop_for_lack(walk);
    return_to(walk, row, pc);
    return true;
}

/* A fast path for `apply`, which nearly every frame can take: all rules name places below the CFA,
 * and the return address has one. Returns false, with nothing changed, unless all those places were
 * recorded. */
static bool apply_plain(struct walk *walk, const pd_cfi_row *row) {
    pd_call_frame *frame = &walk->frame;
    uint64_t cfa, saved = 0;
    if (!pd_call_frame_register(frame, row->cfa.base, &cfa)) return false;
    cfa += row->cfa.number;
    uint64_t depth = cfa - frame->stack_address;
    if (cfa <= frame->registers[walk->architecture->sp] || cfa < frame->stack_address ||
        depth > frame->stack.left)
        return false;
    for (size_t i = 0; i < row->rule_count; i++) {
        if (0 - row->rules[i].number > depth) return false;
        saved |= UINT64_C(1) << row->rules[i].column;
    }
    frame->registers[walk->architecture->sp] = cfa;
    for (size_t i = 0; i < row->rule_count; i++) {
        pd_cursor place = pd_after(frame->stack, depth + row->rules[i].number);
        frame->registers[row->rules[i].column] = pd_u64(&place);
    }
    frame->known |= saved | UINT64_C(1) << walk->architecture->sp;
    return_to(walk, row, frame->registers[row->return_column]);
    return true;
}

/* The kernel's struct rt_sigframe, at the stack pointer, holds x0 to x30, sp and pc. */
static bool leave_aarch64_signal(struct walk *walk) {
    enum { SAVED_REGISTERS = 312 };
    pd_rule rules[PD_COLUMNS];
    for (size_t column = 0; column < PD_COLUMNS; column++)
        rules[column] = (pd_rule){.kind = PD_RULE_AT_OFFSET,
                                  .column = (uint8_t)column,
                                  .number = SAVED_REGISTERS + 8 * column};
    return apply(walk, &(pd_cfi_row){.cfa = {.kind = PD_RULE_REGISTER, .base = PD_AARCH64_SP},
                                     .return_column = PD_AARCH64_PC,
                                     .is_signal_frame = true,
                                     .rule_count = PD_COLUMNS,
                                     .rules = rules});
}

/* The aarch64 vdso has no call-frame information, and needs no file. It calls nothing, so a return
 * into it is the one from a signal handler; and elsewhere in it, the link register still leads to
 * the caller. The size of its frame is not known, so find_cfa goes by the frame pointer. */
static bool leave_aarch64_vdso(struct walk *walk) {
    enum { TRAMPOLINE_SIZE = 8 };
    pd_call_frame *frame = &walk->frame;
    uint64_t fp = frame->registers[PD_AARCH64_FP], saved_lr, saved_fp;
    uint64_t lr = frame->registers[PD_AARCH64_LR] & walk->address_mask;
    if (!walk->is_interrupted || frame->registers[PD_AARCH64_PC] - lr <= TRAMPOLINE_SIZE)
        return leave_aarch64_signal(walk);
    if (pd_call_frame_read(frame, fp, &saved_fp) && pd_call_frame_read(frame, fp + 8, &saved_lr) &&
        (saved_lr & walk->address_mask) == lr)
        set_register(frame, PD_AARCH64_FP, saved_fp, true);
    set_register(frame, PD_AARCH64_SP, frame->registers[PD_AARCH64_SP], false);
    set_register(frame, PD_AARCH64_PC, lr, true);
    walk->is_interrupted = false;
    return true;
}

/* A frame record holds the caller's frame pointer, and then the return address. The register may
 * hold anything else instead, so the record must lie in the stack and lead into code. */
static bool follow_frame_pointer(struct walk *walk, const pd_unwind_request *request) {
    const struct architecture *architecture = walk->architecture;
    pd_call_frame *frame = &walk->frame;
    uint64_t fp, saved_fp, pc, position;
    if (!pd_call_frame_register(frame, architecture->fp, &fp) ||
        fp < frame->registers[architecture->sp] || fp % frame->word ||
        !pd_call_frame_read(frame, fp, &saved_fp) ||
        !pd_call_frame_read(frame, fp + frame->word, &pc))
        return false;
    if (architecture == &aarch64) pc &= walk->address_mask;
    if (!request->locate(request->context, pc - 1, &position)) return false;
    set_register(frame, architecture->sp, fp + 2 * frame->word, architecture != &aarch64);
    set_register(frame, architecture->fp, saved_fp, true);
    set_register(frame, architecture->pc, pc, true);
    walk->is_interrupted = false;
    return true;
}

static bool step(pd_symbols *symbols, struct walk *walk, const pd_unwind_request *request,
                 uint64_t address) {
    uint64_t position = 0;
    pd_module_symbols *module = request->locate(request->context, address, &position);
    if (!module) return stop(walk, PD_UNWIND_UNMAPPED);
    walk->is_guess = false;
    if (walk->architecture == &aarch64 && module->key.kind == PD_MODULE_VDSO)
        return leave_aarch64_vdso(walk);
    const pd_cfi_row *row =
        pd_row_at(symbols, module, position, walk->architecture->machine, &walk->end);
    if (row) return (row->is_plain && apply_plain(walk, row)) || apply(walk, row);
    walk->is_guess = walk->end == PD_UNWIND_NO_RULE && follow_frame_pointer(walk, request);
    return walk->is_guess;
}

pd_unwind_end pd_unwind(pd_symbols *symbols, const pd_unwind_request *request, size_t *count) {
    *count = 0;
    struct walk walk = {.architecture = architecture_for(request), .is_interrupted = true};
    if (!walk.architecture || !start_walk(&walk, request)) return PD_UNWIND_UNSUPPORTED;
    for (;;) {
        uint64_t address = walk.frame.registers[walk.architecture->pc];
        if (!walk.is_interrupted && address-- == 0) return PD_UNWIND_COMPLETE;
        if (*count == request->capacity) return PD_UNWIND_TOO_DEEP;
        request->frames[(*count)++] = (pd_unwound_frame){address, walk.is_guess};
        if (!step(symbols, &walk, request, address)) return walk.end;
    }
}

bool pd_returns_by_link_register(pd_symbols *symbols, pd_module_symbols *module, uint64_t position,
                                 uint64_t *link) {
    enum { ADDRESS_BITS = 48 };
    pd_unwind_end why;
    const pd_cfi_row *row = pd_row_at(symbols, module, position, PD_EM_AARCH64, &why);
    if (!row || row->return_column != PD_AARCH64_LR) return false;
    for (size_t i = 0; i < row->rule_count; i++)
        if (row->rules[i].column == PD_AARCH64_LR) return false;
    if (row->is_signed) *link &= (UINT64_C(1) << ADDRESS_BITS) - 1;
    return true;
}
