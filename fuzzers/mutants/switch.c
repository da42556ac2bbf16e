/* The file `switches` beside the program has a byte for each mutant. It is a mapped file and not a
 * variable of the environment, because the worker has no environment and can write no file. */
#include "switch.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ON = 1, REACHED = 2, DIFFERS = 4 };

static unsigned char *switches; /* stays NULL in a test's copy of the program */

__attribute__((constructor)) static void map_switches(void) {
    char program[PATH_MAX] = "", path[PATH_MAX];
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) return;
    (void)snprintf(path, sizeof path, "%s/switches", dirname(program));
    int fd = open(path, O_RDWR);
    if (fd < 0) return;
    void *mapped =
        mmap(NULL, (size_t)lseek(fd, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapped != MAP_FAILED) switches = mapped;
    close(fd);
}

/* Only the unit tests have cmocka, which before 1.1.6 cannot be told from outside what to run. */
__attribute__((weak)) void cmocka_set_test_filter(const char *pattern);

__attribute__((constructor)) static void choose_tests(void) {
    if (!cmocka_set_test_filter) return;
    cmocka_set_test_filter(getenv("ONLY_TESTS"));
    (void)setvbuf(stdout, NULL, _IOLBF, 0); /* so that a crash does not lose the test's name */
}

mutant_value mutant_choose(unsigned number, mutant_value original, mutant_value mutated) {
    if (!switches) return original;
    switches[number] |= original == mutated ? REACHED : REACHED | DIFFERS;
    return switches[number] & ON ? mutated : original;
}
