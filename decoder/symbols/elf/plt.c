/* Names PLT stubs. Linkers order and shape them as they like, so on x86-64 and aarch64 each stub is
 * decoded, and named by the relocation of the slot that it jumps through. */
#include "base/table.h"
#include "symbols/elf/elf.h"

struct relocation {
    uint64_t slot, symbol, addend;
};

struct stubs {
    const pd_elf *elf;
    pd_symbol_table *functions, *table;
    pd_elf_symbols symbols;
    PD_VECTOR(struct relocation) relocations; /* those of .rela.plt come first */
    size_t lazy_count;                        /* how many they are */
    pd_table by_slot;
};

/* A stub as decoded from its instructions. `size` is 0 if no stub starts there. */
struct stub {
    uint64_t size;
    uint32_t relocation;
};

static void read_relocations(struct stubs *stubs, const char *name) {
    const pd_elf *elf = stubs->elf;
    const pd_elf_section *section = pd_elf_section_named(elf, name);
    pd_bytes bytes = pd_elf_read(elf, section);
    pd_cursor c = pd_cursor_over(bytes, elf->big_endian);
    bool is_lazy = pd_ends_with(pd_string(name), ".plt");
    while (c.left) {
        struct relocation relocation = {.slot = pd_uint(&c, elf->word)};
        relocation.symbol = pd_uint(&c, elf->word) >> (elf->word == 8 ? 32 : 8);
        if (section->type == PD_SHT_RELA) relocation.addend = pd_uint(&c, elf->word);
        if (!is_lazy && !relocation.symbol) continue;
        uint32_t index = (uint32_t)stubs->relocations.count;
        if (!PD_APPEND(elf->cx, &stubs->relocations, relocation) ||
            !pd_table_put(elf->cx, &stubs->by_slot, 0, relocation.slot, index))
            break;
        stubs->lazy_count += is_lazy;
    }
    pd_release_bytes(elf->cx, bytes);
}

/* A relocation with no symbol gives the address of an indirect function's resolver. */
static pd_bytes target_name(const struct stubs *stubs, const struct relocation *relocation) {
    if (relocation->symbol)
        return pd_elf_symbol_name(stubs->elf, &stubs->symbols, relocation->symbol);
    pd_symbol resolver;
    bool found =
        pd_symbol_table_find(stubs->elf->cx, stubs->functions, relocation->addend, &resolver);
    return found && resolver.offset == 0 ? resolver.name : pd_string("");
}

static void add_stub(const struct stubs *stubs, uint64_t address, struct stub stub) {
    if (stub.relocation >= stubs->relocations.count) return;
    pd_bytes name = target_name(stubs, &PD_AT(&stubs->relocations, stub.relocation));
    pd_symbol_entry function = pd_symbol_entry_at(address, stub.size, name);
    function.is_stub = true;
    PD_IGNORE(PD_APPEND(stubs->elf->cx, stubs->table, function));
}

static struct stub decode_x86_64(const struct stubs *stubs, pd_cursor code, uint64_t address) {
    size_t before = code.left;
    bool is_long = pd_accept(&code, "\xf3\x0f\x1e\xfa");                              /* endbr64 */
    if (is_long && pd_accept(&code, "\x68")) return (struct stub){16, pd_u32(&code)}; /* push */
    if (pd_accept(&code, "\x41\xbb")) { /* mov $index, %r11d */
        pd_skip(&code, 4);
        is_long = true;
    }
    (void)pd_accept(&code, "\xf2");                                /* bnd */
    if (!pd_accept(&code, "\xff\x25")) return (struct stub){0, 0}; /* jmp *slot(%rip) */
    uint64_t distance = (uint64_t)pd_sint(&code, 4);
    uint64_t slot = address + (before - code.left) + distance;
    is_long |= pd_accept(&code, "\x68");
    return (struct stub){is_long ? 16 : 8, pd_table_get(&stubs->by_slot, 0, slot)};
}

