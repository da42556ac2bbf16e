/* A stripped Go program, with the tables of each release: names, lines and inlined calls. */
#include "harness/symbols/elf_file.h"
#include "harness/symbols/generators.h"

enum { GO_1_2 = 0xfb, GO_1_16 = 0xfa, GO_1_18 = 0xf0, GO_1_20 = 0xf1 };
/* The decoder looks for the function data with the help of 32 functions at most. */
enum { USUAL_FUNCTIONS = 6, MOST_FUNCTIONS = 35, NAMES = MOST_FUNCTIONS + 3, FILES = 4 };
enum { USUAL_CALLS = 4, MOST_CALLS = PD_MAX_INLINE_DEPTH + 1 };
enum { MODULE_WORDS = 64, MODULE_TEXT_WORD = 22, FIRST_GOFUNC_WORD = 32 };

/* Its code is slots of equal size. The call with number N is made in slot N. */
struct function {
    uint64_t offset; /* from the start of Go's code */
    size_t slot_count, slot_size, call_count;
    int32_t *files, *lines, *calls; /* of each slot; -1 is none */
    size_t *callees;
    size_t first_file; /* its unit's files start there, and wrap round */
};

struct program {
    fuzz_case *c;
    fuzz_elf *elf;
    uint8_t version;
    bool has_offsets; /* from the start of the code, in place of addresses */
    size_t quantum, count, name_count;
    size_t listed;    /* the table's count may leave out the last function */
    bool loses_calls; /* some lie deeper than the decoder follows, or no pointer leads to any */
    const fuzz_section *text;
    uint64_t start, size; /* of Go's code, which C code may precede */
    struct function functions[MOST_FUNCTIONS];
    fuzz_function names[NAMES];
    const char *files[FILES];
    tw_buffer *name_table, *values, *function_data;
    tw_buffer *decoy; /* resembles the function data */
    size_t tree_count;
    size_t name_offsets[NAMES];
};

/* In a chain, each call is made in the one before, about as deep as the decoder follows. */
static void draw_function(struct program *p, struct function *f) {
    fuzz_case *c = p->c;
    bool is_chain =
        p->has_offsets && f == p->functions && FUZZ_ONE_IN(c, MOST_CALLS < 16 ? 8 : 100);
    f->offset = p->size;
    f->call_count = is_chain                     ? MOST_CALLS - FUZZ_BELOW(c, 2)
                    : !p->has_offsets            ? 0
                    : p->count > USUAL_FUNCTIONS ? 1
                                                 : FUZZ_BELOW(c, USUAL_CALLS + 1);
    p->loses_calls |= f->call_count == MOST_CALLS;
    f->slot_count = f->call_count + 1 + FUZZ_BELOW(c, 6);
    f->slot_size = p->quantum * FUZZ_PICK(c, 1, 2, 3, 1, 33);
    f->first_file = FUZZ_BELOW(c, FILES);
    f->files = fuzz_zeros(c, 3 * f->slot_count * sizeof *f->files);
    f->lines = f->files + f->slot_count;
    f->calls = f->lines + f->slot_count;
    f->callees = fuzz_zeros(c, f->call_count * sizeof *f->callees);
    for (size_t i = 0; i < f->call_count; i++) f->callees[i] = 1 + FUZZ_BELOW(c, p->name_count - 1);
    for (size_t i = 0; i < f->slot_count; i++) {
        size_t calls_so_far = tw_least(i, f->call_count);
        f->calls[i] = (int32_t)(is_chain ? calls_so_far : FUZZ_BELOW(c, calls_so_far + 1)) - 1;
        f->files[i] = FUZZ_ONE_IN(c, 24) ? -1 : (int32_t)FUZZ_BELOW(c, FILES);
        f->lines[i] = i && FUZZ_ONE_IN(c, 3) ? f->lines[i - 1] : 1 + (int32_t)fuzz_bits(c, 30);
        if (FUZZ_ONE_IN(c, 24)) f->lines[i] = -1;
    }
    p->size += f->slot_count * f->slot_size;
}

static void draw_program(struct program *p) {
    fuzz_case *c = p->c;
    p->version = FUZZ_PICK(c, GO_1_20, GO_1_18, GO_1_20, GO_1_16, GO_1_2);
    p->has_offsets = p->version == GO_1_18 || p->version == GO_1_20;
    p->quantum = FUZZ_PICK(c, 1, 4, 2);
    p->count = 1 + fuzz_swept(c, USUAL_FUNCTIONS - 1);
    if (FUZZ_ONE_IN(c, 24)) p->count = MOST_FUNCTIONS - fuzz_swept(c, 4);
    p->listed = p->count - (p->count > 1 && FUZZ_ONE_IN(c, 8));
    p->name_count = p->count + NAMES - MOST_FUNCTIONS;
    for (size_t i = 0; i < FILES; i++) p->files[i] = fuzz_name(c, "/go/src/file", i, 99);
    for (size_t i = 0; i < p->name_count; i++) {
        const char *name = fuzz_name(c, "main.f", i, 99);
        uint32_t line = p->version == GO_1_20 ? (uint32_t)fuzz_bits(c, 20) : 0;
        p->names[i] = (fuzz_function){i, name, name, NULL, line};
        p->name_offsets[i] = p->name_table->size;
        tw_cstring(p->name_table, name);
    }
    for (size_t i = 0; i < p->count; i++) draw_function(p, &p->functions[i]);
}

