/* Starts the supervisor's children, talks to them, and explains how they ended. */
#ifndef SANDBOX_SUPERVISOR_PROCESS_CHILD_H
#define SANDBOX_SUPERVISOR_PROCESS_CHILD_H

#include "sandbox/supervisor/outcome.h"
#include "sandbox/supervisor/process/rights.h"

#define CHILD_BUG "This is a bug in perfdecode, and the sandbox contained it"

/* It must stay in place once it has been started. */
typedef struct child {
    const char *role; /* for messages, such as "worker" */
    outcome *outcome;
    pid_t pid;     /* above 0 from its start until it is reaped */
    int control;   /* our end of its channel; -1 once closed */
    bool is_ready; /* it has said that it is confined */
    /* If another process has started it, and it has no `pid`: asks that one for child_end. */
    int (*end_elsewhere)(void);
} child;

typedef struct child_files {
    int program, input, output;
} child_files;

/* Executes the program anew under `name`, with its job waiting for it. False and errno on failure.
 */
PD_MUST_USE bool child_launch(child *c, const char *name, child_files files, worker_job *job);

/* Runs `serve` in a fork, which is killed if this process dies. False and errno on failure. */
typedef void child_main(int channel, const sandbox_request *request);
PD_MUST_USE bool child_fork(child *c, child_main *serve, const sandbox_request *request);

/* Returns false if there is no message for the caller. This handles READY and SETUP_FAILED, bad
 * messages, and the end of the channel, which it then closes. A message lasts until the next. */
PD_MUST_USE bool child_receive(child *c, worker_message *message);

/* `fd` is -1 to refuse. */
void child_answer(child *c, int fd, supervisor_reply content);
void child_send(child *c, int fd, void *content, size_t size);

void child_broke_protocol(child *c, const char *how);

/* Kills it if it still runs, and returns its wait status; 0 if it has been ended before. */
int child_end(child *c);

/* Kills it if it still runs. Returns its exit code; or -1, after noting in the outcome why it has
 * none. */
int child_reap(child *c);

/* Fills in the pid of each child that has been started, and returns their number. */
size_t children_list(pid_t pids[RIGHTS_MAX_CHILDREN]);

/* Kills and reaps those that are left. */
void children_end(void);

#endif
