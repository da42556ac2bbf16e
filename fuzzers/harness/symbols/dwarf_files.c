/* Spreads a program's units over its files: the program or its debug file, dwz's supplement, and
 * .dwo files or their package. */
#include "harness/symbols/compress.h"
#include "harness/symbols/dwarf.h"

/* The sections that a package indexes, and the most with those that no reader needs. */
enum { COLUMNS = 4, MOST_COLUMNS = 16, PACKAGE_SLOTS = 8 };

struct program {
    fuzz_dwarf_model *m;
    const char *path;
    fuzz_dwarf_file *main, *package;
    uint16_t split_version;
    struct share {
        uint64_t id;
        size_t starts[MOST_COLUMNS], ends[MOST_COLUMNS];
    } shares[FUZZ_MOST_UNITS]; /* of the package's sections */
    size_t share_count;
};

static fuzz_dwarf_file *new_file(const fuzz_dwarf_model *m, bool is_split) {
    fuzz_dwarf_file *f = fuzz_zeros(m->c, sizeof *f);
    tw_buffer **sections[] = {&f->info,     &f->abbrev,   &f->str,      &f->str_offsets,
                              &f->rnglists, &f->cu_index, &f->line_str, &f->addr,
                              &f->ranges,   &f->aranges,  &f->line};
    for (size_t i = 0; i < TW_COUNT(sections); i++) *sections[i] = fuzz_elf_buffer(m->elf);
    f->shares_abbreviations = !is_split && FUZZ_ONE_IN(m->c, 3);
    tw_cstring(f->str, "first");
    return f;
}

static void add_sections(fuzz_elf *elf, const fuzz_dwarf_file *f, bool is_split) {
    enum { IN_SPLIT_FILES = 6 };
    const struct {
        const char *name;
        tw_buffer *content;
    } sections[] = {{"info", f->info},         {"abbrev", f->abbrev},
                    {"str", f->str},           {"str_offsets", f->str_offsets},
                    {"rnglists", f->rnglists}, {"cu_index", f->cu_index},
                    {"line_str", f->line_str}, {"addr", f->addr},
                    {"ranges", f->ranges},     {"aranges", f->aranges},
                    {"line", f->line}};
    if (f->shares_abbreviations) tw_uint(f->abbrev, 1, 0);
    size_t count = is_split ? IN_SPLIT_FILES : TW_COUNT(sections), order[TW_COUNT(sections)];
    fuzz_shuffle(elf->c, order, count);
    for (size_t i = 0; i < count; i++) {
        tw_buffer *content = sections[order[i]].content;
        const char *suffix = is_split && content != f->cu_index ? ".dwo" : "";
        if (content->size)
            fuzz_elf_add(elf, fuzz_text(elf->c, ".debug_%s%s", sections[order[i]].name, suffix),
                         SHT_PROGBITS, FUZZ_ELF_DEBUG, content);
    }
}

/* In a lossy case the file may be cut, or missing. */
static void offer_companion(const fuzz_dwarf_model *m, const char *path, const fuzz_dwarf_file *f,
                            bool is_split, pd_bytes build_id) {
    fuzz_case *c = m->c;
    fuzz_elf *elf = fuzz_elf_like(m->elf, ET_REL, build_id);
    add_sections(elf, f, is_split);
    tw_buffer *file = fuzz_elf_write(elf, FUZZ_ELF_DEBUG_FILE);
    if (FUZZ_ONE_IN(c, 2)) fuzz_maybe_cut(c, file);
    if (c->condition == FUZZ_SOUND || !FUZZ_ONE_IN(c, 8))
        fuzz_offer(c, PD_FILE_ELF, path, tw_view(file));
}

static void measure(const fuzz_dwarf_file *f, size_t sizes[COLUMNS]) {
    const tw_buffer *columns[COLUMNS] = {f->info, f->abbrev, f->str_offsets, f->rnglists};
    for (size_t i = 0; i < COLUMNS; i++) sizes[i] = columns[i]->size;
}

