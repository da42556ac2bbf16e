/* A stack of x86-64, i386 or aarch64, and the call-frame information for it. Unwinding gives the
 * stack's frames, and ends for the right reason. */
#include "base/hash.h"
#include "harness/symbols/call_frames.h"
#include "harness/symbols/compress.h"
#include "harness/symbols/generators.h"
#include "symbols/unwind/unwind.h"

enum { MOST_FRAMES = 7, FUNCTION_SIZE = 32, FRAME_WORDS = 12, FILLER = 0xbb };
/* A lazy stub on x86 has pushed its index by byte 11. */
enum { PLT_HEADER = 32, STUB_SIZE = 16, BEFORE_PUSH = 11 };
enum { CODE_MAP = 0x10000000, VDSO_MAP = 0x20000000, MAP_SIZE = 1 << 20 };

typedef enum frame_kind {
    WITH_RULES,
    WITH_FRAME_POINTER, /* and no rules */
    SIGNAL_RETURN,      /* its caller was interrupted */
    IN_STUB,
    IN_VDSO /* of aarch64: a leaf, or the return from a signal handler */
} frame_kind;

struct frame {
    frame_kind kind;
    uint64_t address; /* as the unwinder gives it */
    bool has_record;  /* its frame pointer leads to its caller's, and to its return address */
    uint64_t cfa;
};

struct stack {
    fuzz_case *c;
    fuzz_elf *elf;
    const fuzz_processor *processor;
    const fuzz_section *text, *stubs;
    fuzz_cfi_section sections[2];
    struct frame frames[MOST_FRAMES + 1];
    size_t count;
    fuzz_registers first, now;
    uint64_t start; /* of the stack's bytes */
    tw_buffer *bytes;
    pd_unwind_end end;
};

static bool is_aarch64(const struct stack *s) {
    return s->processor->machine == EM_AARCH64;
}

static bool is_interrupted(const struct stack *s, size_t number) {
    frame_kind callee = number ? s->frames[number - 1].kind : SIGNAL_RETURN;
    return callee == SIGNAL_RETURN || (callee == IN_VDSO && number > 1);
}

/* On aarch64, a frame without rules does not say how large it is. */
static bool lacks_sp(const struct stack *s, size_t number) {
    return is_aarch64(s) && number && !is_interrupted(s, number) &&
           (s->frames[number - 1].kind == WITH_FRAME_POINTER ||
            s->frames[number - 1].kind == IN_VDSO);
}

static frame_kind draw_kind(struct stack *s, size_t number) {
    frame_kind kind = FUZZ_ONE_IN(s->c, 2) ? WITH_RULES : FUZZ_BELOW(s->c, IN_VDSO + 1);
    bool is_special = kind != WITH_RULES && kind != WITH_FRAME_POINTER;
    if (number + 1 == s->count || (kind == IN_STUB && number) ||
        (kind == IN_VDSO && (!is_aarch64(s) || (number && is_interrupted(s, number)))) ||
        (is_special && lacks_sp(s, number)))
        return WITH_RULES;
    return kind;
}

static void draw_frames(struct stack *s) {
    s->count = 1 + FUZZ_BELOW(s->c, MOST_FRAMES);
    size_t order[MOST_FRAMES];
    fuzz_shuffle(s->c, order, s->count);
    for (size_t i = 0; i < s->count; i++) {
        struct frame *f = &s->frames[i];
        f->kind = draw_kind(s, i);
        f->has_record = f->kind == WITH_FRAME_POINTER || lacks_sp(s, i);
        uint64_t offset = FUZZ_PICK(s->c, 0, FUNCTION_SIZE - 1, FUZZ_BELOW(s->c, FUNCTION_SIZE));
        f->address =
            f->kind == IN_VDSO ? VDSO_MAP + 0x100
            : f->kind == IN_STUB
                ? CODE_MAP + s->stubs->offset + PLT_HEADER + fuzz_swept(s->c, BEFORE_PUSH - 1)
                : CODE_MAP + s->text->offset + order[i] * FUNCTION_SIZE + offset;
    }
}

static void set(fuzz_registers *registers, size_t column, uint64_t value) {
    registers->values[column] = value;
    registers->known |= UINT64_C(1) << column;
}

