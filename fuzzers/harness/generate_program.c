#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "harness/symbol_generator.h"
#include "support/writer/writer.h"

/* One segment maps the whole file at BASE. */
enum { BASE = 0x10000, TEXT = 0x140, MOST_FUNCTIONS = 8, PAGE = 4096, ELF_ZSTD = 2 };
enum { TEXT_SECTION = 1, STRINGS_SECTION = 2 };
enum { GO_1_2 = 0xfb, GO_1_16 = 0xfa, GO_1_18 = 0xf0, GO_1_20 = 0xf1 };

typedef struct elf_file {
    tw_choices *choices;
    fuzz_program *program;
    size_t word;
    tw_buffer out, segments, sections, section_names;
    size_t segment_count, section_count;
} elf_file;

static tw_buffer new_buffer(const elf_file *e) {
    return (tw_buffer){.big_endian = e->out.big_endian};
}

static uint64_t address_of(size_t function) {
    return BASE + TEXT + function * FUZZ_FUNCTION_SIZE;
}

static void maybe_damage(elf_file *e, tw_buffer *bytes) {
    static const uint64_t values[] = {0, 1, 2, 4, 0x40, 0x7f, 0xff, 0xffff, UINT64_MAX};
    while (tw_one_in(e->choices, 8) && bytes->size) {
        size_t at = tw_below(e->choices, bytes->size), width = 1u << tw_below(e->choices, 4);
        tw_set(bytes, at / width * width, width, TW_ANY(e->choices, values));
        e->program->is_damaged = true;
    }
}

/* Releases the content, and gives its offset. */
static size_t place(elf_file *e, tw_buffer *content) {
    maybe_damage(e, content);
    tw_pad(&e->out, 0, 8);
    size_t offset = e->out.size;
    tw_append(&e->out, content->data, content->size);
    tw_release(content);
    return offset;
}

/* This and the next are for the bytes from `offset` to the end of the file so far. */
static void add_section(elf_file *e, const char *name, uint32_t type, uint64_t flags,
                        size_t offset) {
    TW_PUT(&e->sections, e->word == 8 ? "4488884488" : "4444444444", e->section_names.size, type,
           flags, BASE + offset, offset, e->out.size - offset, STRINGS_SECTION, 0, 1, 0);
    tw_cstring(&e->section_names, name);
    e->section_count++;
}

static void add_segment(elf_file *e, uint32_t type, size_t offset) {
    size_t size = e->out.size - offset;
    if (e->word == 8)
        TW_PUT(&e->segments, "44888888", type, PF_X, offset, BASE + offset, 0, size, size, 8);
    else
        TW_PUT(&e->segments, "44444444", type, offset, BASE + offset, 0, size, size, PF_X, 8);
    e->segment_count++;
}

static void append_deflated(tw_buffer *out, pd_bytes plain) {
    uLongf size = compressBound((uLong)plain.size);
    size_t start = out->size;
    tw_fill(out, 0, size);
    (void)compress(out->data + start, &size, plain.data, (uLong)plain.size);
    out->size = start + size;
}

static void add_any_way(elf_file *e, const char *name, uint32_t type, tw_buffer *content) {
    enum { PLAIN, ZLIB, ZSTD, OLD_ZLIB, WAYS };
    size_t way = tw_one_in(e->choices, 2) ? tw_below(e->choices, WAYS) : PLAIN;
    tw_buffer stored = new_buffer(e);
    if (way == OLD_ZLIB) {
        stored.big_endian = true;
        tw_append(&stored, "ZLIB", 4);
        tw_uint(&stored, 8, content->size);
        name = strcmp(name, ".debug_frame") == 0 ? ".zdebug_frame" : ".zdebug_other";
    } else if (way != PLAIN) {
        tw_uint(&stored, 4, way == ZLIB ? ELFCOMPRESS_ZLIB : ELF_ZSTD);
        tw_fill(&stored, 0, e->word - 4);
        TW_PUT(&stored, e->word == 8 ? "88" : "44", content->size, 1);
    }
    if (way == ZSTD) tw_wrap(content, PD_WRAPPER_ZSTD);
    if (way == PLAIN || way == ZSTD)
        tw_append(&stored, content->data, content->size);
    else
        append_deflated(&stored, tw_view(content));
    tw_release(content);
    add_section(e, name, type, way == ZLIB || way == ZSTD ? SHF_COMPRESSED : 0, place(e, &stored));
}

