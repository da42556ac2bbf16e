/* The keeper is the process that makes the private folder, starts perf, and does away with both.
 *
 * It cleans up as soon as its channel closes, which the kernel sees to however perfdecode ends. It
 * has a session of its own and blocks all signals, so that what ends perfdecode does not end it
 * too. It reads nothing that a worker or perf has written. */
#ifndef SANDBOX_PERF_KEEPER_H
#define SANDBOX_PERF_KEEPER_H

#include <sys/types.h>

#include "sandbox/perf/policy.h"

typedef struct keeper {
    pid_t pid;
    int channel; /* readable when perf has ended */
    int folder;
} keeper;

/* How perf ended. */
typedef struct keeper_report {
    int wait_status;
    char failed_step[32]; /* if perf never started: as perf_execute_confined returns it */
    int error;
} keeper_report;

/* Each function that can fail sets errno when it does. */

/* Returns once the folder exists. perf will write to `output` and `errors`. */
PD_MUST_USE bool keeper_start(keeper *k, const perf_launch *launch, int output, int errors);

/* Once the folder is filled. */
PD_MUST_USE bool keeper_launch_perf(const keeper *k, uint64_t folder_size);

PD_MUST_USE bool keeper_read_report(const keeper *k, keeper_report *report);

/* Returns when perf and the folder are gone. It is safe in a signal handler. */
void keeper_dismiss(keeper *k);

#endif
