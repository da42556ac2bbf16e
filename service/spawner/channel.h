/* How the HTTP process asks the spawner for files and decodes. No call waits: where one would have
 * to, it fails with EAGAIN. */
#ifndef SERVICE_SPAWNER_CHANNEL_H
#define SERVICE_SPAWNER_CHANNEL_H

#include "common/compiler.h"
#include "job/request.h"
#include "sandbox/supervisor/result.h"

/* A message is a job request with these three descriptors, or else a request for a file. */
enum { FD_INPUT, FD_OUTPUT, FD_CONTROL, JOB_FDS };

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