static uint64_t any_value(struct stack *s) {
    return s->start - 512 + 8 * FUZZ_BELOW(s->c, 256);
}

static void store(struct stack *s, uint64_t address, uint64_t value) {
    tw_set(s->bytes, address - s->start, s->elf->word, value);
}

/* A frame's record lies two words up. The words above it are for other saved registers. */
static uint64_t record_of(const struct stack *s, uint64_t sp) {
    return sp + 2 * s->elf->word;
}

static uint64_t return_address(const struct stack *s, size_t number) {
    if (number + 1 < s->count)
        return s->frames[number + 1].address + !is_interrupted(s, number + 1);
    return s->end == PD_UNWIND_UNMAPPED ? s->frames[number + 1].address + 1 : 0;
}

static uint64_t callers_fp(struct stack *s, size_t number) {
    const struct frame *f = &s->frames[number];
    return f[1].has_record ? record_of(s, f->cfa) : any_value(s);
}

static size_t any_known_column(struct stack *s, const fuzz_registers *registers) {
    for (size_t tries = 0; tries < 8; tries++) {
        size_t column = FUZZ_BELOW(s->c, s->processor->general_count);
        if (registers->known >> column & 1) return column;
    }
    return s->processor->sp;
}

/* Gives a few of the caller's registers other values. Its own rules then depend on them. */
static void put_register_rules(struct stack *s, const fuzz_rules *r, fuzz_registers *caller) {
    const fuzz_processor *p = s->processor;
    size_t order[FUZZ_COLUMNS], count = FUZZ_BELOW(s->c, 7);
    fuzz_shuffle(s->c, order, p->general_count);
    for (size_t i = 0; i < count; i++) {
        size_t column = order[i], from = any_known_column(s, &s->now);
        uint64_t value = any_value(s), address = r->cfa - (2 + i) * s->elf->word;
        if (column == p->sp || column == p->fp) continue;
        switch (FUZZ_BELOW(s->c, r->are_plain ? 1 : 5)) {
        case 1: fuzz_put_value_rule(r, column, value); break;
        case 2:
            value = s->now.values[from];
            fuzz_put_copy_rule(r, column, from);
            break;
        case 3:
            fuzz_put_undefined_rule(r, column);
            caller->known &= ~(UINT64_C(1) << column);
            continue;
        default: store(s, address, value), fuzz_put_saved_rule(r, column, address);
        }
        set(caller, column, value);
    }
}

static void put_return_rule(struct stack *s, const fuzz_rules *r, size_t number) {
    size_t column = s->processor->return_column;
    uint64_t value = return_address(s, number), address = r->cfa - s->elf->word;
    if (!value && FUZZ_ONE_IN(s->c, 2)) {
        fuzz_put_undefined_rule(r, column);
        return;
    }
    if (is_aarch64(s) && value && FUZZ_ONE_IN(s->c, 3)) {
        tw_uint(r->out, 1, DW_CFA_AARCH64_negate_ra_state);
        value |= UINT64_C(0x5a) << 48;
    }
    if (is_aarch64(s) && !number && FUZZ_ONE_IN(s->c, 2)) {
        set(&s->first, column, value); /* a leaf */
    } else if (!r->are_plain && FUZZ_ONE_IN(s->c, 4)) {
        fuzz_put_value_rule(r, column, value);
    } else {
        store(s, address, value);
        fuzz_put_saved_rule(r, column, address);
    }
}

/* The rules are in the FDE, or all in its CIE. */
static void put_entries(struct stack *s, const fuzz_cfi_section *section, fuzz_cie *cie,
                        fuzz_rules *r, const struct frame *f) {
    uint64_t within = f->address - CODE_MAP - s->text->offset, offset = within % FUNCTION_SIZE;
    uint64_t start = s->text->address + within - offset;
    tw_buffer *nothing = fuzz_elf_buffer(s->elf);
    bool are_initial = FUZZ_ONE_IN(s->c, 4);
    fuzz_put_cie(section, cie, are_initial ? r->out : nothing);
    if (are_initial) r->out = nothing;
    /* Linkers leave the FDE of discarded code at address 0. */
    if (!cie->encoding && FUZZ_ONE_IN(s->c, 4)) fuzz_put_fde(section, cie, 0, start + 1, nothing);
    fuzz_put_fde(section, cie, start, FUNCTION_SIZE, fuzz_make_fde_program(r, start, offset));
}

