/* Everything that the worker gives up, before it reads the first byte of its input. */
#ifndef SANDBOX_WORKER_CONFINE_H
#define SANDBOX_WORKER_CONFINE_H

#include "sandbox/protocol/messages.h"
#include "sandbox/protocol/protocol.h"

/* On failure, `step` and errno say what went wrong, and the worker must not go on. */
PD_MUST_USE bool confine(const worker_job *job, setup_step *step);

#endif