/* The index is a hash table of ids, and then a row of offsets and one of sizes for each unit. */
static void put_package_index(const struct program *p) {
    static const uint32_t section_ids[MOST_COLUMNS] = {1,  3, 6,  8,  9,  4,  5,  7,
                                                       10, 0, 11, 12, 13, 14, 15, 16};
    tw_buffer *out = p->package->cu_index;
    size_t columns = p->split_version == 5 ? COLUMNS : COLUMNS - 1, order[MOST_COLUMNS];
    if (!p->m->suits_llvm) columns += fuzz_swept(p->m->c, MOST_COLUMNS - columns);
    size_t rows[PACKAGE_SLOTS] = {0};
    for (size_t i = 0; i < p->share_count; i++) rows[p->shares[i].id % PACKAGE_SLOTS] = i + 1;
    fuzz_shuffle(p->m->c, order, columns);
    if (p->split_version == 5) TW_PUT(out, "22", 5, 0);
    if (p->split_version < 5) tw_uint(out, 4, 2);
    TW_PUT(out, "444", columns, p->share_count, PACKAGE_SLOTS);
    for (size_t i = 0; i < PACKAGE_SLOTS; i++)
        tw_uint(out, 8, rows[i] ? p->shares[rows[i] - 1].id : 0);
    for (size_t i = 0; i < PACKAGE_SLOTS; i++) tw_uint(out, 4, rows[i]);
    for (size_t i = 0; i < columns; i++) tw_uint(out, 4, section_ids[order[i]]);
    for (const struct share *s = p->shares; s < p->shares + p->share_count; s++)
        for (size_t i = 0; i < columns; i++) tw_uint(out, 4, s->starts[order[i]]);
    for (const struct share *s = p->shares; s < p->shares + p->share_count; s++)
        for (size_t i = 0; i < columns; i++)
            tw_uint(out, 4, s->ends[order[i]] - s->starts[order[i]]);
}

/* A .dwo file of another build has the same name, and other functions at the same addresses. */
static void offer_stale_dwo(const struct program *p, size_t number, fuzz_split_place split,
                            const char *path) {
    const fuzz_dwarf_model *m = p->m;
    fuzz_scope stale = {m->units[number].slots, .function = &m->functions[0]};
    split.file = new_file(m, true);
    split.id ^= UINT64_C(1) << FUZZ_BELOW(m->c, 64);
    fuzz_put_split_unit(m, new_file(m, false), &(struct fuzz_unit_model){stale.slots, &stale},
                        split);
    offer_companion(m, path, split.file, true, (pd_bytes){0});
}

static void put_split_unit(struct program *p, size_t number) {
    const fuzz_dwarf_model *m = p->m;
    fuzz_case *c = m->c;
    /* The low bits give each unit a slot of its own in a package's index. */
    uint64_t id = (tw_noise(&c->choices) | 24) << 4 | (number * 3 + 1);
    fuzz_split_place split = {p->package, fuzz_text(c, "unit%zu.dwo", number), p->split_version,
                              id};
    if (p->package) {
        struct share *share = &p->shares[p->share_count++];
        share->id = id;
        measure(p->package, share->starts);
        fuzz_put_split_unit(m, p->main, &m->units[number], split);
        measure(p->package, share->ends);
        return;
    }
    const char *path = fuzz_join_path(c, m->directories[0], split.name);
    if (FUZZ_ONE_IN(c, 6)) offer_stale_dwo(p, number, split, path);
    split.file = new_file(m, true);
    fuzz_put_split_unit(m, p->main, &m->units[number], split);
    offer_companion(m, path, split.file, true, (pd_bytes){0});
}

