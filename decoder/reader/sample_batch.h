/* A fast path that takes many samples from the read buffer in one loop. It is for the usual kind of
 * sample, which has an address, a thread and a time, and perhaps an id, a CPU, a period, a
 * callchain and RAW data. pd_next_in_part gives the same samples without it. */
#ifndef PD_READER_SAMPLE_BATCH_H
#define PD_READER_SAMPLE_BATCH_H

#include "reader/stream.h"
#include "reader/tally.h"

/* The members are those of a pd_record, and an absent field has the same value as there. */
typedef struct pd_batched_sample {
    uint64_t time, id, ip, period;
    int32_t pid, tid, cpu;
    uint16_t misc, size;
    const pd_event *event;
    pd_bytes callchain; /* in the host's byte order */
    pd_bytes raw;
} pd_batched_sample;

enum { PD_SAMPLE_BATCH = 128 };

typedef struct pd_sample_batch {
    size_t count;
    pd_batched_sample samples[PD_SAMPLE_BATCH];
} pd_sample_batch;

/* Decodes up to `most` samples that come next, as far as they are in memory and have exactly the
 * fields of `last`, the record before them. The stream does not move. */
void pd_peek_sample_batch(pd_stream *stream, const pd_record *last, size_t most,
                          pd_sample_batch *batch);

/* Moves the stream past the batch, and counts its samples. */
void pd_pass_sample_batch(pd_stream *stream, const pd_sample_batch *batch, pd_tally *totals);

#endif
