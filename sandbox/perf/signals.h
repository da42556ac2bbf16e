/* Lets perf signal the programs that it started, and no others.
 *
 * perf kills addr2line and then waits for it, so it would hang if it could send no signal. A filter
 * cannot tell whose child a pid is, and Landlock can only from Linux 6.12 on. So the kernel hands
 * each call of kill to the keeper, which sends the signal if the target is in perf's group. */
#ifndef SANDBOX_PERF_SIGNALS_H
#define SANDBOX_PERF_SIGNALS_H

#include <sys/types.h>

/* A pid with this bit stands for a group. Such calls are not handed over. */
#define SIGNALS_GROUP_BIT 0x80000000u

/* Takes over the calls of this process's future children. It must itself signal only groups from
 * now on. Returns a descriptor that is readable when a call waits; or -1, as where a container's
 * runtime already takes over calls. */
int signals_intercept(void);

/* Answers one call. */
void signals_serve(int listener, pid_t group);

#endif
