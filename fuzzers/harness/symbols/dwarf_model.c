/* Draws a program with source files, functions, inlined calls and lines. */
#include "harness/symbols/dwarf.h"
#include "symbols/demangle.h"

enum { LANGUAGE_C89 = 1, LANGUAGE_C = 2, LANGUAGE_CPP = 4, LANGUAGE_C99 = 0xc, LANGUAGE_GO = 0x16 };
enum { LANGUAGE_RUST = 0x1c, LANGUAGE_C11 = 0x1d, LANGUAGE_CPP14 = 0x21, LANGUAGE_C17 = 0x2c };
enum { USUAL_DEPTH = 4 };
/* The decoder's limits. */
enum { MOST_QUALIFIERS = PD_OR_TINY(32, 6), LONGEST_STRING = PD_OR_TINY(16 << 10, 320) };

static bool has_namespaces(const fuzz_dwarf_model *m) {
    return m->language == LANGUAGE_CPP || m->language == LANGUAGE_CPP14 ||
           m->language == LANGUAGE_RUST;
}

const char *fuzz_join_path(fuzz_case *c, const char *directory, const char *name) {
    if (name[0] == '/') return name;
    return fuzz_text(c, "%s%s%s", directory, directory[strlen(directory) - 1] == '/' ? "" : "/",
                     name);
}

/* The second source gets the name of the first, behind folders that may or may not cancel out. */
static void respell_source(fuzz_dwarf_model *m) {
    enum { SAME_PLACES = 3 };
    static const char *const ways[] = {"./", "x/../", "x//y/./../../", "x/", "x/y/../", "../"};
    const struct fuzz_source *first = &m->sources[0];
    bool may_be_in_root = strcmp(m->directories[0], "/") == 0;
    size_t way = FUZZ_BELOW(m->c, TW_COUNT(ways) - may_be_in_root);
    m->has_two_spellings = way < SAME_PLACES;
    m->sources[1].directory = first->directory;
    m->sources[1].name = fuzz_text(m->c, "%s%s", ways[way], first->name);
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
        if (i == 1 && !m->suits_llvm && m->sources[0].name[0] != '/' && FUZZ_ONE_IN(c, 2))
            respell_source(m);
        source->path = fuzz_join_path(c, m->directories[source->directory], source->name);
        if (source->directory) source->path = fuzz_join_path(c, m->directories[0], source->path);
    }
}

static fuzz_place any_place(fuzz_case *c, size_t source_count) {
    fuzz_place place = {.source = FUZZ_BELOW(c, source_count)};
    place.line = 1 + (uint32_t)fuzz_bits(c, FUZZ_ONE_IN(c, 4) ? 31 : 9);
    return place;
}

/* A name with too many qualifiers, or too long ones, loses the outer ones. */
static const char *qualified_name(fuzz_case *c, const fuzz_source_function *f) {
    const char *name = f->name;
    for (size_t used = 1; used <= tw_least(f->qualifier_count, MOST_QUALIFIERS); used++) {
        struct fuzz_qualifier q = f->qualifiers[f->qualifier_count - used];
        const char *longer = fuzz_text(c, "%s::%s",
                                       q.name                             ? q.name
                                       : q.tag == DW_TAG_namespace        ? "(anonymous namespace)"
                                       : !strncmp(name, "operator()", 10) ? "{lambda}"
                                                                          : "{unnamed type}",
                                       name);
        if (strlen(longer) > PD_MAX_DEMANGLED) break;
        name = longer;
    }
    return name;
}

/* Makes the outermost qualifier so long that the whole name just fits, or just does not. */
static void stretch_name(fuzz_case *c, fuzz_source_function *f) {
    f->qualifiers[0].name = "";
    size_t length = PD_MAX_DEMANGLED + FUZZ_BELOW(c, 2) - strlen(qualified_name(c, f));
    length = length ? tw_least(length, LONGEST_STRING) : 1;
    f->qualifiers[0].name = memset(fuzz_zeros(c, length + 1), 'q', length);
}

static void draw_qualifiers(fuzz_dwarf_model *m, fuzz_source_function *f) {
    fuzz_case *c = m->c;
    f->qualifier_count = FUZZ_BELOW(c, 4);
    if (FUZZ_ONE_IN(c, 64)) f->qualifier_count = MOST_QUALIFIERS + FUZZ_BELOW(c, 2);
    if (c->condition == FUZZ_DAMAGED && FUZZ_ONE_IN(c, 12))
        f->qualifier_count = fuzz_swept(c, FUZZ_MOST_QUALIFIERS);
    for (size_t i = 0; i < f->qualifier_count; i++) {
        struct fuzz_qualifier *q = &f->qualifiers[i];
        q->tag = FUZZ_PICK(c, DW_TAG_namespace, DW_TAG_class_type, DW_TAG_structure_type,
                           DW_TAG_union_type, DW_TAG_subprogram);
        if (!FUZZ_ONE_IN(c, 4)) q->name = fuzz_name(c, "scope", i, 40);
    }
    if (f->qualifier_count && FUZZ_ONE_IN(c, 64)) stretch_name(c, f);
}

