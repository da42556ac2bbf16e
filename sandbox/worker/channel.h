/* The worker's end of the control channel. It exits when the supervisor is gone. */
#ifndef SANDBOX_WORKER_CHANNEL_H
#define SANDBOX_WORKER_CHANNEL_H

#include "sandbox/messages.h"
#include "sandbox/protocol.h"

/* False if this process was not started by a supervisor of the same build. */
bool channel_take_order(sandbox_order *order);

void channel_tell(const worker_message *message);

/* Returns the descriptor that was lent, or -1. */
int channel_ask(const worker_message *message, sandbox_answer *answer);

#endif
