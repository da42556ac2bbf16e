/* The input as the supervisor sees it: the kind of descriptor and the names of a directory's files.
 * It never looks at their content. */
#ifndef SANDBOX_SUPERVISOR_INPUT_SOURCE_H
#define SANDBOX_SUPERVISOR_INPUT_SOURCE_H

#include <poll.h>

#include "sandbox/supervisor/outcome.h"

typedef struct source {
    int fd; /* what the worker starts with: the file, a directory's `data` or the pump's pipe */
    int directory;     /* or -1 */
    uint64_t size;     /* of all parts; 0 if unknown */
    uint64_t start;    /* of a file */
    uint64_t repeated; /* of `size`, the bytes of parts that are links to other parts */

    /* A stream is pumped to the worker through a pipe of our own. Limits grow with the input, so
     * the supervisor must count its bytes and cannot take the worker's word for them. */
    int stream;      /* or -1 */
    int pipe;        /* the end that is written; -1 once the stream has ended */
    int error;       /* that ended the stream, or 0 */
    uint64_t pumped; /* bytes read from the stream */
    pd_bytes unsent;
} source;

/* Takes over `input`, and fills in what kind it is. */
PD_MUST_USE bool source_open(source *s, worker_input *described, int input, outcome *o);

/* `data.NUMBER`, or -1. */
PD_MUST_USE int source_open_part(const source *s, uint32_t number);

/* How many bytes really came from the sender so far, by the supervisor's own count. */
uint64_t source_arrived(const source *s);

/* Call source_pump whenever this is ready. Its descriptor is -1 if there is nothing to pump. */
struct pollfd source_awaited(const source *s);
void source_pump(source *s);

#endif
