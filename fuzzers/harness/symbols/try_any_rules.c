/* A process whose modules have any call-frame rules, and samples with any registers and stacks.
 * Unwinding gives the frames that the plain unwinder gives, and ends for the same reason. */
#include "base/hash.h"
#include "harness/symbols/any_rules.h"
#include "harness/symbols/generators.h"

enum { FUNCTIONS = 6, FUNCTION_SIZE = 16, CIES = 3, SAMPLES = 24, STACK_WORDS = 96 };
enum { STUB_SIZE = 16, PLT_SIZE = 3 * STUB_SIZE, BEFORE_PUSH = 11, ENTRY_CODE_SIZE = 64 };
enum { TEXT_AT = PLT_SIZE + STUB_SIZE, TEXT_SIZE = FUNCTIONS * FUNCTION_SIZE };
enum { PROGRAM, LIBRARY, VDSO, ANONYMOUS, MISSING }; /* the mappings */

struct process {
    fuzz_case *c;
    const fuzz_processor *processor;
    const fuzz_elf *like; /* gives the word and the byte order */
    fuzz_mapping mappings[FUZZ_MAPPINGS];
};

/* .plt starts with the way to the resolver, and a stub on x86 pushes its index. All the other code
 * of stubs has the stack as the call left it. */
static void describe_stubs(const struct process *p, fuzz_site *sites) {
    bool is_x86 = p->processor->machine != EM_AARCH64;
    size_t pushed = is_x86 * p->like->word;
    fuzz_row *row = fuzz_zeros(p->c, sizeof *row);
    *row = (fuzz_row){.return_column = p->processor->return_column,
                      .cfa_column = p->processor->sp,
                      .cfa_offset = pushed};
    if (is_x86)
        row->rules[row->return_column] = (fuzz_rule){DW_CFA_offset, .number = 0 - (uint64_t)pushed};
    for (size_t i = is_x86 ? STUB_SIZE : 2 * STUB_SIZE; i < TEXT_AT; i++)
        if (i >= PLT_SIZE || !is_x86 || i % STUB_SIZE < BEFORE_PUSH) sites[i].row = row;
}

/* FDEs share CIEs, and come in any order. Returns whether .eh_frame has one that can be used. */
static bool put_functions(const struct process *p, const fuzz_cfi_section sections[2],
                          uint64_t text, fuzz_site *sites) {
    fuzz_case *c = p->c;
    fuzz_cie cies[CIES];
    const fuzz_cfi_program *states[CIES];
    for (size_t i = 0; i < CIES; i++)
        states[i] = fuzz_put_any_cie(&sections[FUZZ_ONE_IN(c, 3)], p->processor, &cies[i]);
    size_t order[FUNCTIONS];
    fuzz_shuffle(c, order, FUNCTIONS);
    bool has_eh_frame = false;
    for (size_t i = 0; i < FUNCTIONS; i++) {
        size_t n = FUZZ_BELOW(c, CIES), offset = order[i] * FUNCTION_SIZE;
        const fuzz_cfi_section *s = &sections[cies[n].is_debug_frame];
        size_t size = FUZZ_ONE_IN(c, 5) ? 0 : FUNCTION_SIZE - FUZZ_BELOW(c, 2);
        if (states[n]) fuzz_put_any_fde(s, states[n], text + offset, size, sites + offset);
        has_eh_frame |= states[n] && size && !s->is_debug_frame;
        /* An FDE counts for nothing if it has no code, or if its CIE cannot be used. */
        if (!states[n] || FUZZ_ONE_IN(c, 6))
            fuzz_put_fde(s, &cies[n], text + offset + 1, states[n] ? 0 : size,
                         fuzz_elf_buffer(s->elf));
        if (s->is_debug_frame && FUZZ_ONE_IN(c, 6)) tw_uint(s->out, 4, 0); /* padding */
    }
    tw_uint(sections[0].out, 4, 0);
    if (!cies[0].is_debug_frame) /* after the end of .eh_frame */
        fuzz_put_fde(&sections[0], &cies[0], text - 1, TEXT_SIZE, fuzz_elf_buffer(p->like));
    return has_eh_frame;
}