/* A table is a list of changes, each with the length of code that it holds for. It need not go on
 * past its last value. */
static size_t put_values(struct program *p, const struct function *f, const int32_t *values) {
    size_t start = p->values->size;
    size_t count = f->slot_count;
    if (FUZZ_ONE_IN(p->c, 2))
        while (count && values[count - 1] < 0) count--;
    if (!count) return 0;
    int32_t before = -1;
    for (size_t slot = 0, end; slot < count; before = values[slot], slot = end) {
        for (end = slot; end < count && values[end] == values[slot];) end++;
        int32_t change = values[slot] - before;
        fuzz_uleb(p->values, change < 0 ? (uint32_t)~change << 1 | 1 : (uint32_t)change << 1);
        fuzz_uleb(p->values, (end - slot) * f->slot_size / p->quantum);
    }
    tw_uint(p->values, 1, 0);
    return start;
}

/* Only one tree in three starts with what passes for a call. The others have zeros, a call from
 * just beyond the function, or one of the middle of a name. */
static void put_decoy_tree(struct program *p, const struct function *f, size_t start) {
    size_t flaw = p->tree_count % 3 == 2 ? 0 : 1 + FUZZ_BELOW(p->c, 3);
    size_t name_at = start + (p->version == GO_1_20 ? 4 : 12);
    tw_fill(p->decoy, 0, p->function_data->size - p->decoy->size);
    if (flaw != 1) tw_set(p->decoy, name_at, 4, p->name_offsets[1] + (flaw == 2));
    if (flaw == 3) tw_set(p->decoy, name_at + 4, 4, f->slot_count * f->slot_size);
}

static size_t put_inline_tree(struct program *p, struct function *f) {
    /* A call of the first name looks like zeros, so at most half of the trees may start with one.
     */
    if (p->tree_count % 2 && FUZZ_ONE_IN(p->c, 2)) f->callees[0] = 0;
    size_t start = p->function_data->size;
    for (size_t i = 0; i < f->call_count; i++) {
        size_t name = p->name_offsets[f->callees[i]], place = i * f->slot_size;
        /* A call that is made from inside itself turns the tree into a circle. */
        if (p->c->condition == FUZZ_DAMAGED && FUZZ_ONE_IN(p->c, 4))
            place = FUZZ_BELOW(p->c, f->slot_count) * f->slot_size;
        if (p->version == GO_1_20)
            TW_PUT(p->function_data, "4444", 0, name, place, p->names[f->callees[i]].line);
        else
            TW_PUT(p->function_data, "2114444", (uint16_t)f->calls[i], 0, 0, f->files[i],
                   f->lines[i], name, place);
    }
    put_decoy_tree(p, f, start);
    p->tree_count++;
    return start;
}

static void put_details(struct program *p, tw_buffer *out, size_t number, size_t names_at) {
    enum { INLINE_INDEXES = 2, INLINE_TREE = 3 };
    struct function *f = &p->functions[number];
    size_t tables = FUZZ_BELOW(p->c, 3), data = FUZZ_BELOW(p->c, 3);
    if (f->call_count || FUZZ_ONE_IN(p->c, 2))
        tables += INLINE_INDEXES + 1, data += INLINE_TREE + 1;
    TW_PUT(out, "4444", names_at + p->name_offsets[number], 16, 0, 0);
    TW_PUT(out, "4444", put_values(p, f, f->files), put_values(p, f, f->lines), tables,
           f->first_file);
    if (p->version == GO_1_20) tw_uint(out, 4, p->names[number].line);
    TW_PUT(out, "1111", 0, 0, 0, p->has_offsets ? data : 0);
    for (size_t i = 0; i < tables; i++)
        tw_uint(out, 4,
                i != INLINE_INDEXES ? put_values(p, f, f->lines)
                : f->call_count     ? put_values(p, f, f->calls)
                                    : 0);
    for (size_t i = 0; i < data && p->has_offsets; i++)
        tw_uint(out, 4, i == INLINE_TREE && f->call_count ? put_inline_tree(p, f) : UINT32_MAX);
}

