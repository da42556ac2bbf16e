/* DWARF's units, entries and ranges at their bounds, and with numbers that would wrap around. */
#include "support/fixtures/dwarf_unit.h"
#include "support/unit.h"
#include "symbols/dwarf/ranges.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/dwarf/split.h"

#define VALUE(class, value) ((pd_dwarf_value){PD_DWARF_##class, .number = (value)})
#define WRAPS_TIMES_4 (UINT64_C(1) << 62)

static test_rig *rig;
static pd_dwarf_unit *unit;
static tw_buffer bytes;

static int set_up(__attribute__((unused)) void **state) {
    rig = test_rig_new();
    unit = test_dwarf_unit(rig);
    return 0;
}

static int tear_down(__attribute__((unused)) void **state) {
    test_rig_free(rig);
    return 0;
}

/* These two use up `bytes`. */
static void set_section(pd_dwarf_section section) {
    unit->file->sections[section] = test_rig_keep(rig, &bytes);
}

static void set_entries(pd_bytes abbreviations) {
    unit->file->sections[PD_DEBUG_ABBREV] = abbreviations;
    unit->end = bytes.size;
    unit->entries = pd_cursor_over(test_rig_keep(rig, &bytes), false);
}

TEST_WITH(a_unit_spends_its_own_steps_and_then_half_of_the_spare_ones, set_up, tear_down) {
    unit->steps_left = 5;
    assert_true(pd_dwarf_spend(unit, 5));
    unit->file->module->spare_steps = 8;
    assert_true(pd_dwarf_spend(unit, 4));
    assert_false(pd_dwarf_spend(unit, 1));
}

TEST_WITH(a_unit_is_reported_once, set_up, tear_down) {
    pd_report_bad_unit(unit, "entry");
    pd_report_bad_unit(unit, "line table");
    assert_int_equal(rig->cx.problem_count, 1);
}

TEST_WITH(an_abbreviation_has_at_most_256_attributes, set_up, tear_down) {
    for (size_t count = 256; count <= 257; count++) {
        unit = test_dwarf_unit(rig);
        TW_PUT(&bytes, "111", 1, 0x11, 0);
        for (size_t i = 0; i < count; i++) TW_PUT(&bytes, "11", 0x3f, 0x19);
        tw_fill(&bytes, 0, 8);
        set_section(PD_DEBUG_ABBREV);
        assert_int_equal(pd_abbreviations_of(unit) != NULL, count == 256);
    }
}

TEST_WITH(a_unit_is_parsed_once, set_up, tear_down) {
    TW_PUT(&bytes, "11", 1, 8);
    set_entries(TW_BYTES("\1\x11\0\x72\x0b\0\0")); /* with a base of strings */
    assert_true(pd_dwarf_unit_open(unit));
    assert_true(pd_dwarf_unit_open(unit));
    assert_int_equal(unit->strings_base, 8);
    assert_ptr_equal(pd_abbreviations_of(unit), unit->abbreviations);
    const pd_scopes *scopes = pd_scopes_of(unit);
    assert_ptr_equal(pd_scopes_of(unit), scopes);
}

TEST_WITH(an_entry_has_at_most_64_kib, set_up, tear_down) {
    for (size_t more = 0; more < 2; more++) {
        unit = test_dwarf_unit(rig);
        tw_fill(&bytes, 1, (64 << 10) - 1 + more);
        tw_fill(&bytes, 0, 1);
        set_entries(TW_BYTES("\1\x11\0\x03\x08\0\0")); /* with a name */
        assert_int_equal(pd_dwarf_unit_open(unit), !more);
    }
}

TEST_WITH(strings_are_cut_and_indexes_must_lie_in_their_tables, set_up, tear_down) {
    tw_fill(&bytes, 's', PD_MAX_DWARF_STRING + 2);
    set_section(PD_DEBUG_STR);
    tw_uint(&bytes, 4, 0);
    set_section(PD_DEBUG_STR_OFFSETS);
    pd_dwarf_value text = {PD_DWARF_TEXT, .text = unit->file->sections[PD_DEBUG_STR]};
    assert_int_equal(pd_dwarf_string(unit, text).size, PD_MAX_DWARF_STRING);
    assert_int_equal(pd_dwarf_string(unit, VALUE(STRING_INDEX, 0)).size, PD_MAX_DWARF_STRING);
    assert_int_equal(pd_dwarf_string(unit, VALUE(STRING_INDEX, 1)).size, 0);
    assert_int_equal(pd_dwarf_string(unit, VALUE(STRING_INDEX, WRAPS_TIMES_4)).size, 0);
}

TEST_WITH(an_address_does_not_wrap_and_a_reference_stays_in_its_unit, set_up, tear_down) {
    tw_uint(&bytes, 8, UINT64_MAX - 1);
    set_section(PD_DEBUG_ADDR);
    uint64_t address;
    assert_true(
        pd_dwarf_address(unit, (pd_dwarf_value){PD_DWARF_ADDRESS_INDEX, .addend = 9}, &address));
    assert_int_equal(address, UINT64_MAX);
    unit->end = 20;
    assert_non_null(pd_dwarf_follow(unit, VALUE(UNIT_REFERENCE, 19)).unit);
    assert_null(pd_dwarf_follow(unit, VALUE(UNIT_REFERENCE, 20)).unit);
}

