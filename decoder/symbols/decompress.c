#include "symbols/decompress.h"

#include <lzma.h>

#include "base/expansion.h"
#include "base/zlib_memory.h"
#include "container/wrapper.h"
#include "container/zstd_stream.h"

enum { STEP = 256 << 10, ZLIB_OR_GZIP = 32 + MAX_WBITS };

typedef enum progress { GOES_ON, ENDED, CUT, FAILED } progress;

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
    if (result == Z_BUF_ERROR) return CUT;
    return result == Z_OK ? GOES_ON : result == Z_STREAM_END ? ENDED : FAILED;
}

static progress step_zstd(struct decoder *d, pd_byte_writer *w) {
    w->used = pd_zstd_decode(d->cx, &d->zstd, &d->input, w->buffer, w->capacity);
    if (w->used) return GOES_ON;
    if (d->zstd.error) return FAILED;
    return pd_zstd_between_frames(&d->zstd) ? ENDED : CUT;
}

static progress step_xz(struct decoder *d, pd_byte_writer *w) {
    d->xz.next_in = d->input.at;
    d->xz.avail_in = d->input.left;
    d->xz.next_out = w->buffer;
    d->xz.avail_out = w->capacity;
    lzma_ret result = lzma_code(&d->xz, LZMA_FINISH);
    pd_skip(&d->input, d->input.left - d->xz.avail_in);
    w->used = w->capacity - d->xz.avail_out;
    if (result == LZMA_BUF_ERROR) return CUT;
    return result == LZMA_OK ? GOES_ON : result == LZMA_STREAM_END ? ENDED : FAILED;
}

static progress step(struct decoder *d, pd_compression method, pd_buffer *content, size_t size) {
    pd_byte_writer w = pd_buffer_writer(d->cx, content, size);
    if (!w.capacity) return FAILED;
    progress made = method == PD_COMPRESSION_DEFLATE ? step_deflate(d, &w)
                    : method == PD_COMPRESSION_ZSTD  ? step_zstd(d, &w)
                                                     : step_xz(d, &w);
    pd_buffer_commit(content, &w);
    return pd_charge_expanded(d->cx, w.used) ? made : FAILED;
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

/* Goes on until the stream ends, or `content` has more than `most` bytes. */
static progress run(pd_context *cx, pd_compression method, pd_bytes stored, uint64_t most,
                    pd_buffer *content) {
    const lzma_allocator allocator = {allocate_for_xz, release_for_xz, cx};
    struct decoder d = {.cx = cx,
                        .input = pd_cursor_over(stored, false),
                        .deflate = pd_zlib_stream(cx),
                        .xz.allocator = &allocator};
    progress made = start(&d, method) ? GOES_ON : FAILED;
    while (made == GOES_ON && content->count <= most)
        made = step(&d, method, content, pd_clamp(pd_add_capped(most, 1), STEP));
    inflateEnd(&d.deflate);
    pd_zstd_reset(cx, &d.zstd);
    lzma_end(&d.xz);
    return made;
}

pd_bytes pd_decompress(pd_context *cx, pd_compression method, pd_bytes stored, uint64_t most) {
    pd_buffer content = {0};
    if (run(cx, method, stored, most, &content) != ENDED || content.count > most)
        PD_VECTOR_RELEASE(cx, &content);
    return pd_buffer_bytes(&content);
}

pd_bytes pd_decompress_file(pd_context *cx, pd_bytes stored, uint64_t enough, bool *is_cut) {
    pd_buffer content = {0};
    progress made = run(cx, pd_compression_of(stored), stored, enough, &content);
    *is_cut = made == CUT;
    if (made == FAILED) PD_VECTOR_RELEASE(cx, &content);
    return pd_buffer_bytes(&content);
}
