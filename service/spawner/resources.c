#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sandbox/os/temp_file.h"
#include "service/spawner/spawner.h"

static int open_directory(const char *path) {
    int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0) err(EXIT_FAILURE, "cannot open %s", path);
    return directory;
}

/* The worker is in perfdecode itself: beside us in a build, and in bin/ once installed. */
static int open_program(void) {
    char self[PATH_MAX] = "";
    char *slash = readlink("/proc/self/exe", self, sizeof self - 1) > 0 ? strrchr(self, '/') : NULL;
    if (!slash) err(EXIT_FAILURE, "cannot read /proc/self/exe");
    slash[1] = '\0';
    int directory = open_directory(self);
    int program = openat(directory, "perfdecode", O_PATH | O_CLOEXEC);
    if (program < 0) program = openat(directory, "../../bin/perfdecode", O_PATH | O_CLOEXEC);
    if (program < 0) err(EXIT_FAILURE, "cannot find perfdecode from %s", self);
    close(directory);
    return program;
}

spawner_resources resources_open(const service_config *config) {
    sandbox_symbols symbols = {.directory_count = config->symbol_count, .by_build_id_only = true};
    for (unsigned i = 0; i < config->symbol_count; i++) {
        symbols.directories[i] = open_directory(config->symbols[i]);
    }
    int spool_directory = config->spool_directory ? open_directory(config->spool_directory) : -1;
    return (spawner_resources){config, open_program(), spool_directory, symbols};
}

/* Returns -1 if no folder can be written. */
static int find_spool_directory(void) {
    const char *chosen = getenv("TMPDIR");
    int directory = chosen ? temp_directory_open(chosen) : -1;
    return directory >= 0 ? directory : temp_directory_open_usual();
}

void resources_check(spawner_resources *resources) {
    const service_config *config = resources->config;
    for (unsigned i = 0; i < config->symbol_count; i++) {
        if (faccessat(resources->symbols.directories[i], ".", X_OK, 0) == 0) continue;
        err(EXIT_FAILURE, "user %u cannot search %s", getuid(), config->symbols[i]);
    }
    if (!config->spool_directory) {
        resources->spool_directory = find_spool_directory();
        return;
    }
    int file = temp_file_nameless(resources->spool_directory);
    if (file < 0)
        err(EXIT_FAILURE, "user %u cannot make files in %s", getuid(), config->spool_directory);
    close(file);
}

void resources_close(const spawner_resources *resources) {
    close(resources->program);
    if (resources->spool_directory >= 0) close(resources->spool_directory);
    for (unsigned i = 0; i < resources->symbols.directory_count; i++) {
        close(resources->symbols.directories[i]);
    }
}
