/* A copy of /proc/kallsyms, as editors and terminals leave it. It may be from another boot, in
 * which the kernel and its modules lay elsewhere, or from another kernel. Their ELF files may be
 * there too, or simpleperf may have put the copy in the recording. */
#include <inttypes.h>

#include "harness/symbols/elf_file.h"
#include "harness/symbols/generators.h"
#include "symbols/kernel/placed_table.h"
#include "symbols/module_files.h"
#include "symbols/state.h"

enum { MOST_SYMBOLS = 12, OWNERS = 3, PAGE = 4096, PADDING = 32, LARGEST_STUBS = 256 << 10 };

/* The kernel, or a module. */
struct owner {
    pd_module_key key;
    const char *listed_as;
    struct listed {
        fuzz_symbol symbol; /* at its address in the listing */
        char type;
        size_t line_start, line_end;
    } symbols[MOST_SYMBOLS];
    size_t count;
    uint64_t shift;      /* from its recorded addresses to those in the listing */
    fuzz_symbol in_file; /* the function in its ELF file, as recorded; without a name if none */

    pd_module_state state;
    bool is_named_by_listing;
};

struct listing {
    fuzz_case *c;
    struct owner owners[OWNERS];
    const struct listed *reference; /* NULL if the kernel's reference symbol is not listed */
    uint64_t neighbours[OWNERS];    /* addresses of the symbols of yet another module, or 0 */
    pd_processor processor;
    pd_module_state state;
    const char *blank, *line_end;
    int digits;
    tw_buffer *text;
};

/* A cut changes what is known of the modules' places, so a lossy case keeps to plain ones. */
static bool varies(const struct listing *k, size_t odds) {
    return k->c->condition != FUZZ_LOSSY && FUZZ_ONE_IN(k->c, odds);
}

/* Each symbol reaches to the next, and the last to the end of the page after it. With a `span`, two
 * functions lie that far apart. */
static void draw_symbols(fuzz_case *c, struct owner *owner, uint64_t start, uint64_t span) {
    owner->count = span ? 2 : 1 + fuzz_swept(c, MOST_SYMBOLS - 1);
    for (size_t i = 0; i < owner->count; i++) {
        uint64_t size = span ? span : 2 + fuzz_bits(c, 10);
        if (i + 1 == owner->count) size = PAGE + (0 - start) % PAGE;
        owner->symbols[i].symbol = (fuzz_symbol){fuzz_name(c, "sym", i, 130), NULL, start, size};
        owner->symbols[i].type = "tTwWdDbB"[FUZZ_BELOW(c, i && !span ? 8 : 4)];
        start += size;
    }
}

static void put_line(struct listing *k, const char *module, uint64_t address, char type,
                     const char *name) {
    tw_print(k->text, "%0*" PRIx64 " %c %s", k->digits, address, type, name);
    if (module) tw_print(k->text, "%s[%s]", k->blank, module);
    tw_print(k->text, "%s", k->line_end);
}

/* The kernel's symbols are in order, and a module's are not. The last of aliases wins. */
static void put_symbols(struct listing *k, struct owner *owner) {
    fuzz_case *c = k->c;
    size_t order[MOST_SYMBOLS];
    fuzz_shuffle(c, order, owner->count);
    for (size_t n = 0; n < owner->count; n++) {
        struct listed *s = &owner->symbols[owner->listed_as ? order[n] : n];
        if (varies(k, 8)) put_line(k, owner->listed_as, s->symbol.start, s->type, "alias");
        s->line_start = k->text->size;
        put_line(k, owner->listed_as, s->symbol.start, s->type, s->symbol.name);
        s->line_end = k->text->size;
        if (!FUZZ_ONE_IN(c, 4)) continue;
        bool is_mark = FUZZ_ONE_IN(c, 2);
        put_line(k, owner->listed_as, s->symbol.start + 1,
                 "trRaA"[is_mark ? 0 : 1 + FUZZ_BELOW(c, 4)], is_mark ? "$x" : "constant");
    }
}

