/* Draws a program's symbols, says which of them names an address, and writes their tables. */
#include "harness/symbols/program.h"

enum { UNIT = 4, MOST_ALIASES = 3 };

static void add_symbol(fuzz_program *p, uint64_t start, uint64_t size, uint8_t type) {
    static const char *const stems[] = {"f", "_f", "__f", "function", " spaced "};
    fuzz_case *c = p->c;
    size_t number = p->symbol_count++;
    fuzz_symbol symbol = {fuzz_name(c, FUZZ_ANY(c, stems), number, 70), NULL, start, size};
    if (FUZZ_ONE_IN(c, 8)) {
        symbol.mangled_name = fuzz_text(c, "_ZN1n%zu%sEv", strlen(symbol.name), symbol.name);
        symbol.name = fuzz_text(c, "n::%s", symbol.name);
    }
    uint8_t binding = size ? FUZZ_PICK(c, STB_GLOBAL, STB_LOCAL, STB_WEAK) : STB_LOCAL;
    p->symbols[number] = (struct fuzz_elf_symbol){symbol, binding, type};
}

void fuzz_draw_symbols(fuzz_program *p, bool overlaps) {
    fuzz_case *c = p->c;
    size_t count = 1 + (FUZZ_ONE_IN(c, 3) ? fuzz_swept(c, 64) : FUZZ_BELOW(c, 10));
    uint64_t start = fuzz_elf_next_address(p->elf), at = start + UNIT, end = at;
    while (p->symbol_count < count) {
        uint64_t size = UNIT * (1 + FUZZ_BELOW(c, 3)) - FUZZ_BELOW(c, 2), step = size;
        uint8_t type = FUZZ_PICK(c, STT_FUNC, STT_FUNC, STT_FUNC, STT_GNU_IFUNC);
        size_t names = 1;
        switch (overlaps ? FUZZ_BELOW(c, 8) : 0) {
        case 1: names += 1 + FUZZ_BELOW(c, MOST_ALIASES); break;
        case 2: size += UNIT * FUZZ_BELOW(c, 3 * count); break;
        case 3: size = 0, type = FUZZ_PICK(c, STT_NOTYPE, STT_FUNC); break;
        case 4: type = STT_OBJECT; break;
        default: break;
        }
        end = pd_max(end, at + pd_max(size, step));
        while (names--) {
            add_symbol(p, at, size, type);
            if (names && FUZZ_ONE_IN(c, 3)) size = 1 + FUZZ_BELOW(c, 4 * UNIT);
            end = pd_max(end, at + size);
        }
        at += (step + UNIT - 1) / UNIT * UNIT + (FUZZ_ONE_IN(c, 4) ? UNIT : 0);
    }
    p->text = fuzz_elf_load_code(p->elf, ".text", end - start + FUZZ_BELOW(c, 3));
}

static bool is_in(const struct fuzz_elf_symbol *s, fuzz_symbol_set set) {
    bool is_exported = s->binding != STB_LOCAL && s->type != STT_OBJECT;
    return set == FUZZ_ALL || is_exported == (set == FUZZ_EXPORTED);
}

/* Global comes before local and that before weak, then few underscores, then a long name. */
static bool is_better_alias(const struct fuzz_elf_symbol *a, const struct fuzz_elf_symbol *b) {
    size_t a_marks = strspn(a->symbol.name, "_"), b_marks = strspn(b->symbol.name, "_");
    if (a->binding != b->binding) return a->binding == STB_GLOBAL || b->binding == STB_WEAK;
    if (a_marks != b_marks) return a_marks < b_marks;
    return strlen(a->symbol.name) > strlen(b->symbol.name);
}

static const struct fuzz_elf_symbol *best_alias_at(const fuzz_program *p, fuzz_symbol_set set,
                                                   uint64_t start) {
    const struct fuzz_elf_symbol *best = NULL;
    for (const struct fuzz_elf_symbol *s = p->symbols; s < p->symbols + p->symbol_count; s++)
        if (s->symbol.start == start && is_in(s, set) && (!best || is_better_alias(s, best)))
            best = s;
    return best;
}

/* Of the functions that hold an address, the one that starts last names it. Its best alias stands
 * for it, with its own size. A label that lies in no function names all up to the next symbol. */
const fuzz_symbol *fuzz_symbol_at(const fuzz_program *p, fuzz_symbol_set set, uint64_t address) {
    const struct fuzz_elf_symbol *best = NULL, *label = NULL;
    uint64_t covered = 0;
    for (const struct fuzz_elf_symbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        uint64_t start = s->symbol.start, end = start + s->symbol.size;
        if (start > address || !is_in(s, set)) continue;
        label = !s->symbol.size && start >= covered ? s : NULL;
        covered = pd_max(covered, end);
        if (address < end) best = s;
    }
    if (best) best = best_alias_at(p, set, best->symbol.start);
    if (best && address - best->symbol.start >= best->symbol.size) best = NULL;
    if (label && address < p->text->address + p->text->size) best = label;
    return best ? &best->symbol : NULL;
}