static void offer_module(const struct process *p, fuzz_mapping *mapping) {
    enum { ENTRY_IN_HEADER = 24 };
    fuzz_case *c = p->c;
    fuzz_elf *elf = fuzz_elf_like(p->like, ET_DYN, (pd_bytes){0});
    fuzz_elf_begin_segment(elf, PF_R | PF_X);
    const fuzz_section *plt = fuzz_elf_load_code(elf, ".plt", PLT_SIZE);
    fuzz_elf_load_code(elf, FUZZ_ONE_IN(c, 2) ? ".plt.got" : ".plt.sec", STUB_SIZE);
    uint64_t text = fuzz_elf_load_code(elf, ".text", TEXT_SIZE)->address;
    mapping->position = plt->offset;
    fuzz_elf_begin_segment(elf, PF_R);
    fuzz_cfi_section sections[2];
    for (size_t i = 0; i < TW_COUNT(sections); i++)
        sections[i] = (fuzz_cfi_section){elf, fuzz_elf_buffer(elf), fuzz_elf_next_address(elf), i};
    describe_stubs(p, mapping->sites);
    bool has_eh_frame = put_functions(p, sections, text, mapping->sites + TEXT_AT);
    fuzz_elf_load(elf, ".eh_frame", SHT_PROGBITS, sections[0].out);
    fuzz_elf_add(elf, ".debug_frame", SHT_PROGBITS, FUZZ_ELF_DEBUG, sections[1].out);

    /* The dynamic loader's entry code has no FDE, and no caller. */
    size_t entry = TEXT_AT + FUZZ_BELOW(c, 2 * (size_t)TEXT_SIZE);
    for (size_t i = entry; has_eh_frame && i < entry + ENTRY_CODE_SIZE && i < mapping->size; i++)
        mapping->sites[i].why = PD_UNWIND_COMPLETE;
    if (FUZZ_ONE_IN(c, 16)) {
        elf->machine = EM_RISCV;
        for (size_t i = 0; i < mapping->size; i++)
            mapping->sites[i] = (fuzz_site){NULL, PD_UNWIND_NO_FILE};
    }
    tw_buffer *file = fuzz_elf_write(elf, FUZZ_ELF_WHOLE);
    tw_set(file, ENTRY_IN_HEADER, elf->word, plt->address + entry);
    fuzz_offer(c, PD_FILE_ELF, (const char *)mapping->key.path.data, tw_view(file));
}

static void add_mappings(struct process *p) {
    const pd_module_key keys[FUZZ_MAPPINGS] = {
        [PROGRAM] = {.path = pd_string("/app")},
        [LIBRARY] = {.path = pd_string("/lib.so")},
        [VDSO] = {PD_MODULE_VDSO, .path = pd_string("[vdso]")},
        [ANONYMOUS] = {PD_MODULE_JIT, .path = pd_string("//anon"), .pid = 1},
        [MISSING] = {.path = pd_string("/missing.so")}};
    uint64_t base = FUZZ_PICK(p->c, 0x10000, p->like->word == 4 ? 0xf7000000 : UINT64_C(1) << 46);
    for (size_t i = 0; i < FUZZ_MAPPINGS; i++) {
        fuzz_mapping *m = &p->mappings[i];
        *m = (fuzz_mapping){keys[i], base + i * 0x1000, .size = TEXT_AT + TEXT_SIZE};
        m->sites = fuzz_zeros(p->c, m->size * sizeof *m->sites);
        for (size_t n = 0; n < m->size; n++)
            m->sites[n].why = i == VDSO || i == MISSING ? PD_UNWIND_NO_FILE : PD_UNWIND_NO_RULE;
        if (i == PROGRAM || i == LIBRARY) offer_module(p, m);
    }
}

static uint64_t any_code_address(const struct process *p, tw_choices *choices) {
    static const uint8_t mappings[] = {PROGRAM, PROGRAM, PROGRAM,  LIBRARY,
                                       LIBRARY, VDSO,    ANONYMOUS};
    const fuzz_mapping *m =
        &p->mappings[tw_one_in(choices, 32) ? MISSING : TW_ANY(choices, mappings)];
    if (m->key.kind == PD_MODULE_VDSO) return m->start + 4 * tw_below(choices, 5);
    size_t first = tw_one_in(choices, 4) ? 0 : TEXT_AT;
    return m->start + first + tw_below(choices, m->size + 1 - first);
}