static void draw_kernel(struct listing *k, struct owner *kernel, pd_bytes id) {
    fuzz_case *c = k->c;
    uint64_t start = FUZZ_PICK(c, UINT64_C(0xffffffff81000000), 0xc1000000);
    const char *reference = FUZZ_ONE_IN(c, 2) ? "_text" : "_stext";
    kernel->key = (pd_module_key){PD_MODULE_KERNEL, pd_string("[kernel.kallsyms]"),
                                  fuzz_recorded_id(c, id), .reference = pd_string(reference)};
    k->digits = start <= UINT32_MAX && varies(k, 2) ? 8 : 16;
    kernel->shift = k->state == PD_MODULE_EMBEDDED ? 0 : FUZZ_PICK(c, 0, 0, 0x200000, -0x400000ull);
    draw_symbols(c, kernel, start + kernel->shift, 0);
    struct listed *marked = &kernel->symbols[FUZZ_BELOW(c, kernel->count)];
    kernel->key.address = marked->symbol.start - kernel->shift;
    if (varies(k, 10)) return;
    marked->symbol.name = reference;
    k->reference = marked;
}

/* The gap from its recorded base to its first function comes from stubs, or from another boot. */
static void draw_module(struct listing *k, struct owner *module, size_t number) {
    fuzz_case *c = k->c;
    const char *name = fuzz_name(c, "mod", 0, 62);
    module->listed_as = fuzz_text(c, "%s_%zu", name, number);
    const char *path = FUZZ_ONE_IN(c, 2) ? fuzz_text(c, "[%s]", module->listed_as)
                                         : fuzz_text(c, "/lib/modules/%s-%zu.ko.xz", name, number);
    uint64_t base = UINT64_C(0xffffffffc1000000) + (number << 23), span = 0;
    module->key = (pd_module_key){PD_MODULE_KERNEL_MODULE, pd_string(path), .address = base};
    uint64_t gap = FUZZ_PICK(c, 0, 0x100000, 0 - (uint64_t)PAGE) + fuzz_swept(c, PADDING - 1);
    if (c->condition != FUZZ_LOSSY && !FUZZ_ONE_IN(c, 4)) {
        gap = FUZZ_PICK(c, 0, PAGE, 2 * PAGE, 3 * PAGE, LARGEST_STUBS, 0x100000);
        gap += FUZZ_PICK(c, 0, 0, 1, PADDING - 1, PADDING, 64, PAGE - 1);
        if (gap > 2 && FUZZ_ONE_IN(c, 3)) span = gap - 1 + FUZZ_BELOW(c, 3);
        if (FUZZ_ONE_IN(c, 3)) k->neighbours[number] = base + gap - PAGE * (1 + FUZZ_BELOW(c, 4));
    }
    draw_symbols(c, module, base + gap, span);
}

static bool has_neighbour_in(const struct listing *k, uint64_t from_page, uint64_t to_page) {
    for (size_t i = 0; i < OWNERS; i++)
        if (k->neighbours[i] / PAGE >= from_page && k->neighbours[i] / PAGE < to_page) return true;
    return false;
}

/* On x86 a module starts with its functions. Elsewhere the pages before them may be its stubs, and
 * are taken for that unless the listing shows another boot. Otherwise the module starts in the page
 * of its first function if that starts the page, or if stubs would have no room. False if neither
 * can be told. */
static bool find_shift(const struct listing *k, struct owner *module) {
    uint64_t base = module->key.address, first = module->symbols[0].symbol.start, span = 0;
    for (const struct listed *s = module->symbols; s < module->symbols + module->count; s++)
        if (strchr("tTwW", s->type)) span = s->symbol.start - first;
    uint64_t gap = first - base, page = first / PAGE;
    bool starts_page = gap % PAGE < PADDING && !k->processor.may_be_cortex_a53;
    bool is_other_boot = gap > LARGEST_STUBS || (k->reference && k->owners[0].shift) ||
                         (starts_page && gap > span) || has_neighbour_in(k, base / PAGE, page);
    if (k->state == PD_MODULE_EMBEDDED || (!k->processor.is_x86 && !is_other_boot)) return true;
    module->shift = page * PAGE - base;
    return !module->shift || k->processor.is_x86 || starts_page ||
           has_neighbour_in(k, page - 2, page);
}

