/* perfdecode-serve, to which `perfdecode serve` hands over. It opens all that it needs, gives up
 * root, forks the spawner, and then serves under its seccomp policy. */
#include <err.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job/arguments.h"
#include "sandbox/os/files.h"
#include "sandbox/os/privileges.h"
#include "service/http/eviction.h"
#include "service/http/linger.h"
#include "service/http/listener.h"
#include "service/server.h"
#include "service/spawner/spawner.h"

#define SPOOL_ON_DISK (UINT64_C(8) << 30)
#define SPOOL_IN_MEMORY (UINT64_C(1) << 30)

static token_list tokens;

static _Noreturn void refuse_usage(const char *complaint) {
    fprintf(stderr, "perfdecode serve: %s\nTry 'perfdecode serve --help'.\n", complaint);
    exit(EXIT_USAGE);
}

static uint64_t core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
}

static service_config read_config(char **words) {
    service_config config = {.workers = core_count()};
    job_usage usage;
    job_action action = parse_serve_arguments(words, &config, &usage);
    if (action == JOB_RUN) return config;
    if (action != JOB_SHOW_HELP) refuse_usage(usage.error);
    job_print_serve_help(stdout);
    exit(EXIT_SUCCESS);
}

static void reserve_descriptors(const service_config *config) {
    /* A socket and a spool file for each upload; a pipe, a channel and a file for each worker. */
    uint64_t needed = 2 * config->max_connections + 3 * config->workers + SPARE_CONNECTIONS +
                      CLOSING_CONNECTIONS + STORAGE_EMPTY_FILES + MAX_LINGERING + 32;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= needed) return;
    limit.rlim_cur = needed;
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0) {
        errx(EXIT_FAILURE,
             "needs %" PRIu64 " open files: raise ulimit -n, or lower --max-connections", needed);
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
    resources_close(resources);
    server->storage.spawner = ends[0];
    return spawner;
}

int main(int argc, char **argv) {
    static service_config config;
    static http_server server = {.config = &config, .tokens = &tokens};
    if (!file_reserve_standard_descriptors()) return EXIT_FAILURE;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    config = read_config(argv + (argc > 0));
    if (config.trusted_proxies && !networks_parse(config.trusted_proxies, &server.proxies)) {
        refuse_usage(
            "--trusted-proxy needs up to 64 addresses or networks, such as ::1,10.0.0.0/8");
    }
    reserve_descriptors(&config);
    log_open();

    if (config.token_file) tokens_read(config.token_file, &tokens);
    char url_buffer[128];
    pd_byte_writer url = pd_byte_writer_over(url_buffer, sizeof url_buffer);
    int listener = listener_open(config.listen, &url);
    if (listener < 0) refuse_usage("--listen needs HOST:PORT, such as 127.0.0.1:8080");
    spawner_resources resources = resources_open(&config);

    if (!privileges_drop(MUST_LEAVE_ROOT))
        err(PD_FAILED, "cannot give up root; start the service as another user");
    resources_check(&resources);
    if (resources.spool_directory < 0)
        log_event("spooling-to-memory", "message", "no folder can be written; see --spool-dir");
    uint64_t usual_spool = resources.spool_directory < 0 ? SPOOL_IN_MEMORY : SPOOL_ON_DISK;
    server.storage.limit = config.max_spool ? config.max_spool : usual_spool;

    pid_t spawner = start_spawner(&server, listener, &resources);
    int exit_code = server_run(&server, listener, url_buffer);
    close(server.storage.spawner);
    waitpid(spawner, NULL, 0);
    return exit_code;
}
