#include "service/http/metrics.h"

#include <inttypes.h>

static const double bucket_seconds[DURATION_BUCKETS] = {0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5,
                                                        1,     2.5,  5,     15,   60,  300};

void metrics_count(request_metrics *metrics, const request_record *record) {
    route_metrics *route = &metrics->routes[record->route];
    route->results[record->result]++;
    route->count++;
    route->microseconds += record->microseconds;
    for (unsigned i = 0; i < DURATION_BUCKETS; i++) {
        if ((double)record->microseconds <= bucket_seconds[i] * 1e6) route->durations[i]++;
    }
    metrics->received += record->received;
    metrics->sent += record->sent;
}

static void describe(pd_byte_writer *out, const char *name, const char *type, const char *help) {
    pd_write_format(out, "# HELP perfdecode_%s %s\n# TYPE perfdecode_%s %s\n", name, help, name,
                    type);
}

static void write_single(pd_byte_writer *out, const char *name, const char *type, const char *help,
                         uint64_t value) {
    describe(out, name, type, help);
    pd_write_format(out, "perfdecode_%s %" PRIu64 "\n", name, value);
}

static void write_results(pd_byte_writer *out, const request_metrics *metrics) {
    describe(out, "requests_total", "counter", "Requests that have ended.");
    for (unsigned route = 0; route < ROUTE_COUNT; route++) {
        for (unsigned result = 0; result < REPLY_COUNT; result++) {
            uint64_t count = metrics->routes[route].results[result];
            if (count == 0) continue;
            pd_write_format(
                out,
                "perfdecode_requests_total{route=\"%s\",status=\"%u\",result=\"%s\"} %" PRIu64 "\n",
                name_of_route(route).text, reply_kinds[result].status, reply_kinds[result].name,
                count);
        }
    }
}

#define DURATION "perfdecode_request_duration_seconds"

static void write_durations(pd_byte_writer *out, const request_metrics *metrics) {
    describe(out, "request_duration_seconds", "histogram", "From request line to last byte sent.");
    for (unsigned route = 0; route < ROUTE_COUNT; route++) {
        const route_metrics *of = &metrics->routes[route];
        route_name name = name_of_route(route);
        if (of->count == 0) continue;
        for (unsigned i = 0; i < DURATION_BUCKETS; i++) {
            pd_write_format(out, DURATION "_bucket{route=\"%s\",le=\"%g\"} %" PRIu64 "\n",
                            name.text, bucket_seconds[i], of->durations[i]);
        }
        pd_write_format(out, DURATION "_bucket{route=\"%s\",le=\"+Inf\"} %" PRIu64 "\n", name.text,
                        of->count);
        pd_write_format(out, DURATION "_sum{route=\"%s\"} %.6f\n", name.text,
                        (double)of->microseconds / 1e6);
        pd_write_format(out, DURATION "_count{route=\"%s\"} %" PRIu64 "\n", name.text, of->count);
    }
}

static void write_deaths(pd_byte_writer *out, const worker_pool *pool) {
    describe(out, "worker_deaths_total", "counter", "Workers that ended without their verdict.");
    for (sandbox_ending ending = 0; ending < SANDBOX_ENDING_COUNT; ending++) {
        if (ending == SANDBOX_FINISHED) continue;
        pd_write_format(out, "perfdecode_worker_deaths_total{reason=\"%s\"} %" PRIu64 "\n",
                        sandbox_ending_name(ending), pool->endings[ending]);
    }
}

void metrics_write(const request_metrics *metrics, const worker_pool *pool,
                   const connection_list *connections, bool is_draining, pd_byte_writer *out) {
    write_results(out, metrics);
    write_durations(out, metrics);
    write_deaths(out, pool);
    write_single(out, "received_bytes_total", "counter", "Bytes of uploads.", metrics->received);
    write_single(out, "sent_bytes_total", "counter", "Bytes of replies.", metrics->sent);
    write_single(out, "decodes_displaced_total", "counter",
                 "Decodes stopped for another client, to be started again.", pool->displacements);
    write_single(out, "log_lines_dropped_total", "counter",
                 "Lines that standard error did not take.", log_lines_dropped());
    write_single(out, "workers", "gauge", "Decodes that may run at a time.", pool->slot_count);
    write_single(out, "workers_busy", "gauge", "Decodes running.", pool->busy);
    write_single(out, "queue_length", "gauge", "Uploads waiting for a worker.", pool->queued);
    write_single(out, "queue_limit", "gauge", "Uploads that may wait.", pool->queue_limit);
    write_single(out, "spool_bytes", "gauge", "Spool space in use.", pool->storage->used);
    write_single(out, "spool_limit_bytes", "gauge", "Spool space allowed.", pool->storage->limit);
    write_single(out, "connections", "gauge", "Open connections.", connections->count);
    write_single(out, "clients", "gauge", "Clients that have a connection.",
                 connections->accounts.count);
    write_single(out, "draining", "gauge", "1 after SIGTERM.", is_draining);
}