/* vmlinux is linked for another address than that of any boot. */
static void offer_elf_file(fuzz_case *c, struct owner *owner, pd_bytes id) {
    bool is_kernel = !owner->listed_as;
    fuzz_elf *elf = fuzz_elf_new(c, is_kernel ? ET_EXEC : ET_REL, EM_X86_64, id);
    fuzz_elf_begin_segment(elf, PF_R | PF_X);
    const fuzz_section *text = fuzz_elf_load_code(elf, ".text", 64);
    const char *name = is_kernel ? (const char *)owner->key.reference.data : "in_file";
    fuzz_symbol function = {name, NULL, is_kernel ? text->address : 0, text->size};
    fuzz_elf_add_functions(elf, text, &function, 1);
    owner->in_file = (fuzz_symbol){name, NULL, owner->key.address, text->size};
    if (!is_kernel) owner->key.build_id = fuzz_recorded_id(c, id);
    fuzz_offer(c, PD_FILE_ELF, (const char *)owner->key.path.data,
               tw_view(fuzz_elf_write(elf, FUZZ_ELF_WHOLE)));
}

/* The listing comes first. Outside x86, a verified .ko goes before a shift that was inferred. */
static void choose_source(const struct listing *k, struct owner *owner) {
    bool is_kernel = !owner->listed_as, is_refused = k->state == PD_MODULE_MISMATCH;
    bool is_placed =
        is_kernel ? k->reference || k->state == PD_MODULE_EMBEDDED : find_shift(k, owner);
    bool is_inferred = !is_kernel && owner->shift;
    bool has_surer_file = is_inferred && !k->processor.is_x86 && owner->key.build_id.size;
    owner->is_named_by_listing = is_placed && !is_refused && !has_surer_file;
    if (owner->is_named_by_listing)
        owner->state = is_inferred ? PD_MODULE_UNVERIFIED : k->state;
    else if (owner->in_file.name)
        owner->state = owner->key.build_id.size ? PD_MODULE_VERIFIED : PD_MODULE_UNVERIFIED;
    else
        owner->state = is_kernel && is_refused ? PD_MODULE_MISMATCH : PD_MODULE_MISSING;
}

/* Of a line that is cut, the address and the blank behind it still end the function before. */
static void require_kept_names(fuzz_lookup *l, pd_module_symbols *module, const struct listing *k) {
    const struct owner *kernel = k->owners;
    if (!kernel->is_named_by_listing || !k->reference || k->reference->line_end > k->text->size)
        return;
    for (const struct listed *s = kernel->symbols; s + 1 < kernel->symbols + kernel->count; s++)
        if (s[1].line_start + (size_t)k->digits < k->text->size)
            fuzz_require_named(l, module, s[1].symbol.start - 1 - kernel->shift);
}

static void require_names(fuzz_lookup *l, pd_module_symbols *module, const struct owner *owner) {
    if (!owner->is_named_by_listing) {
        const fuzz_symbol *f = owner->in_file.name ? &owner->in_file : NULL;
        fuzz_require_symbol(l, module, owner->key.address + 63, f, owner->key.address + 63);
        fuzz_require_symbol(l, module, owner->key.address + 64, NULL, 0);
        return;
    }
    const fuzz_symbol *s = &owner->symbols[0].symbol;
    fuzz_require_symbol(l, module, s->start - 1 - owner->shift, NULL, 0);
    for (size_t i = 0; i < owner->count; i++) {
        s = &owner->symbols[i].symbol;
        for (uint64_t at = s->start; at < s->start + s->size; at += s->size - 1)
            fuzz_require_symbol(l, module, at - owner->shift, s, at);
    }
    fuzz_require_symbol(l, module, s->start + s->size - owner->shift, NULL, 0);
}

/* What `pack` and a confined perf are given. An unverified vmlinux yields to any listing. */
static void require_sources(fuzz_lookup *l, pd_module_symbols *module, const struct owner *owner) {
    if (!module) return;
    pd_placed_table table;
    bool is_listed = pd_placed_table_of(l->symbols, module, &table);
    size_t file_count = pd_files_of_module(l->symbols, module).count;
    if (fuzz_condition_of(l) != FUZZ_SOUND) return;
    REQUIRE(is_listed == owner->is_named_by_listing, "a table from kallsyms is known as such");
    REQUIRE(!is_listed || (table.shift == owner->shift &&
                           pd_bytes_are(table.module, owner->listed_as ? owner->listed_as : "")),
            "a table from kallsyms has its owner and its shift");
    bool is_trusted = owner->listed_as || owner->key.build_id.size;
    REQUIRE(file_count == (owner->in_file.name && is_trusted),
            "ELF files are found beside kallsyms");
}

