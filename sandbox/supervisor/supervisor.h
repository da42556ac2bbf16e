/* Runs one command on its inputs in a fresh, confined worker, and trusts nothing that the worker
 * sends.
 *
 * The caller must be single-threaded, since the supervisor forks, and must ignore SIGPIPE and
 * SIGXFSZ. The worker is killed if the caller dies. The caller's descriptors stay open.
 *
 * A process can do this only once, because it confines itself for good: see process/rights.h. So
 * the memory and the descriptors of a run are left for its exit to free. */
#ifndef SANDBOX_SUPERVISOR_SUPERVISOR_H
#define SANDBOX_SUPERVISOR_SUPERVISOR_H

#include "sandbox/supervisor/request.h"
#include "sandbox/supervisor/result.h"

/* Returns when the worker is gone. */
sandbox_result sandbox_run(const sandbox_request *request);

#endif
