/* A .ko file. The model loads it as the kernel does: code sections one after another, without those
 * that are freed, and on arm64 with room for the stubs of far calls. */
#include "harness/symbols/compress.h"
#include "harness/symbols/elf_file.h"
#include "harness/symbols/generators.h"
#include "symbols/state.h"

enum { MOST_CODE_SECTIONS = 8, IMPORTS = 3, STUB_SIZE = 12 };

struct module {
    fuzz_case *c;
    fuzz_elf *elf;
    fuzz_section *code[MOST_CODE_SECTIONS];
    fuzz_symbol functions[MOST_CODE_SECTIONS]; /* one for each section that has a known place */
    size_t code_count;
    size_t plt_stubs, trampoline_stubs;
    bool are_stubs_known, is_cortex_a53, is_debug_file;
    pd_module_key key;
};

static bool is_named(const fuzz_section *section, const char *name) {
    return !strcmp(section->name, name);
}

static bool is_freed(const fuzz_section *section) {
    return is_named(section, ".init.text");
}

static bool is_x86(const struct module *m) {
    return m->elf->machine == EM_X86_64 || m->elf->machine == EM_386;
}

static bool holds_stubs(const struct module *m, const fuzz_section *section) {
    return !is_x86(m) &&
           (is_named(section, ".plt") || is_named(section, ".text.ftrace_trampoline"));
}

/* A debug file is known by its empty .text. */
static bool has_text(const struct module *m) {
    for (size_t i = 0; i < m->code_count; i++)
        if (is_named(m->code[i], ".text")) return true;
    return false;
}

static void add_code(struct module *m) {
    static const char *const names[MOST_CODE_SECTIONS] = {
        ".text",         ".text.unlikely",          ".init.text", ".exit.text", ".plt",
        ".noinstr.text", ".text.ftrace_trampoline", ".stubs"};
    size_t order[MOST_CODE_SECTIONS];
    fuzz_shuffle(m->c, order, MOST_CODE_SECTIONS);
    fuzz_elf_begin_segment(m->elf, PF_R | PF_X);
    m->code_count = 1 + FUZZ_BELOW(m->c, MOST_CODE_SECTIONS);
    for (size_t i = 0; i < m->code_count; i++) {
        m->code[i] = fuzz_elf_load_code(m->elf, names[order[i]], 8 + fuzz_swept(m->c, 64));
        m->code[i]->alignment = FUZZ_PICK(m->c, 0, 1, 4, 16, 64, 4096);
    }
}

/* Symbol 1 + N is the function of code section N, and the imports follow. A branch out of its
 * section needs a stub, which those of one kind to one symbol share unless they have an addend. */
static void add_branches(struct module *m, size_t number) {
    fuzz_case *c = m->c;
    tw_buffer *out = fuzz_elf_buffer(m->elf);
    bool has_stub[2][1 + MOST_CODE_SECTIONS + IMPORTS] = {0};
    for (size_t count = FUZZ_BELOW(c, 7); count--;) {
        uint32_t type = FUZZ_PICK(c, R_AARCH64_CALL26, R_AARCH64_JUMP26, R_AARCH64_ABS64);
        uint32_t symbol = 1 + FUZZ_BELOW(c, m->code_count + IMPORTS);
        uint64_t addend = FUZZ_ONE_IN(c, 4) ? 4 : 0;
        fuzz_elf_put_relocation(m->elf, out, 0, symbol, type, &addend);
        if (type == R_AARCH64_ABS64 || symbol == 1 + number || is_freed(m->code[number])) continue;
        bool *is_shared = &has_stub[type == R_AARCH64_CALL26][symbol];
        m->plt_stubs += addend || !*is_shared;
        *is_shared |= !addend;
    }
    fuzz_elf_add(m->elf, ".rela.text", SHT_RELA, FUZZ_ELF_CODE, out)->info = m->code[number]->index;
}

/* Up to Linux 6.1, patchable functions take a second stub for ftrace. Before 5.0 stubs differed. */
static void add_release(struct module *m) {
    static const struct release {
        unsigned major, minor;
    } releases[] = {{6, 1}, {6, 2}, {5, 0}, {4, 20}, {5, 15}, {6, 12}, {7, 0}, {4, 1000}};
    struct release release = FUZZ_ANY(m->c, releases);
    unsigned major = release.major, minor = release.minor;
    bool is_patchable = FUZZ_ONE_IN(m->c, 2);
    tw_buffer *info = fuzz_elf_buffer(m->elf);
    tw_cstring(info, "license=GPL");
    if (major < 7 || FUZZ_ONE_IN(m->c, 2)) /* a module that does not say counts as new */
        tw_cstring(info, fuzz_text(m->c, "vermagic=%u.%u.0 SMP", major, minor));
    tw_cstring(info, "version=1.0");
    fuzz_elf_add(m->elf, ".modinfo", SHT_PROGBITS, FUZZ_ELF_CODE, info);
    if (is_patchable)
        fuzz_elf_add(m->elf, "__patchable_function_entries", SHT_PROGBITS, FUZZ_ELF_CODE,
                     fuzz_elf_buffer(m->elf));
    m->trampoline_stubs = is_patchable && (major < 6 || (major == 6 && minor < 2)) ? 2 : 1;
    m->are_stubs_known = m->elf->machine == EM_AARCH64 && major >= 5 && !m->is_debug_file;
}