struct table {
    const fuzz_program *p;
    tw_buffer *entries, *names;
    tw_buffer *long_indexes; /* or NULL */
    size_t count;
};

static void put_entry(struct table *t, const char *name, Elf64_Sym entry) {
    entry.st_name = *name || !t->count ? t->names->size : 0;
    if (*name || !t->count) tw_cstring(t->names, name);
    bool is_long = t->long_indexes && entry.st_shndx && entry.st_shndx < SHN_LORESERVE;
    if (t->long_indexes) tw_uint(t->long_indexes, 4, is_long ? entry.st_shndx : 0);
    if (is_long) entry.st_shndx = SHN_XINDEX;
    fuzz_elf_put_symbol(t->p->elf, t->entries, entry);
    t->count++;
}

static struct table new_table(const fuzz_program *p, bool has_long_indexes) {
    struct table t = {p, fuzz_elf_buffer(p->elf), fuzz_elf_buffer(p->elf),
                      .long_indexes = has_long_indexes ? fuzz_elf_buffer(p->elf) : NULL};
    put_entry(&t, "", (Elf64_Sym){0});
    return t;
}

/* A symbol that names no code, although its value is an address in the code. */
static void put_bystander(struct table *t) {
    const fuzz_program *p = t->p;
    uint16_t text = p->text->index;
    const struct {
        const char *name;
        uint8_t type, visibility;
        uint16_t section;
    } kinds[] = {{"$x", STT_NOTYPE, STV_DEFAULT, text},
                 {"hidden", STT_NOTYPE, STV_HIDDEN, text},
                 {"internal", STT_NOTYPE, STV_INTERNAL, text},
                 {"", STT_SECTION, STV_DEFAULT, text},
                 {"per_thread", STT_TLS, STV_DEFAULT, text},
                 {"absolute", STT_FUNC, STV_DEFAULT, SHN_ABS},
                 {"undefined", STT_FUNC, STV_DEFAULT, SHN_UNDEF},
                 {"variable", STT_OBJECT, STV_DEFAULT, p->data->index}};
    size_t kind = FUZZ_BELOW(p->c, TW_COUNT(kinds));
    put_entry(t, kinds[kind].name,
              (Elf64_Sym){0, ELF64_ST_INFO(STB_GLOBAL, kinds[kind].type), kinds[kind].visibility,
                          kinds[kind].section, p->text->address + FUZZ_BELOW(p->c, p->text->size),
                          UNIT});
}

/* In any order, except that aliases keep theirs, since the first of equals wins. */
static void put_symbols(struct table *t, fuzz_symbol_set set) {
    const fuzz_program *p = t->p;
    size_t order[FUZZ_MOST_SYMBOLS];
    fuzz_shuffle(p->c, order, p->symbol_count);
    for (size_t i = 0; i < p->symbol_count; i++) {
        const struct fuzz_elf_symbol *first = &p->symbols[order[i]], *s = first;
        if (order[i] && first[-1].symbol.start == first->symbol.start) continue;
        for (; s->symbol.start == first->symbol.start; s++) {
            bool is_thumb = p->elf->machine == EM_ARM && s->type == STT_FUNC && order[i] % 2;
            if (is_in(s, set))
                put_entry(t, s->symbol.mangled_name ? s->symbol.mangled_name : s->symbol.name,
                          (Elf64_Sym){0, ELF64_ST_INFO(s->binding, s->type),
                                      s->symbol.size ? FUZZ_BELOW(p->c, 4) : STV_DEFAULT,
                                      p->text->index, s->symbol.start + is_thumb, s->symbol.size});
        }
        if (FUZZ_ONE_IN(p->c, 6)) put_bystander(t);
    }
}

/* Bytes that would pass for a symbol table and its strings, but for one flaw. The search for the
 * table of a file that is cut must go past them. */
static void add_decoy(const fuzz_program *p, fuzz_elf *elf) {
    enum { FIRST, PLACE, NO_FUNCTION, TYPE, NAME, STRINGS, TAIL, HALF_TAILS, CONTROL, FLAWS };
    size_t flaw = FUZZ_BELOW(p->c, FLAWS);
    tw_buffer *out = fuzz_elf_buffer(elf);
    Elf64_Sym function = {flaw == TAIL || flaw == STRINGS ? 2 : 1,
                          ELF64_ST_INFO(STB_GLOBAL, flaw == NO_FUNCTION ? STT_OBJECT : STT_FUNC),
                          .st_shndx = p->text->index,
                          .st_value = flaw == PLACE ? 0xfffffff0 : p->text->address,
                          .st_size = p->text->size};
    fuzz_elf_put_symbol(elf, out, (Elf64_Sym){.st_size = flaw == FIRST});
    if (flaw == TYPE) fuzz_elf_put_symbol(elf, out, (Elf64_Sym){1, .st_info = STT_TLS + 1});
    if (flaw == NAME) fuzz_elf_put_symbol(elf, out, (Elf64_Sym){.st_name = 1 << 20});
    if (flaw == HALF_TAILS) fuzz_elf_put_symbol(elf, out, (Elf64_Sym){.st_name = 2});
    fuzz_elf_put_symbol(elf, out, function);
    tw_cstring(out, flaw == STRINGS ? "x" : "");
    tw_cstring(out, flaw == CONTROL ? "\37decoy" : "decoy");
    fuzz_elf_add(elf, ".comment", SHT_PROGBITS, FUZZ_ELF_SYMTAB, out);
}

