/* perfdecode-serve, to which `perfdecode serve` hands over. It opens all that it needs, gives up
 * root, forks the spawner, and then serves under its seccomp policy. */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/os/files.h"
#include "sandbox/os/privileges.h"
#include "sandbox/os/temp_file.h"
#include "service/linger.h"
#include "service/listener.h"
#include "service/log_sink.h"
#include "service/server.h"
#include "service/shedding.h"

#define SPOOL_ON_DISK (UINT64_C(8) << 30)
#define SPOOL_IN_MEMORY (UINT64_C(1) << 30)

static token_list tokens;

static int open_directory(const char *path) {
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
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

static sandbox_symbols open_symbols(const service_config *config) {
    sandbox_symbols symbols = {.directory_count = config->symbol_count, .by_build_id_only = true};
    for (unsigned i = 0; i < config->symbol_count; i++) {
        symbols.directories[i] = open_directory(config->symbols[i]);
        if (symbols.directories[i] < 0) err(EXIT_FAILURE, "cannot open %s", config->symbols[i]);
    }
    return symbols;
}

/* Call it after giving up root: the folder may have opened only because we were root. */
static void check_symbols(const service_config *config, const sandbox_symbols *symbols) {
    for (unsigned i = 0; i < config->symbol_count; i++) {
        if (faccessat(symbols->directories[i], ".", X_OK, 0) == 0) continue;
        err(EXIT_FAILURE, "user %u cannot search %s", getuid(), config->symbols[i]);
    }
}

/* Returns -1 if no folder can be written. */
static int find_spool_directory(void) {
    const char *chosen = getenv("TMPDIR");
    int directory = chosen ? temp_directory_open(chosen) : -1;
    if (directory < 0) directory = temp_directory_open_usual();
    if (directory < 0)
        log_event("spooling-to-memory", "message", "no folder can be written; see --spool-dir");
    return directory;
}

/* Call it after giving up root, too. */
static void check_spool_directory(const service_config *config, int directory) {
    int trial = temp_file_nameless(directory);
    if (trial < 0)
        err(EXIT_FAILURE, "user %u cannot make files in %s", getuid(), config->spool_directory);
    close(trial);
}

static void reserve_descriptors(const service_config *config) {
    /* A socket and a spool file for each upload; a pipe, a channel and a file for each worker. */
    uint64_t needed = 2 * config->max_connections + 3 * config->workers + SPARE_CONNECTIONS +
                      CLOSING_CONNECTIONS + STOCK_SIZE + MAX_LINGERING + 32;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= needed) return;
    limit.rlim_cur = needed;
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0) {
        errx(EXIT_FAILURE,
             "needs %" PRIu64 " open files: raise ulimit -n, or lower --max-connections", needed);
    }
}

static void close_resources(const spawner_resources *resources) {
    close(resources->program);
    if (resources->spool_directory >= 0) close(resources->spool_directory);
    for (unsigned i = 0; i < resources->symbols.directory_count; i++) {
        close(resources->symbols.directories[i]);
    }
}

static pid_t start_spawner(http_server *server, int listener, spawner_resources *resources) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        err(EXIT_FAILURE, "cannot start the spawner");
    }
    pid_t spawner = fork();
    if (spawner < 0) err(EXIT_FAILURE, "cannot start the spawner");
    if (spawner == 0) {
        tokens_forget(&tokens);
        close(listener);
        close(ends[0]);
        spawner_serve(ends[1], resources);
    }
    close(ends[1]);
    close_resources(resources);
    server->spool.stock.spawner = ends[0];
    return spawner;
}

int main(int argc, char **argv) {
    static service_config config;
    static http_server server = {.config = &config, .tokens = &tokens};
    if (!file_reserve_standard_descriptors()) return EXIT_FAILURE;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    config = config_read(argv + (argc > 0));
    if (config.trusted_proxies && !networks_parse(config.trusted_proxies, &server.proxies)) {
        config_refuse("--trusted-proxy",
                      "needs up to 64 addresses or networks, such as ::1,10.0.0.0/8");
    }
    reserve_descriptors(&config);
    log_sink_open();

    if (config.token_file) tokens_read(config.token_file, &tokens);
    char url_buffer[128];
    pd_byte_writer url = pd_byte_writer_over(url_buffer, sizeof url_buffer);
    int listener = listener_open(config.listen, &url);
    spawner_resources resources = {&config, open_program(), -1, open_symbols(&config)};
    if (config.spool_directory) {
        resources.spool_directory = open_directory(config.spool_directory);
        if (resources.spool_directory < 0)
            err(EXIT_FAILURE, "cannot open %s", config.spool_directory);
    }

    if (!privileges_drop(MUST_LEAVE_ROOT))
        err(PD_FAILED, "cannot give up root; start the service as another user");
    check_symbols(&config, &resources.symbols);
    if (config.spool_directory)
        check_spool_directory(&config, resources.spool_directory);
    else
        resources.spool_directory = find_spool_directory();
    uint64_t usual_spool = resources.spool_directory < 0 ? SPOOL_IN_MEMORY : SPOOL_ON_DISK;
    server.spool.limit = config.max_spool ? config.max_spool : usual_spool;

    pid_t spawner = start_spawner(&server, listener, &resources);
    int exit_code = server_run(&server, listener, url_buffer);
    close(server.spool.stock.spawner);
    waitpid(spawner, NULL, 0);
    return exit_code;
}