/* The index of functions, and then their details. Offsets count from `origin` bytes before it. */
static tw_buffer *make_functions(struct program *p, size_t origin) {
    tw_buffer *out = fuzz_elf_buffer(p->elf);
    size_t field = p->has_offsets ? 4 : p->elf->word, names_at = 0;
    uint64_t base = p->has_offsets ? 0 : p->start;
    tw_fill(out, 0, (2 * p->count + 1) * field);
    if (p->version == GO_1_2) {
        names_at = origin + out->size;
        fuzz_put_bytes(out, p->name_table);
    }
    for (size_t i = 0; i < p->count; i++) {
        tw_pad(out, 0, field);
        tw_set(out, 2 * i * field, field, base + p->functions[i].offset);
        tw_set(out, (2 * i + 1) * field, field, origin + out->size);
        tw_uint(out, field, base + p->functions[i].offset);
        put_details(p, out, i, names_at);
    }
    tw_set(out, 2 * p->count * field, field, base + p->size);
    return out;
}

static tw_buffer *make_pclntab(struct program *p, uint64_t text) {
    size_t word = p->elf->word;
    tw_buffer *out = fuzz_elf_buffer(p->elf);
    TW_PUT(out, "4211", 0xffffff00 | p->version, 0, p->quantum, word);
    tw_uint(out, word, p->listed);
    if (p->version == GO_1_2) {
        fuzz_put_bytes(out, make_functions(p, out->size));
        return out;
    }
    tw_uint(out, word, FILES);
    if (p->has_offsets) tw_uint(out, word, text);
    tw_buffer *units = fuzz_elf_buffer(p->elf), *files = fuzz_elf_buffer(p->elf);
    for (size_t i = 0; i < 2 * (size_t)FILES; i++) {
        tw_uint(units, 4, files->size);
        tw_cstring(files, p->files[i % FILES]);
    }
    tw_buffer *parts[] = {p->name_table, units, files, p->values, make_functions(p, 0)};
    size_t offsets_at = out->size;
    tw_fill(out, 0, TW_COUNT(parts) * word);
    for (size_t i = 0; i < TW_COUNT(parts); i++) {
        tw_pad(out, 0, word);
        tw_set(out, offsets_at + i * word, word, out->size);
        fuzz_maybe_damage(p->c, parts[i], 6);
        fuzz_put_bytes(out, parts[i]);
    }
    return out;
}

/* In a position-independent program a pointer is 0, and a relocation has its value. Returns what
 * the file holds. */
static uint64_t pointer_at(struct program *p, tw_buffer *relocations, uint64_t address,
                           uint64_t value) {
    if (FUZZ_ONE_IN(p->c, 2)) return value;
    fuzz_elf_put_relocation(p->elf, relocations, address, 0, R_X86_64_RELATIVE, &value);
    return 0;
}

/* Releases differ in which word of the module data points at the function data. Others point at
 * code, at other data or at nothing. */
static void load_module_data(struct program *p, uint64_t table, bool has_own_section,
                             tw_buffer *relocations) {
    fuzz_elf *elf = p->elf;
    size_t word = elf->word, gofunc = FIRST_GOFUNC_WORD + fuzz_swept(p->c, 31);
    if (FUZZ_ONE_IN(p->c, 16)) gofunc = MODULE_WORDS;
    p->loses_calls |= gofunc == MODULE_WORDS;
    const uint64_t others[] = {UINT32_MAX, p->text->address, 0,
                               fuzz_elf_load(elf, ".decoy", SHT_PROGBITS, p->decoy)->address};
    uint64_t function_data = fuzz_elf_load(elf, ".rodata", SHT_PROGBITS, p->function_data)->address;
    fuzz_elf_begin_segment(elf, PF_R | PF_W);
    tw_buffer *out = fuzz_elf_buffer(elf);
    if (!has_own_section) tw_fill(out, 1, word * FUZZ_BELOW(p->c, 4));
    uint64_t module = fuzz_elf_next_address(elf) + out->size;
    tw_uint(out, word, table);
    for (size_t i = 1; i < MODULE_WORDS; i++)
        if (i == gofunc || i == MODULE_TEXT_WORD)
            tw_uint(out, word,
                    pointer_at(p, relocations, module + i * word,
                               i == gofunc ? function_data : p->start));
        else
            tw_uint(out, word, i % 4 ? UINT32_MAX : FUZZ_ANY(p->c, others));
    fuzz_elf_load(elf, has_own_section ? ".go.module" : ".noptrdata", SHT_PROGBITS, out);
}

