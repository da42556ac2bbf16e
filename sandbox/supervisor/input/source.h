/* The input as the supervisor sees it: the kind of descriptor and the names of a directory's files.
 * It never looks at their content. */
#ifndef SANDBOX_SUPERVISOR_INPUT_SOURCE_H
#define SANDBOX_SUPERVISOR_INPUT_SOURCE_H

#include <sys/stat.h>

#include "sandbox/protocol/protocol.h"
#include "sandbox/supervisor/input/pump.h"
#include "sandbox/supervisor/outcome.h"

typedef struct source {
    int fd; /* what the worker starts with: the file, a directory's `data` or the pump's pipe */
    int directory;     /* or -1 */
    uint64_t size;     /* of all parts; 0 if unknown */
    uint64_t start;    /* of a file */
    uint64_t repeated; /* of `size`, the bytes of parts that are links to other parts */
    pump pump;         /* for a stream */
} source;

/* Fills in what the job says of the input. Close the source even if this fails. */
PD_MUST_USE bool source_open(source *s, worker_job *job, int input, outcome *o);

/* `data.NUMBER`, or -1. */
PD_MUST_USE int source_open_part(const source *s, uint32_t number);

/* How many bytes really came from the sender so far, by the supervisor's own count. */
uint64_t source_arrived(const source *s);

void source_close(source *s);

#endif
