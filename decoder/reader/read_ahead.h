/* Finds the compressed records that lie ahead of the reader, so that they can be decompressed
 * before it needs them.
 *
 * What zstd has been given cannot be taken back. So the search passes only records that the reader
 * is sure to frame in the same way, and waits at any other until the reader has dealt with it. */
#ifndef PD_READER_READ_AHEAD_H
#define PD_READER_READ_AHEAD_H

#include "compressed/lookahead.h"
#include "reader/salvage.h"

/* All zeros at the start of a part. */
typedef struct pd_read_ahead {
    uint64_t offset; /* of the first record that it has not passed */
    pd_framer framer;
} pd_read_ahead;

/* The payload of the compressed record that starts `at` bytes into the window, or as much of it as
 * is there. */
static inline pd_bytes pd_zstd_payload_at(const pd_window *window, size_t at,
                                          const pd_frame *frame) {
    pd_cursor payload = pd_after(window->unread, at + frame->zstd_at);
    return pd_take_bytes(&payload, pd_min(frame->zstd_size, payload.left));
}

/* The reader stands at the compressed record `current`. This gives `ahead` that record's payload,
 * unless it has it already, and those that follow. It may move the window's bytes. */
void pd_read_ahead_go_on(pd_read_ahead *read_ahead, pd_scanner *scanner, const pd_frame *current,
                         pd_lookahead *ahead);

#endif
