#include "sandbox/perf/program.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_executable(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static bool is_public(const char *path) {
    char copy[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", path);
    for (char *step = copy; strcmp(step, "/") != 0; step = dirname(step)) {
        struct stat status;
        if (stat(step, &status) != 0 || !(status.st_mode & S_IXOTH)) return false;
    }
    return true;
}

static void describe(perf_program *program) {
    static const char bin[] = "/bin";
    const char *path = program->path;
    int prefix = (int)(strrchr(path, '/') - path) - (int)strlen(bin);
    *program->libraries = 0;
    if (prefix >= 0 && strncmp(path + prefix, bin, strlen(bin)) == 0)
        (void)snprintf(program->libraries, sizeof program->libraries, "%.*s/lib", prefix, path);
    program->is_public = is_public(path);
}

/* A relative entry of PATH is skipped, since the current folder may hold a stranger's files. */
bool perf_program_find(perf_program *program) {
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/usr/bin:/bin"; *at; at += *at == ':') {
        char candidate[PATH_MAX];
        int length = (int)strcspn(at, ":");
        bool fits = snprintf(candidate, sizeof candidate, "%.*s/perf", length, at) < PATH_MAX;
        if (*at == '/' && fits && is_executable(candidate) && realpath(candidate, program->path)) {
            describe(program);
            return true;
        }
        at += length;
    }
    return false;
}
