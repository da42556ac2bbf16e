/* Learns whether workers can start, by running `check` on an empty file. It does so when the
 * service starts, and again and again after a worker could not. */
#ifndef SERVICE_DECODING_READINESS_H
#define SERVICE_DECODING_READINESS_H

#include "service/decoding/pool.h"

/* Start from zeros and `pool`. */
typedef struct readiness_check {
    worker_pool *pool;
    bool is_running;
    bool has_ended_once;
    uint64_t deadline; /* of the check that runs, or else of the pause before the next */
    decode running;
    watch answer;
} readiness_check;

/* Starts or gives up a check, if it is time to. It never waits. */
void readiness_advance(readiness_check *check);

void readiness_close(readiness_check *check);

#endif
