/* What all requests of the HTTP process share. */
#ifndef SERVICE_HTTP_SERVER_STATE_H
#define SERVICE_HTTP_SERVER_STATE_H

#include "service/clients/tokens.h"
#include "service/decoding/pool.h"
#include "service/decoding/readiness.h"
#include "service/http/connection.h"
#include "service/http/metrics.h"

typedef struct http_server {
    const service_config *config;
    const token_list *tokens;
    network_list proxies;
    storage_space storage;
    worker_pool pool;
    readiness_check readiness;
    request_metrics metrics;

    connection_list connections;
    uint64_t uploads; /* accepted, and not yet answered in full */

    bool is_draining;
    uint64_t stop_time; /* once draining */
    int exit_code;
    watch signals, spawner;
} http_server;

#endif
