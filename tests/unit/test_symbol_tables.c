/* The tables of symbols and of ranges, and where the kernel's names come from. */
#include "support/fixtures/symbol_rig.h"
#include "support/unit.h"
#include "symbols/address_map.h"
#include "symbols/by_start.h"
#include "symbols/demangle.h"
#include "symbols/jit/perf_map.h"
#include "symbols/kernel/kallsyms.h"

TEST(the_range_of_lowest_rank_has_each_address) {
    enum { RANGES = 40, ADDRESSES = 100 };
    test_rig *rig = test_rig_new();
    for (uint64_t seed = 0; seed < 30; seed++) {
        tw_choices choices = {.state = seed};
        pd_address_map map = {0};
        uint32_t winners[ADDRESSES];
        memset(winners, 0xff, sizeof winners);
        for (uint32_t rank = RANGES; rank--;) {
            size_t start = tw_below(&choices, ADDRESSES),
                   end = start + 1 + tw_below(&choices, ADDRESSES - start);
            assert_true(
                PD_APPEND(&rig->cx, &map.added, ((pd_ranked_range){start, end, rank, rank})));
            while (start < end) winners[start++] = rank;
        }
        pd_address_map_flatten(&rig->cx, &map);
        for (size_t address = 0; address < ADDRESSES; address++)
            assert_int_equal(pd_address_map_find(&map, address), winners[address]);
    }
    test_rig_free(rig);
}

TEST(of_the_symbols_around_an_address_the_last_to_start_names_it) {
    enum { SYMBOLS = 200, ADDRESSES = 300 };
    test_rig *rig = test_rig_new();
    for (uint64_t seed = 0; seed < 30; seed++) {
        tw_choices choices = {.state = seed};
        pd_symbol_table table = {0};
        uint64_t starts[ADDRESSES + 1] = {0};
        /* Of aliases, the one with the best binding counts, which here is the long one. */
        for (size_t i = 0; i < SYMBOLS; i++) {
            size_t start = 1 + tw_below(&choices, ADDRESSES - 1);
            size_t size = tw_one_in(&choices, 40) ? 1 + start * 37 % (ADDRESSES - start) : 1;
            pd_symbol_entry entry = pd_symbol_entry_at(start, size, pd_string("x"));
            entry.binding = size > 1 ? PD_BINDING_GLOBAL : PD_BINDING_LOCAL;
            assert_true(PD_APPEND(&rig->cx, &table, entry));
            for (size_t at = start; at < start + size; at++) starts[at] = pd_max(starts[at], start);
            if (i != SYMBOLS / 2 && i != SYMBOLS - 1) continue;
            pd_symbol_table_sort_again(&rig->cx, &table);
            for (size_t n = 0; n < ADDRESSES; n++) {
                size_t at = tw_below(&choices, ADDRESSES + 1);
                pd_symbol symbol;
                bool is_named = pd_symbol_table_find(&rig->cx, &table, at, &symbol);
                assert_int_equal(is_named ? at - symbol.offset : 0, starts[at]);
                pd_margins margins = {at, ADDRESSES - at};
                pd_symbol_table_narrow(&table, at, &margins);
                for (size_t near = at - margins.before; near <= at + margins.after; near++)
                    assert_int_equal(starts[near], starts[at]);
            }
        }
    }
    test_rig_free(rig);
}

static void expect_margins(test_rig *rig, pd_symbol_table *table, uint64_t address, uint64_t first,
                           uint64_t last) {
    pd_margins margins = {UINT64_MAX, UINT64_MAX};
    PD_IGNORE(pd_symbol_table_find(&rig->cx, table, address, &(pd_symbol){0}));
    pd_symbol_table_narrow(table, address, &margins);
    assert_int_equal(address - margins.before, first);
    assert_int_equal(address + margins.after, last);
}

