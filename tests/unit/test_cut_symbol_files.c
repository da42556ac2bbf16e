/* A symbol file that is cut is reported, wherever the cut falls, and gives no wrong name. */
#include "base/problems.h"
#include "support/fixtures/symbol_rig.h"
#include "support/unit.h"
#include "symbols/elf/headers.h"
#include "symbols/elf/salvage.h"
#include "symbols/state.h"

static tw_buffer program(test_rig *rig) {
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_elf_symbol(&elf, "main", STB_GLOBAL, TW_TEXT, 16);
    tw_elf_build_id(&elf, TW_BYTES("the recorded program"));
    return test_rig_finish(rig, &elf);
}

/* Go's linker writes the section headers first, and their names last. */
TEST(a_cut_in_section_names_behind_their_headers_is_reported) {
    test_rig *rig = test_rig_new();
    tw_buffer file = program(rig);
    size_t names_header = file.size - sizeof(Elf64_Shdr);
    tw_set(&file, names_header + offsetof(Elf64_Shdr, sh_offset), 8, file.size - 1);
    (void)pd_module_symbols_search(rig->symbols, test_rig_module(rig, "/bin/app", file));
    assert_true(pd_reported(&rig->cx, PD_CODE_INCOMPLETE_SYMBOLS));
    test_rig_free(rig);
}

TEST(a_cut_in_the_header_that_counts_the_sections_is_reported) {
    test_rig *rig = test_rig_new();
    tw_buffer file = program(rig);
    tw_set(&file, offsetof(Elf64_Ehdr, e_shnum), 2, 0);
    file.size = (size_t)tw_get(&file, offsetof(Elf64_Ehdr, e_shoff), 8) + sizeof(Elf64_Shdr) - 1;
    (void)pd_module_symbols_search(rig->symbols, test_rig_module(rig, "/bin/app", file));
    assert_true(pd_reported(&rig->cx, PD_CODE_INCOMPLETE_SYMBOLS));
    test_rig_free(rig);
}

TEST(a_debug_file_that_is_cut_before_its_build_id_is_reported) {
    test_rig *rig = test_rig_new();
    pd_bytes header = pd_bytes_at(program(rig).data, sizeof(Elf64_Ehdr));
    test_rig_provide(rig, PD_FILE_ELF, "/bin/app", header);
    pd_found_file found = {.query = {.kind = PD_FILE_ELF, .path = pd_string("/bin/app")}};
    found.query.build_id = pd_build_id_from(TW_BYTES("the recorded program"));
    pd_elf elf;
    assert_false(pd_find_file_with(&rig->symbols->source, ".debug_info", &found, &elf));
    assert_true(pd_reported(&rig->cx, PD_CODE_INCOMPLETE_SYMBOLS));
    test_rig_free(rig);
}

TEST(kallsyms_cut_in_its_first_module_does_not_stretch_the_kernel_up_to_that) {
    test_rig *rig = test_rig_new();
    test_rig_provide(rig, PD_FILE_KALLSYMS, NULL,
                     TW_BYTES("ffffffff81000000 T first\nffffffff81000100 T last\n"
                              "ffffffffc0000000 t in_a_mod"));
    pd_module_symbols *kernel =
        pd_module_symbols_for(rig->symbols, &(pd_module_key){.kind = PD_MODULE_KERNEL});
    pd_symbol symbol;
    assert_true(pd_symbol_at(rig->symbols, kernel, UINT64_C(0xffffffff810000ff), &symbol));
    assert_true(pd_bytes_are(symbol.name, "first"));
    assert_false(pd_symbol_at(rig->symbols, kernel, UINT64_C(0xffffffffa0000000), &symbol));
    test_rig_free(rig);
}

TEST(a_cut_line_of_kallsyms_ends_a_function_of_at_most_a_mebibyte) {
    static const char *const texts[] = {"1000 T last\n101000 T ne", "1000 T last\n101001 T ne"};
    for (size_t i = 0; i < TW_COUNT(texts); i++) {
        test_rig *rig = test_rig_new();
        pd_kallsyms kallsyms = {0};
        pd_parse_kallsyms(&rig->cx, pd_string(texts[i]), &kallsyms);
        pd_symbol symbol;
        assert_int_equal(pd_symbol_table_find(&rig->cx, &kallsyms.kernel, 0x100fff, &symbol), !i);
        test_rig_free(rig);
    }
}

static bool is_called_cut(test_rig *rig, tw_buffer file) {
    pd_symbol_file given = test_rig_provide(rig, PD_FILE_ELF, "", tw_view(&file));
    pd_elf elf;
    if (pd_elf_open(&given, &elf)) pd_elf_close(&elf);
    return elf.damage.fault == PD_FILE_CUT;
}