static void leave_by_rules(struct stack *s, size_t number, fuzz_registers *caller) {
    const fuzz_processor *p = s->processor;
    const struct frame *f = &s->frames[number];
    const fuzz_cfi_section *section = &s->sections[FUZZ_ONE_IN(s->c, 3)];
    fuzz_cie cie = fuzz_draw_cie(section, p->return_column, f->kind == SIGNAL_RETURN);
    fuzz_rules r = {s->c,
                    &cie,
                    &s->now,
                    f->cfa,
                    fuzz_elf_buffer(s->elf),
                    .are_plain = lacks_sp(s, number) || FUZZ_ONE_IN(s->c, 3)};
    fuzz_put_cfa_rule(&r, lacks_sp(s, number)    ? FUZZ_PICK(s->c, p->sp, p->fp)
                          : FUZZ_ONE_IN(s->c, 4) ? p->sp
                                                 : any_known_column(s, &s->now));
    uint64_t record = record_of(s, s->now.values[p->sp]);
    set(caller, p->fp, callers_fp(s, number));
    store(s, record, caller->values[p->fp]);
    fuzz_put_saved_rule(&r, p->fp, record);
    put_register_rules(s, &r, caller);
    put_return_rule(s, &r, number);
    put_entries(s, section, &cie, &r, f);
}

/* The kernel has saved all registers of the interrupted code on the stack. */
static void leave_signal_trampoline(struct stack *s, size_t number, fuzz_registers *caller) {
    for (size_t column = 0; column < FUZZ_LR; column++) set(caller, column, any_value(s));
    set(caller, s->processor->fp, callers_fp(s, number));
    caller->values[FUZZ_COLUMNS - 1] = return_address(s, number);
    for (size_t column = 0; column < FUZZ_COLUMNS; column++)
        store(s, s->now.values[s->processor->sp] + 8 * (FUZZ_SIGNAL_WORDS + column),
              caller->values[column]);
}

static size_t words_in_frame(const struct stack *s, size_t number) {
    switch (s->frames[number].kind) {
    case IN_STUB: return !is_aarch64(s);
    case IN_VDSO: return number ? FUZZ_SIGNAL_WORDS + FUZZ_COLUMNS : 2;
    case WITH_FRAME_POINTER: return is_aarch64(s) ? 6 : 4;
    default: return FRAME_WORDS;
    }
}

static void leave_frame(struct stack *s, size_t number) {
    const fuzz_processor *p = s->processor;
    struct frame *f = &s->frames[number];
    uint64_t sp = s->now.values[p->sp], record = record_of(s, sp);
    f->cfa = sp + words_in_frame(s, number) * s->elf->word;
    tw_fill(s->bytes, FILLER, f->cfa - sp);
    fuzz_registers caller = s->now;
    set(&caller, p->sp, f->cfa);
    if (f->kind == WITH_FRAME_POINTER) {
        set(&caller, p->fp, callers_fp(s, number));
        store(s, record, caller.values[p->fp]);
        store(s, record + s->elf->word, return_address(s, number));
    } else if (f->kind == IN_VDSO && number) {
        leave_signal_trampoline(s, number, &caller);
    } else if (f->kind == IN_VDSO || f->kind == IN_STUB) {
        set(&caller, p->fp, callers_fp(s, number));
        set(&s->first, p->fp, caller.values[p->fp]);
        if (is_aarch64(s)) set(&s->first, FUZZ_LR, return_address(s, number));
        if (!is_aarch64(s)) store(s, sp, return_address(s, number));
    } else {
        leave_by_rules(s, number, &caller);
    }
    s->now = caller;
}

static void build_stack(struct stack *s) {
    const fuzz_processor *p = s->processor;
    s->start = s->elf->word == 8 ? UINT64_C(0x7ffd12340000) : 0xffe00000;
    s->end = FUZZ_PICK(s->c, PD_UNWIND_COMPLETE, PD_UNWIND_COMPLETE, PD_UNWIND_UNMAPPED);
    draw_frames(s);
    s->frames[s->count].address = 0x500;
    for (size_t column = 0; column < p->general_count; column++)
        set(&s->first, column, any_value(s));
    set(&s->first, p->sp, s->start);
    if (s->frames[0].has_record) set(&s->first, p->fp, record_of(s, s->start));
    s->first.sp = p->sp;
    s->first.word_at_sp = UINT64_C(0x0101010101010101) * FILLER >> (64 - 8 * s->elf->word);
    s->now = s->first;
    for (size_t i = 0; i < s->count; i++) leave_frame(s, i);
    set(&s->first, p->pc, s->frames[0].address);
}

