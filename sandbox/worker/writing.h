/* Passes the library's output to the supervisor: through shared memory, if the supervisor gave any,
 * and else through the output socket. */
#ifndef SANDBOX_WORKER_WRITING_H
#define SANDBOX_WORKER_WRITING_H

#include "common/byte_writer.h"

typedef struct writing {
    uint8_t *ring; /* or NULL */
    size_t slot;
    pd_byte_writer pending; /* over that slot */
} writing;

/* Call it before the worker is confined. `ring` is a descriptor, or -1. */
writing writing_open(int ring);

/* For pd_output.write. */
bool writing_write(void *context, pd_bytes bytes);

/* Returns once the supervisor has taken everything. */
void writing_finish(writing *w);

#endif
