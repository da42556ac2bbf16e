/* Which name an address gets, at the edges of symbols and where several could name it. */
#include <stdio.h>
#include <string.h>

#include "support/fixtures/fixture.h"
#include "support/host/memory_files.h"
#include "support/unit.h"
#include "support/writer/writer_elf.h"

enum { APP = 0x1000, JIT = 0x9000 };
#define K(offset) (FIXTURE_KERNEL + (offset))

/* Frees the recording. */
static void expect_folded(tw_recording *r, test_files files, const char *expected) {
    test_result result = test_run_with_files(r, (pd_job){.command = PD_COMMAND_FOLDED}, &files);
    assert_string_equal(test_output(&result), expected);
    test_result_free(&result);
    tw_free(r);
}

/* Each letter of `names` names the next address. '-' stands for no name. */
static void expect_letters(tw_recording *r, test_files files, uint64_t first, const char *names) {
    for (size_t i = 0; names[i]; i++) FIXTURE_STACK(r, first + i);
    test_result result = test_run_with_files(r, (pd_job){.command = PD_COMMAND_SCRIPT}, &files);
    char found[80] = "";
    size_t count = 0;
    for (const char *at = test_output(&result); (at = strchr(at, '\t')); at++) {
        char letter = at[sizeof "\t0123456789abcdef"];
        found[count++] = (char)(letter == '[' ? '-' : letter);
    }
    assert_string_equal(found, names);
    test_result_free(&result);
    tw_free(r);
}

static void expect_in_elf(tw_elf *elf, uint64_t first, const char *names) {
    tw_recording *r = fixture_new();
    test_files files = {.files = {{PD_FILE_ELF, "/bin/app", tw_elf_finish(elf, r)}}};
    expect_letters(r, files, APP + first, names);
}

static test_files text_file(pd_file_kind kind, const char *text) {
    return (test_files){.files = {{kind, NULL, {(const uint8_t *)text, strlen(text)}}}};
}

TEST(the_innermost_function_names_an_address) {
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_elf_symbol(&elf, "a", STB_GLOBAL, TW_TEXT + 1, 8);
    tw_elf_symbol(&elf, "b", STB_GLOBAL, TW_TEXT + 2, 5);
    tw_elf_symbol(&elf, "c", STB_GLOBAL, TW_TEXT + 3, 2);
    expect_in_elf(&elf, TW_TEXT, "-abccbbaa-");
}

TEST(the_last_line_of_a_jit_map_names_an_address) {
    expect_letters(fixture_new(), text_file(PD_FILE_PERF_MAP, "9003 2 a\n9001 6 b\n9004 1 c\n"),
                   JIT, "-bbbcbb-");
}

TEST(an_enclosing_function_is_found_behind_any_number_of_others) {
    for (int inner = 0; inner < 40; inner++) {
        tw_elf elf = tw_elf_new(EM_X86_64);
        char map[500] = "9000 80 a\n";
        tw_elf_symbol(&elf, "a", STB_GLOBAL, TW_TEXT, 0x80);
        for (int i = 1; i <= inner; i++) {
            tw_elf_symbol(&elf, "b", STB_GLOBAL, TW_TEXT + i, 1);
            (void)snprintf(map + strlen(map), sizeof map - strlen(map), "%x 1 b\n", JIT + i);
        }
        expect_in_elf(&elf, TW_TEXT + 0x40, "a");
        expect_letters(fixture_new(), text_file(PD_FILE_PERF_MAP, map), JIT + 0x40, "a");
    }
}

TEST(of_equal_aliases_the_first_wins) {
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_elf_symbol(&elf, "w", STB_WEAK, TW_TEXT, 1);
    tw_elf_symbol(&elf, "b", STB_GLOBAL, TW_TEXT, 1);
    tw_elf_symbol(&elf, "a", STB_GLOBAL, TW_TEXT, 1);
    tw_elf_symbol(&elf, "c", STB_GLOBAL, TW_TEXT, 1);
    expect_in_elf(&elf, TW_TEXT, "b-");
}

TEST(the_chosen_alias_ends_where_its_own_size_says) {
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_elf_symbol(&elf, "g", STB_GLOBAL, TW_TEXT, 2);
    tw_elf_symbol(&elf, "l", STB_LOCAL, TW_TEXT, 4);
    expect_in_elf(&elf, TW_TEXT, "gg---");
}

TEST(a_symbol_without_a_size_ends_with_its_section) {
    static const struct {
        uint64_t text_size;
        const char *names;
    } cases[] = {{4, "-abb--"}, {UINT64_MAX, "-abbbb"}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_elf elf = tw_elf_new(EM_X86_64);
        elf.text_size = cases[i].text_size;
        tw_elf_symbol(&elf, "a", STB_GLOBAL, TW_TEXT + 1, 0);
        tw_elf_symbol(&elf, "b", STB_GLOBAL, TW_TEXT + 2, 0);
        expect_in_elf(&elf, TW_TEXT, cases[i].names);
    }
}

