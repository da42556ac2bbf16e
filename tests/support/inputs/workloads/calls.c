/* Spends its time in its own functions, in libc and in the kernel. Tests expect samples in each
 * place, so each has a large share on any machine, however much a page fault costs there. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { MOST_THREADS = 8, PAGES = 1 << 18 };

static int compare(const void *a, const void *b) {
    return memcmp(a, b, sizeof(uint64_t));
}

static void sort_some(uint64_t seed) {
    uint64_t values[256];
    for (int i = 0; i < 256 * 16; i++) values[i % 256] = seed = seed * 6364136223846793005u + 1;
    qsort(values, 256, sizeof values[0], compare);
}

static void touch_pages(void) {
    char *pages = mmap(NULL, PAGES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) abort();
    memset(pages, 1, PAGES);
    munmap(pages, PAGES);
}

static void descend(uint64_t seed, unsigned depth, bool sorts) { /* NOLINT(misc-no-recursion) */
    if (depth)
        descend(seed, depth - 1, sorts);
    else if (sorts)
        sort_some(seed);
    else
        touch_pages();
}

static int64_t nanoseconds_used(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * INT64_C(1000000000) + used.tv_nsec;
}

static void *work(void *name) {
    if (name) pthread_setname_np(pthread_self(), name);
    int64_t sorting = 0, touching = 0, before = nanoseconds_used();
    for (uint64_t i = 0; sorting < 150000000; i++) {
        bool sorts = sorting <= 3 * touching;
        descend(i, i % 7, sorts);
        int64_t after = nanoseconds_used();
        *(sorts ? &sorting : &touching) += after - before;
        before = after;
    }
    return NULL;
}

/* Each argument names one more thread. */
int main(int argc, char **argv) {
    pthread_t threads[MOST_THREADS];
    if (argc > MOST_THREADS) return 2;
    for (int i = 1; i < argc; i++) pthread_create(&threads[i], NULL, work, argv[i]);
    work(NULL);
    for (int i = 1; i < argc; i++) pthread_join(threads[i], NULL);
    return 0;
}
