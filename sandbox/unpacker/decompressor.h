/* One interface to zlib, libbz2, liblzma and libzstd. libarchive has filters for them too, but it
 * stacks those by itself and does not tell what they give, so that could not be charged. */
#ifndef SANDBOX_UNPACKER_DECOMPRESSOR_H
#define SANDBOX_UNPACKER_DECOMPRESSOR_H

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "common/byte_writer.h"
#include "common/cursor.h"
#include "common/file_kinds.h"

/* To start one, zero it and set `codec`. It must not move after its first step. */
typedef struct decompressor {
    pd_codec codec;
    bool is_in_stream; /* a file may be several streams, one after another */
    const char *error; /* once set, there is no further step */
    bool lacks_memory; /* is the error */
    z_stream gzip;
    bz_stream bzip2;
    lzma_stream xz;
    ZSTD_DStream *zstd;
    size_t zstd_wanted;
} decompressor;

/* Takes some of `input`, and adds to `output`, which must have space. Between streams, it starts
 * the next. Neither may hold more than UINT_MAX bytes. */
void decompressor_step(decompressor *d, pd_cursor *input, pd_byte_writer *output);

void decompressor_close(decompressor *d);

/* Such as "gz". */
const char *decompressor_suffix(const decompressor *d);

#endif
