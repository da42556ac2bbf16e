/* Starts and stops the processes of the worker and the unpackers. */
#ifndef SANDBOX_SUPERVISOR_PROCESS_LAUNCH_H
#define SANDBOX_SUPERVISOR_PROCESS_LAUNCH_H

#include <sys/types.h>

#include "common/compiler.h"
#include "sandbox/protocol/protocol.h"

/* The supervisor's ends; a descriptor is -1 once closed. */
typedef struct worker_process {
    pid_t pid;
    int output, control;
} worker_process;

/* Executes `program` anew, with its job waiting for it. False and errno on failure. */
PD_MUST_USE bool launch_worker(worker_process *worker, int program, int input, worker_job *job);

/* The same for an unpacker, which writes into `spool`. Its `output` stays -1. */
PD_MUST_USE bool launch_unpacker(worker_process *unpacker, int program, int input, int spool,
                                 worker_job *job);

/* Kills the worker if it still runs, and returns its wait status. */
int launch_reap(worker_process *worker);

#endif
