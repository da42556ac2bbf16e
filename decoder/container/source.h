/* Reads the bytes of a recording, through its gzip or zstd wrapper if it has one. Nothing here asks
 * for the input's length, so a file that shrinks or grows meanwhile needs no special care. */
#ifndef PD_CONTAINER_SOURCE_H
#define PD_CONTAINER_SOURCE_H

#include "container/wrapper.h"

/* These first bytes can be read again, even from a stream. */
enum { PD_SOURCE_START = PD_OR_TINY(64 << 10, 1024) };

/* It must not move once it is open. */
typedef struct pd_source {
    pd_raw_input raw;
    pd_wrapper wrapper;
    pd_unwrapper *unwrapper;
    pd_buffer start; /* kept only while the input cannot seek */
} pd_source;

/* False if the run has stopped. */
PD_MUST_USE bool pd_source_open(pd_source *source, pd_context *cx, const pd_input *input);

/* One read, which may be short. 0 at the end. */
size_t pd_source_read(pd_source *source, uint32_t part, uint64_t offset, void *buffer, size_t size);

/* Adds `size` bytes of part 0 to `buffer`, and returns false if there were fewer. The buffer grows
 * as bytes arrive, so a wrong size in the file costs no memory. */
PD_MUST_USE bool pd_source_load(pd_source *source, uint64_t offset, uint64_t size,
                                pd_buffer *buffer);

/* The same, for a caller that takes as many bytes as there are. */
static inline void pd_source_load_up_to(pd_source *source, uint64_t offset, uint64_t size,
                                        pd_buffer *buffer) {
    PD_IGNORE(pd_source_load(source, offset, size, buffer));
}

/* Whether the part has a byte at `offset`. It must be able to seek. */
PD_MUST_USE bool pd_source_has(pd_source *source, uint32_t part, uint64_t offset);

/* Reads a wrapper to its end, where its checksum is. */
void pd_source_check_wrapper(pd_source *source);

#endif
