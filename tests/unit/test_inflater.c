/* Compressed sections through the host's inflater: what it is given, and what zlib is left with. */
#include <zlib.h>

#include "sandbox/worker/inflater.h"
#include "support/host/context.h"
#include "support/unit.h"
#include "symbols/decompress.h"

enum { SIZE = 100000 };

static uint8_t plain[SIZE], packed[SIZE];
static size_t calls, successes;

static bool counted_inflater(void *scratch, pd_bytes stream, void *content, size_t size) {
    bool is_whole = inflater_run(scratch, stream, content, size);
    calls++;
    successes += is_whole;
    return is_whole;
}

static pd_bytes sound_stream(void) {
    for (size_t i = 0; i < SIZE; i++) plain[i] = (uint8_t)(i * i >> 7);
    uLongf size = sizeof packed;
    assert_int_equal(compress(packed, &size, plain, SIZE), Z_OK);
    return pd_bytes_at(packed, size);
}

static pd_context context_with_inflater(test_heap *heap) {
    pd_context cx = test_context_over(heap);
    cx.options.inflater = counted_inflater;
    calls = successes = 0;
    return cx;
}

static void expect_plain(pd_bytes content) {
    assert_int_equal(content.size, SIZE);
    assert_memory_equal(content.data, plain, SIZE);
}

TEST(a_sound_section_is_inflated_at_once_and_charged_to_the_budget_and_the_ledger) {
    test_heap heap = {0};
    pd_context cx = context_with_inflater(&heap);
    expect_plain(pd_decompress(&cx, PD_CODEC_GZIP, sound_stream(), SIZE));
    assert_int_equal(successes, 1);
    assert_int_equal(cx.ledger.expanded, SIZE);
    assert_in_range(heap.peak, SIZE + PD_INFLATER_SCRATCH, SIZE + PD_INFLATER_SCRATCH + 100);
    assert_in_range(heap.held, SIZE, SIZE + 100);
    pd_context_close(&cx);
}

TEST(the_plain_twin_does_without_the_inflater) {
    test_heap heap = {0};
    pd_context cx = context_with_inflater(&heap);
    cx.options.no_fast_paths = true;
    expect_plain(pd_decompress(&cx, PD_CODEC_GZIP, sound_stream(), SIZE));
    assert_int_equal(calls, 0);
    pd_context_close(&cx);
}

TEST(zlib_reads_a_section_that_is_shorter_than_stated) {
    test_heap heap = {0};
    pd_context cx = context_with_inflater(&heap);
    expect_plain(pd_decompress(&cx, PD_CODEC_GZIP, sound_stream(), SIZE + 1));
    assert_int_equal(calls, 1);
    assert_int_equal(cx.ledger.expanded, SIZE);
    pd_context_close(&cx);
}

TEST(an_inflater_that_failed_is_not_used_again_since_its_work_is_uncharged) {
    test_heap heap = {0};
    pd_context cx = context_with_inflater(&heap);
    pd_bytes stream = sound_stream();
    packed[stream.size - 1] ^= 1; /* in the checksum */
    assert_int_equal(pd_decompress(&cx, PD_CODEC_GZIP, stream, SIZE).size, 0);
    expect_plain(pd_decompress(&cx, PD_CODEC_GZIP, sound_stream(), SIZE));
    assert_int_equal(calls, 1);
    pd_context_close(&cx);
}

TEST(a_section_past_the_expansion_limit_is_not_given_to_the_inflater) {
    for (uint64_t limit = SIZE - 1; limit <= SIZE; limit++) {
        test_heap heap = {0};
        pd_context cx = context_with_inflater(&heap);
        cx.options.limits.max_expansion = limit - 1000;
        cx.symbol_allowance = 1000;
        pd_bytes content = pd_decompress(&cx, PD_CODEC_GZIP, sound_stream(), SIZE);
        assert_int_equal(content.size, limit == SIZE ? SIZE : 0);
        assert_int_equal(calls, limit == SIZE);
        assert_int_equal(pd_reported(&cx, PD_CODE_EXPANSION_LIMIT), limit < SIZE);
        pd_context_close(&cx);
    }
}

TEST(a_size_that_no_stream_so_short_can_have_takes_no_memory) {
    test_heap heap = {0};
    pd_context cx = context_with_inflater(&heap);
    expect_plain(pd_decompress(&cx, PD_CODEC_GZIP, sound_stream(), 200 << 20));
    assert_in_range(heap.peak, 0, 1 << 20);
    pd_context_close(&cx);
}

TEST(a_refused_allocation_leaves_the_section_to_zlib) {
    for (size_t request = 1; request <= 2; request++) {
        test_heap heap = {.refuse_at = request};
        pd_context cx = context_with_inflater(&heap);
        expect_plain(pd_decompress(&cx, PD_CODEC_GZIP, sound_stream(), SIZE));
        assert_int_equal(calls, 0);
        pd_context_close(&cx);
    }
}
