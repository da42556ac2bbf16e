/* A copy of /proc/kallsyms, as editors and terminals leave it. It may be from another boot, in
 * which the kernel and its modules lay elsewhere, or from another kernel. */
#include <inttypes.h>

#include "harness/symbols/elf_file.h"
#include "harness/symbols/generators.h"
#include "symbols/state.h"

enum { MOST_SYMBOLS = 12, MODULES = 2, PAGE = 4096 };

/* The kernel, or a module. */
struct owner {
    pd_module_key key;
    const char *listed_as;
    uint64_t shift; /* from its recorded addresses to those in the file */
    fuzz_symbol symbols[MOST_SYMBOLS];
    size_t count;
    pd_module_state state;
};

struct listing {
    fuzz_case *c;
    struct owner owners[1 + MODULES];
    bool is_x86;
    const char *blank, *line_end;
    tw_buffer *text;
};

/* Each symbol reaches to the next, and the last to the end of the page after it. */
static void draw_symbols(fuzz_case *c, struct owner *owner, uint64_t start) {
    owner->count = 1 + fuzz_swept(c, MOST_SYMBOLS - 1);
    for (size_t i = 0; i < owner->count; i++) {
        uint64_t size = i + 1 < owner->count ? 2 + fuzz_bits(c, 10) : PAGE + (0 - start) % PAGE;
        owner->symbols[i] = (fuzz_symbol){fuzz_name(c, "sym", i, 130), NULL, start, size};
        start += size;
    }
}

static void put_line(struct listing *k, const struct owner *owner, uint64_t address, char type,
                     const char *name) {
    fuzz_print(k->text, "%016" PRIx64 " %c %s", address + owner->shift, type, name);
    if (owner->listed_as) fuzz_print(k->text, "%s[%s]", k->blank, owner->listed_as);
    fuzz_print(k->text, "%s", k->line_end);
}

/* The kernel's symbols are in order, and a module's are not. */
static void put_symbols(struct listing *k, const struct owner *owner) {
    fuzz_case *c = k->c;
    size_t order[MOST_SYMBOLS];
    fuzz_shuffle(c, order, owner->count);
    for (size_t n = 0; n < owner->count; n++) {
        size_t i = owner->listed_as ? order[n] : n;
        const fuzz_symbol *symbol = &owner->symbols[i];
        put_line(k, owner, symbol->start, "tTwWdDbB"[FUZZ_BELOW(c, i ? 8 : 4)], symbol -> name);
        if (!FUZZ_ONE_IN(c, 4)) continue;
        bool is_mark = FUZZ_ONE_IN(c, 2);
        put_line(k, owner, symbol->start + 1, "trRaA"[is_mark ? 0 : 1 + FUZZ_BELOW(c, 4)],
                 is_mark ? "$x" : "constant");
    }
}

static void draw_kernel(struct listing *k, struct owner *kernel, pd_bytes id) {
    fuzz_case *c = k->c;
    uint64_t start = FUZZ_PICK(c, UINT64_C(0xffffffff81000000), 0xc1000000);
    const char *reference = FUZZ_ONE_IN(c, 2) ? "_text" : "_stext";
    kernel->key = (pd_module_key){PD_MODULE_KERNEL, pd_string("[kernel.kallsyms]"),
                                  fuzz_recorded_id(c, id), .reference = pd_string(reference)};
    draw_symbols(c, kernel, start);
    fuzz_symbol *marked = &kernel->symbols[FUZZ_BELOW(c, kernel->count)];
    marked->name = reference;
    kernel->key.address = marked->start;
    kernel->shift = FUZZ_PICK(c, 0, 0, 0x200000, (uint64_t)-0x400000);
}

/* Outside x86, stubs may lie before a module's first function. Such a module is trusted only where
 * it was recorded, and under a kernel that has not moved either. */
