/* The HTTP process: its state, and its life from the first connection to the end of the drain. */
#ifndef SERVICE_SERVER_H
#define SERVICE_SERVER_H

#include "service/connection.h"
#include "service/headers.h"
#include "service/metrics.h"
#include "service/pool.h"

typedef struct http_server {
    const service_config *config;
    bearer_token token;
    spool_space spool;
    worker_pool pool;
    request_metrics metrics;

    LIST_HEAD(, connection) connections;
    uint64_t connection_count;
    uint64_t uploads; /* accepted, and not yet answered in full */

    bool is_draining;
    uint64_t stop_time; /* once draining */
    int exit_code;
    watch signals, spawner;
} http_server;

/* Needs `config`, `token` and `spool` filled in, and zeros elsewhere. Returns the exit code. */
int server_run(http_server *server, int listener, const char *url);

#endif
