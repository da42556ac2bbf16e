/* Talks to a confined child, the worker or an unpacker, and explains how it ended. */
#ifndef SANDBOX_SUPERVISOR_PROCESS_CHILD_H
#define SANDBOX_SUPERVISOR_PROCESS_CHILD_H

#include "sandbox/supervisor/outcome.h"
#include "sandbox/supervisor/process/launch.h"

#define CHILD_BUG "This is a bug in perfdecode, and the sandbox contained it"

typedef struct child {
    const char *role; /* "worker" or "unpacker" */
    outcome *outcome;
    worker_process process;
    bool is_ready; /* it has said that it is confined */
    uint8_t packet[MESSAGE_MAX_SIZE + 1];
} child;

/* Returns false if there is no message for the caller. This handles READY and SETUP_FAILED, bad
 * messages, and the end of the channel, which it then closes. */
PD_MUST_USE bool child_receive(child *c, worker_message *message);

/* `fd` is -1 to refuse. */
void child_answer(child *c, int fd, supervisor_reply content);
void child_send(child *c, int fd, void *content, size_t size);

void child_broke_protocol(child *c, const char *how);

/* Kills it if it still runs. Returns its exit code; or -1, after noting in the outcome why it has
 * none. */
int child_reap(child *c);

#endif
