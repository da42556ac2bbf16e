/* The process that does what the HTTP process may not: it makes spool files, and for each upload
 * forks a child that runs the supervisor. It sees no byte of an upload, and ends when its channel
 * is closed. */
#ifndef SERVICE_SPAWNER_H
#define SERVICE_SPAWNER_H

#include "common/compiler.h"
#include "job/request.h"
#include "sandbox/supervisor/supervisor.h"
#include "service/config.h"

typedef struct spawner_resources {
    const service_config *config;
    int program;
    int spool_directory; /* or -1, for files in memory */
    sandbox_symbols symbols;
} spawner_resources;

/* The spawner's main loop. Call it in a process of its own. */
_Noreturn void spawner_serve(int channel, spawner_resources *resources);

/* The rest is for the HTTP process. No call waits: where one would have to, it fails with
 * EAGAIN. */

PD_MUST_USE bool spawner_order_file(int channel);

/* Takes the answer to the oldest order. `*fd` is -1 if no file could be made. */
PD_MUST_USE bool spawner_receive_file(int channel, int *fd);

enum { DECODE_BLOCK = 256 * 1024 };

typedef struct decode_result {
    sandbox_result run;
    char problems[512]; /* their codes, as a header lists them */
} decode_result;

/* A decode in progress. Its output comes through a pipe, which ends when the decode has. */
typedef struct decode {
    int output;
    int control;
} decode;

PD_MUST_USE bool decode_start(int channel, const job_request *job, int input, decode *started);

/* The output still has to be read to its end. */
void decode_cancel(const decode *running);

/* Closes both descriptors. A decode that has given no result by now has failed. */
decode_result decode_finish(const decode *ended);

/* The result of a decode that never ran, or never answered. */
decode_result decode_failure(sandbox_ending ending, const char *message);

#endif
