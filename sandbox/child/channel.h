/* The worker's or the unpacker's end of the control channel. It exits when the supervisor is gone.
 */
#ifndef SANDBOX_CHILD_CHANNEL_H
#define SANDBOX_CHILD_CHANNEL_H

#include "sandbox/protocol/messages.h"
#include "sandbox/protocol/protocol.h"

/* False if this process was not started by a supervisor of the same build. */
PD_MUST_USE bool channel_receive_job(worker_job *job);

void channel_send(const worker_message *message);

/* Sends a request and waits for the reply. Returns the descriptor that came with it, or -1. */
PD_MUST_USE int channel_request(const worker_message *message, supervisor_reply *answer);

/* Returns its descriptor. */
int channel_request_next_input(worker_input *input);

#endif