enum { NO_RANGE = 0, MALFORMED = 1 };

/* Gives the end of the entry's only range. With `low` absent, `high` is its list of ranges. */
static uint64_t end_of_range(pd_dwarf_value low, pd_dwarf_value high) {
    pd_dwarf_entry entry = {&(pd_abbreviation){.attributes = UINT32_MAX}, {{0}}};
    entry.values[PD_ATTRIBUTE_LOW_PC] = low;
    entry.values[low.kind ? PD_ATTRIBUTE_HIGH_PC : PD_ATTRIBUTE_RANGES] = high;
    pd_address_map map = {0};
    if (!pd_add_entry_ranges(unit, &entry, &map, 0)) return MALFORMED;
    return map.added.count ? PD_LAST(&map.added).end : NO_RANGE;
}

static uint64_t end_of_list(pd_dwarf_value list) {
    return end_of_range(VALUE(ABSENT, 0), list);
}

TEST_WITH(a_range_needs_two_addresses_that_differ, set_up, tear_down) {
    assert_int_equal(end_of_range(VALUE(ADDRESS, 8), VALUE(ADDRESS, 9)), 9);
    assert_int_equal(end_of_range(VALUE(ADDRESS, 8), VALUE(ADDRESS, 8)), NO_RANGE);
    assert_int_equal(end_of_range(VALUE(OPAQUE, 8), VALUE(ADDRESS, 9)), MALFORMED);
    assert_int_equal(end_of_range(VALUE(ADDRESS, 8), VALUE(OPAQUE, 9)), MALFORMED);
}

TEST_WITH(a_list_is_not_read_without_the_base_that_its_unit_names, set_up, tear_down) {
    for (size_t index = 0; index < 2; index++) {
        unit = test_dwarf_unit(rig);
        tw_uint(&bytes, 8, 0x400);
        set_section(PD_DEBUG_ADDR);
        TW_PUT(&bytes, "1111", 4, 1, 9, 0); /* a pair of offsets */
        set_section(PD_DEBUG_RNGLISTS);
        TW_PUT(&bytes, "11", 1, index);
        set_entries(TW_BYTES("\1\x11\0\x11\x29\0\0")); /* with the index of an address */
        assert_true(pd_dwarf_unit_open(unit));
        assert_int_equal(end_of_list(VALUE(NUMBER, 0)), index ? MALFORMED : 0x409);
    }
}

TEST_WITH(a_range_of_4_gib_does_not_count_as_tight, set_up, tear_down) {
    pd_address_map map = {0};
    pd_add_code_range(unit->file->module, &map, 1, 1 + (UINT64_C(1) << 32), 0);
    pd_add_code_range(unit->file->module, &map, 1, 9, 1);
    pd_address_map_flatten(&rig->cx, &map);
    assert_int_equal(pd_address_map_find(&map, 1), 1);
}

TEST_WITH(pairs_of_addresses_do_not_wrap_around, set_up, tear_down) {
    unit->format.version = 4;
    unit->base_address = 0x400;
    TW_PUT(&bytes, "8888", 1, UINT64_MAX, 0, 0);
    set_section(PD_DEBUG_RANGES);
    assert_int_equal(end_of_list(VALUE(NUMBER, 0)), UINT64_MAX);
    pd_dwarf_unit skeleton = *unit;
    skeleton.split_ranges_base = UINT64_MAX;
    unit->skeleton = &skeleton;
    assert_int_equal(end_of_list(VALUE(NUMBER, 1)), MALFORMED);
}

/* Ends the list in `bytes` with this number. */
static uint64_t end_after(uint64_t number) {
    tw_uleb128(&bytes, number);
    tw_uint(&bytes, 1, 0);
    set_section(PD_DEBUG_RNGLISTS);
    return end_of_list(VALUE(NUMBER, 0));
}

TEST_WITH(lists_of_ranges_do_not_wrap_around, set_up, tear_down) {
    enum { OFFSET_PAIR = 4, BASE_ADDRESS = 5, ADDRESS_AND_LENGTH = 7 };
    TW_PUT(&bytes, "18", ADDRESS_AND_LENGTH, 0x400);
    assert_int_equal(end_after(UINT64_MAX), UINT64_MAX);
    TW_PUT(&bytes, "1811", BASE_ADDRESS, 0x400, OFFSET_PAIR, 0);
    assert_int_equal(end_after(UINT64_MAX), UINT64_MAX);
    TW_PUT(&bytes, "1811", BASE_ADDRESS, UINT64_MAX - 1, OFFSET_PAIR, 8);
    assert_int_equal(end_after(16), NO_RANGE);
    TW_PUT(&bytes, "41", 4, 0);
    set_section(PD_DEBUG_RNGLISTS);
    assert_int_equal(end_of_list(VALUE(RANGES_INDEX, 0)), NO_RANGE);
    assert_int_equal(end_of_list(VALUE(RANGES_INDEX, WRAPS_TIMES_4)), MALFORMED);
}

