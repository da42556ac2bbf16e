/* The records of one part, in order, with the compressed ones unpacked and damage stepped over. */
#ifndef PD_READER_STREAM_H
#define PD_READER_STREAM_H

#include "compressed/compressed_stream.h"
#include "reader/read_ahead.h"

typedef struct pd_stream {
    pd_metadata *meta;
    pd_scanner scanner;
    uint32_t part; /* as pd_record has it */

    pd_compressed_stream compressed;
    bool unpacking; /* the window is at `outer`, whose payload is being decompressed */
    pd_frame outer;
    pd_read_ahead read_ahead;

    pd_buffer held;   /* the current record, if it does not lie in the window */
    pd_buffer slices; /* simpleperf's SPLIT records so far */
    bool unfinished;  /* the recorder never closed the file */
    bool cut, ended;
    uint64_t start, end; /* of the records. The end is known once the stream has ended */
    uint64_t lost_bytes; /* between those two: skipped, malformed or cut off */
} pd_stream;

/* The records of `part` from `start` up to `end`, which may be PD_OPEN_END. */
void pd_stream_open(pd_stream *stream, pd_metadata *meta, pd_source *source, uint32_t part,
                    uint64_t start, uint64_t end);

/* False at the end, where it frees its buffers, and when the run has stopped. */
PD_MUST_USE bool pd_stream_next(pd_stream *stream, pd_record *record);

#endif
