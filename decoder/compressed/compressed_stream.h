/* The one zstd stream that all compressed records of a part share. Both its blocks and the records
 * inside it cross from one compressed record to the next at any byte. */
#ifndef PD_COMPRESSED_COMPRESSED_STREAM_H
#define PD_COMPRESSED_COMPRESSED_STREAM_H

#include "compressed/lookahead.h"
#include "framing/frame.h"

/* A compressed record is full at 65,512 to 65,527 bytes of payload, by perf's version. */
enum { PD_FULL_PAYLOAD = 65472 };

/* To start one, zero it and set `cx` and `unread.big_endian`. */
typedef struct pd_compressed_stream {
    pd_context *cx;
    bool is_nested; /* in a wrapper or an archive, so its payloads earn no allowance */
    pd_zstd zstd;
    pd_lookahead *ahead; /* or NULL */
    bool has_looked_ahead;
    pd_cursor payload; /* what is left of the current compressed record */
    pd_cursor unread;  /* decompressed bytes that have not been taken yet */
    uint8_t *buffer;
    size_t capacity;
    pd_place place; /* of the current compressed record */
    bool fed;
    bool was_full;  /* the latest compressed record had no space for more */
    bool stalled;   /* a record with space to spare ended inside a block that is still not whole */
    bool is_broken; /* nothing can be decoded until a new zstd frame starts */
} pd_compressed_stream;

/* Starts to decompress ahead, if that can be done. While this gives a queue, each payload must be
 * added to it before it is fed. `sharers` is as for pd_lookahead_open. */
pd_lookahead *pd_compressed_look_ahead(pd_compressed_stream *stream, uint32_t sharers);

/* `payload` must stay until pd_compressed_next has returned false. */
void pd_compressed_feed(pd_compressed_stream *stream, pd_bytes payload, pd_place place);

/* Decompresses until `unread` starts with a whole record. False once the payload is used up. */
PD_MUST_USE bool pd_compressed_next(pd_compressed_stream *stream, pd_frame *frame);

/* Tells the stream that compressed records may have been lost at `place`. Otherwise zstd would go
 * on with the wrong history, and so invent records. */
void pd_compressed_interrupt(pd_compressed_stream *stream, pd_place place);

/* Reports a stream that ends inside a block or a record. */
void pd_compressed_check_end(pd_compressed_stream *stream);

void pd_compressed_release(pd_compressed_stream *stream);

#endif
