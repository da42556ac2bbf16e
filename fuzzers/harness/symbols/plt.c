/* PLT stubs, in the shapes that linkers give them, and the relocations of their slots. */
#include "harness/symbols/program.h"

struct plt {
    fuzz_program *p;
    fuzz_case *c;
    size_t count;
    uint64_t got;
    fuzz_symbol targets[FUZZ_MOST_STUBS];
    size_t relocation_of[FUZZ_MOST_STUBS]; /* its index, by the number of its slot */
    tw_buffer *code;
};

fuzz_symbol fuzz_import(fuzz_case *c, size_t number) {
    if (number == 1) return (fuzz_symbol){"n::g", .mangled_name = "_ZN1n1gEv"};
    const char *name = fuzz_text(c, "import%zu", number);
    return (fuzz_symbol){name, .mangled_name = number == 2 ? "import2@@VERSION_1" : name};
}

static uint64_t slot_of(const struct plt *plt, size_t number) {
    return plt->got + number * plt->p->elf->word;
}

static uint64_t here(const struct plt *plt) {
    return fuzz_elf_next_address(plt->p->elf) + plt->code->size;
}

static const char *stub_name(fuzz_case *c, const char *target) {
    return fuzz_text(c, "%.*s@plt", (int)strcspn(target, "@"), target);
}

/* The stub starts at the end of the code so far. */
static void expect_stub(struct plt *plt, size_t number, size_t size) {
    fuzz_program *p = plt->p;
    fuzz_symbol target = plt->targets[number];
    const char *mangled = target.mangled_name ? target.mangled_name : target.name;
    p->stubs[p->stub_count++] = (struct fuzz_stub){
        {stub_name(plt->c, target.name), stub_name(plt->c, mangled), here(plt), size},
        here(plt) - p->elf->bias};
}

/* Adds code that is no stub, or whose slot has no relocation. */
static void put_nameless(struct plt *plt, pd_bytes start, size_t size) {
    fuzz_program *p = plt->p;
    p->stubs[p->stub_count++] = (struct fuzz_stub){{.size = size}, here(plt) - p->elf->bias};
    tw_append(plt->code, start.data, start.size);
    tw_fill(plt->code, 0x90, size - start.size);
}

static void end_section(struct plt *plt, const char *name) {
    fuzz_elf_load(plt->p->elf, name, SHT_PROGBITS, plt->code);
    plt->code = fuzz_buffer(plt->c, false);
}

/* A slot of an indirect function has no symbol. Its addend is the address of the resolver. */
static void add_relocations(struct plt *plt, const char *name, bool may_be_indirect) {
    const fuzz_program *p = plt->p;
    bool has_addends = strstr(name, ".rela");
    tw_buffer *out = fuzz_elf_buffer(p->elf);
    size_t order[FUZZ_MOST_STUBS];
    fuzz_shuffle(plt->c, order, plt->count);
    for (size_t i = 0; i < plt->count; i++) {
        size_t number = order[i];
        uint64_t resolver = p->symbols[FUZZ_BELOW(plt->c, p->symbol_count)].symbol.start;
        const fuzz_symbol *named = fuzz_symbol_at(p, FUZZ_ALL, resolver);
        bool is_indirect = may_be_indirect && has_addends && FUZZ_ONE_IN(plt->c, 4) && named &&
                           named->start == resolver && !named->mangled_name &&
                           named == fuzz_symbol_at(p, FUZZ_EXPORTED, resolver);
        if (is_indirect) plt->targets[number] = *named;
        plt->relocation_of[number] = i;
        fuzz_elf_put_relocation(p->elf, out, slot_of(plt, number), is_indirect ? 0 : 1 + number,
                                R_X86_64_JUMP_SLOT, has_addends ? &resolver : NULL);
    }
    fuzz_elf_add(p->elf, name, has_addends ? SHT_RELA : SHT_REL, FUZZ_ELF_CODE, out);
}

static void put_x86_jump(struct plt *plt, size_t number) {
    tw_append(plt->code, "\xff\x25", 2);
    tw_uint(plt->code, 4, slot_of(plt, number) - (here(plt) + 4));
}

typedef enum x86_shape { LAZY, LAZY_WITH_ENDBR, SECOND, MOLD, DIRECT } x86_shape;

static void put_x86_stubs(struct plt *plt, x86_shape shape) {
    size_t order[FUZZ_MOST_STUBS], size = shape == DIRECT ? 8 : 16;
    fuzz_shuffle(plt->c, order, plt->count);
    for (size_t i = 0; i < plt->count; i++) {
        size_t number = order[i], start = plt->code->size;
        expect_stub(plt, number, size);
        if (shape != LAZY && shape != DIRECT) tw_append(plt->code, "\xf3\x0f\x1e\xfa", 4);
        if (shape == MOLD) TW_PUT(plt->code, "114", 0x41, 0xbb, number);
        if (shape == SECOND && number % 2) tw_uint(plt->code, 1, 0xf2);
        if (shape != LAZY_WITH_ENDBR) put_x86_jump(plt, number);
        if (shape == LAZY || shape == LAZY_WITH_ENDBR)
            TW_PUT(plt->code, "14", 0x68,
                   fuzz_maybe_wrong(plt->c, plt->relocation_of[number], plt->count + 1));
        tw_fill(plt->code, 0x90, start + size - plt->code->size);
    }
}

