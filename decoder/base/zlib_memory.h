#ifndef PD_BASE_ZLIB_MEMORY_H
#define PD_BASE_ZLIB_MEMORY_H

#define ZLIB_CONST
#include <zlib.h>

#include "base/allocate.h"

/* A stream, ready for inflateInit or deflateInit, that takes its memory from the budget. */
z_stream pd_zlib_stream(pd_context *cx);

#endif