static pd_module_symbols *locate(void *context, uint64_t address, uint64_t *position) {
    pd_module_symbols **modules = context;
    *position = address % MAP_SIZE;
    return address - *position == CODE_MAP   ? modules[0]
           : address - *position == VDSO_MAP ? modules[1]
                                             : NULL;
}

/* Once rules are lost, the unwinder may guess, and says so. */
static void require_frames(fuzz_lookup *l, const struct stack *s, const pd_unwind_request *request,
                           size_t count, pd_unwind_end end) {
    size_t expected = s->count + (s->end == PD_UNWIND_UNMAPPED);
    for (size_t i = 0; i < count; i++) {
        pd_unwound_frame frame = request->frames[i];
        bool is_guess = i && s->frames[i - 1].kind == WITH_FRAME_POINTER;
        if (frame.is_guess && !is_guess && l->condition == FUZZ_LOSSY) return;
        REQUIRE(i < expected && frame.address == s->frames[i].address,
                "a stack has its own frames");
        REQUIRE(frame.is_guess == is_guess, "a frame that its frame pointer gave is marked");
    }
    if (l->condition != FUZZ_SOUND) return;
    if (request->stack.size < s->bytes->size && (end != s->end || count < expected)) {
        const struct frame *last = &s->frames[count - 1];
        REQUIRE(end == PD_UNWIND_TOO_DEEP || last->cfa > s->start + request->stack.size,
                "a frame that was recorded whole is unwound");
        REQUIRE(end == PD_UNWIND_TOO_DEEP || end == PD_UNWIND_STACK_CUT ||
                    (end == PD_UNWIND_NO_RULE && last->kind == WITH_FRAME_POINTER),
                "a stack that goes on beyond its bytes is called cut");
        return;
    }
    REQUIRE(count == tw_least(expected, request->capacity), "every frame is unwound");
    REQUIRE(end == (count < expected ? PD_UNWIND_TOO_DEEP : s->end),
            "a stack ends for the right reason");
}

/* A leaf on aarch64 is one that has put its return address in the link register. */
static void require_link(fuzz_lookup *l, const struct stack *s, pd_module_symbols *module) {
    const struct frame *first = &s->frames[0];
    if (fuzz_condition_of(l) != FUZZ_SOUND || !is_aarch64(s) || first->kind == IN_VDSO) return;
    uint64_t link = s->first.values[FUZZ_LR];
    bool is_leaf =
        pd_returns_by_link_register(l->symbols, module, first->address - CODE_MAP, &link);
    REQUIRE(is_leaf == (s->first.known >> FUZZ_LR & 1), "a leaf is known by its rules");
    REQUIRE(!is_leaf || link == return_address(s, 0), "a link register loses only its signature");
}

/* The first time with all the stack. Later times find the rows in the cache. */
static void ask(fuzz_lookup *l, const void *model) {
    const struct stack *s = model;
    pd_module_symbols *modules[] = {
        fuzz_module(l, (pd_module_key){.path = pd_string("/app")}),
        fuzz_module(l, (pd_module_key){PD_MODULE_VDSO, .path = pd_string("[vdso]")})};
    require_link(l, s, modules[0]);
    pd_registers registers =
        fuzz_record_registers(s->elf, s->processor, s->processor->mask, s->first.values);
    pd_architecture architecture = is_aarch64(s) ? PD_ARCHITECTURE_AARCH64 : PD_ARCHITECTURE_X86_64;
    for (size_t round = 0; round < 4; round++) {
        size_t size = round < 2 ? s->bytes->size : tw_below(&l->choices, s->bytes->size);
        size_t capacity = round == 1 ? 1 + tw_below(&l->choices, s->count + 1) : 2 * MOST_FRAMES;
        uint8_t *stack = tw_resize(NULL, size); /* so that a sanitizer knows where each ends */
        pd_unwound_frame *frames = tw_resize(NULL, capacity * sizeof *frames);
        memcpy(stack, s->bytes->data, size);
        pd_unwind_request request = {round % 2 ? PD_ARCHITECTURE_UNKNOWN : architecture,
                                     &registers,
                                     {stack, size},
                                     locate,
                                     modules,
                                     frames,
                                     capacity};
        size_t count;
        pd_unwind_end end = pd_unwind(l->symbols, &request, &count);
        REQUIRE(count && count <= capacity, "a stack has its first frame");
        for (size_t i = 0; i < count; i++)
            l->digest = pd_hash_pair(l->digest, frames[i].address, end);
        if (fuzz_condition_of(l) != FUZZ_DAMAGED) require_frames(l, s, &request, count, end);
        free(frames);
        free(stack);
    }
}

