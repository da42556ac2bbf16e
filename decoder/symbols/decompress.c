#include "symbols/decompress.h"

#include <lzma.h>

#include "base/expansion.h"
#include "base/vector.h"
#include "base/zlib_memory.h"
#include "container/zstd_stream.h"

enum { STEP = PD_OR_TINY(256 << 10, 48), ZLIB_OR_GZIP = 32 + MAX_WBITS };
/* Two bits of a deflate stream can stand for 258 bytes, and no more. */
enum { BEST_DEFLATE_RATIO = 1032 };

typedef enum progress { GOES_ON, ENDED, CUT, FAILED, TOO_LARGE } progress;

struct decoder {
    pd_context *cx;
    bool is_file; /* which the run can do without */
    pd_cursor input;
    z_stream deflate;
    pd_zstd zstd;
    lzma_stream xz;
};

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
    if (result == LZMA_MEM_ERROR) return TOO_LARGE;
    return result == LZMA_OK ? GOES_ON : result == LZMA_STREAM_END ? ENDED : FAILED;
}

static bool has_room_for(pd_context *cx, uint64_t size) {
    void *block = pd_budget_resize(&cx->budget, NULL, size, 1);
    bool has_room = block;
    pd_release(cx, block);
    return has_room;
}

static progress step(struct decoder *d, pd_codec method, pd_buffer *content, size_t size) {
    /* The buffer grows by half. The other half is for the tables that are read from the file. */
    if (d->is_file && content->capacity - content->count < size &&
        !has_room_for(d->cx, (uint64_t)content->capacity + size))
        return TOO_LARGE;
    pd_byte_writer w = pd_buffer_writer(d->cx, content, size);
    if (!w.capacity) return FAILED;
    progress made = method == PD_CODEC_GZIP   ? step_deflate(d, &w)
                    : method == PD_CODEC_ZSTD ? step_zstd(d, &w)
                                              : step_xz(d, &w);
    pd_buffer_commit(content, &w);
    return pd_charge_expanded(d->cx, w.used) ? made : FAILED;
}

/* Only files are compressed with xz, so a refusal does not stop the run. */
static void *allocate_for_xz(void *context, size_t count, size_t width) {
    return pd_budget_resize(&((pd_context *)context)->budget, NULL, count, width);
}

static void release_for_xz(void *cx, void *block) {
    pd_release(cx, block);
}

static progress start(struct decoder *d, pd_codec method) {
    switch (method) {
    case PD_CODEC_GZIP: return inflateInit2(&d->deflate, ZLIB_OR_GZIP) == Z_OK ? GOES_ON : FAILED;
    case PD_CODEC_XZ:
        return lzma_stream_decoder(&d->xz, PD_MAX_ZSTD_WINDOW, 0) == LZMA_OK ? GOES_ON : TOO_LARGE;
    case PD_CODEC_ZSTD: return GOES_ON;
    default: return FAILED;
    }
}

/* Goes on until the stream ends, or `content` has more than `most` bytes. */
static progress run(pd_context *cx, pd_codec method, pd_bytes stored, uint64_t most, bool is_file,
                    pd_buffer *content) {
    const lzma_allocator allocator = {allocate_for_xz, release_for_xz, cx};
    struct decoder d = {.cx = cx,
                        .is_file = is_file,
                        .input = pd_cursor_over(stored, false),
                        .deflate = pd_zlib_stream(cx),
                        .xz.allocator = &allocator};
    progress made = start(&d, method);
    while (made == GOES_ON && content->count <= most)
        made = step(&d, method, content, pd_clamp(pd_add_capped(most, 1), STEP));
    inflateEnd(&d.deflate);
    pd_zstd_reset(cx, &d.zstd);
    lzma_end(&d.xz);
    return made;
}

/* The fast path, for a zlib stream that is sound, has the stated size and is within the limits. It
 * gives nothing for any other, and leaves the verdict to zlib. An inflater that fails does not say
 * how much work it did, so the ledger cannot be charged, and the run does not use it again. */
static pd_bytes inflate_at_once(pd_context *cx, pd_bytes stored, uint64_t size) {
    if (!cx->options.inflater || cx->options.no_fast_paths || !size ||
        size / BEST_DEFLATE_RATIO > stored.size || !pd_may_expand(cx, size))
        return (pd_bytes){0};
    void *content = pd_budget_try_resize(&cx->budget, NULL, size, 1);
    void *scratch =
        content ? pd_budget_try_resize(&cx->budget, NULL, PD_INFLATER_SCRATCH, 1) : NULL;
    bool is_whole = scratch && cx->options.inflater(scratch, stored, content, (size_t)size);
    if (scratch && !is_whole) cx->options.inflater = NULL;
    pd_release(cx, scratch);
    if (is_whole && pd_charge_expanded(cx, size)) return pd_bytes_at(content, (size_t)size);
    pd_release(cx, content);
    return (pd_bytes){0};
}

pd_bytes pd_decompress(pd_context *cx, pd_codec method, pd_bytes stored, uint64_t most) {
    if (method == PD_CODEC_GZIP) {
        pd_bytes whole = inflate_at_once(cx, stored, most);
        if (whole.size) return whole;
    }
    pd_buffer content = {0};
    if (run(cx, method, stored, most, false, &content) != ENDED || content.count > most)
        PD_VECTOR_RELEASE(cx, &content);
    return pd_buffer_bytes(&content);
}

static void report_too_large(pd_context *cx) {
    pd_report(cx, PD_CODE_INCOMPLETE_SYMBOLS, pd_at(0),
              "a compressed symbol file was left out to stay within the memory limit; decompress "
              "the file%s%s",
              PD_OPTION(", or raise ", cx->option_names.max_memory));
}

pd_bytes pd_read_compressed_file(const pd_symbol_file *file) {
    if (has_room_for(file->provider->cx, file->info.size)) return pd_symbol_file_read_all(file);
    report_too_large(file->provider->cx);
    return (pd_bytes){0};
}

pd_bytes pd_decompress_file(pd_context *cx, pd_bytes stored, uint64_t enough, bool *is_cut) {
    pd_buffer content = {0};
    progress made = run(cx, pd_codec_of(stored), stored, enough, true, &content);
    *is_cut = made == CUT;
    if (made == TOO_LARGE) report_too_large(cx);
    if (made == FAILED || made == TOO_LARGE) PD_VECTOR_RELEASE(cx, &content);
    return pd_buffer_bytes(&content);
}
