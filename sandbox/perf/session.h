/* One run of the user's perf, confined, on files that a worker has prepared.
 *
 * The caller opens the session, and starts a supervisor in another process, whose output it passes
 * to perf_session_store. If the worker's result is whole, it then calls perf_session_run. A process
 * can do this only once, because it confines itself for good. It must ignore SIGPIPE and SIGXFSZ.
 */
#ifndef SANDBOX_PERF_SESSION_H
#define SANDBOX_PERF_SESSION_H

#include "sandbox/supervisor/request.h"
#include "sandbox/supervisor/result.h"

/* A function that returns false has noted why, for perf_session_close. */

/* `request` gives the limits, the output and who gets the problems, and must last. `arguments` run
 * from perf's name to NULL. */
PD_MUST_USE bool perf_session_open(const sandbox_request *request, char *const *arguments);

/* For the supervisor's process, which must not be able to start perf or keep it alive. */
void perf_session_forget(void);

PD_MUST_USE bool perf_session_store(int worker_output);

/* `input_size` is what the limit on output grows with. True if perf refused its arguments. */
PD_MUST_USE bool perf_session_run(uint64_t input_size);

/* Returns when perf and its files are gone. It is safe in a signal handler. */
void perf_session_abandon(void);

/* Does the same, and reports the problem if there was one. */
sandbox_result perf_session_close(void);

#endif
