/* What all requests of the HTTP process share. */
#ifndef SERVICE_SERVER_STATE_H
#define SERVICE_SERVER_STATE_H

#include "service/connection.h"
#include "service/metrics.h"
#include "service/pool.h"
#include "service/tokens.h"
#include "service/trial.h"

typedef struct http_server {
    const service_config *config;
    const token_list *tokens;
    network_list proxies;
    spool_space spool;
    worker_pool pool;
    worker_trial trial;
    request_metrics metrics;

    connection_list connections;
    uint64_t uploads; /* accepted, and not yet answered in full */

    bool is_draining;
    uint64_t stop_time; /* once draining */
    int exit_code;
    watch signals, spawner;
} http_server;

#endif