static pd_bytes file_with(tw_recording *r, const char *function, uint64_t start) {
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_elf_symbol(&elf, function, STB_GLOBAL, start, 16);
    return tw_elf_finish(&elf, r);
}

TEST(files_without_build_ids_keep_their_own_names) {
    tw_recording *r = fixture_new();
    tw_mmap(r, FIXTURE_PID, 0x3000, 0x1000, 0, "/bin/other");
    FIXTURE_STACK(r, APP + TW_TEXT, 0x3000 + TW_TEXT);
    test_files files = {.files = {{PD_FILE_ELF, "/bin/app", file_with(r, "inner", TW_TEXT)},
                                  {PD_FILE_ELF, "/bin/other", file_with(r, "outer", TW_TEXT)}}};
    expect_folded(r, files, "app;outer;inner 1\n");
}

TEST(kallsyms_goes_before_vmlinux) {
    for (int has_kallsyms = 0; has_kallsyms < 2; has_kallsyms++) {
        tw_recording *r = fixture_new();
        test_files files = {.files = {{PD_FILE_ELF, NULL, file_with(r, "_text", TW_TEXT)}}};
        if (has_kallsyms)
            files.files[1] = (test_file){PD_FILE_KALLSYMS, NULL,
                                         TW_BYTES("a000 T _text\na008 T from_kallsyms\n")};
        FIXTURE_STACK(r, K(8));
        expect_folded(r, files, has_kallsyms ? "app;from_kallsyms 1\n" : "app;_text 1\n");
    }
}

TEST(the_last_kernel_symbol_reaches_a_whole_page_further) {
    expect_letters(fixture_new(),
                   text_file(PD_FILE_KALLSYMS, "ffffffff81000000 T _text\nffffffff81000010 T z\n"),
                   K(0x1ffe), "zz--");
    expect_letters(fixture_new(),
                   text_file(PD_FILE_KALLSYMS, "ffffffff81000000 T _text\nffffffffffffe800 T z\n"),
                   UINT64_C(0xffffffffffffe800), "zz");
}

/* Frees the code. */
static void expect_stubs(uint16_t machine, const char *section, tw_buffer *code,
                         const char *relocations, tw_words offsets, const char *expected) {
    tw_elf elf = tw_elf_new(machine);
    tw_elf_stubs(&elf, section, tw_view(code), relocations, 2);
    tw_release(code);
    tw_recording *r = fixture_new();
    uint64_t stack[8];
    for (size_t i = 0; i < offsets.count; i++)
        stack[offsets.count - 1 - i] = APP + TW_PLT + offsets.items[i];
    fixture_sample(r, (tw_sample){.callchain = {stack, offsets.count}});
    expect_folded(r, (test_files){.files = {{PD_FILE_ELF, "/bin/app", tw_elf_finish(&elf, r)}}},
                  expected);
}

TEST(each_section_of_x86_stubs_is_named_from_its_relocations) {
    static const char *const sections[][2] = {{".plt", ".rela.plt"},
                                              {".plt.sec", ".rela.plt"},
                                              {".plt.got", ".rela.dyn"},
                                              {".iplt", ".rela.dyn"}};
    for (size_t i = 0; i < TW_COUNT(sections); i++) {
        tw_buffer code = {0};
        for (uint64_t import = 2; import--;) /* jmp *slot(%rip), and a nop */
            TW_PUT(&code, "242", 0x25ff, TW_GOT + 8 * import - (TW_PLT + code.size + 6), 0x9066);
        expect_stubs(EM_X86_64, sections[i][0], &code, sections[i][1], TW_WORDS(0, 7, 8, 15, 16),
                     "app;import1@plt;import1@plt;import0@plt;import0@plt;[app] 1\n");
    }
}

TEST(only_the_instructions_of_a_stub_make_an_aarch64_stub) {
    const uint32_t adrp_x16 = 0xf0000010, ldr_x17 = 0xf9400211, nop = 0xd503201f; /* 3 pages on */
    tw_buffer code = {0};
    TW_PUT(&code, "4444", adrp_x16 - 1, ldr_x17, nop, nop);
    TW_PUT(&code, "44444", adrp_x16, ldr_x17 - 1, nop, nop, nop);
    TW_PUT(&code, "4444", adrp_x16, ldr_x17 | 1 << 10, nop, nop);
    expect_stubs(EM_AARCH64, ".plt", &code, ".rela.plt", TW_WORDS(0, 16, 35, 36, 51),
                 "app;[app];[app];[app];import1@plt;import1@plt 1\n");
}

