/* Lines and inlined calls from the tables of Go's runtime. The program has one function of 32
 * bytes: 8 on line 10, and the rest on line 11. Its second half is an inlined call. */
#include <string.h>

#include "support/symbol_rig.h"
#include "support/unit.h"
#include "symbols/go/pclntab.h"

enum { SIZE = 32, MODULE = 0x200, FUNCTION_DATA_WORD = 40, FUNCTION_DATA = 0x380 };

struct program {
    uint32_t magic;
    uint8_t pointer_size, data_count;
    const char *name;
    pd_bytes lines;
    bool has_module, wants_lines;
};

/* An instruction has 4 bytes. A table has pairs of a change, doubled, and a count of those. */
static struct program usual(void) {
    return (struct program){0xfffffff1, 8, 4, "main.f", TW_BYTES("\x16\2\2\6\0"), true, true};
}

/* Sets the header's next offset to where the table now ends. */
static void begin_part(tw_buffer *table, size_t *offset_at) {
    tw_set(table, *offset_at, 8, table->size);
    *offset_at += 8;
}

static tw_buffer table_of(struct program p) {
    enum { FILES = 1, INLINE_INDEXES = 4, LINES = 9, OWN_NAME = 7 };
    bool has_offsets = (p.magic & 0xff) <= PD_GO_1_20;
    size_t field = has_offsets ? 4 : 8, entry = has_offsets ? 0 : TW_TEXT;
    tw_buffer table = {0};
    TW_PUT(&table, "421188", p.magic, 0, 4, p.pointer_size, 1, 1);
    if (has_offsets) tw_uint(&table, 8, TW_TEXT);
    size_t offset_at = table.size;
    tw_fill(&table, 0, 40);
    begin_part(&table, &offset_at);
    tw_cstring(&table, "main.g");
    tw_cstring(&table, p.name);
    begin_part(&table, &offset_at);
    tw_uint(&table, 4, 0);
    begin_part(&table, &offset_at);
    tw_cstring(&table, "f.go");
    begin_part(&table, &offset_at);
    tw_append(&table,
              "\0"
              "\2\x08\0"
              "\0\4\2\4\0",
              LINES);
    tw_append(&table, p.lines.data, p.lines.size);
    begin_part(&table, &offset_at);
    TW_PUT(&table, has_offsets ? "4444" : "8888", entry, 3 * field, entry + SIZE, entry);
    TW_PUT(&table, "44444444", OWN_NAME, 0, 0, 0, FILES, p.lines.size ? LINES : 0, 3, 0);
    TW_PUT(&table, "41111444", 1, 0, 0, 0, p.data_count, 0, 0, INLINE_INDEXES);
    tw_fill(&table, 0, 16);
    return table;
}

static tw_buffer file_of(test_rig *rig, struct program p) {
    tw_elf elf = tw_elf_new(EM_AARCH64);
    tw_buffer table = table_of(p);
    tw_elf_section(&elf, ".gopclntab", SHT_PROGBITS, &table);
    if (p.has_module) tw_elf_loaded_section(&elf, ".go.module", MODULE, TW_BYTES("any word"));
    /* The zeros there are one call: of main.g, from the first byte. */
    tw_set(&elf.bytes, MODULE + 8 * FUNCTION_DATA_WORD, 8, FUNCTION_DATA);
    return test_rig_finish(rig, &elf);
}

static void expect(struct program p, int offset, const char *frames, const char *problem) {
    test_rig *rig = test_rig_new();
    if (p.wants_lines) pd_symbols_want_lines(rig->symbols);
    pd_module_symbols *app = test_rig_module(rig, "/bin/app", file_of(rig, p));
    assert_string_equal(test_rig_frames(rig, app, (uint64_t)(TW_TEXT + offset)), frames);
    assert_string_equal(rig->cx.problem_count ? rig->cx.problems->code : "", problem);
    test_rig_free(rig);
}

TEST(each_byte_of_a_function_has_its_line_and_its_inlined_call) {
    expect(usual(), -1, "", "");
    expect(usual(), 0, "main.f@f.go:10 ", "");
    expect(usual(), 7, "main.f@f.go:10 ", "");
    expect(usual(), 8, "main.f@f.go:11 ", "");
    expect(usual(), SIZE - 1, "main.g@f.go:11 main.f@f.go:10 ", "");
    expect(usual(), SIZE, "", "");
}

TEST(a_line_is_given_only_if_it_is_wanted_and_known) {
    struct program p = usual();
    p.wants_lines = false;
    expect(p, 0, "main.f@:0 ", "");
    p = usual();
    p.lines.size = 0;
    expect(p, 0, "main.f@:0 ", "");
    p.lines = TW_BYTES("\x16\2\2\x80\x80\x80\x80\x80\x80\x80\x80\x40\0"); /* 2^64 bytes */
    expect(p, 8, "main.f@f.go:11 ", "");
}

TEST(an_inlined_call_needs_its_tree) {
    struct program p = usual();
    p.data_count = 3;
    expect(p, SIZE - 1, "", "bad-debug-info");
    p = usual();
    p.has_module = false;
    expect(p, SIZE - 1, "", "missing-debug-info");
}

TEST(a_name_has_1_to_4096_bytes) {
    static char name[4098], frame[4200];
    struct program p = usual();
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
        struct program p = usual();
        p.magic = cases[i].magic;
        p.pointer_size = cases[i].pointer_size;
        pd_elf elf = test_rig_open(rig, file_of(rig, p));
        assert_int_equal(pd_pclntab_read(&elf, &table), cases[i].is_read);
    }
    test_rig_free(rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_byte_of_a_function_has_its_line_and_its_inlined_call),
        cmocka_unit_test(a_line_is_given_only_if_it_is_wanted_and_known),
        cmocka_unit_test(an_inlined_call_needs_its_tree),
        cmocka_unit_test(a_name_has_1_to_4096_bytes),
        cmocka_unit_test(a_header_must_be_of_a_known_version_and_of_this_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
