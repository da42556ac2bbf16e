/* A temporary file: for an unpacker, or for the copy of an input that cannot seek. The supervisor
 * writes that copy without parsing it. */
#ifndef SANDBOX_SUPERVISOR_INPUT_SPOOL_H
#define SANDBOX_SUPERVISOR_INPUT_SPOOL_H

#include "sandbox/supervisor/outcome.h"

typedef struct spool {
    int fd;
    int error; /* why there is no `fd` */
    bool in_memory;
    uint64_t size;
} spool;

/* Makes the file while the supervisor still may. Most streams never need it, so a failure is only
 * reported by spool_append. */
void spool_open(spool *s, const sandbox_request *request);

uint64_t spool_limit(const spool *s, const job_settings *settings);

/* Ends the run because `error` kept the spool from being made or written. `what` says what the
 * spool was for. It always returns false. */
bool spool_fail(outcome *o, int error, const char *what);

/* Failures go to the outcome. */
PD_MUST_USE bool spool_append(spool *s, pd_bytes bytes, const job_settings *settings, outcome *o);

#endif
