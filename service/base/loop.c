#include "service/base/loop.h"

#include "common/checked.h"

enum { MAX_EVENTS = 256 };

static int epoll = -1;
static struct epoll_event events[MAX_EVENTS];
static int event_count; /* in the round that is being served */

bool loop_open(void) {
    epoll = epoll_create1(EPOLL_CLOEXEC);
    return epoll >= 0;
}

bool loop_add(watch *watched, uint32_t wanted) {
    struct epoll_event event = {.events = wanted, .data.ptr = watched};
    return epoll_ctl(epoll, EPOLL_CTL_ADD, watched->fd, &event) == 0;
}

void loop_remove(watch *watched) {
    epoll_ctl(epoll, EPOLL_CTL_DEL, watched->fd, NULL);
    for (int i = 0; i < event_count; i++) {
        if (events[i].data.ptr == watched) events[i].data.ptr = NULL;
    }
}

void loop_run_once(int timeout_ms) {
    event_count = epoll_wait(epoll, events, MAX_EVENTS, timeout_ms);
    for (int i = 0; i < event_count; i++) {
        watch *watched = events[i].data.ptr;
        if (!watched || !watched->ready) continue;
        watched->events = events[i].events;
        watched->ready(watched->owner);
    }
    event_count = 0;
}

uint64_t loop_deadline(uint64_t milliseconds) {
    return pd_add_capped(clock_microseconds(), pd_multiply_capped(milliseconds, 1000));
}