/* An address of code, which may be signed; an address in the stack near `near`; or 0. */
static uint64_t any_word(const struct process *p, tw_choices *choices, uint64_t near) {
    size_t kind = tw_below(choices, 32);
    if (kind >= 12) return any_code_address(p, choices);
    if (kind >= 3) return near + p->like->word * tw_below(choices, 8) - p->like->word;
    if (kind == 2) return near + tw_below(choices, 16);
    return kind ? any_code_address(p, choices) | UINT64_C(1) << (38 + tw_below(choices, 18)) : 0;
}

static uint64_t any_stack_start(const struct process *p, tw_choices *choices) {
    static const uint64_t starts[] = {UINT64_C(0x7ffd12340000), UINT64_C(0x7f12340000), 0x1000,
                                      UINT64_C(0xfffffffe0000), 0 - (uint64_t)0x100};
    return TW_ANY(choices, starts) & (p->like->word == 4 ? UINT32_MAX : UINT64_MAX);
}

static fuzz_thread any_thread(const struct process *p, tw_choices *choices, uint64_t mask,
                              uint64_t sp, const tw_buffer *stack) {
    const fuzz_processor *processor = p->processor;
    fuzz_thread t = {processor, p->like->word, .stack_start = sp, .stack = stack};
    for (size_t number = 0; number < FUZZ_COLUMNS; number++) {
        size_t column = fuzz_column_of(processor, number);
        if (column == FUZZ_COLUMNS || !(mask >> number & 1)) continue;
        t.values[column] = any_word(p, choices, sp) & (t.word == 4 ? UINT32_MAX : UINT64_MAX);
        t.known |= UINT64_C(1) << column;
    }
    if (!tw_one_in(choices, 16)) t.values[processor->pc] = any_code_address(p, choices);
    if (tw_one_in(choices, 2)) t.values[processor->fp] = sp + t.word * tw_below(choices, 6);
    t.values[processor->sp] = sp;
    return t;
}

struct modules {
    const struct process *process;
    pd_module_symbols *symbols[FUZZ_MAPPINGS];
};

static pd_module_symbols *locate(void *context, uint64_t address, uint64_t *position) {
    const struct modules *modules = context;
    const fuzz_mapping *m = fuzz_mapping_at(modules->process->mappings, address);
    if (!m) return NULL;
    *position = m->position + (address - m->start);
    return modules->symbols[m - modules->process->mappings];
}

static void require_walk(const fuzz_walk *found, const fuzz_walk *expected) {
    for (size_t i = 0; i < tw_least(found->count, expected->count); i++)
        REQUIRE(found->frames[i].address == expected->frames[i].address &&
                    found->frames[i].is_guess == expected->frames[i].is_guess,
                "rules lead to the frame that they say");
    REQUIRE(found->count >= expected->count, "rules are followed as far as they go");
    REQUIRE(expected->end == PD_UNWIND_END_COUNT ||
                (found->count == expected->count && found->end == expected->end),
            "unwinding stops where the rules do, and says why");
}

static void require_link(fuzz_lookup *l, struct modules *modules, const fuzz_thread *t) {
    enum { ADDRESS_BITS = 48 };
    uint64_t pc = t->values[t->processor->pc], position = 0, link = UINT64_MAX;
    const fuzz_mapping *m = fuzz_mapping_at(modules->process->mappings, pc);
    if (!m || t->processor->machine != EM_AARCH64) return;
    const fuzz_row *row = m->sites[pc - m->start].row;
    bool is_leaf = row && !row->is_malformed && row->return_column == FUZZ_LR &&
                   row->rules[FUZZ_LR].op == DW_CFA_nop;
    pd_module_symbols *module = locate(modules, pc, &position);
    REQUIRE(pd_returns_by_link_register(l->symbols, module, position, &link) == is_leaf,
            "a leaf is known by its rules");
    REQUIRE(link == UINT64_MAX >> (is_leaf && row->is_signed ? 64 - ADDRESS_BITS : 0),
            "a link register loses only its signature");
}

