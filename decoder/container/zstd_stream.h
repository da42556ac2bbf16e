/* One zstd stream of any number of frames, decoded in memory from the budget. */
#ifndef PD_CONTAINER_ZSTD_STREAM_H
#define PD_CONTAINER_ZSTD_STREAM_H

#include "base/allocate.h"
#include "common/cursor.h"

#define PD_ZSTD_MAGIC "\x28\xb5\x2f\xfd"

enum { PD_ZSTD_BLOCK = 128 << 10 }; /* the most that one block expands to */

/* All zeros is a stream at its start. */
typedef struct pd_zstd {
    struct ZSTD_DCtx_s *decoder;
    void *workspace;
    size_t workspace_size;
    uint8_t header[18]; /* of the next frame: it says how large the workspace must be */
    size_t header_size;
    size_t wanted;     /* bytes that the decoder asks for; 0 between frames */
    bool holds_output; /* the last call filled its buffer */
    const char *error; /* once set, the stream gives no more */
} pd_zstd;

/* Takes from `input` and returns how many bytes it gave: 0 when it needs more input, after an
 * error, or when the run has stopped. */
size_t pd_zstd_decode(pd_context *cx, pd_zstd *zstd, pd_cursor *input, void *output,
                      size_t capacity);

static inline bool pd_zstd_is_in_frame(const pd_zstd *zstd) {
    return zstd->wanted && !zstd->error;
}

/* Like pd_zstd_decode, but it stops at the end of the frame. So it needs no memory, and reports
 * nothing. */
size_t pd_zstd_decode_in_frame(pd_zstd *zstd, pd_cursor *input, void *output, size_t capacity);

/* The most input that one call of libzstd will be given next. */
size_t pd_zstd_next_step(const pd_zstd *zstd);

/* The first tells whether the input so far ends with a whole frame. The second also accepts a whole
 * block. */
bool pd_zstd_between_frames(const pd_zstd *zstd);
bool pd_zstd_between_blocks(const pd_zstd *zstd);

/* Frees its memory and puts it back at its start. */
void pd_zstd_reset(pd_context *cx, pd_zstd *zstd);

#endif
