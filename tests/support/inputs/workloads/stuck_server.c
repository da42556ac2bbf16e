/* A server to attach to, which runs until its standard input is closed.
 *
 * `poller` naps, and wakes `worker` after each nap. `request` is blocked until SIGUSR1 comes; it
 * then waits for a second, and hangs. `idle` and the main thread never run. The program prints
 * "ready", and later the times at which `request` woke and began to hang. */
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static sem_t work, started;
static sigset_t signals;

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* libc keeps no frame pointer, so its caller is missing from a callchain. This is that caller. */
static void nap(long milliseconds) {
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
}

static void start(const char *name) {
    pthread_setname_np(pthread_self(), name);
    sem_post(&started);
}

static void *poller(void *unused) {
    for (start("poller"); sem_post(&work) == 0;) nap(50);
    return unused;
}

static void *worker(void *unused) {
    for (start("worker"); sem_wait(&work) == 0;) continue;
    return unused;
}

static void *idle(void *unused) {
    start("idle");
    nap(3600000);
    return unused;
}

static void wait_for_database(void) {
    nap(1000);
}

static void hang(void) {
    nap(3600000);
}

static void *request(void *unused) {
    start("request");
    sigwaitinfo(&signals, NULL);
    long long woke = now();
    wait_for_database();
    dprintf(STDOUT_FILENO, "%lld %lld\n", woke, now());
    hang();
    return unused;
}

int main(void) {
    void *(*const threads[])(void *) = {poller, worker, idle, request};
    sem_init(&work, 0, 0);
    sem_init(&started, 0, 0);
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, threads[i], NULL) != 0) return 1;
        sem_wait(&started);
    }
    dprintf(STDOUT_FILENO, "ready\n");
    return getchar() != EOF;
}
