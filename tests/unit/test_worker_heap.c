#include <string.h>

#include "sandbox/worker/heap.h"
#include "support/unit.h"

static void expect_filled(const uint8_t *block, size_t size, uint8_t value) {
    assert_true(size == 0 || (block && block[0] == value && !memcmp(block, block + 1, size - 1)));
}

/* Sizes on both sides of every class, and of the steps to mappings and to huge pages. */
static size_t next_size(uint64_t *seed) {
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    uint32_t bits = (uint32_t)(*seed >> 32);
    unsigned shift = bits % 128 == 0 ? 20 : bits / 128 % 16;
    return bits >> 28 == 0 ? 0 : ((size_t)(1 + (bits >> 12) % 8) << shift) + (bits >> 20) % 3 - 1;
}

TEST(blocks_keep_their_bytes_and_never_overlap) {
    enum { BLOCKS = 64 };
    heap h = {0};
    pd_memory memory = heap_memory(&h);
    uint8_t *blocks[BLOCKS] = {0};
    size_t sizes[BLOCKS] = {0};
    uint64_t seed = 1;
    for (unsigned turn = 0; turn < 5000; turn++) {
        uint8_t i = (uint8_t)(turn * 7 % BLOCKS);
        size_t size = next_size(&seed);
        expect_filled(blocks[i], sizes[i], i);
        blocks[i] = memory.resize(memory.context, blocks[i], sizes[i], size);
        assert_int_equal(blocks[i] == NULL, size == 0);
        assert_int_equal((uintptr_t)blocks[i] % 16, 0);
        expect_filled(blocks[i], size < sizes[i] ? size : sizes[i], i);
        if (blocks[i]) memset(blocks[i], i, size);
        sizes[i] = size;
    }
}

TEST(a_freed_block_is_used_again) {
    heap h = {0};
    pd_memory memory = heap_memory(&h);
    void *first = memory.resize(memory.context, NULL, 0, 1000);
    memory.resize(memory.context, first, 1000, 0);
    assert_ptr_equal(memory.resize(memory.context, NULL, 0, 1010), first);
}

TEST(a_refusal_leaves_the_block_alone) {
    heap h = {0};
    pd_memory memory = heap_memory(&h);
    for (size_t size = 100; size < 1000000; size *= 30) {
        uint8_t *block = memory.resize(memory.context, NULL, 0, size);
        memset(block, 7, size);
        assert_null(memory.resize(memory.context, block, size, SIZE_MAX));
        assert_null(memory.resize(memory.context, block, size, SIZE_MAX / 2));
        expect_filled(block, size, 7);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_keep_their_bytes_and_never_overlap),
        cmocka_unit_test(a_freed_block_is_used_again),
        cmocka_unit_test(a_refusal_leaves_the_block_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
