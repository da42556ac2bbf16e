/* Counts a worker's messages, so that a worker that has been taken over cannot keep the supervisor
 * opening files or answering for nothing. A sound worker stays far below each limit. */
#ifndef SANDBOX_SUPERVISOR_PROCESS_QUOTA_H
#define SANDBOX_SUPERVISOR_PROCESS_QUOTA_H

#include "sandbox/protocol/messages.h"

/* Start one with zeros. */
typedef struct quota {
    uint64_t requests, stream_messages;
    uint64_t bytes_carried; /* by the requests, to the spool or the output */
} quota;

/* False once the worker has sent more than reading `input_size` bytes can explain. */
PD_MUST_USE bool quota_admits(quota *q, const worker_message *message, uint64_t input_size);

#endif
