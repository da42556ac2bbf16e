/* Which functions DWARF gives an address, what they are called, and which of them are the same. */
#include <string.h>

#include "support/fixtures/symbol_rig.h"
#include "support/unit.h"

enum { UNIT = 1, FUNCTION, INLINED, NAMESPACE, LINK, LINKED_CODE };
enum { LANGUAGE_C = 2, LANGUAGE_CPLUS = 4, SIZE = 16 };

/* The last two kinds of entry have an abstract origin, and the others have children. */
#define WITH_CODE "\x11\x01\x12\x07"
#define DESCRIBED "\x03\x08\x3f\x19\x3b\x0b" WITH_CODE
#define ABBREVIATIONS                                                                              \
    "\1\x11\1\x13\x0b" WITH_CODE "\0\0"                                                            \
    "\2\x2e\1" DESCRIBED "\0\0"                                                                    \
    "\3\x1d\1" DESCRIBED "\0\0"                                                                    \
    "\4\x39\1\x03\x08\0\0"                                                                         \
    "\5\x2e\0\x31\x13\0\0"                                                                         \
    "\6\x2e\0\x31\x13" WITH_CODE "\0\0"

static tw_buffer unit_from(uint64_t start, uint8_t language) {
    tw_buffer info = {0};
    TW_PUT(&info, "42411188", 0, 4, 0, 8, UNIT, language, start, TW_ELF_PAGE);
    return info;
}

static void open_function(tw_buffer *info, uint8_t kind, const char *name, uint8_t line,
                          uint64_t start) {
    tw_uint(info, 1, kind);
    tw_cstring(info, name);
    TW_PUT(info, "188", line, start, SIZE);
}

/* Uses up both. */
static pd_module_symbols *module_of(test_rig *rig, tw_elf *elf, tw_buffer *info) {
    tw_set(info, 0, 4, info->size - 4);
    tw_elf_section(elf, ".debug_info", SHT_PROGBITS, info);
    tw_append(info, ABBREVIATIONS, sizeof ABBREVIATIONS);
    tw_elf_section(elf, ".debug_abbrev", SHT_PROGBITS, info);
    return test_rig_module(rig, "/bin/app", test_rig_finish(rig, elf));
}

static void expect_frames(tw_elf elf, tw_buffer *info, const char *frames) {
    test_rig *rig = test_rig_new();
    assert_string_equal(test_rig_frames(rig, module_of(rig, &elf, info), TW_TEXT), frames);
    test_rig_free(rig);
}

static void expect_of_f(tw_elf elf, uint64_t unit_start, const char *frames) {
    tw_buffer info = unit_from(unit_start, LANGUAGE_CPLUS);
    open_function(&info, FUNCTION, "f", 1, TW_TEXT);
    expect_frames(elf, &info, frames);
}

TEST(a_unit_must_start_in_an_executable_section) {
    expect_of_f(tw_elf_new(EM_X86_64), TW_TEXT, "f@:0 ");
    expect_of_f(tw_elf_new(EM_X86_64), TW_TEXT - 1, "");
    tw_elf elf = tw_elf_new(EM_X86_64);
    elf.text_size = UINT64_MAX;
    expect_of_f(elf, TW_TEXT, "f@:0 ");
    elf = tw_elf_new(EM_X86_64);
    tw_set(&elf.headers, sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_flags), 8, 0);
    expect_of_f(elf, TW_TEXT, "");
}

TEST(the_end_of_a_function_does_not_wrap_around) {
    tw_buffer info = unit_from(TW_TEXT, LANGUAGE_C);
    open_function(&info, FUNCTION, "f", 1, TW_TEXT);
    tw_set(&info, info.size - 8, 8, UINT64_MAX);
    expect_frames(tw_elf_new(EM_X86_64), &info, "f@:0 ");
}

TEST(a_function_is_spelt_as_its_symbol_unless_that_names_another) {
    for (int is_folded = 0; is_folded < 2; is_folded++) {
        tw_elf elf = tw_elf_new(EM_X86_64);
        tw_elf_symbol(&elf, is_folded ? "_ZN1n1gEv" : "_ZN1n1fEv", STB_LOCAL, TW_TEXT, SIZE);
        expect_of_f(elf, TW_TEXT, is_folded ? "f@:0 " : "n::f@:0 ");
    }
}