static void draw_module(struct listing *k, struct owner *module, size_t number) {
    fuzz_case *c = k->c;
    const char *name = fuzz_name(c, "mod", 0, 62);
    module->listed_as = fuzz_text(c, "%s_%zu", name, number);
    const char *path = FUZZ_ONE_IN(c, 2) ? fuzz_text(c, "[%s]", module->listed_as)
                                         : fuzz_text(c, "/lib/modules/%s-%zu.ko.xz", name, number);
    module->key = (pd_module_key){PD_MODULE_KERNEL_MODULE, pd_string(path),
                                  .address = UINT64_C(0xffffffffc1000000) + (number << 23)};
    bool has_stubs = !k->is_x86 && !k->owners[0].shift && FUZZ_ONE_IN(c, 2);
    draw_symbols(c, module,
                 module->key.address +
                     (has_stubs ? PAGE * FUZZ_BELOW(c, 4) + 64 : fuzz_swept(c, 31)));
    if (!has_stubs) module->shift = FUZZ_PICK(c, 0, 0x100000, (uint64_t)-PAGE);
    module->state = module->shift ? PD_MODULE_UNVERIFIED : k->owners[0].state;
}

static void ask(fuzz_lookup *l, const void *model) {
    const struct listing *k = model;
    l->symbols->source.processor.is_x86 = k->is_x86;
    for (const struct owner *owner = k->owners; owner < k->owners + 1 + MODULES; owner++) {
        pd_module_symbols *module = fuzz_module(l, owner->key);
        fuzz_require_state(l, module, owner->state);
        bool has_names = owner->state == PD_MODULE_VERIFIED || owner->state == PD_MODULE_UNVERIFIED;
        const fuzz_symbol *last = &owner->symbols[owner->count - 1];
        for (const fuzz_symbol *s = owner->symbols; s <= last; s++)
            for (uint64_t at = s->start; at < s->start + s->size; at += s->size - 1)
                fuzz_require_symbol(l, module, at, has_names ? s : NULL, at);
        fuzz_require_symbol(l, module, owner->symbols[0].start - 1, NULL, 0);
        fuzz_require_symbol(l, module, last->start + last->size, NULL, 0);
    }
}

/* A cut at the end of a line leaves a sound file of another kernel. */
static void cut_within_line(fuzz_case *c, tw_buffer *text) {
    fuzz_maybe_cut(c, text);
    while (c->condition == FUZZ_LOSSY && text->size && strchr("\n]", text->data[text->size - 1]))
        text->size--;
}

void fuzz_try_kallsyms(fuzz_case *c) {
    static const char *const line_ends[] = {"\n", "\r\n", "  \n"};
    struct listing k = {c, .is_x86 = FUZZ_ONE_IN(c, 2), .text = fuzz_buffer(c, false)};
    k.blank = FUZZ_ONE_IN(c, 2) ? "\t" : "    ";
    k.line_end = FUZZ_ANY(c, line_ends);
    struct owner *kernel = &k.owners[0];
    pd_bytes id = fuzz_any_build_id(c);
    draw_kernel(&k, kernel, id);
    pd_build_id given = {.size =
                             (uint8_t)tw_least(FUZZ_ONE_IN(c, 3) ? 0 : id.size, PD_MAX_BUILD_ID)};
    memcpy(given.bytes, id.data, given.size);
    kernel->state = given.size ? PD_MODULE_VERIFIED : PD_MODULE_UNVERIFIED;
    for (size_t i = 1; i <= MODULES; i++) draw_module(&k, &k.owners[i], i);
    if (given.size && FUZZ_ONE_IN(c, 8)) {
        given.bytes[fuzz_swept(c, given.size - 1u)] ^= 1;
        for (size_t i = 0; i <= MODULES; i++)
            k.owners[i].state = i ? PD_MODULE_MISSING : PD_MODULE_MISMATCH;
    }

    if (FUZZ_ONE_IN(c, 4)) fuzz_print(k.text, "\xef\xbb\xbf");
    if (FUZZ_ONE_IN(c, 4)) fuzz_print(k.text, "0000000000000000 D per_cpu\n\n");
    for (size_t i = 0; i <= MODULES; i++) put_symbols(&k, &k.owners[i]);
    fuzz_maybe_damage(c, k.text, 1);
    cut_within_line(c, k.text);
    /* A reader who may not see the addresses gets zeros, and the search goes on. */
    if (FUZZ_ONE_IN(c, 6)) fuzz_offer(c, PD_FILE_KALLSYMS, NULL, TW_BYTES("00000000 T _text\n"));
    fuzz_file *file = fuzz_offer(c, PD_FILE_KALLSYMS, NULL, tw_view(k.text));
    file->build_id = given;
    file->hides_size = FUZZ_ONE_IN(c, 4);
    fuzz_ask(c, ask, &k);
}
