/* The confined half of the perfdecode executable: the only code that parses a recording. */
#ifndef SANDBOX_WORKER_WORKER_H
#define SANDBOX_WORKER_WORKER_H

/* For main to call, before anything else, when argv[0] is SANDBOX_WORKER_NAME. */
_Noreturn void worker_main(void);

#endif
