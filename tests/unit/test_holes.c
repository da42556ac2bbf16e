/* One 4 KiB block of a real recording is zeroed or overwritten, at 1,000 seeded places. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/host/memory_host.h"
#include "support/unit.h"

enum { BLOCK = 4096, PLACES = 1000 };

typedef struct {
    size_t outside, saved; /* samples that do not touch the block */
    size_t invented;
} score;

static uint64_t little_endian(const uint8_t *bytes, size_t width) {
    uint64_t value = 0;
    while (width--) value = value << 8 | bytes[width];
    return value;
}

static uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state >> 33;
}

static bool touches(size_t offset, size_t size, size_t block) {
    return offset < block + BLOCK && offset + size > block;
}

/* By offset: the size of the sample that starts there. It trusts the file's record headers. */
static uint16_t *find_samples(const uint8_t *file, size_t start, size_t end) {
    uint16_t *sizes = calloc(end, sizeof *sizes);
    for (size_t at = start, size; at < end; at += size) {
        size = (size_t)little_endian(file + at + 6, 2);
        if (little_endian(file + at, 4) == PD_RECORD_SAMPLE) sizes[at] = (uint16_t)size;
    }
    return sizes;
}

static void read_damaged(pd_bytes file, const uint16_t *sizes, size_t block, score *total) {
    test_heap heap = {0};
    pd_memory memory = test_heap_memory(&heap);
    test_source source = test_source_over(file);
    pd_input input = test_source_input(&source);
    pd_reader *reader = pd_open(&memory, &input, NULL);
    for (const pd_record *record; (record = pd_next(reader));) {
        size_t offset = (size_t)record->offset;
        if (record->type != PD_RECORD_SAMPLE || touches(offset, record->bytes.size, block))
            continue;
        if (sizes[offset] == record->bytes.size)
            total->saved++;
        else
            total->invented++;
    }
    pd_close(reader);
}

/* Shortens each user stack, and lets the bytes of one lap of the ring buffer ago show through the
 * rest, as the kernel does. The samples end in the stack, its used size, and data_src. */
static void expose_earlier_laps(uint8_t *file, const uint16_t *sizes, size_t start, size_t end) {
    enum { LAP = 8 * 4096, SPACE = 1024, USED = 64 };
    for (size_t at = start; at < end; at += 8) {
        if (!sizes[at] || at < start + LAP) continue;
        uint8_t *used_size = file + at + sizes[at] - 16, *unused = used_size - SPACE + USED;
        assert_int_equal(little_endian(used_size - SPACE - 8, 8), SPACE);
        memcpy(unused, unused - LAP, SPACE - USED);
        memset(used_size, 0, 8);
        *used_size = USED;
    }
}

static void check_recording(const char *path, bool with_earlier_laps) {
    tw_buffer file = {0};
    assert_true(test_load(&file, path));
    size_t start = (size_t)little_endian(file.data + 40, 8);
    size_t end = start + (size_t)little_endian(file.data + 48, 8);
    uint16_t *sizes = find_samples(file.data, start, end);
    if (with_earlier_laps) expose_earlier_laps(file.data, sizes, start, end);
    score total = {0};
    uint64_t state = 1;
    for (size_t place = 0; place < PLACES; place++) {
        size_t block = start + next_random(&state) % (end - start - BLOCK + 1);
        uint8_t before[BLOCK];
        memcpy(before, file.data + block, BLOCK);
        for (size_t i = 0; i < BLOCK; i++)
            file.data[block + i] = place % 2 ? (uint8_t)next_random(&state) : 0;
        read_damaged((pd_bytes){file.data, file.size}, sizes, block, &total);
        memcpy(file.data + block, before, BLOCK);
        for (size_t at = start; at < end; at += 8)
            total.outside += sizes[at] && !touches(at, sizes[at], block);
    }
    fprintf(stderr, "%s: %zu of %zu saved, %zu invented\n", strrchr(path, '/') + 1, total.saved,
            total.outside, total.invented);
    assert_int_equal(total.invented, 0);
    assert_true(total.outside > PLACES && (total.outside - total.saved) * 1000 <= total.outside);
    free(sizes);
    tw_release(&file);
}

TEST(small_samples_with_callchains) {
    check_recording(PD_SOURCE_DIR "/corpus/recordings/example.data", false);
}

TEST(samples_with_user_stacks) {
    check_recording(PD_SOURCE_DIR "/corpus/recordings/dwarf.data", false);
}

TEST(stale_records_in_user_stacks) {
    check_recording(PD_SOURCE_DIR "/corpus/recordings/dwarf.data", true);
}

/* HOLES_IN=FILE tries a recording of your own. */
int main(void) {
    if (getenv("HOLES_IN")) check_recording(getenv("HOLES_IN"), false);
    return test_run_registered();
}
