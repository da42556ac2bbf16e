/* Learns whether workers can start, at first and after one could not, by having one check an empty
 * file. */
#ifndef SERVICE_TRIAL_H
#define SERVICE_TRIAL_H

#include "service/pool.h"

/* Start from zeros and `pool`. */
typedef struct worker_trial {
    worker_pool *pool;
    bool is_running;
    bool has_ended_once;
    uint64_t deadline; /* of the trial that runs, or else of the pause before the next */
    decode running;
    watch answer;
} worker_trial;

/* Starts or gives up a trial, if it is time to. It never waits. */
void trial_advance(worker_trial *trial);

void trial_close(worker_trial *trial);

#endif
