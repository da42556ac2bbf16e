/* DWARF's line tables: their headers, the paths of their files, and their programs. */
#include "support/fixtures/dwarf_unit.h"
#include "support/unit.h"
#include "symbols/dwarf/line_table.h"

#define SET_ADDRESS(bytes) "\0\x09\x02" bytes
#define AT_400 SET_ADDRESS("\0\4\0\0\0\0\0\0")
#define COPY "\1"
#define ADVANCE(instructions) "\2" instructions
#define NEXT_LINE "\3\1"
#define END "\0\1\1"

/* The directories /a and /b; and the files x in /b, and y in a third that is not listed. */
#define LISTS "/a\0/b\0\0x\0\2\0\0y\0\3\0\0\0"

/* An instruction has 4 bytes. */
static pd_dwarf_unit *unit_with(test_rig *rig, uint16_t version, pd_bytes lists, pd_bytes program) {
    tw_buffer header = {0}, table = {0};
    tw_uint(&header, 1, 4);
    tw_fill(&header, 1, version >= 4 ? 2 : 1);
    TW_PUT(&header, "11181", 0, 1, 10, 0, 0); /* opcodes from 10 on are special */
    tw_append(&header, lists.data, lists.size);
    TW_PUT(&table, "42", 0, version);
    if (version == 5) TW_PUT(&table, "11", 8, 0);
    tw_uint(&table, 4, header.size);
    tw_append(&table, header.data, header.size);
    tw_append(&table, program.data, program.size);
    tw_set(&table, 0, 4, table.size - 4);
    tw_release(&header);
    pd_dwarf_unit *unit = test_dwarf_unit(rig);
    unit->has_lines = true;
    unit->file->sections[PD_DEBUG_LINE] = test_rig_keep(rig, &table);
    return unit;
}

TEST(files_lie_in_their_directories_in_versions_2_to_4) {
    test_rig *rig = test_rig_new();
    for (uint16_t version = 1; version <= 6; version++) {
        pd_dwarf_unit *unit = unit_with(rig, version, TW_BYTES(LISTS), TW_BYTES(""));
        bool is_read = version >= 2 && version <= 4;
        pd_bytes path = pd_dwarf_file_path(unit, 1);
        assert_true(pd_bytes_are(path, is_read ? "/b/x" : ""));
        assert_true(pd_bytes_are(pd_dwarf_file_path(unit, 2), is_read ? "y" : ""));
        assert_ptr_equal(pd_dwarf_file_path(unit, 1).data, path.data);
    }
    test_rig_free(rig);
}

TEST(a_unit_with_no_table_is_no_fault) {
    test_rig *rig = test_rig_new();
    pd_dwarf_unit *unit = unit_with(rig, 4, TW_BYTES(LISTS), TW_BYTES(""));
    unit->has_lines = false;
    assert_null(pd_line_table_of(unit));
    unit = test_dwarf_unit(rig);
    unit->has_lines = true;
    assert_null(pd_line_table_of(unit));
    assert_int_equal(rig->cx.problem_count, 0);
    test_rig_free(rig);
}

TEST(units_that_share_a_table_keep_their_own_directories) {
    test_rig *rig = test_rig_new();
    pd_dwarf_unit *partial = unit_with(rig, 4, TW_BYTES(LISTS), TW_BYTES("")), full = *partial;
    full.directory = pd_string("/src");
    assert_true(pd_bytes_are(pd_dwarf_file_path(partial, 2), "y"));
    assert_true(pd_bytes_are(pd_dwarf_file_path(&full, 2), "/src/y"));
    test_rig_free(rig);
}

TEST(a_program_defines_files_only_before_version_5) {
    test_rig *rig = test_rig_new();
    for (uint16_t version = 4; version <= 5; version++) {
        pd_dwarf_unit *unit =
            unit_with(rig, version, TW_BYTES("\0\0\0\0"), TW_BYTES("\0\6\3z\0\0\0\0"));
        assert_int_equal(pd_line_rows_of(unit)->files.count, version == 4 ? 2 : 0);
        assert_false(unit->was_reported);
    }
    test_rig_free(rig);
}

TEST(a_long_list_of_files_that_take_no_bytes_is_refused) {
    test_rig *rig = test_rig_new();
    pd_dwarf_unit *unit = unit_with(rig, 5, TW_BYTES("\0\0\0\xff\x7f"), TW_BYTES(""));
    assert_int_equal(pd_line_table_of(unit)->files.count, 0);
    assert_true(unit->was_reported);
    test_rig_free(rig);
}

/* `line` is that of address 0x404, or 0 if the table is malformed. */
static void expect_program(pd_bytes program, uint32_t line, size_t rows) {
    test_rig *rig = test_rig_new();
    pd_dwarf_unit *unit = unit_with(rig, 4, TW_BYTES(LISTS), program);
    const pd_line_row *row = pd_line_row_at(unit, 0x404);
    assert_int_equal(row ? row->line : 0, line);
    assert_int_equal(unit->was_reported, !line);
    assert_int_equal(unit->lines->rows.count, rows);
    test_rig_free(rig);
}

#define EXPECT(program, line, rows) expect_program(TW_BYTES(program), line, rows)

TEST(a_row_is_kept_if_its_address_rises_and_its_line_is_new) {
    EXPECT(AT_400 COPY ADVANCE("\1") NEXT_LINE COPY ADVANCE("\1") END, 2, 2);
    EXPECT(AT_400 COPY ADVANCE("\1") COPY ADVANCE("\1") END, 1, 1);
    EXPECT(AT_400 COPY SET_ADDRESS("\1\0\0\0\0\0\0\0") NEXT_LINE COPY AT_400 ADVANCE("\2") END, 1,
           1);
}

TEST(an_injected_file_keeps_its_last_row_even_if_the_line_is_not_new) {
    test_rig *rig = test_rig_new();
    pd_dwarf_unit *unit =
        unit_with(rig, 4, TW_BYTES(LISTS), TW_BYTES(AT_400 COPY ADVANCE("\1") COPY END));
    unit->file->is_injected = true;
    assert_int_equal(PD_LAST(&pd_line_rows_of(unit)->rows).start, 0x404);
    test_rig_free(rig);
}

TEST(an_address_has_at_most_8_bytes_and_does_not_wrap_around) {
    EXPECT("\0\x0a\x02"
           "123456789",
           0, 0);
    EXPECT(AT_400 COPY ADVANCE("\x80\x80\x80\x80\x80\x80\x80\x80\x40") END, 1, 1);
    EXPECT(AT_400 COPY SET_ADDRESS("\xfe\xff\xff\xff\xff\xff\xff\xff") "\x09\x10\0" END, 1, 1);
}

TEST(a_path_has_less_than_4096_bytes) {
    static const uint8_t name[4096];
    test_rig *rig = test_rig_new();
    for (size_t size = 4095; size <= 4096; size++) {
        pd_bytes parts[] = {pd_string("/a"), {name, size - strlen("/a/")}};
        assert_int_equal(pd_join_path(&rig->cx, parts, 2).size, size < 4096 ? size : 0);
    }
    test_rig_free(rig);
}
