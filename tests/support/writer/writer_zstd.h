/* One zstd stream that is flushed and never ended, as perf writes it. */
#ifndef TESTS_SUPPORT_WRITER_ZSTD_H
#define TESTS_SUPPORT_WRITER_ZSTD_H

#include "support/writer/writer_buffer.h"

/* Start one as `tw_zstd zstd = {.level = level}`. Level 0 stores the bytes. */
typedef struct tw_zstd {
    int level;
    bool in_frame;
    struct ZSTD_CCtx_s *compressor;
} tw_zstd;

/* Appends whole blocks that hold all of `plain`, after a frame header if one is due. */
void tw_zstd_flush(tw_zstd *zstd, tw_buffer *out, pd_bytes plain);

void tw_zstd_end_frame(tw_zstd *zstd, tw_buffer *out);
void tw_zstd_release(tw_zstd *zstd);

#endif