TEST(margins_take_in_a_whole_function_or_the_whole_gap_between_two) {
    test_rig *rig = test_rig_new();
    pd_symbol_table table = {0};
    assert_true(PD_APPEND(&rig->cx, &table, pd_symbol_entry_at(100, 20, pd_string("first"))));
    assert_true(PD_APPEND(&rig->cx, &table, pd_symbol_entry_at(200, 50, pd_string("second"))));
    expect_margins(rig, &table, 50, 0, 99);
    expect_margins(rig, &table, 100, 100, 119);
    expect_margins(rig, &table, 120, 120, 199);
    expect_margins(rig, &table, 249, 200, 249);
    expect_margins(rig, &table, 300, 250, UINT64_MAX);
    test_rig_free(rig);
}

TEST(sorted_items_need_no_memory) {
    test_rig *rig = test_rig_new();
    size_t requests = rig->heap.requests;
    pd_sort_by_start(&rig->cx, (uint64_t[]){1, 2, 2}, &(size_t){3}, sizeof(uint64_t));
    assert_int_equal(rig->heap.requests, requests);
    test_rig_free(rig);
}

TEST(a_symbol_keeps_its_name_once_it_is_used_and_a_stub_has_16_kib_of_it) {
    static char name[PD_MAX_DEMANGLED + 2];
    memset(name, 'n', sizeof name);
    pd_symbol_entry entries[] = {pd_symbol_entry_at(16, 1, pd_string("_text")),
                                 pd_symbol_entry_at(32, 1, pd_bytes_at(name, sizeof name))};
    entries[1].is_stub = true;
    pd_symbol_table table = {entries, 2, 2};
    test_rig *rig = test_rig_new();
    pd_symbol symbol;
    assert_true(pd_symbol_table_find(&rig->cx, &table, 16, &symbol));
    assert_int_equal(pd_symbol_table_start_of(&table, "_text"), 16);
    assert_true(pd_symbol_table_find(&rig->cx, &table, 32, &symbol));
    assert_int_equal(symbol.name.size, PD_MAX_DEMANGLED + strlen("@plt"));
    test_rig_free(rig);
}

TEST(lines_that_name_no_code_are_skipped) {
    test_rig *rig = test_rig_new();
    pd_perf_map map = {0};
    pd_parse_perf_map(&rig->cx, TW_BYTES("9000 10 sound\n9000 10:joined\n"), &map);
    assert_int_equal(map.lines.count, 1);
    pd_kallsyms kallsyms = {0};
    pd_parse_kallsyms(&rig->cx, TW_BYTES("a000 T sound\n0000 T hidden\na010 t $x\n"), &kallsyms);
    assert_int_equal(kallsyms.kernel.count, 1);
    test_rig_free(rig);
}

static pd_module_state state_of(test_rig *rig, pd_module_key key) {
    return pd_module_symbols_search(rig->symbols, pd_module_symbols_for(rig->symbols, &key));
}

static bool is_named(test_rig *rig, pd_module_key key, uint64_t position, const char *name) {
    pd_symbol symbol;
    return pd_symbol_at(rig->symbols, pd_module_symbols_for(rig->symbols, &key), position,
                        &symbol) &&
           pd_bytes_are(symbol.name, name);
}

TEST(the_kernel_needs_kallsyms_that_have_its_reference) {
    test_rig *rig = test_rig_new();
    assert_int_equal(state_of(rig, (pd_module_key){.kind = PD_MODULE_KERNEL}), PD_MODULE_MISSING);
    test_rig_free(rig);
    rig = test_rig_new();
    test_rig_provide(rig, PD_FILE_KALLSYMS, NULL, TW_BYTES("a000 T _stext\n"));
    pd_module_key key = {
        .kind = PD_MODULE_KERNEL, .address = 0xb000, .reference = pd_string("_text")};
    assert_int_equal(state_of(rig, key), PD_MODULE_MISSING);
    key.reference = pd_string("_stext");
    assert_true(is_named(rig, key, 0xb000, "_stext"));
    test_rig_free(rig);
}

