/* Waits for descriptors. The HTTP process has one thread, and all its work starts here. */
#ifndef SERVICE_BASE_LOOP_H
#define SERVICE_BASE_LOOP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>

#include "common/compiler.h"
#include "sandbox/os/clock.h"

typedef struct watch {
    int fd;
    void (*ready)(void *owner); /* or NULL, only to wake the loop */
    void *owner;
    uint32_t events; /* for which `ready` is being called */
} watch;

PD_MUST_USE bool loop_open(void);

/* `watched` must stay in place until it is removed. */
PD_MUST_USE bool loop_add(watch *watched, uint32_t wanted);
void loop_remove(watch *watched);

/* Serves each descriptor that is ready. A callback may remove any watch. -1 waits for ever. */
void loop_run_once(int timeout_ms);

/* What clock_microseconds will say that many milliseconds from now. UINT64_MAX is never. */
uint64_t loop_deadline(uint64_t milliseconds);

#endif