/* lld puts the names of the sections between the symbols and their strings. */
static void add_section_names(fuzz_elf *elf) {
    tw_buffer *names = fuzz_elf_buffer(elf);
    tw_append(names, "\0.text\0.data", sizeof "\0.text\0.data");
    fuzz_elf_add(elf, ".names", SHT_STRTAB, FUZZ_ELF_SYMTAB, names);
}

void fuzz_add_symtab(const fuzz_program *p, fuzz_elf *elf, fuzz_symbol_set set) {
    struct table t = new_table(p, FUZZ_ONE_IN(p->c, 6));
    put_symbols(&t, set);
    if (p->c->condition != FUZZ_SOUND && FUZZ_ONE_IN(p->c, 2)) add_decoy(p, elf);
    fuzz_section *table = fuzz_elf_add(elf, ".symtab", SHT_SYMTAB, FUZZ_ELF_SYMTAB, t.entries);
    if (FUZZ_ONE_IN(p->c, 4)) add_section_names(elf);
    table->link = fuzz_elf_add(elf, ".strtab", SHT_STRTAB, FUZZ_ELF_SYMTAB, t.names)->index;
    if (t.long_indexes)
        fuzz_elf_add(elf, ".symtab_shndx", SHT_SYMTAB_SHNDX, FUZZ_ELF_SYMTAB, t.long_indexes);
}

/* The symbols from `first` on are in chains, each of which ends with an odd word. */
static tw_buffer *make_gnu_hash(const fuzz_program *p, size_t count) {
    enum { LONGEST_CHAIN = 12 };
    size_t first = 1 + FUZZ_BELOW(p->c, count), bloom_words = 1u << FUZZ_BELOW(p->c, 3);
    tw_buffer *out = fuzz_elf_buffer(p->elf), *buckets = fuzz_elf_buffer(p->elf);
    tw_buffer *chains = fuzz_elf_buffer(p->elf);
    for (size_t at = first, length; at < count; at += length) {
        length = tw_least(1 + FUZZ_BELOW(p->c, LONGEST_CHAIN), count - at);
        tw_uint(buckets, 4, at);
        for (size_t i = 1; i <= length; i++) tw_uint(chains, 4, 0x1010100 | (i == length));
    }
    if (!buckets->size || FUZZ_ONE_IN(p->c, 2)) tw_uint(buckets, 4, 0);
    TW_PUT(out, "4444", buckets->size / 4, first, bloom_words, 6);
    tw_fill(out, 0xff, bloom_words * p->elf->word);
    fuzz_put_bytes(out, buckets);
    fuzz_put_bytes(out, chains);
    return out;
}

void fuzz_load_dynsym(const fuzz_program *p) {
    fuzz_elf *elf = p->elf;
    struct table t = new_table(p, false);
    for (size_t i = 0; i < FUZZ_MOST_STUBS; i++)
        put_entry(&t, fuzz_import(p->c, i).mangled_name,
                  (Elf64_Sym){.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC)});
    put_symbols(&t, FUZZ_EXPORTED);
    if (t.count % 2) put_bystander(&t); /* so that no padding lies before the strings */
    bool is_gnu = FUZZ_ONE_IN(p->c, 2);
    tw_buffer *hash = is_gnu ? make_gnu_hash(p, t.count) : fuzz_elf_buffer(elf);
    if (!is_gnu) TW_PUT(hash, "444", 1, t.count, 0);
    uint64_t hash_address = fuzz_elf_load(elf, ".hash", SHT_HASH, hash)->address;
    fuzz_section *table = fuzz_elf_load(elf, ".dynsym", SHT_DYNSYM, t.entries);
    const fuzz_section *names = fuzz_elf_load(elf, ".dynstr", SHT_STRTAB, t.names);
    table->link = names->index;

    const uint64_t items[][2] = {{DT_STRSZ, names->size},
                                 {DT_STRTAB, names->address},
                                 {DT_SYMTAB, table->address},
                                 {DT_FLAGS, DF_BIND_NOW},
                                 {is_gnu ? DT_GNU_HASH : DT_HASH, hash_address}};
    const char *pair = elf->word == 8 ? "88" : "44";
    size_t order[TW_COUNT(items)];
    fuzz_shuffle(p->c, order, TW_COUNT(items));
    tw_buffer *dynamic = fuzz_elf_buffer(elf);
    for (size_t i = 0; i < TW_COUNT(items); i++)
        TW_PUT(dynamic, pair, items[order[i]][0], items[order[i]][1]);
    TW_PUT(dynamic, pair, DT_NULL, 0);
    TW_PUT(dynamic, pair, DT_STRSZ, 1); /* behind the end, where it means nothing */
    fuzz_elf_point_at(elf, PT_DYNAMIC, fuzz_elf_load(elf, ".dynamic", SHT_DYNAMIC, dynamic));
}
