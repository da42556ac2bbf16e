/* The kernel packs a module's code sections in the order of their headers. Outside x86 it first
 * resizes the sections that will hold stubs for far calls, which moves all that follow them. For
 * arm64, where .plt often comes before .text, those sizes can be worked out from the file. */
#include "symbols/elf/module_layout.h"

#include "base/table.h"

enum { R_AARCH64_JUMP26 = 282, R_AARCH64_CALL26 };
enum { RELA_SIZE = 24, SYMBOL_SIZE = 24, SYMBOL_SECTION = 6 };
enum { STUB_SIZE = 12, STUB_ALIGNMENT = 4, PLT_ALIGNMENT = 64 };

#define RELEASE(major, minor) ((major)*1000 + (minor))

struct arm64_stubs {
    bool is_known;
    uint64_t in_plt, in_trampoline;
};

static bool is_lasting_code(const pd_elf_section *section) {
    return section && section->flags & PD_SHF_EXECINSTR && !pd_starts_with(section->name, ".init");
}

/* Of the kernel that the module was built for. One that does not say counts as new. */
static uint64_t kernel_release(const pd_elf *elf) {
    pd_bytes info = pd_elf_read(elf, pd_elf_section_named(elf, ".modinfo"));
    uint64_t release = UINT64_MAX;
    for (pd_cursor c = pd_cursor_over(info, false); c.left;) {
        pd_cursor item = pd_cursor_over(pd_take_until(&c, 0), false);
        if (!pd_accept(&item, "vermagic=")) continue;
        uint64_t major = pd_min(pd_take_number(&item, 10), 999);
        if (pd_accept(&item, ".")) release = RELEASE(major, pd_min(pd_take_number(&item, 10), 999));
    }
    pd_release_bytes(elf->cx, info);
    return release;
}

/* A branch out of its section gets a stub. Branches of one kind to one symbol share theirs, unless
 * they have an addend. */
static uint64_t count_branch_stubs(const pd_elf *elf, const pd_elf_section *relocations,
                                   pd_cursor symbols) {
    pd_bytes bytes = pd_elf_read(elf, relocations);
    pd_table shared = {0};
    uint64_t count = 0;
    for (pd_cursor c = pd_cursor_over(bytes, elf->big_endian); c.left >= RELA_SIZE;) {
        pd_skip(&c, 8);
        uint64_t info = pd_u64(&c), addend = pd_u64(&c);
        uint32_t type = (uint32_t)info;
        pd_cursor target = pd_after(symbols, (info >> 32) * SYMBOL_SIZE + SYMBOL_SECTION);
        if ((type != R_AARCH64_JUMP26 && type != R_AARCH64_CALL26) ||
            pd_u16(&target) == relocations->info)
            continue;
        if (addend)
            count++;
        else if (!pd_table_put(elf->cx, &shared, 0, info, 0))
            break;
    }
    count += shared.count;
    pd_table_release(elf->cx, &shared);
    pd_release_bytes(elf->cx, bytes);
    return count;
}

static struct arm64_stubs count_arm64_stubs(const pd_elf *elf) {
    struct arm64_stubs stubs = {0};
    if (elf->layout.machine != PD_EM_AARCH64 || elf->word != 8) return stubs;
    uint64_t release = kernel_release(elf);
    /* A debug file has no relocations for its code, and older kernels had other stubs. */
    if (elf->is_debug_file || release < RELEASE(5, 0)) return stubs;

    pd_bytes symbols = pd_elf_read(elf, pd_elf_section_of_type(elf, PD_SHT_SYMTAB));
    uint64_t size_left = elf->file.info.size; /* sound sections do not overlap */
    stubs = (struct arm64_stubs){.is_known = true, .in_plt = 1, .in_trampoline = 1};
    for (size_t i = 0; i < elf->section_count && stubs.is_known; i++) {
        const pd_elf_section *section = &elf->sections[i];
        if (section->type != PD_SHT_RELA || !is_lasting_code(pd_elf_section_at(elf, section->info)))
            continue;
        stubs.is_known = section->size <= size_left;
        if (!stubs.is_known) break;
        size_left -= section->size;
        stubs.in_plt += count_branch_stubs(elf, section, pd_cursor_over(symbols, elf->big_endian));
    }
    pd_release_bytes(elf->cx, symbols);
    /* Up to 6.1, a kernel with patchable functions has a second entry into ftrace. */
    if (release < RELEASE(6, 2) && pd_elf_section_named(elf, "__patchable_function_entries"))
        stubs.in_trampoline = 2;
    return stubs;
}

/* Gives a section of stubs its size in memory. False if that is not known. */
static bool resize_for_stubs(const pd_elf *elf, const struct arm64_stubs *stubs,
                             pd_elf_section *section) {
    if (elf->layout.machine == PD_EM_X86_64 || elf->layout.machine == PD_EM_386) return true;
    bool is_plt = pd_bytes_are(section->name, ".plt");
    if (!is_plt && !pd_bytes_are(section->name, ".text.ftrace_trampoline"))
        return !pd_bytes_are(section->name, ".stubs");
    section->flags |= PD_SHF_EXECINSTR;
    section->size = STUB_SIZE * (is_plt ? stubs->in_plt : stubs->in_trampoline);
    section->alignment = is_plt ? PLT_ALIGNMENT : STUB_ALIGNMENT;
    return stubs->is_known;
}

void pd_place_module_code(pd_elf *elf, bool may_be_cortex_a53) {
    struct arm64_stubs stubs = count_arm64_stubs(elf);
    /* On some Cortex-A53s, erratum 843419 has the kernel add stubs and align sections further. No
     * recording says whether it did, so only a section at the module's base is certain there. */
    bool may_be_moved = may_be_cortex_a53 && elf->layout.machine == PD_EM_AARCH64;
    uint64_t end = 0;
    bool is_known = true;
    for (size_t i = 0; i < elf->section_count; i++) {
        pd_elf_section *section = &elf->sections[i];
        is_known &= resize_for_stubs(elf, &stubs, section) && !(may_be_moved && end);
        if (!is_known || !is_lasting_code(section)) {
            section->flags &= ~(uint64_t)PD_SHF_EXECINSTR;
            continue;
        }
        section->address = end + ((0 - end) & (pd_max(section->alignment, 1) - 1));
        end = section->address + section->size;
    }
}