TEST_WITH(a_range_of_aranges_does_not_wrap_around, set_up, tear_down) {
    tw_uint(&bytes, 1, 1);
    set_entries(TW_BYTES("\1\x11\0\0\0"));
    TW_PUT(&bytes, "42411488", 28, 2, 0, 8, 0, 0, 0x400, UINT64_MAX);
    set_section(PD_DEBUG_ARANGES);
    assert_true(PD_APPEND(&rig->cx, &unit->file->units, *unit));
    pd_address_map map = {0};
    pd_map_units(unit->file, &map);
    assert_int_equal(pd_address_map_find(&map, 0x400), 0);
}

TEST_WITH(units_of_versions_2_to_5_are_listed_unless_they_hold_a_type, set_up, tear_down) {
    for (uint64_t version = 1; version <= 4; version++) TW_PUT(&bytes, "4241", 7, version, 0, 8);
    for (uint64_t type = 1; type <= 2; type++) TW_PUT(&bytes, "42114", 8, 5, type, 8, 0);
    tw_elf written = tw_elf_new(EM_X86_64);
    tw_elf_section(&written, ".debug_info", SHT_PROGBITS, &bytes);
    pd_elf elf = test_rig_open(rig, test_rig_finish(rig, &written));
    assert_int_equal(
        pd_dwarf_file_read(unit->file->module, &(pd_found_file){0}, &elf, false)->units.count, 4);
}

TEST_WITH(sections_whose_sizes_add_up_to_0_do_not_fit_in_memory, set_up, tear_down) {
    tw_elf written = tw_elf_new(EM_X86_64);
    for (int i = 0; i < 2; i++) {
        tw_append(&bytes, "ZLIB\x80\0\0\0\0\0\0\0", 12);
        tw_elf_section(&written, i ? ".zdebug_info" : ".zdebug_str", SHT_PROGBITS, &bytes);
    }
    pd_elf elf = test_rig_open(rig, test_rig_finish(rig, &written));
    assert_null(pd_dwarf_file_read(unit->file->module, &(pd_found_file){0}, &elf, false));
}

enum { SPLIT_ID = 77 };

/* A package of one 64-bit unit. Its index has a column for .debug_info, one for .debug_abbrev that
 * says 1, and others that are unknown. */
static void provide_package(uint32_t columns, uint64_t abbreviations_offset) {
    tw_elf package = tw_elf_new(EM_X86_64);
    TW_PUT(&bytes, "48211881", UINT32_MAX, 21, 5, 5, 8, abbreviations_offset, SPLIT_ID, 1);
    tw_elf_section(&package, ".debug_info.dwo", SHT_PROGBITS, &bytes);
    tw_append(&bytes, "\1\1\0\0\0\0", 6); /* a sound table starts at both 0 and 1 */
    tw_elf_section(&package, ".debug_abbrev.dwo", SHT_PROGBITS, &bytes);
    TW_PUT(&bytes, "44448444", 5, columns, 1, 1, SPLIT_ID, 1, 1, 3);
    for (uint32_t i = 2; i < columns; i++) tw_uint(&bytes, 4, 9);
    for (uint32_t i = 0; i < columns; i++) tw_uint(&bytes, 4, i == 1);
    tw_elf_section(&package, ".debug_cu_index", SHT_PROGBITS, &bytes);
    tw_buffer file = test_rig_finish(rig, &package);
    rig->file_count = 0;
    test_rig_provide(rig, PD_FILE_ELF, "/bin/app.dwp", tw_view(&file));
}

static bool has_split_unit(pd_split_units *units, uint64_t id) {
    pd_dwarf_unit *skeleton = test_dwarf_unit(rig);
    skeleton->split_id = id;
    skeleton->split_name = pd_string("app.dwo");
    return pd_full_unit(units, skeleton) != skeleton;
}

TEST_WITH(a_package_has_at_most_16_columns_and_is_read_once, set_up, tear_down) {
    pd_split_units units = {0};
    provide_package(16, 0);
    assert_true(has_split_unit(&units, SPLIT_ID));
    size_t calls = rig->files.calls;
    assert_false(has_split_unit(&units, SPLIT_ID + 1));
    assert_int_equal(rig->files.calls, calls);
    provide_package(17, 0);
    assert_false(has_split_unit(&(pd_split_units){0}, SPLIT_ID));
    provide_package(16, UINT64_MAX);
    assert_false(has_split_unit(&(pd_split_units){0}, SPLIT_ID));
}

TEST(an_offset_behind_a_unit_belongs_to_none) {
    pd_dwarf_unit unit = {.start = 10, .end = 20};
    pd_dwarf_file file = {.units = {&unit, 1, 1}};
    assert_ptr_equal(pd_dwarf_unit_at(&file, 19), &unit);
    assert_null(pd_dwarf_unit_at(&file, 20));
}
