/* The limit on decompression, to the byte, as host.h defines it. */
#include "base/expansion.h"
#include "container/source.h"
#include "support/host/memory_host.h"
#include "support/unit.h"

#define HALF_RANGE (UINT64_C(1) << 63)

static void open_context(pd_context *cx, test_heap *heap, pd_limits limits) {
    pd_memory memory = test_heap_memory(heap);
    pd_context_open(cx, &memory, &(pd_options){.limits = limits});
}

static const struct allowance {
    uint64_t fixed, ratio, compressed, cheap, allowed;
} allowances[] = {
    {100, 0, 50, 0, 100},
    {0, 3, 50, 0, 150},
    {100, 3, 50, 7, 257},
    /* Cheap bytes raise the ratio to at most 20 times itself. */
    {0, 1, 10, 189, 199},
    {0, 1, 10, 190, 200},
    {0, 1, 10, 191, 200},
    /* No sum or product wraps around. */
    {0, HALF_RANGE, 2, 0, UINT64_MAX},
    {0, UINT64_MAX / 19 + 1, 1, 1000, UINT64_MAX / 19 + 1001},
    {0, UINT64_MAX, 1, 5, UINT64_MAX},
    {UINT64_MAX, 1, 5, 0, UINT64_MAX},
};

TEST(the_last_allowed_byte_passes_and_the_next_does_not) {
    for (const struct allowance *a = allowances; a < allowances + TW_COUNT(allowances); a++) {
        pd_context cx;
        test_heap heap = {0};
        open_context(&cx, &heap,
                     (pd_limits){.max_expansion = a->fixed, .expansion_ratio = a->ratio});
        cx.ledger.stack_dumps = a->cheap;
        assert_true(pd_charge_expansion(&cx, a->compressed, a->allowed));
        assert_int_equal(pd_charge_expansion(&cx, 0, 1), a->allowed == UINT64_MAX);
        assert_int_equal(cx.status, a->allowed == UINT64_MAX ? PD_COMPLETE : PD_LIMIT);
        pd_context_close(&cx);
    }
}

TEST(the_totals_do_not_wrap_around) {
    pd_context cx;
    test_heap heap = {0};
    open_context(&cx, &heap, (pd_limits){.expansion_ratio = 1});
    assert_true(pd_charge_expansion(&cx, HALF_RANGE, 10));
    assert_true(pd_charge_expansion(&cx, HALF_RANGE, 10));
    pd_context_close(&cx);

    open_context(&cx, &heap, (pd_limits){.max_expansion = 100});
    assert_true(pd_charge_expansion(&cx, 1, 10));
    assert_false(pd_charge_expansion(&cx, 1, UINT64_MAX));
    pd_context_close(&cx);
}

TEST(a_symbol_file_earns_once_and_only_for_symbols) {
    pd_context cx;
    test_heap heap = {0};
    open_context(&cx, &heap, (pd_limits){.max_expansion = 100, .expansion_ratio = 10});
    pd_count_symbol_file(&cx, 50);
    pd_count_symbol_file(&cx, 50);
    pd_count_symbol_file(&cx, 7);
    assert_true(pd_charge_expanded(&cx, 100 + 570));
    assert_false(pd_charge_expanded(&cx, 1));
    pd_context_close(&cx);

    open_context(&cx, &heap, (pd_limits){.max_expansion = 100, .expansion_ratio = 10});
    pd_count_symbol_file(&cx, 50);
    pd_charge_unpacked_symbols(&cx, (pd_ledger){.arrived = 50});
    assert_false(pd_charge_expansion(&cx, 0, 101));
    pd_context_close(&cx);
}

TEST(an_archive_of_symbols_uses_up_the_limit_but_does_not_stop_the_run) {
    pd_context cx;
    test_heap heap = {0};
    open_context(&cx, &heap, (pd_limits){.max_expansion = 100, .expansion_ratio = 10});
    pd_charge_unpacked_symbols(&cx, (pd_ledger){.arrived = 1, .expanded = 5000});
    assert_true(pd_charge_expansion(&cx, 2, 20));
    assert_false(pd_charge_expansion(&cx, 0, 1));
    pd_context_close(&cx);
}

static void expect_content_at(pd_source *source, uint64_t offset, size_t size) {
    pd_buffer bytes = {0};
    assert_true(pd_source_load(source, offset, size, &bytes));
    for (size_t i = 0; i < size; i++) assert_int_equal(PD_AT(&bytes, i), (offset + i) % 251);
}

TEST(skipped_bytes_are_cheap_until_they_are_read) {
    enum { SKIPPED = 200000, READ = 100 };
    for (pd_wrapper wrapper = PD_WRAPPER_GZIP; wrapper <= PD_WRAPPER_ZSTD; wrapper++) {
        tw_buffer file = {0};
        for (size_t i = 0; i < SKIPPED + READ; i++) tw_uint(&file, 1, i % 251);
        tw_wrap(&file, wrapper);
        test_source host = test_source_over(tw_view(&file));
        pd_input input = test_source_input(&host);
        pd_context cx;
        test_heap heap = {0};
        open_context(&cx, &heap, (pd_limits){0});
        pd_source source;
        assert_true(pd_source_open(&source, &cx, &input));

        expect_content_at(&source, SKIPPED, READ);
        assert_int_equal(cx.ledger.stack_dumps, SKIPPED);
        expect_content_at(&source, 0, READ);
        assert_int_equal(cx.ledger.stack_dumps, SKIPPED - READ);
        expect_content_at(&source, READ, SKIPPED);
        assert_int_equal(cx.ledger.stack_dumps, 0);
        assert_int_equal(cx.ledger.expanded, SKIPPED + READ);
        pd_context_close(&cx);
        tw_release(&file);
    }
}

TEST(an_archive_of_symbols_takes_at_most_what_is_left) {
    for (uint64_t before = 99; before <= 101; before++) {
        pd_context cx;
        open_context(&cx, &(test_heap){0}, (pd_limits){.max_expansion = 100});
        cx.ledger.expanded = before;
        pd_charge_unpacked_symbols(&cx, (pd_ledger){.expanded = 50});
        assert_int_equal(cx.ledger.expanded, pd_max(before, 100));
        pd_context_close(&cx);
    }
}

TEST(nothing_that_is_handed_on_wraps_around) {
    pd_context cx;
    test_heap heap = {0};
    open_context(&cx, &heap, (pd_limits){.expansion_ratio = 2});
    pd_charge_unpacked_symbols(&cx, (pd_ledger){.arrived = HALF_RANGE});
    assert_true(pd_may_expand(&cx, UINT64_MAX));

    for (int i = 0; i < 2; i++)
        assert_true(pd_charge_unpacked_input(&cx, (pd_ledger){.stack_dumps = HALF_RANGE}));
    assert_int_equal(cx.ledger.stack_dumps, UINT64_MAX);

    cx.ledger.expanded = HALF_RANGE;
    assert_int_equal(pd_options_for_rereading(&cx).limits.max_expansion, UINT64_MAX);
    pd_context_close(&cx);
}
