#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
    heap h;
    pd_memory memory = heap_open(&h, UINT64_MAX);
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
    heap h;
    pd_memory memory = heap_open(&h, UINT64_MAX);
    void *first = memory.resize(memory.context, NULL, 0, 1000);
    memory.resize(memory.context, first, 1000, 0);
    assert_ptr_equal(memory.resize(memory.context, NULL, 0, 1005), first);
}

TEST(a_refusal_leaves_the_block_alone) {
    heap h;
    pd_memory memory = heap_open(&h, UINT64_MAX);
    for (size_t size = 100; size < 1000000; size *= 30) {
        uint8_t *block = memory.resize(memory.context, NULL, 0, size);
        memset(block, 7, size);
        assert_null(memory.resize(memory.context, block, size, SIZE_MAX));
        assert_null(memory.resize(memory.context, block, size, SIZE_MAX / 2));
        expect_filled(block, size, 7);
    }
}

enum { LIMIT = 96 << 20, MOST_BLOCKS = 1 << 18 };

/* The process's address space, by the kernel's account. */
static uint64_t mapped_bytes(void) {
    char text[64] = "";
    int fd = open("/proc/self/statm", O_RDONLY);
    assert_true(read(fd, text, sizeof text - 1) > 0);
    close(fd);
    return strtoull(text, NULL, 10) * (uint64_t)getpagesize();
}

/* Takes blocks of one size up to the limit, and then frees all but every `kept`th, if any. */
static void fill_and_free(pd_memory memory, size_t size, size_t kept, uint64_t ceiling) {
    static uint8_t *blocks[MOST_BLOCKS];
    size_t count = LIMIT / size;
    for (size_t i = 0; i < count; i++) {
        blocks[i] = memory.resize(memory.context, NULL, 0, size);
        assert_non_null(blocks[i]);
        blocks[i][0] = blocks[i][size - 1] = (uint8_t)i;
    }
    assert_true(mapped_bytes() <= ceiling);
    for (size_t i = 0; i < count; i++) {
        assert_true(blocks[i][0] == (uint8_t)i && blocks[i][size - 1] == (uint8_t)i);
        if (!kept || i % kept) memory.resize(memory.context, blocks[i], size, 0);
    }
}

TEST(each_size_in_turn_can_have_the_whole_limit_and_little_more) {
    static const size_t sizes[] = {(4 << 20) + 1, 32769, 520, 8193, 65537, 3000, (2 << 20) + 1};
    heap h;
    pd_memory memory = heap_open(&h, LIMIT);
    uint64_t ceiling = mapped_bytes() + LIMIT + (33 << 20);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        fill_and_free(memory, sizes[i], 0, ceiling);
}

TEST(a_few_live_blocks_do_not_hold_on_to_the_pages_around_them) {
    heap h;
    pd_memory memory = heap_open(&h, LIMIT);
    uint64_t ceiling = mapped_bytes() + LIMIT + (33 << 20);
    fill_and_free(memory, 2000, 500, ceiling);
    fill_and_free(memory, 50000, 0, ceiling);
}

TEST(memory_that_cannot_be_given_back_counts_towards_the_limit) {
    heap h;
    pd_memory memory = heap_open(&h, LIMIT);
    fill_and_free(memory, 1024, 2, UINT64_MAX);
    assert_null(memory.resize(memory.context, NULL, 0, LIMIT / 2));
    assert_non_null(memory.resize(memory.context, NULL, 0, 1024));
}