/* A unit may refer to the functions that the supplement or an earlier unit has described. */
static void put_units(struct program *p) {
    const fuzz_dwarf_model *m = p->m;
    fuzz_entry origins[FUZZ_SOURCE_FUNCTIONS] = {0};
    if (p->main->supplement) fuzz_put_partial_unit(m, p->main->supplement, origins);
    for (size_t i = 0; i < m->unit_count; i++) {
        if (p->split_version && !FUZZ_ONE_IN(m->c, 4)) {
            put_split_unit(p, i);
            continue;
        }
        for (size_t n = 0; n < FUZZ_SOURCE_FUNCTIONS; n++)
            if (FUZZ_ONE_IN(m->c, 3)) origins[n].unit = NULL;
        fuzz_put_unit(m, p->main, &m->units[i], origins);
    }
}

static void offer_supplement(const struct program *p) {
    static const char path[] = "/usr/lib/debug/.dwz/common";
    uint8_t id[FUZZ_LONGEST_BUILD_ID];
    memset(id, 0xd3, sizeof id);
    pd_bytes build_id = {id, 1 + fuzz_swept(p->m->c, sizeof id - 1)};
    tw_buffer *link = fuzz_elf_buffer(p->m->elf);
    tw_cstring(link, path);
    tw_append(link, build_id.data, build_id.size);
    fuzz_elf_add(p->m->elf, ".gnu_debugaltlink", SHT_PROGBITS, FUZZ_ELF_DEBUG, link);
    if (FUZZ_ONE_IN(p->m->c, 4))
        offer_companion(p->m, path, new_file(p->m, false), false, TW_BYTES("of another build"));
    offer_companion(p->m, path, p->main->supplement, false, build_id);
}

/* The symbols of out-of-line copies, and the one by which a kernel is placed. */
static void add_symbols(const fuzz_dwarf_model *m) {
    fuzz_symbol symbols[FUZZ_SLOTS + 1];
    size_t count = 0;
    for (size_t slot = 0; slot < FUZZ_SLOTS; slot++) {
        const fuzz_scope *scope = m->innermost[slot];
        while (scope && scope->caller) scope = scope->caller;
        if (scope && scope->function->symbol)
            symbols[count++] = (fuzz_symbol){scope->function->symbol, NULL,
                                             fuzz_slot_address(m, slot), m->slot_size};
    }
    symbols[count++] = (fuzz_symbol){"_text", NULL, m->text->address - 4, 2};
    fuzz_elf_add_functions(m->elf, m->text, symbols, count);
}

void fuzz_offer_dwarf(fuzz_dwarf_model *m, const char *path) {
    fuzz_case *c = m->c;
    struct program p = {m, path, .main = new_file(m, false)};
    if (!m->suits_llvm && FUZZ_ONE_IN(c, 5)) p.main->supplement = new_file(m, false);
    if (FUZZ_ONE_IN(c, 3)) p.split_version = FUZZ_PICK(c, 5, 4);
    if (p.split_version && (m->suits_llvm || FUZZ_ONE_IN(c, 2))) p.package = new_file(m, true);
    put_units(&p);
    if (p.share_count) {
        put_package_index(&p);
        offer_companion(m, fuzz_text(c, "%s.dwp", path), p.package, true, (pd_bytes){0});
    }
    if (p.main->supplement) offer_supplement(&p);
    add_symbols(m);
    add_sections(m->elf, p.main, false);
    if (!m->suits_llvm && FUZZ_ONE_IN(c, 4)) {
        fuzz_offer_with_debug_file(m->elf, path,
                                   FUZZ_ELF_STRIPPED | FUZZ_PICK(c, 0, FUZZ_ELF_SYMTAB));
        return;
    }
    tw_buffer *file = fuzz_elf_write(m->elf, FUZZ_ELF_WHOLE);
    if (!m->suits_llvm) file = fuzz_maybe_compress(c, file);
    if (!c->file_count || FUZZ_ONE_IN(c, 4)) fuzz_maybe_cut(c, file);
    fuzz_offer(c, PD_FILE_ELF, path, tw_view(file));
}