/* It pushes the index after the last, or has a slot's distance with no jump in front. */
static void put_x86_stray(struct plt *plt) {
    tw_buffer *stray = fuzz_buffer(plt->c, false);
    if (FUZZ_ONE_IN(plt->c, 2))
        TW_PUT(stray, "414", 0xfa1e0ff3, 0x68, plt->count);
    else
        tw_uint(stray, 4, slot_of(plt, 0) - (here(plt) + 4));
    put_nameless(plt, tw_view(stray), 16);
}

static void load_x86_64(struct plt *plt) {
    x86_shape shape = FUZZ_PICK(plt->c, LAZY, LAZY_WITH_ENDBR, MOLD, DIRECT);
    add_relocations(plt, shape == DIRECT ? ".rela.dyn" : ".rela.plt", shape != DIRECT);
    if (shape != DIRECT) put_nameless(plt, TW_BYTES(""), 16);
    put_x86_stubs(plt, shape);
    if (FUZZ_ONE_IN(plt->c, 2)) put_x86_stray(plt);
    end_section(plt, shape == DIRECT ? ".plt.got" : ".plt");
    if (shape != LAZY_WITH_ENDBR) return;
    put_x86_stubs(plt, SECOND);
    end_section(plt, ".plt.sec");
}

static void load_aarch64(struct plt *plt) {
    static const uint32_t bti = 0xd503245f, adrp = 0x90000010, ldr = 0xf9400211, add = 0x91000210,
                          branch = 0xd61f0220, nop = 0xd503201f;
    bool has_landing_pads = FUZZ_ONE_IN(plt->c, 2);
    add_relocations(plt, ".rela.plt", true);
    put_nameless(plt, TW_BYTES(""), 32);
    /* A stub counts in pages from its own, so some must lie across the end of a page. */
    size_t before_page = 4 * fuzz_swept(plt->c, 4);
    if (FUZZ_ONE_IN(plt->c, 2)) tw_fill(plt->code, 0, (0 - here(plt) - before_page) % 4096);
    for (size_t number = plt->count; number--;) {
        expect_stub(plt, number, has_landing_pads ? 20 : 16);
        if (has_landing_pads) tw_uint(plt->code, 4, bti);
        uint64_t slot = slot_of(plt, number), pages = (slot >> 12) - (here(plt) >> 12);
        TW_PUT(plt->code, "4444", adrp | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5,
               ldr | (slot & 0xfff) / 8 << 10, add | (slot & 0xfff) << 10, branch);
        if (has_landing_pads) tw_uint(plt->code, 4, nop);
    }
    end_section(plt, FUZZ_ONE_IN(plt->c, 4) ? ".iplt" : ".plt");
}

/* On other processors the stubs are in the order of their slots, if the size of the section
 * bears that out. */
static void load_in_order(struct plt *plt, size_t header_size, size_t stub_size) {
    add_relocations(plt, FUZZ_ONE_IN(plt->c, 2) ? ".rel.plt" : ".rela.plt", true);
    bool fits = !FUZZ_ONE_IN(plt->c, 6);
    put_nameless(plt, TW_BYTES(""), fits ? header_size : header_size + FUZZ_PICK(plt->c, 4, -4ull));
    for (size_t number = 0; number < plt->count; number++) {
        expect_stub(plt, number, stub_size);
        if (!fits) plt->p->stubs[plt->p->stub_count - 1].symbol.name = NULL;
        tw_fill(plt->code, 0xcc, stub_size);
    }
    end_section(plt, ".plt");
}

void fuzz_load_plt(fuzz_program *p) {
    fuzz_case *c = p->c;
    struct plt plt = {p, c, fuzz_swept(c, FUZZ_MOST_STUBS), .code = fuzz_buffer(c, false)};
    for (size_t i = 0; i < FUZZ_MOST_STUBS; i++) plt.targets[i] = fuzz_import(c, i);
    uint64_t distance = 8 * fuzz_bits(c, 25), start = here(&plt);
    plt.got = distance < start && FUZZ_ONE_IN(c, 2) ? start - distance : start + distance;
    switch (p->elf->machine) {
    case EM_X86_64: load_x86_64(&plt); break;
    case EM_AARCH64: load_aarch64(&plt); break;
    case EM_386: load_in_order(&plt, 16, 16); break;
    case EM_ARM: load_in_order(&plt, 20, 12); break;
    case EM_S390: load_in_order(&plt, 32, 32); break;
    default: load_in_order(&plt, 32, 16);
    }
}
