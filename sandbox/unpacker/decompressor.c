#include "sandbox/unpacker/decompressor.h"

#include <zstd_errors.h>

enum { GZIP_ONLY = 16 + MAX_WBITS };

/* A step lowers the two counts by what it took and gave. */
typedef struct buffers {
    const uint8_t *in;
    uint8_t *out;
    size_t in_left, out_left;
} buffers;

static void run_out_of_memory(decompressor *d) {
    d->lacks_memory = true;
    d->error = "out of memory";
}

static bool start_gzip(decompressor *d) {
    return (d->gzip.state ? inflateReset(&d->gzip) : inflateInit2(&d->gzip, GZIP_ONLY)) == Z_OK;
}

static void step_gzip(decompressor *d, buffers *b) {
    z_stream *z = &d->gzip;
    z->next_in = (Bytef *)b->in, z->avail_in = (uInt)b->in_left;
    z->next_out = b->out, z->avail_out = (uInt)b->out_left;
    int result = inflate(z, Z_NO_FLUSH);
    b->in_left = z->avail_in, b->out_left = z->avail_out;
    if (result == Z_STREAM_END)
        d->is_in_stream = false;
    else if (result == Z_MEM_ERROR)
        run_out_of_memory(d);
    else if (result != Z_OK && result != Z_BUF_ERROR)
        d->error = z->msg ? z->msg : "bad gzip data";
}

static bool start_bzip2(decompressor *d) {
    (void)BZ2_bzDecompressEnd(&d->bzip2);
    return BZ2_bzDecompressInit(&d->bzip2, 0, 0) == BZ_OK;
}

static void step_bzip2(decompressor *d, buffers *b) {
    bz_stream *z = &d->bzip2;
    z->next_in = (char *)b->in, z->avail_in = (unsigned)b->in_left;
    z->next_out = (char *)b->out, z->avail_out = (unsigned)b->out_left;
    int result = BZ2_bzDecompress(z);
    b->in_left = z->avail_in, b->out_left = z->avail_out;
    if (result == BZ_STREAM_END)
        d->is_in_stream = false;
    else if (result == BZ_MEM_ERROR)
        run_out_of_memory(d);
    else if (result != BZ_OK)
        d->error = "bad bzip2 data";
}

/* The limit on the unpacker's address space holds the dictionary. */
static bool start_xz(decompressor *d) {
    return lzma_stream_decoder(&d->xz, UINT64_MAX, 0) == LZMA_OK;
}

static void step_xz(decompressor *d, buffers *b) {
    lzma_stream *z = &d->xz;
    z->next_in = b->in, z->avail_in = b->in_left;
    z->next_out = b->out, z->avail_out = b->out_left;
    lzma_ret result = lzma_code(z, LZMA_RUN);
    b->in_left = z->avail_in, b->out_left = z->avail_out;
    if (result == LZMA_STREAM_END)
        d->is_in_stream = false;
    else if (result == LZMA_MEM_ERROR)
        run_out_of_memory(d);
    else if (result != LZMA_OK && result != LZMA_BUF_ERROR)
        d->error = "bad xz data";
}

static bool start_zstd(decompressor *d) {
    enum { LONG_31 = 31 }; /* as `zstd --long=31` needs; the address space is the limit here too */
    d->zstd_wanted = 1;
    if (d->zstd) return true;
    d->zstd = ZSTD_createDStream();
    if (d->zstd) (void)ZSTD_DCtx_setParameter(d->zstd, ZSTD_d_windowLogMax, LONG_31);
    return d->zstd != NULL;
}

/* A call that fails gives none of its output, so each gets no more than the block that it wants. */
static void step_zstd(decompressor *d, buffers *b) {
    ZSTD_inBuffer in = {b->in, pd_clamp(d->zstd_wanted, b->in_left), 0};
    ZSTD_outBuffer out = {b->out, b->out_left, 0};
    size_t result = d->zstd_wanted = ZSTD_decompressStream(d->zstd, &out, &in);
    b->in_left -= in.pos, b->out_left -= out.pos;
    if (result == 0)
        d->is_in_stream = false;
    else if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        run_out_of_memory(d);
    else if (ZSTD_isError(result))
        d->error = ZSTD_getErrorName(result);
}

static const struct {
    const char *suffix;
    bool (*start)(decompressor *d);
    void (*step)(decompressor *d, buffers *b);
} codecs[] = {[PD_CODEC_GZIP] = {"gz", start_gzip, step_gzip},
              [PD_CODEC_BZIP2] = {"bz2", start_bzip2, step_bzip2},
              [PD_CODEC_XZ] = {"xz", start_xz, step_xz},
              [PD_CODEC_ZSTD] = {"zst", start_zstd, step_zstd}};

void decompressor_step(decompressor *d, pd_cursor *input, pd_byte_writer *output) {
    if (!d->is_in_stream && !codecs[d->codec].start(d)) {
        run_out_of_memory(d);
        return;
    }
    d->is_in_stream = true;
    buffers b = {input->at, output->buffer + output->used, input->left, pd_space_left(output)};
    codecs[d->codec].step(d, &b);
    pd_skip(input, input->left - b.in_left);
    output->used = output->capacity - b.out_left;
}

void decompressor_close(decompressor *d) {
    (void)inflateEnd(&d->gzip);
    (void)BZ2_bzDecompressEnd(&d->bzip2);
    lzma_end(&d->xz);
    (void)ZSTD_freeDStream(d->zstd);
}

const char *decompressor_suffix(const decompressor *d) {
    return codecs[d->codec].suffix;
}
