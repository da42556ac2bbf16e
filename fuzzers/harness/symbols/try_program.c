/* A program, a library or a vdso, whose names are in any of the places where ELF files keep them.
 * Files of other builds may be offered first. */
#include "harness/symbols/compress.h"
#include "harness/symbols/generators.h"
#include "harness/symbols/program.h"
#include "symbols/lookup/findings.h"
#include "symbols/module_files.h"

#define PATH "/usr/lib/app"

typedef enum home { SYMTAB, EXPORTS, SEGMENTS, MINI_DEBUG_INFO, DEBUG_FILE, ONLY_DEBUG_FILE } home;

struct subject {
    fuzz_program p;
    home home;
    pd_module_key key;
    fuzz_apk_places in_apk; /* all zeros if it is in none */
    /* What a cut has left: so much of .strtab behind its whole .symtab, and .dynsym. */
    pd_bytes kept_strings;
    bool has_kept_exports, is_cut;
};

/* The same place, but one byte or the length of the id differs. */
static void offer_other_build(fuzz_case *c, const fuzz_program *p) {
    pd_bytes ours = p->elf->build_id;
    size_t known = tw_least(ours.size, PD_MAX_BUILD_ID);
    uint8_t *id = memcpy(fuzz_zeros(c, ours.size + 1), ours.data, ours.size);
    size_t at = fuzz_swept(c, known == PD_MAX_BUILD_ID ? known - 1 : known);
    id[at] ^= 1;
    fuzz_elf *elf = fuzz_elf_like(p->elf, ET_DYN, (pd_bytes){id, pd_max(ours.size, at + 1)});
    fuzz_elf_begin_segment(elf, PF_R | PF_X);
    const fuzz_section *text = fuzz_elf_load_code(elf, ".text", 512);
    fuzz_elf_add_functions(elf, text, &(fuzz_symbol){"other", NULL, text->address, text->size}, 1);
    fuzz_offer(c, PD_FILE_ELF, PATH, tw_view(fuzz_elf_write(elf, FUZZ_ELF_WHOLE)));
}

/* It has the functions that .dynsym lacks, in a debug file of its own. */
static void add_mini_debug_info(fuzz_program *p) {
    fuzz_elf inner = *p->elf;
    for (size_t i = 0; i < inner.section_count; i++)
        if (inner.sections[i].type == SHT_DYNSYM) inner.sections[i].type = SHT_PROGBITS;
    fuzz_add_symtab(p, &inner, FUZZ_NOT_EXPORTED);
    fuzz_elf_add(p->elf, ".gnu_debugdata", SHT_PROGBITS, FUZZ_ELF_CODE,
                 fuzz_compress(p->c, fuzz_elf_write(&inner, FUZZ_ELF_DEBUG_FILE), FUZZ_XZ));
}

static const fuzz_section *section_of_type(const fuzz_elf *elf, uint32_t type) {
    for (size_t i = 0; i < elf->section_count; i++)
        if (elf->sections[i].type == type) return &elf->sections[i];
    return NULL;
}

/* A table is sought in the last bytes of a file, of which the tiny build tries few. */
static bool is_within_search(const tw_buffer *file, size_t offset) {
    return !fuzz_is_tiny() || file->size - offset <= 4096;
}

static pd_bytes kept_strings(const fuzz_elf *elf, const tw_buffer *file) {
    const fuzz_section *symtab = section_of_type(elf, SHT_SYMTAB);
    const fuzz_section *strings = &elf->sections[symtab->link];
    pd_bytes rest = tw_view(file);
    size_t offset = fuzz_take_until(&rest, tw_view(symtab->content)).size;
    if (section_of_type(elf, SHT_SYMTAB_SHNDX) || !is_within_search(file, offset))
        return (pd_bytes){0};
    pd_cursor c =
        pd_after(pd_cursor_over(rest, false), strings - 1 == symtab ? 0 : strings[-1].size);
    return pd_take_bytes(&c, tw_least(c.left, strings->size));
}

/* Linkers put .dynsym in the first segment, where it is found even without the dynamic segment. The
 * count of the segments may lie in a section's header, and be lost with that. */
