/* Draws a program with source files, functions, inlined calls and lines. */
#include "harness/symbols/dwarf.h"

enum { LANGUAGE_C89 = 1, LANGUAGE_C = 2, LANGUAGE_CPP = 4, LANGUAGE_C99 = 0xc, LANGUAGE_GO = 0x16 };
enum { LANGUAGE_RUST = 0x1c, LANGUAGE_C11 = 0x1d, LANGUAGE_CPP14 = 0x21, LANGUAGE_C17 = 0x2c };
enum { USUAL_DEPTH = 4 };

static bool has_namespaces(const fuzz_dwarf_model *m) {
    return m->language == LANGUAGE_CPP || m->language == LANGUAGE_CPP14 ||
           m->language == LANGUAGE_RUST;
}

const char *fuzz_join_path(fuzz_case *c, const char *directory, const char *name) {
    if (name[0] == '/') return name;
    return fuzz_text(c, "%s%s%s", directory, directory[strlen(directory) - 1] == '/' ? "" : "/",
                     name);
}

static void draw_sources(fuzz_dwarf_model *m) {
    static const char *const homes[] = {"/src", "/build/out/", "/", "."};
    static const char *const folders[] = {"lib", "/usr/include", "../other/", "./a/../b"};
    fuzz_case *c = m->c;
    m->directories[0] = FUZZ_ANY(c, homes);
    for (size_t i = 1; i < FUZZ_DIRECTORIES; i++) m->directories[i] = FUZZ_ANY(c, folders);
    for (size_t i = 0; i < FUZZ_SOURCES; i++) {
        struct fuzz_source *source = &m->sources[i];
        source->directory = FUZZ_BELOW(c, FUZZ_DIRECTORIES);
        source->name = fuzz_name(c, FUZZ_ONE_IN(c, 6) ? "/abs/file" : "file", i, 70);
        source->path = fuzz_join_path(c, m->directories[source->directory], source->name);
        if (source->directory) source->path = fuzz_join_path(c, m->directories[0], source->path);
    }
}

static fuzz_place any_place(fuzz_case *c, size_t source_count) {
    fuzz_place place = {.source = FUZZ_BELOW(c, source_count)};
    place.line = 1 + (uint32_t)fuzz_bits(c, FUZZ_ONE_IN(c, 4) ? 31 : 9);
    return place;
}

static const char *qualified_name(fuzz_case *c, const fuzz_source_function *f) {
    const char *name = f->name;
    for (size_t i = f->qualifier_count; i--;) {
        struct fuzz_qualifier q = f->qualifiers[i];
        name = fuzz_text(c, "%s::%s",
                         q.name                             ? q.name
                         : q.tag == DW_TAG_namespace        ? "(anonymous namespace)"
                         : !strncmp(name, "operator()", 10) ? "{lambda}"
                                                            : "{unnamed type}",
                         name);
    }
    return name;
}

static void draw_qualifiers(fuzz_dwarf_model *m, fuzz_source_function *f) {
    fuzz_case *c = m->c;
    f->qualifier_count = FUZZ_BELOW(c, 4);
    if (c->condition == FUZZ_DAMAGED && FUZZ_ONE_IN(c, 12))
        f->qualifier_count = fuzz_swept(c, FUZZ_MOST_QUALIFIERS);
    for (size_t i = 0; i < f->qualifier_count; i++) {
        struct fuzz_qualifier *q = &f->qualifiers[i];
        q->tag = FUZZ_PICK(c, DW_TAG_namespace, DW_TAG_class_type, DW_TAG_structure_type,
                           DW_TAG_union_type, DW_TAG_subprogram);
        if (!FUZZ_ONE_IN(c, 4)) q->name = fuzz_name(c, "scope", i, 40);
    }
}

/* A function with no linkage name is called after the symbol of its out-of-line copy, unless the
 * linker has folded that copy into another function. */
static void draw_symbol(fuzz_dwarf_model *m, fuzz_source_function *f) {
    f->symbol = FUZZ_ONE_IN(m->c, 3) ? "folded" : fuzz_text(m->c, "copy::%s<a<b> >", f->name);
}