static void add_symbols(struct module *m) {
    tw_buffer *table = fuzz_elf_buffer(m->elf), *names = fuzz_elf_buffer(m->elf);
    fuzz_elf_put_symbol(m->elf, table, (Elf64_Sym){0});
    tw_cstring(names, "");
    for (size_t i = 0; i < m->code_count + IMPORTS; i++) {
        Elf64_Sym entry = {names->size, .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC)};
        const char *name = fuzz_name(m->c, "f", i, 64);
        if (i < m->code_count) {
            entry.st_shndx = m->code[i]->index;
            entry.st_value = 2 * FUZZ_BELOW(m->c, 3);
            entry.st_size = holds_stubs(m, m->code[i]) ? 4 : m->code[i]->size - entry.st_value;
            m->functions[i] = (fuzz_symbol){name, NULL, entry.st_value, entry.st_size};
        }
        fuzz_elf_put_symbol(m->elf, table, entry);
        tw_cstring(names, name);
    }
    fuzz_section *symtab = fuzz_elf_add(m->elf, ".symtab", SHT_SYMTAB, FUZZ_ELF_SYMTAB, table);
    symtab->link = fuzz_elf_add(m->elf, ".strtab", SHT_STRTAB, FUZZ_ELF_SYMTAB, names)->index;
}

/* Nothing has a known place from stubs of an unknown size on. On a Cortex-A53 the kernel may add
 * space anywhere but at the base. */
static void load(struct module *m) {
    uint64_t end = m->key.address;
    bool is_known = true;
    for (size_t i = 0; i < m->code_count; i++) {
        uint64_t size = m->code[i]->size, alignment = pd_max(m->code[i]->alignment, 1);
        if (holds_stubs(m, m->code[i])) {
            bool is_plt = is_named(m->code[i], ".plt");
            size = STUB_SIZE * (is_plt ? m->plt_stubs + 1 : m->trampoline_stubs);
            alignment = is_plt ? 64 : 4;
            is_known &= m->are_stubs_known;
        }
        is_known &= is_x86(m) || !is_named(m->code[i], ".stubs");
        is_known &= !m->is_cortex_a53 || m->elf->machine != EM_AARCH64 || end == m->key.address;
        if (!is_known || is_freed(m->code[i])) {
            m->functions[i].size = 0;
            continue;
        }
        end = (end + alignment - 1) / alignment * alignment;
        m->functions[i].start += end;
        end += size;
    }
}

static void require_symbol_at(fuzz_lookup *l, pd_module_symbols *module, const struct module *m,
                              uint64_t address) {
    const fuzz_symbol *expected = NULL;
    for (const fuzz_symbol *f = m->functions; f < m->functions + m->code_count; f++)
        if (address - f->start < f->size) expected = f;
    fuzz_require_symbol(l, module, address, expected, address);
}

static void ask(fuzz_lookup *l, const void *model) {
    const struct module *m = model;
    l->symbols->source.processor = (pd_processor){is_x86(m), m->is_cortex_a53};
    pd_module_symbols *module = fuzz_module(l, m->key);
    fuzz_require_state(l, module, m->key.build_id.size ? PD_MODULE_VERIFIED : PD_MODULE_UNVERIFIED);
    require_symbol_at(l, module, m, m->key.address + 4);
    for (const fuzz_symbol *f = m->functions; f < m->functions + m->code_count; f++) {
        const uint64_t edges[] = {f->start - 1, f->start, f->start + f->size - 1,
                                  f->start + f->size, f->start + f->size + 64};
        for (size_t i = 0; i < TW_COUNT(edges); i++) require_symbol_at(l, module, m, edges[i]);
    }
}

void fuzz_try_kernel_module(fuzz_case *c) {
    uint16_t machine = FUZZ_PICK(c, EM_AARCH64, EM_X86_64, EM_AARCH64, 0);
    struct module m = {c, .elf = fuzz_elf_new(c, ET_REL, machine, fuzz_any_build_id(c))};
    m.key = (pd_module_key){PD_MODULE_KERNEL_MODULE, pd_string("[ext4]"),
                            fuzz_recorded_id(c, m.elf->build_id),
                            .address = UINT64_C(0xffffffffc0123000)};
    m.is_cortex_a53 = FUZZ_ONE_IN(c, 6);
    add_code(&m);
    m.is_debug_file = has_text(&m) && FUZZ_ONE_IN(c, 4);
    for (size_t i = 0; i < m.code_count && m.elf->machine == EM_AARCH64; i++) add_branches(&m, i);
    add_release(&m);
    add_symbols(&m);
    load(&m);
    /* A debug file lacks the relocations, so the module itself is preferred to it. */
    if (m.key.build_id.size && has_text(&m) && c->condition != FUZZ_LOSSY && FUZZ_ONE_IN(c, 4))
        fuzz_offer(c, PD_FILE_ELF, NULL, tw_view(fuzz_elf_write(m.elf, FUZZ_ELF_DEBUG_FILE)));
    tw_buffer *file = fuzz_maybe_compress(
        c, fuzz_elf_write(m.elf, m.is_debug_file ? FUZZ_ELF_DEBUG_FILE : FUZZ_ELF_WHOLE));
    fuzz_maybe_cut(c, file);
    fuzz_offer(c, PD_FILE_ELF, NULL, tw_view(file));
    fuzz_maybe_merge(c);
    fuzz_ask(c, ask, &m);
}