#define SET(file, start, type, member, value)                                                      \
    tw_set(file, (start) + offsetof(type, member), sizeof((type){0}).member, value)

TEST(a_table_or_section_that_would_end_past_the_last_offset_is_cut) {
    enum { SEGMENT_HEADERS, FIRST_HEADER, COUNT, SECTION, SOUND };
    for (int flaw = SEGMENT_HEADERS; flaw <= SOUND; flaw++) {
        test_rig *rig = test_rig_new();
        tw_buffer file = program(rig);
        size_t first = (size_t)tw_get(&file, offsetof(Elf64_Ehdr, e_shoff), 8);
        if (flaw == SEGMENT_HEADERS) SET(&file, 0, Elf64_Ehdr, e_phoff, UINT64_MAX - 8);
        if (flaw == FIRST_HEADER || flaw == COUNT) SET(&file, 0, Elf64_Ehdr, e_shnum, 0);
        if (flaw == FIRST_HEADER) SET(&file, 0, Elf64_Ehdr, e_shoff, UINT64_MAX - 8);
        if (flaw == COUNT) SET(&file, first, Elf64_Shdr, sh_size, UINT64_C(1) << 58);
        if (flaw == SECTION)
            SET(&file, first + sizeof(Elf64_Shdr), Elf64_Shdr, sh_size, UINT64_MAX);
        assert_int_equal(is_called_cut(rig, file), flaw != SOUND);
        test_rig_free(rig);
    }
}

TEST(without_sections_only_the_loaded_segments_show_a_cut) {
    static const struct {
        uint32_t type;
        uint64_t size;
        bool is_cut;
    } cases[] = {{PT_LOAD, TW_ELF_PAGE - 1, false},
                 {PT_LOAD, TW_ELF_PAGE, true},
                 {PT_LOAD, UINT64_MAX, true},
                 {PT_GNU_STACK, TW_ELF_PAGE, false}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        test_rig *rig = test_rig_new();
        tw_buffer file = program(rig);
        file.size = TW_ELF_PAGE;
        SET(&file, 0, Elf64_Ehdr, e_shoff, 0);
        SET(&file, 0, Elf64_Ehdr, e_shnum, 0);
        SET(&file, sizeof(Elf64_Ehdr), Elf64_Phdr, p_type, cases[i].type);
        SET(&file, sizeof(Elf64_Ehdr), Elf64_Phdr, p_offset, 1);
        SET(&file, sizeof(Elf64_Ehdr), Elf64_Phdr, p_filesz, cases[i].size);
        assert_int_equal(is_called_cut(rig, file), cases[i].is_cut);
        test_rig_free(rig);
    }
}

/* The file is cut just behind a table of "main" and one more symbol, and should have 8 KiB. */
static bool is_salvaged(test_rig *rig, uint32_t name, uint8_t type, pd_bytes strings) {
    tw_buffer table = {0};
    tw_fill(&table, 0, sizeof(Elf64_Sym));
    TW_PUT(&table, "411288", name, type, 0, 1, 0, 0);
    TW_PUT(&table, "411288", 1, STT_FUNC, 0, 1, TW_TEXT, 16);
    tw_append(&table, strings.data, strings.size);
    pd_elf elf = {.cx = &rig->cx, .word = 8, .layout.segment_count = 1};
    elf.layout.segments[0].in_file.size = TW_ELF_PAGE;
    elf.file = test_rig_provide(rig, PD_FILE_ELF, "", test_rig_keep(rig, &table));
    return pd_elf_salvage_symbols(&elf, (pd_range){0, UINT64_MAX}, 8192);
}

TEST(a_table_is_salvaged_only_if_all_its_names_and_types_are_possible) {
    static const struct {
        uint32_t name;
        uint8_t type;
        bool is_table;
    } cases[] = {{8191, STT_OBJECT, true}, {8192, STT_OBJECT, false}, {0, STT_TLS, true},
                 {0, STT_TLS + 1, false},  {6, STT_OBJECT, true},     {8, STT_OBJECT, false},
                 {10, STT_OBJECT, true},   {2, STT_OBJECT, false}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        test_rig *rig = test_rig_new();
        assert_int_equal(
            is_salvaged(rig, cases[i].name, cases[i].type, TW_BYTES("\0main\0 \0\37x")),
            cases[i].is_table);
        test_rig_free(rig);
    }
}

TEST(no_table_is_salvaged_without_memory) {
    for (size_t request = 1; request <= 2; request++) {
        test_rig *rig = test_rig_new();
        rig->heap.refuse_at = rig->heap.requests + request;
        assert_false(is_salvaged(rig, 0, STT_OBJECT, TW_BYTES("\0main\0")));
        test_rig_free(rig);
    }
}