TEST(kallsyms_in_the_recording_are_not_shifted) {
    test_rig *rig = test_rig_new();
    pd_record record = {.type = PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL,
                        .as.kallsyms = TW_BYTES("a000 T malformed\n")};
    pd_symbols_take_record(rig->symbols, &record);
    record.decoded = true;
    record.as.kallsyms = TW_BYTES("a000 T _text\nc000 t f\t[m]\n");
    pd_symbols_take_record(rig->symbols, &record);
    pd_module_key module = {
        .kind = PD_MODULE_KERNEL_MODULE, .path = pd_string("[m]"), .address = 0xb000};
    assert_true(is_named(rig, module, 0xc000, "f"));
    assert_int_equal(state_of(rig, module), PD_MODULE_EMBEDDED);
    test_rig_free(rig);
}

TEST(a_symbol_at_the_very_start_of_a_module_has_its_run_time_address) {
    test_rig *rig = test_rig_new();
    pd_module_key module = {
        .kind = PD_MODULE_KERNEL_MODULE, .path = pd_string("[m]"), .address = 0xb000};
    pd_symbols_take_record(rig->symbols, &(pd_record){.type = PD_RECORD_SIMPLEPERF_DSO,
                                                      .decoded = true,
                                                      .as.dso.name = module.path});
    pd_symbols_take_record(
        rig->symbols,
        &(pd_record){.type = PD_RECORD_SIMPLEPERF_SYMBOL,
                     .decoded = true,
                     .as.symbol = {.address = 0xb000, .length = 16, .name = pd_string("f")}});
    assert_true(is_named(rig, module, 0xb000, "f"));
    test_rig_free(rig);
}

TEST(no_module_is_made_from_a_part_of_its_key) {
    for (size_t request = 1, taken = 1; request <= taken; request++) {
        test_rig *rig = test_rig_new();
        size_t before = rig->heap.requests;
        rig->heap.refuse_at = before + request;
        pd_module_symbols *module =
            pd_module_symbols_for(rig->symbols, &(pd_module_key){.path = pd_string("/bin/app")});
        assert_int_equal(module == NULL, rig->cx.stopped);
        taken = rig->heap.requests - before + rig->cx.stopped;
        test_rig_free(rig);
    }
}

TEST(an_alias_whose_name_was_lost_yields_to_any_other) {
    pd_symbol_entry entries[] = {pd_symbol_entry_at(16, 1, pd_string("")),
                                 pd_symbol_entry_at(16, 1, pd_string("__weak"))};
    entries[0].binding = PD_BINDING_GLOBAL;
    test_rig *rig = test_rig_new();
    pd_symbol symbol;
    assert_true(pd_symbol_table_find(&rig->cx, &(pd_symbol_table){entries, 2, 2}, 16, &symbol));
    assert_true(pd_bytes_are(symbol.name, "__weak"));
    test_rig_free(rig);
}

TEST(the_last_symbol_of_kallsyms_does_not_wrap_around) {
    test_rig *rig = test_rig_new();
    pd_kallsyms kallsyms = {0};
    pd_parse_kallsyms(&rig->cx, TW_BYTES("ffffffffffffe100 T last\n"), &kallsyms);
    pd_symbol symbol;
    assert_true(pd_symbol_table_find(&rig->cx, &kallsyms.kernel, UINT64_MAX - 4096, &symbol));
    test_rig_free(rig);
}

TEST(a_name_in_a_jit_map_is_cut_before_64_kib) {
    test_rig *rig = test_rig_new();
    tw_append(&rig->text, "9000 10 ", 8);
    tw_fill(&rig->text, 'n', 1 << 16);
    tw_append(&rig->text, "\n", 1);
    pd_perf_map map = {0};
    pd_parse_perf_map(&rig->cx, tw_view(&rig->text), &map);
    pd_symbol symbol;
    assert_true(pd_perf_map_find(&map, 0x9000, &symbol));
    assert_int_equal(symbol.name.size, UINT16_MAX);
    test_rig_free(rig);
}
