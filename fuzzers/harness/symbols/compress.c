#include "harness/symbols/compress.h"

#include <zlib.h>

#include "support/writer/writer_zstd.h"

static pd_bytes take_piece(tw_choices *choices, pd_bytes *rest) {
    pd_bytes piece = {rest->data, tw_least(200 + tw_below(choices, 800), rest->size)};
    *rest = (pd_bytes){rest->data + piece.size, rest->size - piece.size};
    return piece;
}

/* zlib and gzip wrap the same deflate stream. */
static void put_zlib(tw_buffer *out, const tw_buffer *gzip, pd_bytes plain) {
    enum { GZIP_HEADER = 10, GZIP_TRAILER = 8 };
    out->big_endian = true;
    tw_uint(out, 2, 0x7801);
    tw_append(out, gzip->data + GZIP_HEADER, gzip->size - GZIP_HEADER - GZIP_TRAILER);
    tw_uint(out, 4, adler32(1, plain.data, (uInt)plain.size));
}

static void put_zstd(fuzz_case *c, tw_buffer *out, pd_bytes plain) {
    tw_zstd zstd = {.level = FUZZ_ONE_IN(c, 4)};
    while (plain.size) tw_zstd_flush(&zstd, out, take_piece(&c->choices, &plain));
    tw_zstd_end_frame(&zstd, out);
    tw_zstd_release(&zstd);
}

static void put_crc32(tw_buffer *out, size_t start) {
    tw_uint(out, 4, lzma_crc32(out->data + start, out->size - start, 0));
}

/* One block of stored LZMA2 chunks, since the fuzzers' liblzma has no encoder. Returns the block's
 * size without its padding. */
static size_t put_xz_block(tw_choices *choices, tw_buffer *out, pd_bytes plain, lzma_check check) {
    enum { LZMA2 = 0x21, FIRST_CHUNK = 1, NEXT_CHUNK = 2 };
    size_t start = out->size, dictionary_size = tw_below(choices, 5);
    TW_PUT(out, "111113", 2, 0, LZMA2, 1, dictionary_size, 0);
    put_crc32(out, start);
    for (pd_bytes rest = plain; rest.size;) {
        pd_bytes piece = take_piece(choices, &rest);
        TW_PUT(out, "111", piece.data == plain.data ? FIRST_CHUNK : NEXT_CHUNK,
               (piece.size - 1) >> 8, piece.size - 1);
        tw_append(out, piece.data, piece.size);
    }
    tw_uint(out, 1, 0);
    size_t size = out->size - start + lzma_check_size(check);
    tw_pad(out, start, 4);
    if (check == LZMA_CHECK_CRC32) tw_uint(out, 4, lzma_crc32(plain.data, plain.size, 0));
    if (check == LZMA_CHECK_CRC64) tw_uint(out, 8, lzma_crc64(plain.data, plain.size, 0));
    return size;
}

void fuzz_put_xz(tw_choices *choices, tw_buffer *out, pd_bytes plain, lzma_check check) {
    tw_cstring(out, "\3757zXZ");
    TW_PUT(out, "11", 0, check);
    put_crc32(out, out->size - 2);
    size_t block_size = put_xz_block(choices, out, plain, check), index = out->size;
    TW_PUT(out, "11", 0, 1);
    fuzz_uleb(out, block_size);
    fuzz_uleb(out, plain.size);
    tw_pad(out, index, 4);
    put_crc32(out, index);
    size_t footer = out->size;
    TW_PUT(out, "4411", 0, (footer - index) / 4 - 1, 0, check);
    tw_set(out, footer, 4, lzma_crc32(out->data + footer + 4, 6, 0));
    tw_append(out, "YZ", 2);
}

tw_buffer *fuzz_compress(fuzz_case *c, const tw_buffer *plain, fuzz_compression method) {
    tw_buffer *out = fuzz_buffer(c, false);
    if (method == FUZZ_XZ) {
        lzma_check check = FUZZ_PICK(c, LZMA_CHECK_CRC64, LZMA_CHECK_CRC32, LZMA_CHECK_NONE);
        fuzz_put_xz(&c->choices, out, tw_view(plain), check);
    } else if (method == FUZZ_ZSTD) {
        put_zstd(c, out, tw_view(plain));
    } else {
        tw_buffer *gzip = method == FUZZ_GZIP ? out : fuzz_buffer(c, false);
        fuzz_put_bytes(gzip, plain);
        tw_wrap(gzip, PD_WRAPPER_GZIP);
        if (method == FUZZ_ZLIB) put_zlib(out, gzip, tw_view(plain));
    }
    fuzz_maybe_damage(c, out, 8);
    return out;
}

tw_buffer *fuzz_maybe_compress(fuzz_case *c, tw_buffer *file) {
    if (!FUZZ_ONE_IN(c, 12)) return file;
    return fuzz_compress(c, file, FUZZ_PICK(c, FUZZ_XZ, FUZZ_GZIP, FUZZ_ZSTD));
}