/* The name of function N starts at 1 + 3 * N. */
static tw_buffer make_names(const elf_file *e) {
    tw_buffer names = new_buffer(e);
    tw_uint(&names, 1, 0);
    for (size_t i = 0; i < e->program->function_count; i++) TW_PUT(&names, "111", 'f', '0' + i, 0);
    return names;
}

static tw_buffer make_symbols(const elf_file *e, uint16_t section) {
    const uint64_t info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
    tw_buffer table = new_buffer(e);
    tw_fill(&table, 0, 8 + 2 * e->word);
    for (size_t i = 0; i < e->program->function_count; i++)
        if (e->word == 8)
            TW_PUT(&table, "411288", 1 + 3 * i, info, 0, section, address_of(i),
                   FUZZ_FUNCTION_SIZE);
        else
            TW_PUT(&table, "444112", 1 + 3 * i, address_of(i), FUZZ_FUNCTION_SIZE, info, 0,
                   section);
    return table;
}

static tw_buffer make_call_frames(const elf_file *e, bool is_debug_frame) {
    tw_buffer frames = new_buffer(e);
    fuzz_generate_call_frames(&(tw_choices){.state = tw_below(e->choices, 256)}, &frames,
                              is_debug_frame, address_of(0), FUZZ_FUNCTION_SIZE);
    return frames;
}

static void put_symtab(elf_file *e) {
    bool has_long_indexes = tw_one_in(e->choices, 3);
    tw_buffer names = make_names(e), indexes = new_buffer(e);
    tw_buffer symbols = make_symbols(e, has_long_indexes ? SHN_XINDEX : TEXT_SECTION);
    add_any_way(e, ".strtab", SHT_STRTAB, &names);
    add_any_way(e, ".symtab", SHT_SYMTAB, &symbols);
    if (has_long_indexes) {
        for (size_t i = 0; i <= e->program->function_count; i++) tw_uint(&indexes, 4, TEXT_SECTION);
        add_section(e, ".symtab_shndx", SHT_SYMTAB_SHNDX, 0, place(e, &indexes));
    }
    if (!tw_one_in(e->choices, 3)) return;
    tw_buffer frames = make_call_frames(e, true);
    add_any_way(e, ".debug_frame", SHT_PROGBITS, &frames);
}

/* One chain, which starts at any symbol, or after the last. */
static tw_buffer make_gnu_hash(const elf_file *e) {
    size_t count = e->program->function_count + 1, first = 1 + tw_below(e->choices, count);
    tw_buffer table = new_buffer(e);
    TW_PUT(&table, "4444", 1, first, 1, 0);
    tw_uint(&table, e->word, 0);
    tw_uint(&table, 4, first < count ? first : 0);
    for (size_t i = first; i < count; i++) tw_uint(&table, 4, i + 1 == count);
    return table;
}

static void put_dynamic_segment(elf_file *e) {
    bool is_gnu = tw_one_in(e->choices, 2);
    tw_buffer names = make_names(e), symbols = make_symbols(e, TEXT_SECTION);
    tw_buffer hash = is_gnu ? make_gnu_hash(e) : new_buffer(e), dynamic = new_buffer(e);
    if (!is_gnu) TW_PUT(&hash, "44", 0, e->program->function_count + 1);
    const char *pair = e->word == 8 ? "88" : "44";
    TW_PUT(&dynamic, pair, DT_STRSZ, names.size);
    TW_PUT(&dynamic, pair, DT_STRTAB, BASE + place(e, &names));
    TW_PUT(&dynamic, pair, DT_SYMTAB, BASE + place(e, &symbols));
    TW_PUT(&dynamic, pair, is_gnu ? DT_GNU_HASH : DT_HASH, BASE + place(e, &hash));
    TW_PUT(&dynamic, pair, DT_NULL, 0);
    add_segment(e, PT_DYNAMIC, place(e, &dynamic));
    if (!tw_one_in(e->choices, 2)) return;
    enum { ABSOLUTE_4_BYTES = 3, OMITTED = 0xff };
    tw_buffer frames = make_call_frames(e, false), header = new_buffer(e);
    TW_PUT(&header, "11114", 1, ABSOLUTE_4_BYTES, OMITTED, OMITTED, BASE + place(e, &frames));
    add_segment(e, PT_GNU_EH_FRAME, place(e, &header));
}

