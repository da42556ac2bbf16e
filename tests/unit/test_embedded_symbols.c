/* The symbols that simpleperf puts in the records of a recording. */
#include "support/fixtures/symbol_rig.h"
#include "support/unit.h"
#include "symbols/state.h"

#define PATH "/system/lib/a.so"

static void take(test_rig *rig, pd_record record) {
    record.decoded = true;
    pd_symbols_take_record(rig->symbols, &record);
}

static void add_file(test_rig *rig, uint32_t kind) {
    take(rig, (pd_record){.type = PD_RECORD_SIMPLEPERF_DSO,
                          .as.dso = {.kind = kind, .name = pd_string(PATH)}});
}

static void add_symbol(test_rig *rig, uint64_t address, const char *name) {
    take(rig,
         (pd_record){.type = PD_RECORD_SIMPLEPERF_SYMBOL,
                     .as.symbol = {.address = address, .length = 16, .name = pd_string(name)}});
}

static void add_map(test_rig *rig, const char *path, uint64_t offset) {
    take(rig, (pd_record){.type = PD_RECORD_MMAP,
                          .as.mmap = {.pgoff = offset, .length = 16, .filename = pd_string(path)}});
}

/* Empty if the position has no name. */
static pd_bytes name_at(test_rig *rig, uint64_t position) {
    pd_module_symbols *module =
        pd_module_symbols_for(rig->symbols, &(pd_module_key){.path = pd_string(PATH)});
    pd_symbol symbol;
    return module && pd_symbol_at(rig->symbols, module, position, &symbol) ? symbol.name
                                                                           : pd_string("");
}

TEST(of_equal_aliases_the_first_wins_even_if_a_search_came_between_them) {
    test_rig *rig = test_rig_new();
    add_file(rig, PD_EMBEDDED_DEX);
    for (uint64_t address = 0; address < 48; address += 16) add_symbol(rig, address, "first");
    assert_true(pd_bytes_are(name_at(rig, 16), "first"));
    add_symbol(rig, 0, "later");
    assert_true(pd_bytes_are(name_at(rig, 0), "first"));
    test_rig_free(rig);
}

TEST(a_file_has_at_most_64_maps_of_code) {
    test_rig *rig = test_rig_new();
    add_file(rig, PD_EMBEDDED_ELF);
    add_symbol(rig, 0, "f");
    for (uint64_t i = 0; i <= 64; i++) add_map(rig, PATH, 4096 * i);
    assert_true(pd_bytes_are(name_at(rig, 4096 * 63), "f"));
    assert_int_equal(name_at(rig, 4096 * 64).size, 0);
    test_rig_free(rig);
}

TEST(a_position_outside_the_maps_of_code_has_no_name) {
    test_rig *rig = test_rig_new();
    add_file(rig, PD_EMBEDDED_ELF);
    add_symbol(rig, 0x100, "f");
    add_map(rig, PATH, 0);
    assert_int_equal(name_at(rig, 0x108).size, 0);
    test_rig_free(rig);
}

TEST(the_symbols_of_a_module_are_offsets_in_the_first_2_gib) {
    for (uint64_t address = INT32_MAX; address <= INT32_MAX + UINT64_C(1); address++) {
        test_rig *rig = test_rig_new();
        add_file(rig, PD_EMBEDDED_MODULE);
        add_symbol(rig, address, "f");
        const pd_embedded_file *file =
            pd_embedded_file_at(&rig->cx, &rig->symbols->embedded, pd_string(PATH));
        assert_int_equal(pd_has_run_time_addresses(file), address > INT32_MAX);
        test_rig_free(rig);
    }
}

TEST(a_refused_allocation_loses_names_but_gives_no_wrong_one) {
    for (int maps = 0; maps < 2; maps++) {
        for (size_t request = 1, taken = 1; request <= taken; request++) {
            test_rig *rig = test_rig_new();
            size_t before = rig->heap.requests;
            rig->heap.refuse_at = before + request;
            if (maps) add_map(rig, "/another", 0);
            add_file(rig, PD_EMBEDDED_DEX);
            for (uint64_t i = 8; i--;) add_symbol(rig, 32 * i, i == 3 ? "third" : "other");
            pd_bytes name = name_at(rig, 32 * 3);
            assert_true(pd_bytes_are(name, "third") || (rig->cx.stopped && !name.size));
            assert_int_equal(name_at(rig, 32 * 7 + 16).size, 0);
            taken = rig->heap.requests - before + rig->cx.stopped;
            test_rig_free(rig);
        }
    }
}