/* With the usual registers, a sample tells its own architecture. */
static void try_sample(fuzz_lookup *l, struct modules *modules, tw_choices *choices, uint64_t sp,
                       const tw_buffer *stack) {
    static const char *const names[][2] = {
        {"x86_64", "x86_64"}, {"x86_64", "i686"}, {"aarch64", "arm64"}};
    const struct process *p = modules->process;
    uint64_t mask = p->processor->mask | tw_below(choices, 2) * p->processor->optional_mask;
    const char *name = names[p->processor - fuzz_processors][sp / p->like->word % 2];
    pd_architecture architecture = pd_architecture_of(&(pd_recording){.arch = pd_string(name)});
    if (tw_one_in(choices, 3))
        mask ^= UINT64_C(1) << tw_below(choices, FUZZ_COLUMNS + 1);
    else if (tw_one_in(choices, 2))
        architecture = PD_ARCHITECTURE_UNKNOWN;
    fuzz_thread t = any_thread(p, choices, mask, sp, stack);
    pd_registers registers = fuzz_record_registers(p->like, p->processor, mask, t.values);
    uint8_t *bytes = tw_resize(NULL, stack->size); /* so that a sanitizer knows where it ends */
    if (stack->size) memcpy(bytes, stack->data, stack->size);
    fuzz_walk found;
    pd_unwind_request request = {architecture, &registers,   {bytes, stack->size}, locate,
                                 modules,      found.frames, FUZZ_LONGEST_WALK};
    found.end = pd_unwind(l->symbols, &request, &found.count);
    free(bytes);
    for (size_t i = 0; i < found.count; i++)
        l->digest = pd_hash_pair(l->digest, found.frames[i].address, found.end);
    if (fuzz_condition_of(l) != FUZZ_SOUND) return;
    fuzz_walk expected = fuzz_unwind(t, p->mappings);
    require_walk(&found, &expected);
    require_link(l, modules, &t);
}

/* Each sample has another part of one stack. */
static void try_samples(fuzz_lookup *l, struct modules *modules, tw_choices choices, uint64_t start,
                        const tw_buffer *whole) {
    size_t word = modules->process->like->word;
    for (size_t i = 0; i < SAMPLES; i++) {
        tw_buffer stack = *whole;
        stack.data += i * word;
        stack.size -= i * word;
        if (tw_one_in(&choices, 4)) stack.size = tw_below(&choices, 16) * word / 2;
        try_sample(l, modules, &choices, start + i * word, &stack);
    }
}

static void ask(fuzz_lookup *l, const void *model) {
    const struct process *p = model;
    struct modules modules = {.process = p};
    for (size_t i = 0; i < FUZZ_MAPPINGS; i++)
        modules.symbols[i] = fuzz_module(l, p->mappings[i].key);
    tw_choices choices = {.state = l->choices.state}; /* no script is long enough for all this */
    size_t word = p->like->word;
    uint64_t start = any_stack_start(p, &choices);
    tw_buffer *whole = fuzz_elf_buffer(p->like);
    while (whole->size < STACK_WORDS * word)
        tw_uint(whole, word, any_word(p, &choices, start + whole->size));
    try_samples(l, &modules, choices, start, whole);
    if (fuzz_condition_of(l) != FUZZ_SOUND || !tw_one_in(&l->choices, 4)) return;
    uint64_t held = l->cx->budget.held;
    try_samples(l, &modules, choices, start, whole);
    REQUIRE(l->cx->budget.held == held, "the rules for a position are worked out once");
}

void fuzz_try_any_rules(fuzz_case *c) {
    if (c->condition == FUZZ_LOSSY) c->condition = FUZZ_SOUND; /* no file is cut here */
    struct process p = {c, .processor = &FUZZ_ANY(c, fuzz_processors)};
    p.like = fuzz_elf_new(c, ET_DYN, p.processor->machine, (pd_bytes){0});
    add_mappings(&p);
    fuzz_ask(c, ask, &p);
}
