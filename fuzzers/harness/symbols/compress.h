/* The forms in which symbol files and their sections are compressed. */
#ifndef FUZZERS_HARNESS_SYMBOLS_COMPRESS_H
#define FUZZERS_HARNESS_SYMBOLS_COMPRESS_H

#include <lzma.h>

#include "harness/symbols/case.h"

typedef enum fuzz_compression { FUZZ_ZLIB, FUZZ_GZIP, FUZZ_ZSTD, FUZZ_XZ } fuzz_compression;

/* Appends one xz stream, which is never damaged. */
void fuzz_put_xz(tw_choices *choices, tw_buffer *out, pd_bytes plain, lzma_check check);

tw_buffer *fuzz_compress(fuzz_case *c, const tw_buffer *plain, fuzz_compression method);

/* Now and then gives the file compressed as a whole, and otherwise as it is. */
tw_buffer *fuzz_maybe_compress(fuzz_case *c, tw_buffer *file);

#endif