static tw_buffer *write_cut_file(struct subject *s, unsigned parts) {
    fuzz_elf *elf = s->p.elf;
    const fuzz_section *dynsym = section_of_type(elf, SHT_DYNSYM), *dynstr = dynsym + 1;
    struct fuzz_segment first = elf->segments[0];
    elf->segments[0] = elf->segments[elf->last_load];
    elf->segments[elf->last_load] = first;
    tw_buffer *file = fuzz_elf_write(elf, parts);
    bool counts_segments = tw_get(file, elf->word == 8 ? 56 : 44, 2) != PN_XNUM;
    size_t lost = 1 + FUZZ_BELOW(elf->c, file->size - dynsym->offset);
    file->size -= lost;
    s->is_cut = lost >= 64; /* fewer bytes may be the unused names of stripped sections */
    if (counts_segments && parts & FUZZ_ELF_SYMTAB) s->kept_strings = kept_strings(elf, file);
    s->has_kept_exports =
        counts_segments && file->size >= dynstr->offset + dynstr->size &&
        (file->size >= elf->image->size || is_within_search(file, dynsym->offset));
    return file;
}

static void offer_files(struct subject *s) {
    static const unsigned parts[] = {[SYMTAB] = FUZZ_ELF_WHOLE,
                                     [EXPORTS] = FUZZ_ELF_STRIPPED,
                                     [SEGMENTS] = FUZZ_ELF_CODE,
                                     [MINI_DEBUG_INFO] = FUZZ_ELF_STRIPPED,
                                     [ONLY_DEBUG_FILE] = FUZZ_ELF_DEBUG_FILE};
    fuzz_case *c = s->p.c;
    if (s->home == MINI_DEBUG_INFO) add_mini_debug_info(&s->p);
    fuzz_add_symtab(&s->p, s->p.elf, FUZZ_ALL);
    if (s->key.build_id.size && FUZZ_ONE_IN(c, 3)) offer_other_build(c, &s->p);
    if (s->home == DEBUG_FILE) {
        fuzz_offer_with_debug_file(s->p.elf, PATH, FUZZ_ELF_STRIPPED);
        return;
    }
    if (c->condition == FUZZ_LOSSY && s->home != ONLY_DEBUG_FILE && FUZZ_ONE_IN(c, 2)) {
        fuzz_offer(c, PD_FILE_ELF, PATH, tw_view(write_cut_file(s, parts[s->home])));
        return;
    }
    tw_buffer *file = fuzz_elf_write(s->p.elf, parts[s->home]);
    bool can_be_mapped = s->key.kind == PD_MODULE_FILE && s->home != ONLY_DEBUG_FILE;
    if (!s->key.build_id.size && can_be_mapped && FUZZ_ONE_IN(c, 6))
        file = fuzz_put_in_apk(c, file, &s->in_apk);
    else
        file = fuzz_maybe_compress(c, file);
    fuzz_maybe_cut(c, file);
    fuzz_offer(c, PD_FILE_ELF, PATH, tw_view(file));
}

static const fuzz_symbol *symbol_at(const struct subject *s, uint64_t address) {
    bool has_only_exports = s->home == EXPORTS || s->home == SEGMENTS;
    return fuzz_symbol_at(&s->p, has_only_exports ? FUZZ_EXPORTED : FUZZ_ALL, address);
}

static void require_other_copy(fuzz_lookup *l, pd_module_symbols *module, const struct subject *s) {
    uint64_t address = s->p.symbols[0].symbol.start;
    fuzz_require_symbol(l, module, s->in_apk.other_start + fuzz_position_in(s->p.text, address),
                        s->in_apk.is_other_mappable ? symbol_at(s, address) : NULL, address);
}

static void require_symbol_at(fuzz_lookup *l, pd_module_symbols *module, const struct subject *s,
                              uint64_t address) {
    fuzz_require_symbol(l, module, s->in_apk.start + fuzz_position_in(s->p.text, address),
                        symbol_at(s, address), address);
}

static bool is_kept(const struct subject *s, const fuzz_symbol *f) {
    for (pd_cursor c = pd_cursor_over(s->kept_strings, false); c.left;)
        if (pd_bytes_are(pd_take_string(&c), f->mangled_name ? f->mangled_name : f->name))
            return true;
    return s->has_kept_exports && fuzz_symbol_at(&s->p, FUZZ_EXPORTED, f->start);
}

static void require_kept_names(fuzz_lookup *l, pd_module_symbols *module, const struct subject *s) {
    for (size_t i = 0; i < s->p.symbol_count; i++) {
        const fuzz_symbol *f = &s->p.symbols[i].symbol;
        if (is_kept(s, f)) fuzz_require_named(l, module, fuzz_position_in(s->p.text, f->start));
    }
}

