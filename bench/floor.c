/* The benchmark's yardsticks. They trust their input, which the benchmark has just recorded.
 *
 *   floor read FILE         reads it and does nothing else
 *   floor zstd FILE         runs libzstd over its compressed records and does nothing else
 *   floor repeat FILE N     writes it to standard output with its records N times over
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <zstd.h>

enum { HEADER = 104, BITMAP_AT = 72, SAMPLE = 9, COMPRESSED = 81, FIRST_TOOL_TYPE = 64 };

static uint8_t record[1 << 16];

static uint64_t load(const uint8_t *bytes, size_t width) {
    uint64_t value = 0;
    memcpy(&value, bytes, width);
    return value;
}

static void add(uint8_t *bytes, uint64_t amount) {
    amount += load(bytes, 8);
    memcpy(bytes, &amount, 8);
}

static void take(FILE *file, void *buffer, size_t size) {
    if (fread(buffer, 1, size, file) != size) exit(1);
}

static size_t take_record(FILE *file) {
    take(file, record, 8);
    size_t size = (size_t)load(record + 6, 2);
    take(file, record + 8, size - 8);
    return size;
}

static int read_only(FILE *file) {
    static uint8_t buffer[256 << 10];
    while (fread(buffer, 1, sizeof buffer, file)) continue;
    return ferror(file);
}

static int decompress_only(FILE *file, uint64_t data_size) {
    static uint8_t buffer[128 << 10];
    ZSTD_DStream *stream = ZSTD_createDStream();
    for (uint64_t done = 0, size; done < data_size; done += size) {
        size = take_record(file);
        if (load(record, 4) != COMPRESSED) continue;
        ZSTD_inBuffer in = {record, (size_t)size, 8};
        ZSTD_outBuffer out = {buffer, sizeof buffer, 0};
        while (in.pos < in.size || out.pos == out.size) {
            out.pos = 0;
            if (ZSTD_isError(ZSTD_decompressStream(stream, &out, &in))) return 1;
        }
    }
    return 0;
}

/* Each copy comes an hour after the one before. With one event and no CPU field, a sample has its
 * time after IP and TID, and any other record of the kernel's has it last. */
static void repeat_records(FILE *file, uint64_t data_size, uint64_t copies) {
    long start = ftell(file);
    for (uint64_t copy = 0; copy < copies; copy++) {
        fseek(file, start, SEEK_SET);
        for (uint64_t done = 0, size; done < data_size; done += size) {
            size = take_record(file);
            uint64_t type = load(record, 4);
            uint8_t *time = type == SAMPLE ? record + 24 : record + size - 8;
            if (type < FIRST_TOOL_TYPE && load(time, 8)) add(time, copy * 3600000000000);
            fwrite(record, 1, (size_t)size, stdout);
        }
    }
}

static int repeat(FILE *file, uint8_t *head, uint64_t copies) {
    uint64_t data_size = load(head + 48, 8), growth = data_size * (copies - 1);
    add(head + 48, growth);
    fwrite(head, 1, (size_t)load(head + 40, 8), stdout);
    repeat_records(file, data_size, copies);
    for (size_t bit = 0; bit < 256; bit++) {
        if (!(head[BITMAP_AT + bit / 8] >> bit % 8 & 1)) continue;
        take(file, record, 16);
        add(record, growth);
        fwrite(record, 1, 16, stdout);
    }
    for (size_t size; (size = fread(record, 1, sizeof record, file));)
        fwrite(record, 1, size, stdout);
    return fflush(stdout) != 0;
}

int main(int argc, char **argv) {
    static uint8_t head[1 << 20];
    FILE *file = argc > 2 ? fopen(argv[2], "rb") : NULL;
    if (!file) return 2;
    if (!strcmp(argv[1], "read")) return read_only(file);
    take(file, head, HEADER);
    if (load(head + 40, 8) > sizeof head) return 1;
    take(file, head + HEADER, (size_t)load(head + 40, 8) - HEADER);
    if (!strcmp(argv[1], "zstd")) return decompress_only(file, load(head + 48, 8));
    return argc > 3 ? repeat(file, head, strtoull(argv[3], NULL, 10)) : 2;
}