TEST(a_call_in_a_discarded_function_is_discarded_too) {
    for (uint64_t start = 0; start <= TW_TEXT; start += TW_TEXT) {
        tw_buffer info = unit_from(TW_TEXT, LANGUAGE_C);
        open_function(&info, FUNCTION, "outer", 1, start);
        open_function(&info, INLINED, "inner", 2, TW_TEXT);
        expect_frames(tw_elf_new(EM_X86_64), &info, start ? "inner@:0 outer@:0 " : "");
    }
}

TEST(a_name_loses_the_qualifier_that_does_not_fit_in_16_kib) {
    for (size_t more = 0; more < 2; more++) {
        test_rig *rig = test_rig_new();
        tw_elf elf = tw_elf_new(EM_X86_64);
        tw_buffer info = unit_from(TW_TEXT, LANGUAGE_CPLUS);
        tw_uint(&info, 1, NAMESPACE);
        tw_fill(&info, 'n', (16 << 10) - strlen("::f") + more);
        tw_uint(&info, 1, 0);
        open_function(&info, FUNCTION, "f", 1, TW_TEXT);
        const char *frames = test_rig_frames(rig, module_of(rig, &elf, &info), TW_TEXT);
        assert_int_equal(strcspn(frames, "@"), more ? 1 : 16 << 10);
        test_rig_free(rig);
    }
}

TEST(an_external_name_is_one_function_only_where_there_are_no_overloads) {
    for (unsigned language = LANGUAGE_C; language <= LANGUAGE_CPLUS; language += 2) {
        test_rig *rig = test_rig_new();
        tw_elf elf = tw_elf_new(EM_X86_64);
        tw_buffer info = unit_from(TW_TEXT, (uint8_t)language);
        open_function(&info, FUNCTION, "f", 1, TW_TEXT);
        tw_uint(&info, 1, 0);
        open_function(&info, FUNCTION, "f", 2, TW_TEXT + SIZE);
        pd_module_symbols *app = module_of(rig, &elf, &info);
        uint32_t first = pd_source_frames_at(rig->symbols, app, TW_TEXT)->items->function;
        uint32_t second = pd_source_frames_at(rig->symbols, app, TW_TEXT + SIZE)->items->function;
        assert_int_equal(first == second, language == LANGUAGE_C);
        test_rig_free(rig);
    }
}

TEST(paths_that_differ_in_dots_and_slashes_have_one_key) {
    test_rig *rig = test_rig_new();
    pd_buffer plain = {0}, winding = {0};
    pd_add_path_key(&rig->cx, &plain, pd_string("/a/b.h"));
    pd_add_path_key(&rig->cx, &winding, pd_string("/a/.//c/../b.h"));
    assert_true(pd_bytes_equal(pd_buffer_bytes(&plain), pd_buffer_bytes(&winding)));
    test_rig_free(rig);
}

static void open_namespace(tw_buffer *info) {
    tw_uint(info, 1, NAMESPACE);
    tw_cstring(info, "n");
}

TEST(a_name_has_its_innermost_32_qualifiers) {
    tw_buffer info = unit_from(TW_TEXT, LANGUAGE_CPLUS), frames = {0};
    for (int i = 0; i < 33; i++) open_namespace(&info);
    open_function(&info, FUNCTION, "f", 1, TW_TEXT);
    for (int i = 0; i < 32; i++) tw_append(&frames, "n::", 3);
    tw_cstring(&frames, "f@:0 ");
    expect_frames(tw_elf_new(EM_X86_64), &info, (const char *)frames.data);
    tw_release(&frames);
}

TEST(the_entry_right_after_a_namespace_is_not_in_it) {
    tw_buffer info = unit_from(TW_TEXT, LANGUAGE_CPLUS);
    open_namespace(&info);
    open_function(&info, FUNCTION, "g", 1, TW_TEXT + SIZE);
    tw_fill(&info, 0, 2);
    open_function(&info, FUNCTION, "f", 1, TW_TEXT);
    expect_frames(tw_elf_new(EM_X86_64), &info, "f@:0 ");
}

TEST(a_name_is_sought_through_16_references) {
    for (int references = 16; references <= 17; references++) {
        tw_buffer info = unit_from(TW_TEXT, LANGUAGE_C);
        TW_PUT(&info, "1488", LINKED_CODE, info.size + 21, TW_TEXT, SIZE);
        for (int i = 1; i < references; i++) TW_PUT(&info, "14", LINK, info.size + 5);
        open_function(&info, FUNCTION, "f", 1, TW_TEXT + SIZE);
        expect_frames(tw_elf_new(EM_X86_64), &info, references == 16 ? "f@:0 " : "?@:0 ");
    }
}
