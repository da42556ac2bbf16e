/* Runs the unpacker of one archive. The supervisor can start no process once it has read from the
 * worker, so an unpacker starts for whatever may be an archive, and waits until it is needed. */
#ifndef SANDBOX_SUPERVISOR_INPUT_UNPACKING_H
#define SANDBOX_SUPERVISOR_INPUT_UNPACKING_H

#include "sandbox/supervisor/input/spool.h"
#include "sandbox/supervisor/process/child.h"

typedef struct unpacking {
    child child;
    int archive;
    uint64_t start; /* of the archive, in that file */
    uint64_t expansion_ratio;
    spool spool;
    bool is_open, has_begun, is_done;
    uint64_t bytes_read;
} unpacking;

/* Whether the file is worth an unpacker, by the bytes at `start`. They are only compared. */
bool unpacking_may_be_needed(int fd, uint64_t start);

/* Ends the run if no process can be started. The archive may still be empty. `name` is as in
 * unpack_request. */
void unpacking_open(unpacking *u, const sandbox_request *request, int archive, uint64_t start,
                    const char *name, outcome *o);

/* Call it until `is_done`: first at once, and then whenever the child's channel can be read. A
 * failure ends the run. */
void unpacking_step(unpacking *u);

#endif
