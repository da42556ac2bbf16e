/* Passes a stream on to the worker through a pipe of the supervisor's own. Limits grow with the
 * input, so the supervisor must count its bytes and cannot take the worker's word for them. */
#ifndef SANDBOX_SUPERVISOR_INPUT_PUMP_H
#define SANDBOX_SUPERVISOR_INPUT_PUMP_H

#include <poll.h>

#include "common/bytes.h"

typedef struct pump {
    int stream;     /* the caller's to close */
    int pipe;       /* the end that is written; -1 once the stream has ended */
    int error;      /* that ended the stream, or 0 */
    uint64_t count; /* of bytes read from the stream */
    pd_bytes unsent;
    uint8_t buffer[128 << 10];
} pump;

/* Returns the end of the pipe that gives the stream's bytes, or -1. */
PD_MUST_USE int pump_open(pump *p, int stream);
void pump_close(pump *p);

/* Call pump_step whenever this is ready. Its descriptor is -1 after the end. */
struct pollfd pump_awaited(const pump *p);
void pump_step(pump *p);

#endif
