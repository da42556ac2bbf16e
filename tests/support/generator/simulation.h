/* Plays out the life of a small machine, in time order and with plain arrays, and records it the
 * way perf does: through a ring buffer for each CPU. So it knows what `script` must print. */
#ifndef TESTS_SUPPORT_SIMULATION_H
#define TESTS_SUPPORT_SIMULATION_H

#include "support/host/memory_host.h"

typedef struct test_simulation {
    tw_image image;
    tw_buffer script;
    uint64_t samples;
} test_simulation;

/* With `bursts`, some steps add thousands of samples. */
test_simulation test_simulate(tw_choices *choices, size_t steps, bool bursts);
void test_simulation_free(test_simulation *simulation);

/* Runs `script` on the simulation. NULL if all is as told, else what is wrong. With little memory
 * the run may stop at the limit, but the order must hold. */
const char *test_check_simulation(const test_simulation *simulation, uint64_t max_memory);

#endif
