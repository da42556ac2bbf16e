/* Lines and inlined calls from the tables of Go's runtime. */
#include <string.h>

#include "support/fixtures/symbol_rig.h"
#include "support/unit.h"
#include "support/writer/writer_go.h"
#include "symbols/go/pclntab.h"

static tw_buffer file_of(test_rig *rig, tw_go p) {
    tw_elf elf = tw_go_elf(p);
    return test_rig_finish(rig, &elf);
}

static void expect(tw_go p, int offset, const char *frames, const char *problem) {
    test_rig *rig = test_rig_new();
    pd_symbols_want_lines(rig->symbols);
    pd_module_symbols *app = test_rig_module(rig, "/bin/app", file_of(rig, p));
    assert_string_equal(test_rig_frames(rig, app, (uint64_t)(TW_TEXT + offset)), frames);
    assert_string_equal(rig->cx.problem_count ? rig->cx.problems->code : "", problem);
    test_rig_free(rig);
}

TEST(each_byte_of_a_function_has_its_line_and_its_inlined_call) {
    expect(tw_go_usual(), -1, "", "");
    expect(tw_go_usual(), 0, "main.f@f.go:10 ", "");
    expect(tw_go_usual(), 7, "main.f@f.go:10 ", "");
    expect(tw_go_usual(), 8, "main.f@f.go:11 ", "");
    expect(tw_go_usual(), TW_GO_SIZE - 1, "main.g@f.go:11 main.f@f.go:10 ", "");
    expect(tw_go_usual(), TW_GO_SIZE, "", "");
}

TEST(a_line_is_given_only_if_it_is_wanted_and_known) {
    tw_go p = tw_go_usual();
    test_rig *rig = test_rig_new();
    assert_string_equal(
        test_rig_frames(rig, test_rig_module(rig, "/bin/app", file_of(rig, p)), TW_TEXT),
        "main.f@:0 ");
    test_rig_free(rig);
    p.lines.size = 0;
    expect(p, 0, "main.f@:0 ", "");
    p.lines = TW_BYTES("\x16\2\2\x80\x80\x80\x80\x80\x80\x80\x80\x40\0"); /* 2^64 bytes */
    expect(p, 8, "main.f@f.go:11 ", "");
}

TEST(an_inlined_call_needs_its_tree) {
    tw_go p = tw_go_usual();
    p.data_count = 3;
    expect(p, TW_GO_SIZE - 1, "", "bad-debug-info");
    p = tw_go_usual();
    p.has_module = false;
    expect(p, TW_GO_SIZE - 1, "", "missing-debug-info");
}

TEST(the_trees_are_found_wherever_the_module_data_points_at_them) {
    tw_go p = tw_go_usual();
    for (p.function_data_word = 32; p.function_data_word < 64; p.function_data_word++)
        expect(p, TW_GO_SIZE - 1, "main.g@f.go:11 main.f@f.go:10 ", "");
}

TEST(zeros_do_not_pass_for_the_trees) {
    tw_go p = tw_go_usual();
    p.function_data_word = 64; /* which leaves only the word before it within reach */
    expect(p, TW_GO_SIZE - 1, "", "missing-debug-info");
}

/* To walk the table anew for each address, a reader would need a bound on its steps. */
TEST(a_table_of_a_million_steps_gives_its_lines) {
    enum { EMPTY_STEPS = 1 << 20 };
    tw_buffer lines = {0};
    tw_append(&lines, "\x16\2", 2);
    for (size_t i = 0; i < EMPTY_STEPS; i++) tw_append(&lines, "\2\0", 2);
    tw_append(&lines, "\2\6\0", 3);
    tw_go p = tw_go_usual();
    p.lines = tw_view(&lines);
    expect(p, TW_GO_SIZE - 1, "main.g@f.go:1048587 main.f@f.go:10 ", "");
    tw_release(&lines);
}

TEST(a_name_has_1_to_4096_bytes) {
    static char name[4098], frame[4200];
    tw_go p = tw_go_usual();
    p.name = name;
    expect(p, 0, "?@f.go:10 ", "");
    memset(name, 'n', 4097);
    memcpy(frame, name, 4096);
    memcpy(frame + 4096, "@f.go:10 ", sizeof "@f.go:10 ");
    expect(p, 0, frame, "");
}

TEST(a_header_must_be_of_a_known_version_and_of_this_file) {
    static const struct {
        uint32_t magic;
        uint8_t pointer_size;
        bool is_read;
    } cases[] = {{0xfffffffa, 8, true},
                 {0xfffffff9, 8, false},
                 {0xfffffff1, 8, true},
                 {0x7ffffff1, 8, false},
                 {0xfffffff1, 4, false}};
    test_rig *rig = test_rig_new();
    pd_pclntab table;
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_go p = tw_go_usual();
        p.magic = cases[i].magic;
        p.pointer_size = cases[i].pointer_size;
        pd_elf elf = test_rig_open(rig, file_of(rig, p));
        assert_int_equal(pd_pclntab_read(&elf, &table), cases[i].is_read);
    }
    tw_buffer file = file_of(rig, tw_go_usual());
    file.data[TW_ELF_PAGE + 4] = 1; /* the padding after the magic number */
    pd_elf elf = test_rig_open(rig, file);
    assert_false(pd_pclntab_read(&elf, &table));
    test_rig_free(rig);
}

TEST(an_empty_function_hides_neither_the_next_one_nor_its_first_byte) {
    tw_go p = tw_go_usual();
    p.follows_empty = true;
    expect(p, 0, "main.f@f.go:10 ", "");
    test_rig *rig = test_rig_new();
    pd_elf elf = test_rig_open(rig, file_of(rig, p));
    pd_symbol_table table = {0};
    pd_go_add_functions(&elf, &table);
    assert_int_equal(table.count, 2);
    test_rig_free(rig);
}