/* .debug_frame may be in the file, in its debug file or in MiniDebugInfo. A file that needs none
 * of those may lack its section headers, and .eh_frame_hdr then leads to .eh_frame. */
static void offer_files(struct stack *s) {
    enum { RELATIVE_4_BYTES = 0x1b, OMITTED = 0xff };
    fuzz_case *c = s->c;
    fuzz_elf *elf = s->elf;
    tw_buffer *debug_frame = s->sections[1].out, *header = fuzz_elf_buffer(elf);
    bool needs_sections = debug_frame->size || s->frames[0].kind == IN_STUB;
    tw_uint(s->sections[0].out, 4, 0);
    uint64_t eh_frame = fuzz_elf_load(elf, ".eh_frame", SHT_PROGBITS, s->sections[0].out)->address;
    TW_PUT(header, "11114", 1, RELATIVE_4_BYTES, OMITTED, OMITTED,
           eh_frame - fuzz_elf_next_address(elf) - 4);
    fuzz_elf_point_at(elf, PT_GNU_EH_FRAME,
                      fuzz_elf_load(elf, ".eh_frame_hdr", SHT_PROGBITS, header));
    fuzz_elf_add(elf, ".debug_frame", SHT_PROGBITS, FUZZ_ELF_DEBUG, debug_frame);
    unsigned parts = needs_sections || FUZZ_ONE_IN(c, 2) ? FUZZ_ELF_WHOLE : FUZZ_ELF_CODE;
    if (FUZZ_ONE_IN(c, 6)) {
        fuzz_offer_with_debug_file(elf, "/app", FUZZ_ELF_STRIPPED);
        return;
    }
    if (FUZZ_ONE_IN(c, 8)) {
        fuzz_elf_add(elf, ".gnu_debugdata", SHT_PROGBITS, FUZZ_ELF_CODE,
                     fuzz_compress(c, fuzz_elf_write(elf, FUZZ_ELF_DEBUG_FILE), FUZZ_XZ));
        parts = FUZZ_ELF_STRIPPED;
    }
    tw_buffer *file = fuzz_elf_write(elf, parts);
    fuzz_maybe_cut(c, file);
    fuzz_offer(c, PD_FILE_ELF, "/app", tw_view(file));
}

void fuzz_try_call_frames(fuzz_case *c) {
    struct stack s = {c, .processor = &FUZZ_ANY(c, fuzz_processors)};
    s.elf = fuzz_elf_new(c, ET_DYN, s.processor->machine, fuzz_any_build_id(c));
    s.bytes = fuzz_elf_buffer(s.elf);
    fuzz_elf_begin_segment(s.elf, PF_R | PF_X);
    s.stubs =
        fuzz_elf_load_code(s.elf, FUZZ_ONE_IN(c, 2) ? ".plt" : ".plt.sec", PLT_HEADER + STUB_SIZE);
    s.text = fuzz_elf_load_code(s.elf, ".text", (size_t)MOST_FRAMES * FUNCTION_SIZE);
    fuzz_elf_begin_segment(s.elf, PF_R);
    for (size_t i = 0; i < TW_COUNT(s.sections); i++)
        s.sections[i] =
            (fuzz_cfi_section){s.elf, fuzz_elf_buffer(s.elf), fuzz_elf_next_address(s.elf), i == 1};
    build_stack(&s);
    offer_files(&s);
    fuzz_maybe_damage(c, s.bytes, 4);
    fuzz_ask(c, ask, &s);
}
