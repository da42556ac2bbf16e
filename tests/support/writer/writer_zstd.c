#include "support/writer/writer_zstd.h"

#include <stdlib.h>
#include <zstd.h>

/* Small, because a decoder allocates by it and fuzzers make millions of streams. */
enum { WINDOW_LOG = 12 };

static void store(tw_buffer *out, pd_bytes plain, bool last) {
    size_t header = plain.size << 3 | last;
    TW_PUT(out, "111", header, header >> 8, header >> 16);
    tw_append(out, plain.data, plain.size);
}

static void compress(tw_zstd *zstd, tw_buffer *out, pd_bytes plain, ZSTD_EndDirective directive) {
    if (!zstd->compressor) {
        zstd->compressor = ZSTD_createCCtx();
        if (!zstd->compressor) abort();
        ZSTD_CCtx_setParameter(zstd->compressor, ZSTD_c_compressionLevel, zstd->level);
        ZSTD_CCtx_setParameter(zstd->compressor, ZSTD_c_windowLog, WINDOW_LOG);
    }
    ZSTD_inBuffer in = {plain.data, plain.size, 0};
    for (size_t left = 1; left;) {
        uint8_t space[4096];
        ZSTD_outBuffer made = {space, sizeof space, 0};
        left = ZSTD_compressStream2(zstd->compressor, &made, &in, directive);
        if (ZSTD_isError(left)) abort();
        tw_append(out, space, made.pos);
    }
}

void tw_zstd_flush(tw_zstd *zstd, tw_buffer *out, pd_bytes plain) {
    if (!plain.size) return;
    if (zstd->level) {
        compress(zstd, out, plain, ZSTD_e_flush);
    } else {
        if (!zstd->in_frame)
            TW_PUT(out, "111111", 0x28, 0xb5, 0x2f, 0xfd, 0, (WINDOW_LOG - 10) << 3);
        for (size_t at = 0, size; at < plain.size; at += size) {
            size = tw_least(1 << WINDOW_LOG, plain.size - at);
            store(out, (pd_bytes){plain.data + at, size}, false);
        }
    }
    zstd->in_frame = true;
}

void tw_zstd_end_frame(tw_zstd *zstd, tw_buffer *out) {
    if (!zstd->in_frame) return;
    if (zstd->level)
        compress(zstd, out, TW_BYTES(""), ZSTD_e_end);
    else
        store(out, TW_BYTES(""), true);
    zstd->in_frame = false;
}

void tw_zstd_release(tw_zstd *zstd) {
    ZSTD_freeCCtx(zstd->compressor);
}
