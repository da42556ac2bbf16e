#include "service/server.h"

#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "service/http/eviction.h"
#include "service/http/linger.h"
#include "service/policy.h"

/* Half of a connection's memory is its read buffer, so this sets the speed of large uploads. */
enum { CONNECTION_MEMORY = 256 * 1024, TICK_MS = 100 };

static void start_draining(http_server *server) {
    if (server->is_draining) return;
    server->is_draining = true;
    server->stop_time = loop_deadline(server->config->drain_timeout);
    log_event("draining", NULL, NULL);
}

static void take_signal(void *owner) {
    http_server *server = owner;
    struct signalfd_siginfo signal;
    if (read(server->signals.fd, &signal, sizeof signal) != sizeof signal) return;
    /* A second Ctrl-C means that the user will not wait. A second SIGTERM often just repeats the
     * first. */
    if (server->is_draining && signal.ssi_signo == SIGINT) server->stop_time = 0;
    start_draining(server);
}

static void receive_from_spawner(void *owner) {
    http_server *server = owner;
    if (storage_receive(&server->storage)) return;
    /* This process may not fork a new spawner, so it exits and relies on being restarted. */
    loop_remove(&server->spawner);
    log_event("failed", "message", "the spawner process has died");
    start_draining(server);
    server->exit_code = EXIT_FAILURE;
}

static bool watch_signals(http_server *server) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGINT);
    sigprocmask(SIG_BLOCK, &set, NULL);
    server->signals = (watch){.fd = signalfd(-1, &set, SFD_CLOEXEC), take_signal, server};
    return loop_add(&server->signals, EPOLLIN);
}

static void notice_connection(void *list, struct MHD_Connection *http, void **context,
                              enum MHD_ConnectionNotificationCode code) {
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *context = connection_open(list, http);
        evict_for_newcomer(list, *context);
    } else if (*context) {
        connection_close(*context);
    }
}

static unsigned most_sockets(const http_server *server) {
    return (unsigned)server->config->max_connections + SPARE_CONNECTIONS + CLOSING_CONNECTIONS;
}

static struct MHD_Daemon *start_daemon(http_server *server, int listener) {
    /* clang-format off */
    return MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, request_advance, NULL,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, most_sockets(server),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
        MHD_OPTION_NOTIFY_CONNECTION, notice_connection, &server->connections,
        MHD_OPTION_URI_LOG_CALLBACK, request_begin, server,
        MHD_OPTION_NOTIFY_COMPLETED, request_end, NULL,
        MHD_OPTION_END);
    /* clang-format on */
}

static bool has_drained(http_server *server) {
    if (!server->is_draining) return false;
    if (server->uploads + server->pool.busy == 0) {
        if (!linger_is_busy()) return true;
        /* Refused clients could keep arriving, and we would wait for each of them to close. */
        server->stop_time = pd_min(server->stop_time, loop_deadline(LINGER_MS));
    }
    return clock_microseconds() >= server->stop_time;
}

static bool needs_ticks(const http_server *server) {
    return !LIST_EMPTY(&server->connections.open) || server->is_draining || linger_is_busy() ||
           log_has_backlog() || !server->pool.sandbox_works || storage_is_failing(&server->storage);
}

static int time_to_sleep(const http_server *server, struct MHD_Daemon *daemon) {
    MHD_UNSIGNED_LONG_LONG wanted;
    if (MHD_get_timeout(daemon, &wanted) == MHD_YES && wanted < TICK_MS) return (int)wanted;
    return needs_ticks(server) ? TICK_MS : -1;
}

static void tick(http_server *server) {
    connections_check_deadlines(&server->connections);
    evict_idle_connections(&server->connections);
    linger_check_deadlines();
    readiness_advance(&server->readiness);
    log_catch_up();
}

static unsigned socket_count(struct MHD_Daemon *daemon) {
    return MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections;
}

static void serve(http_server *server, struct MHD_Daemon *daemon) {
    uint64_t next_tick = 0;
    while (!has_drained(server)) {
        loop_run_once(time_to_sleep(server, daemon));
        bool was_full = socket_count(daemon) >= most_sockets(server);
        MHD_run(daemon);
        /* At its limit the library stops listening, and looks again only at the start of a run. */
        if (was_full) MHD_run(daemon);
        if (clock_microseconds() >= next_tick) {
            tick(server);
            next_tick = loop_deadline(TICK_MS / 2);
        }
        pool_advance(&server->pool);
        requests_stop_waiting(&server->connections);
        storage_replenish(&server->storage, server->pool.busy);
    }
}

/* So that the first answer of /readyz is already the true one. */
static void await_first_check(http_server *server) {
    while (!server->readiness.has_ended_once && !server->is_draining) {
        storage_replenish(&server->storage, false);
        loop_run_once(TICK_MS);
        readiness_advance(&server->readiness);
    }
    storage_replenish(&server->storage, false);
}

int server_run(http_server *server, int listener, const char *url) {
    const service_config *config = server->config;
    server->readiness.pool = &server->pool;
    server->storage.make_room = evict_for_storage;
    server->storage.owner = &server->connections;
    server->spawner = (watch){.fd = server->storage.spawner, receive_from_spawner, server};
    if (!loop_open() || !watch_signals(server) || !loop_add(&server->spawner, EPOLLIN) ||
        !connections_open(&server->connections, config) ||
        !pool_open(&server->pool, &server->storage, config->workers, config->queue)) {
        err(EXIT_FAILURE, "cannot start");
    }
    struct MHD_Daemon *daemon = start_daemon(server, listener);
    if (!daemon) errx(EXIT_FAILURE, "libmicrohttpd cannot start");
    watch http = {.fd = MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd};

    tzset(); /* reads its files now, rather than for the first Date header */
    if (!policy_enter()) errx(PD_FAILED, "cannot install the seccomp policy");
    await_first_check(server);
    if (!loop_add(&http, EPOLLIN)) err(EXIT_FAILURE, "cannot start");
    log_event("listening", "url", url);
    serve(server, daemon);

    connections_abandon(&server->connections);
    MHD_run(daemon);
    MHD_stop_daemon(daemon);
    pool_close(&server->pool);
    readiness_close(&server->readiness);
    log_event("stopped", NULL, NULL);
    log_close();
    return server->exit_code;
}
