#include "writers/format/gzip.h"

#include "base/zlib_memory.h"

enum { GZIP_WINDOW = 16 + 15 };

struct gzip {
    pd_out plain;
    pd_out *out;
    z_stream zlib;
};

static void deflate_all(struct gzip *gzip, pd_bytes bytes, int flush) {
    if (gzip->out->cx->stopped) return;
    gzip->zlib.next_in = bytes.data;
    gzip->zlib.avail_in = (unsigned)bytes.size;
    do {
        uint8_t packed[PD_OR_TINY(4096, 16)];
        gzip->zlib.next_out = packed;
        gzip->zlib.avail_out = sizeof packed;
        (void)deflate(&gzip->zlib, flush);
        pd_out_bytes(gzip->out, pd_bytes_at(packed, sizeof packed - gzip->zlib.avail_out));
    } while (gzip->zlib.avail_out == 0);
}

/* A write that fails is reported by the output beneath. */
static bool take_plain(void *context, pd_bytes bytes) {
    deflate_all(context, bytes, Z_NO_FLUSH);
    return true;
}

pd_out *pd_gzip_open(pd_out *out) {
    struct gzip *gzip = pd_allocate(out->cx, 1, sizeof *gzip);
    if (!gzip) return NULL;
    pd_out_open(&gzip->plain, out->cx, (pd_output){gzip, .write = take_plain});
    gzip->out = out;
    gzip->zlib = pd_zlib_stream(out->cx);
    int result =
        deflateInit2(&gzip->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY);
    return result == Z_OK && pd_out_enlarge(&gzip->plain, PD_OUT_BLOCK) ? &gzip->plain : NULL;
}

void pd_gzip_close(pd_out *gzip) {
    pd_out_flush(gzip);
    deflate_all(gzip->sink.context, (pd_bytes){0}, Z_FINISH);
}