/* A function with no linkage name is called after the symbol of its out-of-line copy, unless the
 * linker has folded that copy into another function. */
static void draw_symbol(fuzz_dwarf_model *m, fuzz_source_function *f) {
    static const char *const arguments[] = {"", "<a<b> >", "<int>"};
    static const char *const others[] = {"folded", "f", "operator>", "<>", "a<b>>"};
    const char *stem = fuzz_text(m->c, "%.*s", (int)strcspn(f->name, "<"), f->name);
    f->is_folded = FUZZ_ONE_IN(m->c, 3);
    f->symbol = !f->is_folded ? fuzz_text(m->c, "copy::%s%s", stem, FUZZ_ANY(m->c, arguments))
                : FUZZ_ONE_IN(m->c, 3) ? fuzz_text(m->c, "%s::inner<%s>", stem, stem)
                                       : FUZZ_ANY(m->c, others);
}

static void draw_function(fuzz_dwarf_model *m, size_t number) {
    fuzz_case *c = m->c;
    fuzz_source_function *f = &m->functions[number];
    f->name = fuzz_name(c, FUZZ_ONE_IN(c, 6) ? "operator()" : "fn", number, 70);
    if (FUZZ_ONE_IN(c, 6)) f->name = fuzz_text(c, "%s<T<int>*>", f->name);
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

/* Whether the linker sees the name, so that it belongs to one function wherever it is defined. */
static bool has_unique_name(const fuzz_dwarf_model *m, const fuzz_source_function *f) {
    if (f->linkage_name) return f->is_external || m->language == LANGUAGE_RUST;
    return f->is_external && !has_namespaces(m);
}

/* Makes the second function differ from the first only in its line, its class or its file. The two
 * may then be one. */
static void make_namesake(fuzz_dwarf_model *m) {
    fuzz_source_function *first = &m->functions[0], *second = &m->functions[1];
    if (first->symbol) return;
    first->place.source = 0;
    first->expected.file = m->sources[0].path;
    *second = *first;
    bool is_unique = has_unique_name(m, first), is_same = false;
    if (!is_unique && FUZZ_ONE_IN(m->c, 4)) {
        second->expected.line = ++second->place.line;
    } else if (has_namespaces(m) && first->qualifier_count && !first->linkage_name &&
               FUZZ_ONE_IN(m->c, 2)) {
        second->qualifiers[first->qualifier_count - 1].name = "other";
        second->expected.name = qualified_name(m->c, second);
    } else {
        second->place.source = 1;
        second->expected.file = m->sources[1].path;
        is_same = is_unique || m->has_two_spellings;
    }
    if (is_same) first->expected.file = second->expected.file = NULL; /* whichever is met first */
    second->expected.number = !is_same;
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
    if (!caller && f->symbol && !f->is_folded && has_namespaces(m)) f->expected.name = f->symbol;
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
static void draw_chain(fuzz_dwarf_model *m, const struct fuzz_unit_model *unit,
                       fuzz_scope *caller) {
    size_t depth = PD_MAX_INLINE_DEPTH - 1 + FUZZ_BELOW(m->c, 3);
    if (depth > PD_MAX_INLINE_DEPTH) m->lost_slots |= unit->slots;
    while (depth--)
        caller = add_scope(m, &caller->first_callee, caller, caller->slots & (0 - caller->slots));
}

static void draw_unit(fuzz_dwarf_model *m, struct fuzz_unit_model *unit) {
    fuzz_case *c = m->c;
    uint32_t slots = unit->slots;
    for (size_t count = 1 + FUZZ_BELOW(c, 3); count && slots; count--) {
        fuzz_scope *function = add_scope(m, &unit->first_function, NULL, take_slots(c, &slots));
        if (FUZZ_ONE_IN(c, PD_MAX_INLINE_DEPTH < 16 ? 16 : 200))
            draw_chain(m, unit, function);
        else
            draw_calls(m, function, USUAL_DEPTH);
    }
    if (m->suits_llvm || m->flawed || c->condition != FUZZ_SOUND || !FUZZ_ONE_IN(c, 12)) return;
    m->flawed = unit->first_function;
    m->lost_slots |= unit->slots;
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
