/* gzip, zstd, xz and bzip2. */
#include <bzlib.h>

#define ZLIB_CONST
#include <zlib.h>

#include "harness/archives/writers.h"
#include "harness/symbols/compress.h"
#include "support/checks/require.h"
#include "support/writer/writer_zstd.h"

uint32_t crc_of(pd_bytes bytes) {
    return (uint32_t)crc32(0, bytes.data, (uInt)bytes.size);
}

/* deflate reads table entries that it has not set. That is harmless, but MSan reports it. */
static void *allocate_cleared(void *unused, uInt count, uInt width) {
    (void)unused;
    return calloc(count, width);
}

void write_deflated(tw_buffer *out, pd_bytes plain, tw_choices *choices) {
    enum { SMALL_WINDOW = 10, SMALL_TABLES = 2 };
    z_stream z = {.next_in = plain.data, .avail_in = (uInt)plain.size, .zalloc = allocate_cleared};
    int level = !tw_one_in(choices, 3), strategy = tw_one_in(choices, 4) ? Z_FIXED : Z_RLE;
    REQUIRE(deflateInit2(&z, level, Z_DEFLATED, -SMALL_WINDOW, SMALL_TABLES, strategy) == Z_OK,
            "zlib starts");
    size_t start = out->size;
    z.avail_out = (uInt)deflateBound(&z, plain.size);
    tw_fill(out, 0, z.avail_out);
    z.next_out = out->data + start;
    REQUIRE(deflate(&z, Z_FINISH) == Z_STREAM_END, "zlib deflates");
    out->size = start + z.total_out;
    deflateEnd(&z);
}

static void put_gzip(tw_buffer *out, pd_bytes plain, tw_choices *choices) {
    enum { HEADER_CRC = 2, EXTRA = 4, NAME = 8, COMMENT = 16 };
    size_t start = out->size, flags = tw_below(choices, 32);
    TW_PUT(out, "211411", 0x8b1f, Z_DEFLATED, flags, tw_noise(choices), 0, 3);
    if (flags & EXTRA) TW_PUT(out, "2222", 6, 0x4342, 2, 0);
    if (flags & NAME) tw_cstring(out, "another name");
    if (flags & COMMENT) tw_cstring(out, "");
    if (flags & HEADER_CRC)
        tw_uint(out, 2, crc_of((pd_bytes){out->data + start, out->size - start}));
    write_deflated(out, plain, choices);
    TW_PUT(out, "44", crc_of(plain), plain.size);
}

static void put_zstd(tw_buffer *out, pd_bytes plain, tw_choices *choices) {
    /* pzstd begins with a skippable frame. */
    if (tw_one_in(choices, 4)) TW_PUT(out, "444", 0x184d2a50 + tw_below(choices, 16), 4, 0);
    tw_zstd zstd = {.level = !tw_one_in(choices, 2)};
    size_t first = tw_below(choices, plain.size);
    tw_zstd_flush(&zstd, out, (pd_bytes){plain.data, first});
    tw_zstd_flush(&zstd, out, (pd_bytes){plain.data + first, plain.size - first});
    tw_zstd_end_frame(&zstd, out);
    tw_zstd_release(&zstd);
}

static void put_xz(tw_buffer *out, pd_bytes plain, tw_choices *choices) {
    fuzz_put_xz(choices, out, plain, LZMA_CHECK_CRC32);
}

static void put_bzip2(tw_buffer *out, pd_bytes plain, tw_choices *choices) {
    (void)choices;
    size_t start = out->size;
    unsigned size = (unsigned)(plain.size * 2 + 600);
    tw_fill(out, 0, size);
    REQUIRE(BZ2_bzBuffToBuffCompress((char *)out->data + start, &size, (char *)plain.data,
                                     (unsigned)plain.size, 1, 0, 0) == BZ_OK,
            "bzip2 compresses");
    out->size = start + size;
}

compression compress_any(tw_buffer *bytes, tw_choices *choices) {
    static const struct codec {
        const char *suffix;
        void (*put)(tw_buffer *out, pd_bytes plain, tw_choices *choices);
    } quick[] = {{"gz", put_gzip}, {"zst", put_zstd}, {"xz", put_xz}}, bzip2 = {"bz2", put_bzip2};
    const struct codec *codec = tw_one_in(choices, 64) ? &bzip2 : &TW_ANY(choices, quick);
    size_t first = tw_one_in(choices, 4) ? 1 + tw_below(choices, bytes->size) : bytes->size;
    tw_buffer out = {0};
    codec->put(&out, (pd_bytes){bytes->data, first}, choices);
    if (first < bytes->size)
        codec->put(&out, (pd_bytes){bytes->data + first, bytes->size - first}, choices);
    if (tw_noise(choices) % 8 == 0) tw_fill(&out, 0, tw_noise(choices) % 300); /* as on a tape */
    compression used = {codec->suffix, 1 + (first < bytes->size), codec->put != put_zstd};
    tw_release(bytes);
    *bytes = out;
    return used;
}
