/* Sleeps in two functions, and writes to the file that it is given how long each took. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <time.h>

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* libc keeps no frame pointer, so its caller is missing from a callchain. This is that caller. */
static void nap(long milliseconds) {
    nanosleep(&(struct timespec){0, milliseconds * 1000000}, NULL);
}

static long long one_long_wait(void) {
    long long start = now();
    nap(400);
    return now() - start;
}

static long long many_short_waits(void) {
    long long start = now();
    for (int i = 0; i < 10; i++) nap(20);
    return now() - start;
}

int main(int argc, char **argv) {
    FILE *report = argc == 2 ? fopen(argv[1], "w") : NULL;
    return !report || fprintf(report, "one_long_wait %lld\n", one_long_wait()) < 0 ||
           fprintf(report, "many_short_waits %lld\n", many_short_waits()) < 0 ||
           fclose(report) != 0;
}