/* With no times on its other records, each sample is named from the records before it. */
static tw_recording *old_simpleperf(void) {
    enum { ELF_FILE = 2 };
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cycles", &(pd_attr){.sample_type = TW_USUAL_FIELDS})->attr.flags = 0;
    tw_buffer *body = tw_begin(r, PD_RECORD_SIMPLEPERF_DSO, 0);
    TW_PUT(body, "888", ELF_FILE, 1, 0x400000);
    tw_text(body, "/lib/libc.so");
    tw_end(r);
    fixture_add_process(r);
    return r;
}

static void add_embedded_symbol(tw_recording *r, uint64_t offset, const char *name) {
    tw_buffer *body = tw_begin(r, PD_RECORD_SIMPLEPERF_SYMBOL, 0);
    TW_PUT(body, "888", 0x400000 + offset, 1, 1);
    tw_text(body, name);
    tw_end(r);
}

TEST(old_simpleperf_counts_from_the_map_of_the_code) {
    tw_recording *r = old_simpleperf();
    add_embedded_symbol(r, 1, "a");
    tw_mmap(r, FIXTURE_PID, 0x4000, 0x1000, 0, "/lib/libc.so");
    expect_letters(r, (test_files){0}, 0x2000, "-a-");
}

TEST(embedded_symbols_that_arrive_late_count_once_they_have_doubled) {
    tw_recording *r = old_simpleperf();
    add_embedded_symbol(r, 1, "a");
    FIXTURE_STACK(r, 0x2001);
    add_embedded_symbol(r, 0, "b");
    FIXTURE_STACK(r, 0x2000);
    expect_folded(r, (test_files){0}, "app;a 1\napp;b 1\n");
}

TEST(a_lazy_x86_stub_with_a_landing_pad_is_named_by_the_index_that_it_pushes) {
    const uint32_t endbr64 = 0xfa1e0ff3, push = 0x68, jmp = 0xe9, nop = 0x9066;
    tw_buffer code = {0};
    for (uint64_t import = 2; import--;)
        TW_PUT(&code, "414142", endbr64, push, import, jmp, 0, nop);
    expect_stubs(EM_X86_64, ".plt", &code, ".rela.plt", TW_WORDS(0, 15, 16, 31),
                 "app;import1@plt;import1@plt;import0@plt;import0@plt 1\n");
}

TEST(stubs_are_named_in_order_only_if_their_size_fits_the_processor) {
    enum { HEADER = 32, STUB = 16 };
    for (size_t stubs = 1; stubs <= 3; stubs++) {
        tw_buffer code = {0};
        tw_fill(&code, 0, HEADER + stubs * STUB);
        expect_stubs(EM_RISCV, ".plt", &code, ".rela.plt", TW_WORDS(HEADER),
                     stubs == 2 ? "app;import0@plt 1\n" : "app;[app] 1\n");
    }
}

TEST(a_table_of_go_functions_needs_a_known_version) {
    enum { GO_1_2 = 0xfb, UNKNOWN = 0xfc, FUNCTION_AT = 40, NAME_AT = 52 };
    for (uint32_t version = GO_1_2; version <= UNKNOWN; version++) {
        tw_buffer table = {0};
        TW_PUT(&table, "42118", 0xffffff00 | version, 0, 1, 8, 1);
        TW_PUT(&table, "88884", TW_TEXT, FUNCTION_AT, TW_TEXT + 2, TW_TEXT, NAME_AT);
        tw_cstring(&table, "g");
        tw_elf elf = tw_elf_new(EM_X86_64);
        elf.is_stripped = true;
        tw_elf_stubs(&elf, ".gopclntab", tw_view(&table), ".rela.dyn", 0);
        tw_release(&table);
        expect_in_elf(&elf, TW_TEXT, version == GO_1_2 ? "gg-" : "---");
    }
}

TEST(the_build_ids_of_a_guest_say_nothing_about_the_host) {
    for (pd_cpumode mode = PD_CPUMODE_GUEST_KERNEL; mode <= PD_CPUMODE_GUEST_USER; mode++) {
        tw_recording *r = fixture_new();
        tw_add_build_id(r, "/bin/app", mode, TW_BYTES("the guest's build id"));
        tw_elf elf = tw_elf_new(EM_X86_64);
        tw_elf_build_id(&elf, TW_BYTES("the host's own build"));
        tw_elf_symbol(&elf, "a", STB_GLOBAL, TW_TEXT, 1);
        test_files files = {.files = {{PD_FILE_ELF, "/bin/app", tw_elf_finish(&elf, r)}}};
        expect_letters(r, files, APP + TW_TEXT, "a-");
    }
}