static tw_buffer make_pclntab(const elf_file *e, uint8_t version, uint64_t text) {
    bool has_offsets = version == GO_1_18 || version == GO_1_20;
    size_t count = e->program->function_count, field = has_offsets ? 4 : e->word;
    size_t header_size = 8 + e->word * (version == GO_1_2 ? 1 : has_offsets ? 8 : 7);
    size_t index_size = (2 * count + 1) * field, origin = version == GO_1_2 ? header_size : 0;
    size_t names_at = header_size + index_size + count * (field + 4);
    uint64_t first = has_offsets ? 0 : address_of(0);

    tw_buffer table = new_buffer(e), names = make_names(e);
    TW_PUT(&table, "4211", 0xffffff00 | version, 0, 1, e->word);
    tw_uint(&table, e->word, count);
    if (version != GO_1_2) {
        tw_uint(&table, e->word, 0);
        if (has_offsets) tw_uint(&table, e->word, text);
        tw_uint(&table, e->word, names_at);
        tw_fill(&table, 0, 3 * e->word);
        tw_uint(&table, e->word, header_size);
    }
    for (size_t i = 0; i <= count; i++) {
        tw_uint(&table, field, first + i * FUZZ_FUNCTION_SIZE);
        if (i < count) tw_uint(&table, field, origin + index_size + i * (field + 4));
    }
    for (size_t i = 0; i < count; i++) {
        tw_uint(&table, field, first + i * FUZZ_FUNCTION_SIZE);
        tw_uint(&table, 4, (version == GO_1_2 ? names_at : 0) + 1 + 3 * i);
    }
    tw_append(&table, names.data, names.size);
    tw_release(&names);
    return table;
}