static struct stub decode_aarch64(const struct stubs *stubs, pd_cursor code, uint64_t address) {
    uint64_t landing = pd_accept(&code, "\x5f\x24\x03\xd5") ? 4 : 0; /* bti c */
    uint32_t adrp = pd_u32(&code), ldr = pd_u32(&code); /* adrp x16, page; ldr x17, [x16, offset] */
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return (struct stub){0, 0};
    uint64_t sign = 1 << 20, pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    uint64_t page = (((address + landing) >> 12) + (pages ^ sign) - sign) << 12;
    return (struct stub){landing + 16,
                         pd_table_get(&stubs->by_slot, 0, page + (ldr >> 10 & 0xfff) * 8)};
}

static void add_decoded(const struct stubs *stubs, const pd_elf_section *section) {
    bool is_x86_64 = stubs->elf->layout.machine == PD_EM_X86_64;
    pd_bytes bytes = pd_elf_read(stubs->elf, section);
    for (pd_cursor code = pd_cursor_over(bytes, false); code.left;) {
        uint64_t address = section->address + (bytes.size - code.left);
        struct stub stub = (is_x86_64 ? decode_x86_64 : decode_aarch64)(stubs, code, address);
        if (stub.size) add_stub(stubs, address, stub);
        pd_skip(&code, pd_max(stub.size, is_x86_64 ? 8 : 4));
    }
    pd_release_bytes(stubs->elf->cx, bytes);
}

/* On other processors we assume that the stubs are in the order of their slots, if the section's
 * size agrees with that. */
static void add_in_order(const struct stubs *stubs) {
    static const struct {
        uint16_t machine;
        uint8_t header, stub;
    } shapes[] = {
        {PD_EM_386, 16, 16}, {PD_EM_ARM, 20, 12}, {PD_EM_S390, 32, 32}, {PD_EM_RISCV, 32, 16}};
    const pd_elf_layout *layout = &stubs->elf->layout;
    uint64_t count = stubs->lazy_count, first_slot = UINT64_MAX;
    for (size_t i = 0; i < count; i++)
        first_slot = pd_min(first_slot, PD_AT(&stubs->relocations, i).slot);
    for (size_t i = 0; i < PD_COUNT_OF(shapes); i++) {
        uint64_t header = shapes[i].header, size = shapes[i].stub;
        if (shapes[i].machine != layout->machine ||
            layout->plts[PD_PLT].size != header + count * size)
            continue;
        for (uint64_t n = 0; n < count; n++) {
            uint32_t index = pd_table_get(&stubs->by_slot, 0, first_slot + n * stubs->elf->word);
            add_stub(stubs, layout->plts[PD_PLT].start + header + n * size,
                     (struct stub){size, index});
        }
    }
}

/* The string table is never released, since the stubs' names point into it. */
void pd_elf_load_plt(const pd_elf *elf, size_t index, pd_symbol_table *functions,
                     pd_symbol_table *table) {
    struct stubs stubs = {.elf = elf, .functions = functions, .table = table};
    stubs.symbols = pd_elf_read_symbols(elf, pd_elf_section_of_type(elf, PD_SHT_DYNSYM));
    read_relocations(&stubs, ".rela.plt");
    read_relocations(&stubs, ".rel.plt");
    if (elf->layout.machine == PD_EM_X86_64 || elf->layout.machine == PD_EM_AARCH64) {
        /* It can be megabytes long, and the stubs of .plt and .plt.sec do not use it. */
        if (index >= PD_PLT_GOT) read_relocations(&stubs, ".rela.dyn");
        add_decoded(&stubs, pd_elf_plt_section(elf, index));
    } else {
        add_in_order(&stubs);
    }
    PD_SORT_BY_START(elf->cx, table);
    pd_table_release(elf->cx, &stubs.by_slot);
    PD_VECTOR_RELEASE(elf->cx, &stubs.relocations);
    pd_release_bytes(elf->cx, stubs.symbols.entries);
}
