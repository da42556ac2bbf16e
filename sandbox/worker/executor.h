/* The worker's second thread, which decompresses ahead of the first. */
#ifndef SANDBOX_WORKER_EXECUTOR_H
#define SANDBOX_WORKER_EXECUTOR_H

#include <perfdecode/host.h>

/* Starts the thread, which lasts as long as the process. From the return on, it makes no system
 * call but futex and those of its tasks. NULL if it cannot be started. Call it once. */
const pd_executor *executor_start(void);

#endif
