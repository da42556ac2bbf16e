/* Flips one bit or zeroes one sector of a real `perf record -z` file, at seeded places. A result
 * that has lost a sample must not be complete.
 *
 * For a larger sweep: test_corruption_sweep COUNT FILE... */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/host/reading.h"
#include "support/unit.h"

enum { SECTOR = 512, SECTOR_ONE_IN = 4, QUICK_COUNT = 400 };

static test_reading read_bytes(const tw_buffer *file) {
    test_source source = test_source_over(tw_view(file));
    return test_read(&source, NULL, NULL);
}

static void corrupt(tw_buffer *file, uint64_t random, bool sector) {
    size_t at = (size_t)(random >> 3) % file->size;
    if (!sector) {
        file->data[at] ^= (uint8_t)(1 << (random & 7));
        return;
    }
    /* A copy can fail at any byte, so the sector need not be aligned. */
    memset(file->data + at, 0, tw_least(SECTOR, file->size - at));
}

/* Returns how many corruptions lost a sample and were called complete. */
static size_t sweep(const char *path, size_t count) {
    tw_buffer file = {0}, copy = {0};
    assert_true(test_load(&file, path));
    test_reading sound = read_bytes(&file);
    assert_int_equal(sound.verdict.status, PD_COMPLETE);
    size_t lossy = 0, silent = 0;
    uint64_t state = 1;
    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        copy.size = 0;
        tw_append(&copy, file.data, file.size);
        corrupt(&copy, state >> 24, i % SECTOR_ONE_IN == 0);
        test_reading reading = read_bytes(&copy);
        bool lost = reading.usable_samples < sound.usable_samples;
        lossy += lost;
        if (lost && reading.verdict.status == PD_COMPLETE) {
            silent++;
            printf(
                "%s at byte %zu, bit %d: complete with %llu of %llu samples, %zu of %zu records\n",
                i % SECTOR_ONE_IN ? "flip" : "sector", (size_t)(state >> 27) % file.size,
                (int)(state >> 24 & 7), (unsigned long long)reading.usable_samples,
                (unsigned long long)sound.usable_samples, reading.record_count, sound.record_count);
        }
        test_reading_free(&reading);
    }
    printf("%s: %zu corruptions, %zu lost samples, %zu of those were complete\n", path, count,
           lossy, silent);
    assert_true(lossy > 0);
    test_reading_free(&sound);
    tw_release(&file);
    tw_release(&copy);
    return silent;
}

TEST(compressed_records) {
    assert_int_equal(sweep(PD_SOURCE_DIR "/corpus/recordings/compressed.data", QUICK_COUNT), 0);
}

TEST(compressed2_records) {
    assert_int_equal(sweep(PD_SOURCE_DIR "/tests/fixtures/compressed2.data", QUICK_COUNT), 0);
}

int main(int argc, char **argv) {
    size_t silent = 0;
    for (int i = 2; i < argc; i++) silent += sweep(argv[i], strtoul(argv[1], NULL, 10));
    if (argc > 2) return silent > 0;
    return test_run_registered();
}
