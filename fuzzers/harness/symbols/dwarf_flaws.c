/* Entries that are malformed, or pass a limit. Each comes after the sound entries of its unit. */
#include "harness/symbols/dwarf.h"

enum { MOST_NESTED_ENTRIES = PD_OR_TINY(1024, 16), UNUSED_CODE = 1 << 20 };

static void put_nested_blocks(fuzz_unit *u, size_t depth) {
    for (size_t i = 0; i < depth; i++) {
        fuzz_begin_entry(u, DW_TAG_lexical_block, true);
        fuzz_end_entry(u);
    }
    while (depth--) fuzz_end_children(u);
}

void fuzz_put_deepest_entries(fuzz_unit *u) {
    put_nested_blocks(u, MOST_NESTED_ENTRIES - 1); /* the root is one of them */
}

/* To read the list for each entry would take time in the square of the file's size. */
static void put_entries_with_one_list(fuzz_unit *u) {
    enum { ENTRIES = 600, RANGES = 4000 };
    uint64_t list = fuzz_put_long_list(u, RANGES);
    fuzz_begin_entry(u, DW_TAG_subprogram, false);
    TW_PUT(u->file->abbrev, "1111", DW_AT_ranges, DW_FORM_data4, 0, 0);
    for (size_t i = 0; i < ENTRIES; i++) {
        if (i) fuzz_uleb(u->file->info, u->file->abbreviation_code);
        tw_uint(u->file->info, 4, list);
    }
}

static void put_malformed_attribute(fuzz_unit *u) {
    fuzz_case *c = u->c;
    bool is_low_pc = FUZZ_ONE_IN(c, 2);
    switch (FUZZ_BELOW(c, 4)) {
    case 0: /* a form that no standard has */
        fuzz_put_attribute(u, DW_AT_name, FUZZ_PICK(c, 2, DW_FORM_addrx4 + 1, 0x1f03), 0);
        break;
    case 1: /* an address that is none */
        fuzz_put_address(u, is_low_pc ? DW_AT_high_pc : DW_AT_low_pc, 0);
        fuzz_put_attribute(u, is_low_pc ? DW_AT_low_pc : DW_AT_high_pc,
                           FUZZ_PICK(c, DW_FORM_addrx, DW_FORM_ref8), FUZZ_WRAPPING_INDEX);
        break;
    default: fuzz_put_malformed_list(u);
    }
}

void fuzz_put_flaw(fuzz_unit *u) {
    switch (FUZZ_BELOW(u->c, 16)) {
    case 1: put_nested_blocks(u, MOST_NESTED_ENTRIES); break;
    case 2: put_entries_with_one_list(u); break;
    case 3: fuzz_uleb(u->file->info, UNUSED_CODE); break;
    default:
        fuzz_begin_entry(u, DW_TAG_subprogram, false);
        put_malformed_attribute(u);
        fuzz_end_entry(u);
    }
}
