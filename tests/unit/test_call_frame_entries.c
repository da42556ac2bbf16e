/* Which CIEs and FDEs are used, and how far their programs run. */
#include "support/fixtures/symbol_rig.h"
#include "support/unit.h"
#include "symbols/dwarf/cfi.h"

enum { START = 0x400, SIZE = 0x100, ENOUGH_STEPS = 100 };
enum { NOT_FOUND = -1, FAILS = -2 };

/* Each program sets the CFA's offset to 8, unless it goes on to change that. */
struct entries {
    uint8_t version;
    const char *letters;
    uint64_t code_unit, return_column, steps;
    pd_bytes initial, program;
    bool follows_end;
};

static struct entries usual(void) {
    return (struct entries){1, "z", 1, 16, ENOUGH_STEPS, .initial = TW_BYTES("\x0c\x07\x08")};
}

static tw_buffer section_of(struct entries e) {
    tw_buffer out = {0};
    tw_fill(&out, 0, e.follows_end ? 4 : 0);
    size_t cie = out.size;
    TW_PUT(&out, "441", 0, 0, e.version);
    tw_cstring(&out, e.letters);
    if (e.version >= 4) TW_PUT(&out, "11", 8, 0);
    tw_uleb128(&out, e.code_unit);
    TW_PUT(&out, "111", 0x78, e.return_column, 0);
    tw_append(&out, e.initial.data, e.initial.size);
    tw_set(&out, cie, 4, out.size - cie - 4);
    TW_PUT(&out, "44881", 21 + e.program.size, out.size + 4 - cie, START, SIZE, 0);
    tw_append(&out, e.program.data, e.program.size);
    return out;
}

static void expect_offset(struct entries e, int64_t expected) {
    test_rig *rig = test_rig_new();
    tw_buffer section = section_of(e);
    pd_cfi cfi = {pd_cursor_over(test_rig_keep(rig, &section), false), .word = 8};
    pd_cfi_index(&rig->cx, &cfi);
    pd_fde fde;
    pd_cfi_row row;
    pd_rule rules[PD_COLUMNS];
    assert_int_equal(!pd_cfi_find(&cfi, START, &fde) ? NOT_FOUND
                     : !pd_cfi_run(&cfi, &fde, START, &e.steps, &row, rules)
                         ? FAILS
                         : (int64_t)row.cfa.number,
                     expected);
    test_rig_free(rig);
}

/* Changes one member of the usual entries. */
#define EXPECT_WITH(member, value, expected)                                                       \
    do {                                                                                           \
        struct entries changed = usual();                                                          \
        changed.member = (value);                                                                  \
        expect_offset(changed, expected);                                                          \
    } while (0)

TEST(a_cie_is_used_up_to_its_bounds) {
    EXPECT_WITH(version, 3, 8);
    EXPECT_WITH(version, 4, 8);
    EXPECT_WITH(letters, "zSSSSSS", 8);
    EXPECT_WITH(letters, "zSSSSSSS", NOT_FOUND);
    EXPECT_WITH(return_column, PD_COLUMNS - 1, 8);
    EXPECT_WITH(return_column, PD_COLUMNS, NOT_FOUND);
    EXPECT_WITH(follows_end, true, NOT_FOUND);
}

TEST(a_program_must_be_sound_and_within_its_steps) {
    EXPECT_WITH(initial, TW_BYTES("\x0c\x07\x08\x3f"), FAILS);
    EXPECT_WITH(steps, 1, 8);
    EXPECT_WITH(steps, 0, FAILS);
}

TEST(an_advance_does_not_wrap_around) {
    struct entries e = usual();
    e.program = TW_BYTES("\x42\x0e\x10"); /* two units on, the offset becomes 16 */
    for (uint64_t less = 0; less < 2; less++) {
        e.code_unit = (UINT64_C(1) << 63) - less;
        expect_offset(e, 8);
    }
    e.code_unit = 0;
    expect_offset(e, 16);
}
