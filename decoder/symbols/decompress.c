#include "symbols/decompress.h"

#include <lzma.h>

#include "base/expansion.h"
#include "base/zlib_memory.h"
#include "container/wrapper.h"
#include "container/zstd_stream.h"

enum { STEP = 256 << 10, ZLIB_OR_GZIP = 32 + MAX_WBITS };

typedef enum progress { GOES_ON, ENDED, FAILED } progress;

struct decoder {
    pd_context *cx;
    pd_cursor input;
    z_stream deflate;
    pd_zstd zstd;
    lzma_stream xz;
};

pd_compression pd_compression_of(pd_bytes start) {
    if (pd_starts_with(start, "\3757zXZ")) return PD_COMPRESSION_XZ;
    switch (pd_wrapper_of(start)) {
    case PD_WRAPPER_GZIP: return PD_COMPRESSION_DEFLATE;
    case PD_WRAPPER_ZSTD: return PD_COMPRESSION_ZSTD;
    default: return PD_COMPRESSION_NONE;
    }
}

static progress step_deflate(struct decoder *d, pd_byte_writer *w) {
    uInt offered = (uInt)pd_clamp(d->input.left, STEP);
    d->deflate.next_in = d->input.at;
    d->deflate.avail_in = offered;
    d->deflate.next_out = w->buffer;
    d->deflate.avail_out = (uInt)w->capacity;
    int result = inflate(&d->deflate, Z_NO_FLUSH);
    pd_skip(&d->input, offered - d->deflate.avail_in);
    w->used = w->capacity - d->deflate.avail_out;
    return result == Z_OK ? GOES_ON : result == Z_STREAM_END ? ENDED : FAILED;
}

static progress step_zstd(struct decoder *d, pd_byte_writer *w) {
    w->used = pd_zstd_decode(d->cx, &d->zstd, &d->input, w->buffer, w->capacity);
    if (w->used) return GOES_ON;
    return !d->zstd.error && pd_zstd_between_frames(&d->zstd) ? ENDED : FAILED;
}

static progress step_xz(struct decoder *d, pd_byte_writer *w) {
    d->xz.next_in = d->input.at;
    d->xz.avail_in = d->input.left;
    d->xz.next_out = w->buffer;
    d->xz.avail_out = w->capacity;
    lzma_ret result = lzma_code(&d->xz, LZMA_FINISH);
    pd_skip(&d->input, d->input.left - d->xz.avail_in);
    w->used = w->capacity - d->xz.avail_out;
    return result == LZMA_OK ? GOES_ON : result == LZMA_STREAM_END ? ENDED : FAILED;
}

static progress step(struct decoder *d, pd_compression method, pd_buffer *content) {
    pd_byte_writer w = pd_buffer_writer(d->cx, content, STEP);
    if (!w.capacity) return FAILED;
    size_t before = d->input.left;
    progress made = method == PD_COMPRESSION_DEFLATE ? step_deflate(d, &w)
                    : method == PD_COMPRESSION_ZSTD  ? step_zstd(d, &w)
                                                     : step_xz(d, &w);
    pd_buffer_commit(content, &w);
    return pd_charge_expansion(d->cx, before - d->input.left, w.used) ? made : FAILED;
}

static void *allocate_for_xz(void *cx, size_t count, size_t width) {
    return pd_resize(cx, NULL, count, width);
}

static void release_for_xz(void *cx, void *block) {
    pd_release(cx, block);
}

static bool start(struct decoder *d, pd_compression method) {
    switch (method) {
    case PD_COMPRESSION_DEFLATE: return inflateInit2(&d->deflate, ZLIB_OR_GZIP) == Z_OK;
    case PD_COMPRESSION_XZ: return lzma_stream_decoder(&d->xz, PD_MAX_ZSTD_WINDOW, 0) == LZMA_OK;
    default: return method == PD_COMPRESSION_ZSTD;
    }
}

pd_bytes pd_decompress(pd_context *cx, pd_compression method, pd_bytes stored, uint64_t most) {
    const lzma_allocator allocator = {allocate_for_xz, release_for_xz, cx};
    struct decoder d = {.cx = cx,
                        .input = pd_cursor_over(stored, false),
                        .deflate = pd_zlib_stream(cx),
                        .xz.allocator = &allocator};
    pd_buffer content = {0};
    progress made = start(&d, method) ? GOES_ON : FAILED;
    while (made == GOES_ON) {
        made = step(&d, method, &content);
        if (content.count > most) made = FAILED;
    }
    inflateEnd(&d.deflate);
    pd_zstd_reset(cx, &d.zstd);
    lzma_end(&d.xz);
    if (made == FAILED) PD_VECTOR_RELEASE(cx, &content);
    return pd_buffer_bytes(&content);
}