static void put_go_tables(elf_file *e) {
    enum { IN_HEADER, IN_MODULE, RELOCATED, RELOCATED_IN_MODULE, PLACES, MODULE_TEXT_WORD = 22 };
    static const uint8_t versions[] = {GO_1_20, GO_1_18, GO_1_16, GO_1_2};
    static const char *const homes[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    size_t text_place = tw_below(e->choices, PLACES), home = tw_below(e->choices, TW_COUNT(homes));
    tw_buffer table =
        make_pclntab(e, TW_ANY(e->choices, versions), text_place == IN_HEADER ? address_of(0) : 0);
    tw_pad(&e->out, 0, 8);
    size_t start = e->out.size;
    if (home == 2) tw_fill(&e->out, 0xff, 16);
    uint64_t text_word = BASE + place(e, &table) + 8 + 2 * e->word;
    add_section(e, homes[home], SHT_PROGBITS, 0, start);
    if (home == 2) add_section(e, ".go.buildinfo", SHT_PROGBITS, 0, e->out.size);

    tw_buffer module = new_buffer(e), relocations = new_buffer(e);
    if (text_place == IN_MODULE || text_place == RELOCATED_IN_MODULE) {
        tw_fill(&module, 0, MODULE_TEXT_WORD * e->word);
        tw_uint(&module, e->word, text_place == IN_MODULE ? address_of(0) : 0);
        start = place(e, &module);
        text_word = BASE + start + MODULE_TEXT_WORD * e->word;
        add_section(e, ".go.module", SHT_PROGBITS, 0, start);
    }
    if (text_place < RELOCATED) return;
    TW_PUT(&relocations, e->word == 8 ? "888888" : "444444", BASE, R_X86_64_RELATIVE, BASE,
           text_word, R_X86_64_RELATIVE, address_of(0));
    add_section(e, ".rela", SHT_RELA, 0, place(e, &relocations));
}

static elf_file begin_file(tw_choices *choices, fuzz_program *program, size_t word,
                           bool big_endian) {
    elf_file e = {choices, program, word, .out.big_endian = big_endian};
    e.segments = e.sections = new_buffer(&e);
    add_section(&e, "", SHT_NULL, 0, 0);
    tw_fill(&e.out, 0, TEXT + program->function_count * FUZZ_FUNCTION_SIZE);
    add_section(&e, ".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, TEXT);
    return e;
}

/* Moves the three counts to the first section's header, as a file with very many sections must. */
static void extend_counts(elf_file *e) {
    tw_set(&e->sections, 8 + 3 * e->word, e->word, e->section_count);
    tw_set(&e->sections, 8 + 4 * e->word, 4, e->section_count - 1);
    tw_set(&e->sections, 12 + 4 * e->word, 4, e->segment_count);
}

static tw_buffer end_file(elf_file *e, bool has_sections) {
    bool is_64 = e->word == 8, is_extended = has_sections && tw_one_in(e->choices, 4);
    size_t names_at = e->out.size, header_size = is_64 ? 64 : 52;
    tw_append(&e->out, e->section_names.data, e->section_names.size);
    tw_uint(&e->out, 1, 0);
    add_section(e, "", SHT_STRTAB, 0, names_at);
    add_segment(e, PT_LOAD, 0);
    if (is_extended) extend_counts(e);
    size_t sections_at = has_sections ? place(e, &e->sections) : 0;

    tw_buffer header = new_buffer(e);
    tw_append(&header, ELFMAG, SELFMAG);
    TW_PUT(&header, "11118", is_64 ? ELFCLASS64 : ELFCLASS32,
           header.big_endian ? ELFDATA2MSB : ELFDATA2LSB, 1, 0, 0);
    TW_PUT(&header, is_64 ? "2248884222222" : "2244444222222", ET_DYN, is_64 ? EM_X86_64 : EM_386,
           1, 0, header_size, sections_at, 0, header_size, is_64 ? 56 : 32,
           is_extended ? PN_XNUM : e->segment_count, is_64 ? 64 : 40,
           has_sections && !is_extended ? e->section_count : 0,
           is_extended ? SHN_XINDEX : e->section_count - 1);
    tw_append(&header, e->segments.data, e->segments.size);
    maybe_damage(e, &header);
    tw_splice(&e->out, 0, header.size, tw_view(&header));
    tw_release(&header);
    tw_release(&e->segments);
    tw_release(&e->sections);
    tw_release(&e->section_names);
    return e->out;
}

static void put_mini_debug_info(elf_file *e) {
    elf_file inner = begin_file(e->choices, e->program, e->word, e->out.big_endian);
    put_symtab(&inner);
    tw_buffer packed = end_file(&inner, true);
    tw_wrap(&packed, tw_one_in(e->choices, 2) ? PD_WRAPPER_GZIP : PD_WRAPPER_ZSTD);
    add_section(e, ".gnu_debugdata", SHT_PROGBITS, 0, place(e, &packed));
}

static void put_build_id(elf_file *e) {
    tw_buffer note = new_buffer(e);
    TW_PUT(&note, "444", 4, 4, NT_GNU_BUILD_ID);
    tw_append(&note, "GNU\0seed", 8);
    add_segment(e, PT_NOTE, place(e, &note));
}

/* The directory also lists two members that cannot be mapped: a compressed one, and an unaligned
 * one. */
static void put_into_apk(elf_file *e, fuzz_program *program) {
    enum { STORED = 0, DEFLATED = 8, LOCAL_HEADER = 30, NAME = 4 };
    tw_buffer apk = {0}, directory = {0};
    size_t size = program->file.size;
    TW_PUT(&apk, "4222444422", 0x04034b50, 20, 0, STORED, 0, 0, size, size, NAME,
           PAGE - LOCAL_HEADER - NAME);
    tw_append(&apk, "a.so", NAME);
    tw_pad(&apk, 0, PAGE);
    tw_append(&apk, program->file.data, size);
    for (size_t i = 0; i < 3; i++) {
        TW_PUT(&directory, "4222244442222244", 0x02014b50, 20, 20, 0, i ? STORED : DEFLATED, 0, 0,
               size, size, NAME, 0, 0, 0, 0, 0, i == 1 ? 64 : 0);
        tw_append(&directory, "a.so", NAME);
    }
    TW_PUT(&directory, "42222442", 0x06054b50, 0, 0, 3, 3, directory.size, apk.size, 0);
    maybe_damage(e, &directory);
    tw_append(&apk, directory.data, directory.size);
    tw_release(&directory);
    tw_release(&program->file);
    program->file = apk;
    program->position += PAGE;
}

fuzz_program fuzz_generate_program(tw_choices *choices) {
    static void (*const homes[])(elf_file *) = {put_symtab, put_dynamic_segment, put_go_tables,
                                                put_mini_debug_info};
    fuzz_program program = {.position = TEXT,
                            .function_count = 1 + tw_below(choices, MOST_FUNCTIONS)};
    size_t word = tw_one_in(choices, 3) ? 4 : 8;
    elf_file e = begin_file(choices, &program, word, tw_one_in(choices, 3));
    void (*put_names)(elf_file *) = TW_ANY(choices, homes);
    put_names(&e);
    if (tw_one_in(choices, 2)) put_build_id(&e);
    program.only_exports = put_names == put_dynamic_segment;
    program.file = end_file(&e, !program.only_exports);
    if (tw_one_in(choices, 4))
        put_into_apk(&e, &program);
    else if (tw_one_in(choices, 4))
        tw_wrap(&program.file, tw_one_in(choices, 2) ? PD_WRAPPER_GZIP : PD_WRAPPER_ZSTD);
    return program;
}
