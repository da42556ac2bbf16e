/* An output that compresses into another. */
#ifndef PD_WRITERS_FORMAT_GZIP_H
#define PD_WRITERS_FORMAT_GZIP_H

#include "writers/format/out.h"

/* NULL if there is no memory. */
PD_MUST_USE pd_out *pd_gzip_open(pd_out *out);

/* Once the run has stopped, the stream gets no end, so that no reader takes it for whole. */
void pd_gzip_close(pd_out *gzip);

#endif
