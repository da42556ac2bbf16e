/* Counts requests, and writes the service's state in Prometheus's text format. */
#ifndef SERVICE_HTTP_METRICS_H
#define SERVICE_HTTP_METRICS_H

#include "service/decoding/pool.h"
#include "service/http/connection.h"
#include "service/log/log.h"

enum { DURATION_BUCKETS = 13, MAX_METRICS_TEXT = 128 * 1024 };

typedef struct route_metrics {
    uint64_t results[REPLY_COUNT];
    uint64_t durations[DURATION_BUCKETS];
    uint64_t count, microseconds;
} route_metrics;

typedef struct request_metrics {
    route_metrics routes[ROUTE_COUNT];
    uint64_t received, sent;
} request_metrics;

void metrics_count(request_metrics *metrics, const request_record *record);
void metrics_write(const request_metrics *metrics, const worker_pool *pool,
                   const connection_list *connections, bool is_draining, pd_byte_writer *out);

#endif
