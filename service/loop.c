#include "service/loop.h"

#include <time.h>

static int epoll = -1;

bool loop_open(void) {
    epoll = epoll_create1(EPOLL_CLOEXEC);
    return epoll >= 0;
}

bool loop_add(watch *watched, uint32_t events) {
    struct epoll_event event = {.events = events, .data.ptr = watched};
    return epoll_ctl(epoll, EPOLL_CTL_ADD, watched->fd, &event) == 0;
}

void loop_remove(watch *watched) {
    epoll_ctl(epoll, EPOLL_CTL_DEL, watched->fd, NULL);
}

void loop_run_once(int timeout_ms) {
    struct epoll_event event;
    if (epoll_wait(epoll, &event, 1, timeout_ms) != 1) return;
    const watch *watched = event.data.ptr;
    if (watched->ready) watched->ready(watched->owner);
}

uint64_t loop_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

uint64_t loop_deadline(uint64_t milliseconds) {
    uint64_t now = loop_now();
    return milliseconds < (UINT64_MAX - now) / 1000 ? now + milliseconds * 1000 : UINT64_MAX;
}
