/* Decompresses a gzip or zstd wrapper around a whole recording. Seeking backwards means starting
 * again, so callers read in rising order wherever they can. */
#ifndef PD_CONTAINER_WRAPPER_H
#define PD_CONTAINER_WRAPPER_H

#include <perfdecode/recording.h>

#include "container/raw_input.h"

typedef struct pd_unwrapper pd_unwrapper;

pd_wrapper pd_wrapper_of(pd_bytes start);

/* NULL if there is no memory. */
PD_MUST_USE pd_unwrapper *pd_unwrapper_open(pd_raw_input *raw, pd_wrapper kind);

/* As pd_raw_read, within the wrapper's content. Damage to the wrapper ends the content. */
size_t pd_unwrapper_read(pd_unwrapper *unwrapper, uint64_t offset, void *buffer, size_t size);

#endif