static void require_stubs(fuzz_lookup *l, pd_module_symbols *module, const struct subject *s) {
    bool has_stubs = s->home != SEGMENTS && s->home != ONLY_DEBUG_FILE;
    for (const struct fuzz_stub *stub = s->p.stubs; stub < s->p.stubs + s->p.stub_count; stub++)
        for (size_t offset = 0; offset < stub->symbol.size; offset += stub->symbol.size - 1)
            fuzz_require_symbol(l, module, s->in_apk.start + stub->position + offset,
                                has_stubs && stub->symbol.name ? &stub->symbol : NULL,
                                stub->symbol.start + offset);
}

static void ask(fuzz_lookup *l, const void *model) {
    const struct subject *s = model;
    const fuzz_program *p = &s->p;
    /* Where symbols overlap, the loss of one gives its place to another. */
    if (l->condition == FUZZ_LOSSY && p->c->condition == FUZZ_SOUND) l->condition = FUZZ_DAMAGED;
    pd_module_symbols *module = fuzz_module(l, s->key);
    fuzz_require_state(l, module, s->key.build_id.size ? PD_MODULE_VERIFIED : PD_MODULE_UNVERIFIED);
    for (size_t n = tw_least(2 * p->symbol_count, 24); n--;) {
        fuzz_symbol symbol = p->symbols[tw_below(&l->choices, p->symbol_count)].symbol;
        uint64_t edge = symbol.start + (n % 2 ? symbol.size : 0);
        require_symbol_at(l, module, s, edge - 1);
        require_symbol_at(l, module, s, edge);
    }
    require_symbol_at(l, module, s, p->text->address + p->text->size - 1);
    require_symbol_at(l, module, s, p->text->address + p->text->size);
    fuzz_require_symbol(l, module, s->in_apk.start, NULL, 0);
    require_stubs(l, module, s);
    require_kept_names(l, module, s);
    if (s->in_apk.other_start) require_other_copy(l, module, s);
    REQUIRE(!s->is_cut || l->has_fault || pd_module_is_damaged(l->symbols, module),
            "a cut is noticed even if it costs no name");
    if (fuzz_condition_of(l) != FUZZ_SOUND) return;
    REQUIRE(s->in_apk.start ||
                pd_files_of_module(l->symbols, module).count == 1u + (s->home == DEBUG_FILE),
            "a program is handed on with its debug file");
    REQUIRE(s->home == MINI_DEBUG_INFO ||
                pd_module_is_stripped(module) == (s->home == EXPORTS || s->home == SEGMENTS),
            "a file is called stripped if it names only its exports");
    REQUIRE(!pd_module_is_damaged(l->symbols, module), "a sound file is not called damaged");
    REQUIRE(pd_module_has_only_debug_file(module) == (s->home == ONLY_DEBUG_FILE),
            "a debug file is known from the file that was mapped");
}

void fuzz_try_program(fuzz_case *c) {
    pd_bytes id = fuzz_any_build_id(c);
    struct subject s = {{c, .elf = fuzz_elf_new(c, ET_DYN, 0, id)}, .key.path = pd_string(PATH)};
    fuzz_program *p = &s.p;
    s.home = FUZZ_PICK(c, SYMTAB, SYMTAB, EXPORTS, SEGMENTS, MINI_DEBUG_INFO, DEBUG_FILE,
                       ONLY_DEBUG_FILE);
    if (!FUZZ_ONE_IN(c, 3)) s.key.build_id = fuzz_recorded_id(c, id);
    if (FUZZ_ONE_IN(c, 8)) s.key.kind = PD_MODULE_VDSO, s.key.word = p->elf->word;
    p->data = fuzz_elf_load_code(p->elf, ".rodata", 16);
    fuzz_elf_begin_segment(p->elf, PF_R | PF_X);
    fuzz_draw_symbols(p, c->condition != FUZZ_LOSSY);
    fuzz_elf_load_code(p->elf, ".fini", 4);
    if (FUZZ_ONE_IN(c, 2)) fuzz_load_plt(p);
    fuzz_elf_begin_segment(p->elf, PF_R | PF_W);
    fuzz_load_dynsym(p);
    offer_files(&s);
    fuzz_maybe_merge(c);
    fuzz_ask(c, ask, &s);
}
