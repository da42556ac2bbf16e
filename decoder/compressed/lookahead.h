/* Decompresses the payloads of a zstd frame on the host's second thread, before the reader has come
 * to them.
 *
 * Payloads go in through one queue, and chunks of output come back through another. A chunk lists
 * what each call of the decoder took and gave, so the reader sees the very same steps, and errors,
 * as if it had called the decoder itself. */
#ifndef PD_COMPRESSED_LOOKAHEAD_H
#define PD_COMPRESSED_LOOKAHEAD_H

#include "container/zstd_stream.h"

typedef struct pd_lookahead pd_lookahead;

/* Takes over the decoder of `zstd`, which is inside a frame. `sharers` streams may do so at once.
 * NULL if the host has no executor, or if there is too little memory. */
pd_lookahead *pd_lookahead_open(pd_context *cx, const pd_zstd *zstd, uint32_t sharers);

/* How many bytes of the recording it should get ahead of the reader. */
size_t pd_lookahead_reach(const pd_lookahead *ahead);

bool pd_lookahead_is_full(const pd_lookahead *ahead);

/* Copies the next payload. It must not be full. False if there is no memory. */
PD_MUST_USE bool pd_lookahead_add(pd_lookahead *ahead, pd_bytes payload);

/* Does what pd_zstd_decode_in_frame does, and updates `zstd` to match. `input` is what is left of
 * the oldest payload, and `output` has space for a block. */
size_t pd_lookahead_decode(pd_lookahead *ahead, pd_zstd *zstd, pd_cursor *input, void *output,
                           size_t capacity);

/* Waits for its tasks, and frees it. The decoder can be used again only if the reader has reached
 * the end of the frame. NULL is allowed. */
void pd_lookahead_close(pd_lookahead *ahead);

#endif