/* An external linker puts the table in the middle of another section. */
static void load_tables(struct program *p) {
    static const char *const homes[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    fuzz_elf *elf = p->elf;
    size_t home = FUZZ_BELOW(p->c, TW_COUNT(homes));
    bool has_module_section = FUZZ_ONE_IN(p->c, 3);
    tw_buffer *section = fuzz_elf_buffer(elf), *relocations = fuzz_elf_buffer(elf);
    fuzz_elf_begin_segment(elf, PF_R);
    if (home == 2) {
        fuzz_elf_load_code(elf, ".go.buildinfo", 16);
        TW_PUT(section, "4211", 0xffffff00 | p->version, 0, 1, elf->word); /* no table follows */
        tw_fill(section, 0xff, elf->word * (8 + FUZZ_BELOW(p->c, 4)));
    }
    uint64_t table = fuzz_elf_next_address(elf) + section->size;
    uint64_t text =
        has_module_section ? 0 : pointer_at(p, relocations, table + 8 + 2 * elf->word, p->start);
    fuzz_put_bytes(section, make_pclntab(p, text));
    fuzz_elf_load(elf, homes[home], SHT_PROGBITS, section);
    load_module_data(p, table, has_module_section, relocations);
    fuzz_elf_load(elf, ".rela", SHT_RELA, relocations);
}

static size_t frames_of(const struct program *p, size_t number, size_t slot, fuzz_frame *frames) {
    const struct function *f = &p->functions[number];
    for (size_t count = 0;; slot = (size_t)f->calls[slot]) {
        int32_t call = f->calls[slot];
        fuzz_frame *frame = &frames[count++];
        *frame = (fuzz_frame){&p->names[call < 0 ? number : f->callees[call]], "", 0};
        if (f->files[slot] >= 0 && f->lines[slot] >= 0) {
            frame->file = p->files[(f->first_file + (size_t)f->files[slot]) % FILES];
            frame->line = (uint32_t)f->lines[slot];
        }
        if (call < 0) return count;
    }
}

static void ask(fuzz_lookup *l, const void *model) {
    const struct program *p = model;
    pd_module_symbols *module = fuzz_module(l, (pd_module_key){.path = pd_string("/app")});
    uint64_t start = fuzz_position_in(p->text, p->start);
    for (size_t i = 0; i < p->listed; i++) {
        const struct function *f = &p->functions[i];
        fuzz_symbol symbol = {p->names[i].name, .start = start + f->offset};
        for (size_t slot = 0; slot < f->slot_count; slot++) {
            uint64_t position = symbol.start + slot * f->slot_size;
            position += tw_below(&l->choices, 2) * (f->slot_size - 1);
            fuzz_frame frames[MOST_CALLS + 1];
            size_t count = p->version == GO_1_2 ? 0 : frames_of(p, i, slot, frames);
            fuzz_require_frames(l, module, position, frames, count);
            if (!slot || slot + 1 == f->slot_count)
                fuzz_require_symbol(l, module, position, &symbol, position);
        }
    }
    uint64_t size = p->listed < p->count ? p->functions[p->listed].offset : p->size;
    const uint64_t outside[] = {start - 1, start + size};
    for (size_t i = 0; i < TW_COUNT(outside); i++) {
        fuzz_require_symbol(l, module, outside[i], NULL, 0);
        fuzz_require_frames(l, module, outside[i], NULL, 0);
    }
    REQUIRE(fuzz_condition_of(l) != FUZZ_SOUND || !pd_module_is_stripped(module),
            "a file with all its names is not called stripped");
}

void fuzz_try_go(fuzz_case *c) {
    fuzz_elf *elf = fuzz_elf_new(c, ET_DYN, 0, fuzz_any_build_id(c));
    struct program p = {c,
                        elf,
                        .name_table = fuzz_elf_buffer(elf),
                        .values = fuzz_elf_buffer(elf),
                        .function_data = fuzz_elf_buffer(elf),
                        .decoy = fuzz_elf_buffer(elf)};
    tw_uint(p.values, 1, 0); /* offset 0 stands for no table */
    tw_fill(p.function_data, 0xee, 4 * FUZZ_BELOW(c, 4));
    draw_program(&p);
    size_t c_code_size = 16 * FUZZ_BELOW(c, 3);
    fuzz_elf_begin_segment(elf, PF_R | PF_X);
    p.text = fuzz_elf_load_code(elf, ".text", c_code_size + p.size + FUZZ_BELOW(c, 2));
    p.start = p.text->address + c_code_size;
    load_tables(&p);
    tw_buffer *file = fuzz_elf_write(elf, FUZZ_ELF_STRIPPED);
    fuzz_maybe_cut(c, file);
    fuzz_offer(c, PD_FILE_ELF, NULL, tw_view(file));
    if (p.loses_calls && c->condition == FUZZ_SOUND) c->condition = FUZZ_LOSSY;
    fuzz_ask(c, ask, &p);
}