static void ask(fuzz_lookup *l, const void *model) {
    const struct listing *k = model;
    l->symbols->source.processor = k->processor;
    pd_record record = {.type = PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL, .decoded = true};
    record.as.kallsyms = tw_view(k->text);
    if (k->state == PD_MODULE_EMBEDDED) pd_symbols_take_record(l->symbols, &record);
    for (const struct owner *owner = k->owners; owner < k->owners + OWNERS; owner++) {
        pd_module_symbols *module = fuzz_module(l, owner->key);
        fuzz_require_state(l, module, owner->state);
        require_names(l, module, owner);
        require_sources(l, module, owner);
        if (owner == k->owners) require_kept_names(l, module, k);
    }
    /* A later map of the kernel, with another build id, does not get the first one's names. */
    pd_module_key other = k->owners[0].key;
    other.build_id.bytes[0] ^= 1;
    if (k->state == PD_MODULE_VERIFIED)
        fuzz_require_state(l, fuzz_module(l, other), PD_MODULE_MISMATCH);
}

/* A cut at the end of a line leaves a sound file of another kernel. */
static void cut_within_line(fuzz_case *c, tw_buffer *text) {
    fuzz_maybe_cut(c, text);
    while (c->condition == FUZZ_LOSSY && text->size && strchr("\n]", text->data[text->size - 1]))
        text->size--;
}

static void offer_listing(struct listing *k, pd_build_id given) {
    fuzz_case *c = k->c;
    if (FUZZ_ONE_IN(c, 4)) tw_print(k->text, "\xef\xbb\xbf");
    if (FUZZ_ONE_IN(c, 4)) tw_print(k->text, "0000000000000000 D per_cpu\n\n");
    for (size_t i = 0; i < OWNERS; i++) {
        if (k->neighbours[i]) put_line(k, "neighbour", k->neighbours[i], 'r', "constant");
        put_symbols(k, &k->owners[i]);
    }
    fuzz_maybe_damage(c, k->text, 1);
    cut_within_line(c, k->text);
    /* A reader who may not see the addresses gets zeros, and the search goes on. */
    if (FUZZ_ONE_IN(c, 6)) fuzz_offer(c, PD_FILE_KALLSYMS, NULL, TW_BYTES("00000000 T _text\n"));
    bool is_embedded = k->state == PD_MODULE_EMBEDDED;
    fuzz_file *file = fuzz_offer(c, PD_FILE_KALLSYMS, NULL,
                                 is_embedded ? TW_BYTES("00001000 T other\n") : tw_view(k->text));
    file->build_id = given;
    file->hides_size = FUZZ_ONE_IN(c, 4);
}

void fuzz_try_kallsyms(fuzz_case *c) {
    static const char *const line_ends[] = {"\n", "\r\n", "  \n"};
    struct listing k = {c, .processor.is_x86 = FUZZ_ONE_IN(c, 3), .text = fuzz_buffer(c, false)};
    k.processor.may_be_cortex_a53 = !k.processor.is_x86 && varies(&k, 4);
    k.blank = FUZZ_ONE_IN(c, 2) ? "\t" : "    ";
    k.line_end = FUZZ_ANY(c, line_ends);
    pd_bytes id = fuzz_any_build_id(c);
    pd_build_id given = {.size = tw_least(FUZZ_ONE_IN(c, 3) ? 0 : id.size, PD_MAX_BUILD_ID)};
    memcpy(given.bytes, id.data, given.size);
    k.state = given.size ? PD_MODULE_VERIFIED : PD_MODULE_UNVERIFIED;
    if (given.size && FUZZ_ONE_IN(c, 8)) {
        given.bytes[fuzz_swept(c, given.size - 1u)] ^= 1;
        k.state = PD_MODULE_MISMATCH;
    }
    if (varies(&k, 10)) k.state = PD_MODULE_EMBEDDED;

    draw_kernel(&k, k.owners, id);
    for (size_t i = 1; i < OWNERS; i++) draw_module(&k, &k.owners[i], i);
    for (size_t i = 0; i < OWNERS; i++) {
        uint8_t *own_id = memset(fuzz_zeros(c, 8), (int)i, 8);
        if (varies(&k, 4))
            offer_elf_file(c, &k.owners[i], i ? (pd_bytes){own_id, FUZZ_PICK(c, 8, 8, 0)} : id);
        choose_source(&k, &k.owners[i]);
    }
    offer_listing(&k, given);
    fuzz_maybe_merge(c);
    fuzz_ask(c, ask, &k);
}
