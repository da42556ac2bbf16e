/* Reads the caller's input. It reports failed reads, and has a stream spooled when seeking is
 * needed. */
#ifndef PD_CONTAINER_RAW_INPUT_H
#define PD_CONTAINER_RAW_INPUT_H

#include "base/vector.h"

typedef struct pd_raw_input {
    pd_context *cx;
    pd_input input;
    /* What has been read from a stream so far. It is kept until we know whether the stream must be
     * spooled. */
    pd_buffer head;
    bool streaming;
} pd_raw_input;

pd_place pd_place_in(const pd_input *input, uint32_t part, uint64_t offset);

/* Serves a read from bytes that were kept from an earlier one. */
size_t pd_read_kept(const pd_buffer *kept, uint64_t offset, void *buffer, size_t size);

/* One read, which may be short. 0 at the end, and after a failure, which it reports. */
size_t pd_raw_read(pd_raw_input *raw, uint32_t part, uint64_t offset, void *buffer, size_t size);

/* If the input cannot seek, asks the host to spool it. On failure it reports that and returns
 * false. */
PD_MUST_USE bool pd_raw_require_seeking(pd_raw_input *raw);

#endif