static void draw_function(fuzz_dwarf_model *m, size_t number) {
    fuzz_case *c = m->c;
    fuzz_source_function *f = &m->functions[number];
    f->name = fuzz_name(c, FUZZ_ONE_IN(c, 6) ? "operator()" : "fn", number, 70);
    f->is_external = FUZZ_ONE_IN(c, 2);
    f->place = any_place(c, FUZZ_SOURCES - 1);
    draw_qualifiers(m, f);
    const char *shown = has_namespaces(m) ? qualified_name(c, f) : f->name;
    if (has_namespaces(m) && FUZZ_ONE_IN(c, 2)) {
        f->linkage_name = fuzz_text(c, "_ZN4outs2f%zuEv", number);
        shown = fuzz_text(c, "outs::f%zu", number);
    } else if (FUZZ_ONE_IN(c, 6)) {
        f->linkage_name = fuzz_text(c, "__GI_f%zu", number);
    } else if (m->unit_count == 1 && FUZZ_ONE_IN(c, 2)) {
        draw_symbol(m, f);
    }
    f->expected = (fuzz_function){number, shown, f->linkage_name ? f->linkage_name : f->name,
                                  m->sources[f->place.source].path, f->place.line};
}

/* Makes the second function a static one that differs from the first only in its line or file. */
static void make_namesake(fuzz_dwarf_model *m) {
    fuzz_source_function *first = &m->functions[0], *second = &m->functions[1];
    if (first->linkage_name || first->symbol) return;
    first->is_external = false;
    *second = *first;
    if (FUZZ_ONE_IN(m->c, 2))
        second->place.line++;
    else
        second->place.source = (first->place.source + 1) % (FUZZ_SOURCES - 1);
    second->expected.number = 1;
    second->expected.line = second->place.line;
    second->expected.file = m->sources[second->place.source].path;
}

/* Takes some of the slots, mostly neighbours. Never none. */
static uint32_t take_slots(fuzz_case *c, uint32_t *slots) {
    uint64_t run = (UINT64_C(2) << FUZZ_BELOW(c, 12)) - 1;
    size_t first = FUZZ_BELOW(c, FUZZ_SLOTS);
    while (!(*slots >> first & 1)) first = (first + 1) % FUZZ_SLOTS;
    uint32_t taken = (uint32_t)(run << first);
    if (FUZZ_ONE_IN(c, 2)) taken |= (uint32_t)(tw_noise(&c->choices) & run << FUZZ_BELOW(c, 24));
    taken &= *slots;
    *slots &= ~taken;
    return taken;
}

