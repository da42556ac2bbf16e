#include "container/zstd_stream.h"

#include <inttypes.h>

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>
#include <zstd_errors.h>

enum { BLOCK_HEADER = 3, SMALLEST_WINDOW = 1 << 10 };

static void refuse_window(pd_context *cx) {
    pd_report(cx, PD_CODE_WINDOW_LIMIT, cx->reached,
              "a zstd frame asks for a window above the fixed limit of %d MiB",
              PD_MAX_ZSTD_WINDOW >> 20);
}

/* A static decoder never calls malloc, and refuses the formats from before zstd 1.0. */
static bool make_decoder(pd_context *cx, pd_zstd *zstd, uint64_t window) {
    if (window > PD_MAX_ZSTD_WINDOW) {
        refuse_window(cx);
        return false;
    }
    size_t size = ZSTD_estimateDStreamSize((size_t)pd_max(window, SMALLEST_WINDOW));
    if (size <= zstd->workspace_size) return true;
    pd_release(cx, zstd->workspace);
    zstd->workspace = pd_resize(cx, NULL, size, 1);
    zstd->workspace_size = zstd->workspace ? size : 0;
    zstd->decoder = zstd->workspace ? ZSTD_initStaticDStream(zstd->workspace, size) : NULL;
    return zstd->decoder != NULL;
}

static size_t run_decoder(pd_zstd *zstd, pd_bytes input, ZSTD_outBuffer *out) {
    ZSTD_inBuffer in = {input.data, input.size, 0};
    zstd->wanted = ZSTD_decompressStream(zstd->decoder, out, &in);
    if (ZSTD_isError(zstd->wanted)) zstd->error = ZSTD_getErrorName(zstd->wanted);
    zstd->holds_output = zstd->wanted && out->pos == out->size;
    return in.pos;
}

/* Collects a frame's header byte by byte, since it may be split across compressed records. */
static void begin_frame(pd_context *cx, pd_zstd *zstd, pd_cursor *input, ZSTD_outBuffer *out) {
    zstd->header[zstd->header_size++] = pd_u8(input);
    ZSTD_frameHeader frame;
    size_t result = ZSTD_getFrameHeader(&frame, zstd->header, zstd->header_size);
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge) refuse_window(cx);
    if (ZSTD_isError(result)) zstd->error = ZSTD_getErrorName(result);
    if (result != 0 || !make_decoder(cx, zstd, frame.windowSize)) return;
    run_decoder(zstd, pd_bytes_at(zstd->header, zstd->header_size), out);
    zstd->header_size = 0;
}

/* A call that fails gives none of its output, so never let one span two blocks. */
size_t pd_zstd_next_step(const pd_zstd *zstd) {
    return zstd->wanted > BLOCK_HEADER ? zstd->wanted - BLOCK_HEADER : 1;
}

size_t pd_zstd_decode_in_frame(pd_zstd *zstd, pd_cursor *input, void *output, size_t capacity) {
    ZSTD_outBuffer out = {output, capacity, 0};
    while (!out.pos && (input->left || zstd->holds_output) && pd_zstd_is_in_frame(zstd)) {
        size_t step = pd_zstd_next_step(zstd);
        pd_cursor next = *input;
        pd_skip(input, run_decoder(zstd, pd_take_bytes(&next, pd_min(step, next.left)), &out));
    }
    return out.pos;
}

size_t pd_zstd_decode(pd_context *cx, pd_zstd *zstd, pd_cursor *input, void *output,
                      size_t capacity) {
    ZSTD_outBuffer out = {output, capacity, 0};
    while (!out.pos && (input->left || zstd->holds_output) && !zstd->error && !cx->stopped) {
        if (zstd->wanted)
            out.pos = pd_zstd_decode_in_frame(zstd, input, output, capacity);
        else
            begin_frame(cx, zstd, input, &out);
    }
    return out.pos;
}

bool pd_zstd_between_frames(const pd_zstd *zstd) {
    return !zstd->wanted && !zstd->header_size;
}

bool pd_zstd_between_blocks(const pd_zstd *zstd) {
    return pd_zstd_between_frames(zstd) || zstd->wanted == BLOCK_HEADER;
}

void pd_zstd_reset(pd_context *cx, pd_zstd *zstd) {
    pd_release(cx, zstd->workspace);
    *zstd = (pd_zstd){0};
}
