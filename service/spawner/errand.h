/* A confined process that does one thing to each file that it is sent. */
#ifndef SERVICE_SPAWNER_ERRAND_H
#define SERVICE_SPAWNER_ERRAND_H

#include <sys/types.h>

#include "sandbox/os/filter.h"

typedef struct errand {
    pid_t pid;
    int channel; /* or -1 */
} errand;

/* The process may make the one system call `call`, and answer on its channel. It holds no other
 * descriptor. `channel` is -1 on failure. */
errand errand_start(const char *name, int call, void (*handle)(int file, int channel));

/* Sends a copy of the descriptor. It never waits, and fails if the process is far behind. */
PD_MUST_USE bool errand_send(errand running, int file);

/* Waits until the process has dealt with what it was sent. */
void errand_stop(errand running);

#endif