static fuzz_scope *add_scope(fuzz_dwarf_model *m, fuzz_scope **list, fuzz_scope *caller,
                             uint32_t slots) {
    fuzz_scope *scope = fuzz_zeros(m->c, sizeof *scope);
    fuzz_source_function *f = &FUZZ_ANY(m->c, m->functions);
    *scope = (fuzz_scope){slots, f, any_place(m->c, FUZZ_SOURCES - 1), caller, .next = *list};
    for (size_t slot = 0; slot < FUZZ_SLOTS; slot++)
        if (slots >> slot & 1) m->innermost[slot] = scope;
    if (!caller && f->symbol && strstr(f->symbol, f->name) && has_namespaces(m))
        f->expected.name = f->symbol;
    return *list = scope;
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` falls with each call. */
static void draw_calls(fuzz_dwarf_model *m, fuzz_scope *caller, size_t depth) {
    uint32_t slots = caller->slots;
    for (size_t count = depth ? FUZZ_BELOW(m->c, 3) : 0; count && slots; count--)
        draw_calls(m, add_scope(m, &caller->first_callee, caller, take_slots(m->c, &slots)),
                   depth - 1);
}

/* One call in another, about as deep as the decoder follows. */
static void draw_chain(fuzz_dwarf_model *m, fuzz_scope *caller) {
    size_t depth = PD_MAX_INLINE_DEPTH - 1 + FUZZ_BELOW(m->c, 3);
    m->is_too_deep |= depth > PD_MAX_INLINE_DEPTH;
    while (depth--)
        caller = add_scope(m, &caller->first_callee, caller, caller->slots & (0 - caller->slots));
}

static void draw_unit(fuzz_dwarf_model *m, struct fuzz_unit_model *unit) {
    fuzz_case *c = m->c;
    uint32_t slots = unit->slots;
    for (size_t count = 1 + FUZZ_BELOW(c, 3); count && slots; count--) {
        fuzz_scope *function = add_scope(m, &unit->first_function, NULL, take_slots(c, &slots));
        if (FUZZ_ONE_IN(c, PD_MAX_INLINE_DEPTH < 16 ? 16 : 200))
            draw_chain(m, function);
        else
            draw_calls(m, function, USUAL_DEPTH);
    }
}

static void draw_lines(fuzz_dwarf_model *m) {
    fuzz_case *c = m->c;
    fuzz_place place = {0, 1};
    for (size_t slot = 0; slot < FUZZ_SLOTS; slot++) {
        switch (FUZZ_BELOW(c, 8)) {
        case 0: break;
        case 1: place = any_place(c, FUZZ_SOURCES); break;
        case 2: place.source = FUZZ_BELOW(c, FUZZ_SOURCES); break;
        case 3: place.line /= 2; break;
        default: place.line += FUZZ_BELOW(c, 12);
        }
        m->lines[slot] = place;
    }
}

fuzz_dwarf_model *fuzz_draw_dwarf_model(fuzz_case *c, bool suits_llvm) {
    fuzz_dwarf_model *m = fuzz_zeros(c, sizeof *m);
    *m = (fuzz_dwarf_model){c, fuzz_elf_new(c, ET_DYN, 0, fuzz_any_build_id(c)),
                            .suits_llvm = suits_llvm};
    m->elf->suits_llvm = suits_llvm;
    m->instruction_size = FUZZ_PICK(c, 1, 4, 2, 3, 8);
    if (m->elf->machine == EM_ARM) m->instruction_size *= 2; /* an odd symbol would mean Thumb */
    m->slot_size = m->instruction_size * FUZZ_PICK(c, 1, 2, 5, 18);
    m->language = FUZZ_PICK(c, LANGUAGE_CPP, LANGUAGE_CPP14, LANGUAGE_RUST, LANGUAGE_CPP,
                            FUZZ_PICK(c, LANGUAGE_C89, LANGUAGE_C, LANGUAGE_C99, LANGUAGE_C11,
                                      LANGUAGE_C17, LANGUAGE_GO));
    fuzz_elf_begin_segment(m->elf, PF_R | PF_X);
    if (FUZZ_ONE_IN(c, 2)) fuzz_elf_load_code(m->elf, ".init", 16);
    m->text = fuzz_elf_load_code(m->elf, ".text", FUZZ_SLOTS * m->slot_size);
    if (FUZZ_ONE_IN(c, 2)) fuzz_elf_load_code(m->elf, ".fini", 16);

    uint32_t slots = UINT32_MAX;
    for (size_t wanted = 1 + FUZZ_BELOW(c, FUZZ_MOST_UNITS); m->unit_count < wanted && slots;)
        m->units[m->unit_count++].slots = take_slots(c, &slots);
    if (FUZZ_ONE_IN(c, 2)) m->units[0].slots |= slots;
    draw_sources(m);
    for (size_t i = 0; i < FUZZ_SOURCE_FUNCTIONS; i++) draw_function(m, i);
    if (FUZZ_ONE_IN(c, 2)) make_namesake(m);
    for (size_t i = 0; i < m->unit_count; i++) draw_unit(m, &m->units[i]);
    draw_lines(m);
    return m;
}

size_t fuzz_frames_of_slot(const fuzz_dwarf_model *m, size_t slot, fuzz_frame *frames) {
    bool is_in_unit = false;
    for (size_t i = 0; i < m->unit_count; i++) is_in_unit |= m->units[i].slots >> slot & 1;
    fuzz_place place = m->lines[slot];
    frames[0] = (fuzz_frame){NULL, m->sources[place.source].path, place.line};
    size_t count = 0;
    for (const fuzz_scope *scope = m->innermost[slot]; scope; scope = scope->caller) {
        frames[count++] =
            (fuzz_frame){&scope->function->expected, m->sources[place.source].path, place.line};
        place = scope->call;
    }
    return count ? count : is_in_unit;
}

size_t fuzz_spans_of(const fuzz_dwarf_model *m, uint32_t slots, fuzz_span spans[FUZZ_SLOTS]) {
    fuzz_span rising[FUZZ_SLOTS];
    size_t count = 0, order[FUZZ_SLOTS];
    for (size_t slot = 0; slot < FUZZ_SLOTS; slot++) {
        if (!(slots >> slot & 1)) continue;
        uint64_t start = fuzz_slot_address(m, slot);
        if (!count || rising[count - 1].end != start || (!m->suits_llvm && FUZZ_ONE_IN(m->c, 16)))
            rising[count++].start = start;
        rising[count - 1].end = start + m->slot_size;
    }
    fuzz_shuffle(m->c, order, count);
    for (size_t i = 0; i < count; i++) spans[i] = rising[order[i]];
    return count;
}
