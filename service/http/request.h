/* The state of the HTTP process and of one request, and the steps that a request takes. */
#ifndef SERVICE_HTTP_REQUEST_H
#define SERVICE_HTTP_REQUEST_H

#include "service/clients/tokens.h"
#include "service/decoding/readiness.h"
#include "service/http/connection.h"
#include "service/http/headers.h"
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

typedef struct request {
    http_server *server;
    connection *client;
    request_record record; /* its result is REPLY_NONE until the answer is known */
    uint64_t start_time;
    char detail[PD_MAX_MESSAGE]; /* replaces the usual detail of its reply_kind */
    bool has_waited;             /* libmicrohttpd then passes its headers a second time */
    bool is_upload;              /* admitted, and so waited for by a drain */
    bool was_decoded;
    bool has_replied; /* or has begun to */
    bool is_interrupted;
    job_format format;
    pool_task task;
} request;

/* handler.c takes a request from its first line to its log line: admit, spool, decode, reply. */

/* libmicrohttpd's callbacks. `request_advance` comes once for the headers, once for each piece of
 * the body, once at its end, and again after a suspension. */
void *request_begin(void *server, const char *uri, struct MHD_Connection *http);
enum MHD_Result request_advance(void *unused, struct MHD_Connection *http, const char *path,
                                const char *method, const char *version, const char *bytes,
                                size_t *size, void **context);
void request_end(void *unused, struct MHD_Connection *http, void **context,
                 enum MHD_RequestTerminationCode code);

/* Lets uploads that wait for an upload slot or a spool file go on, as far as there are any. */
void requests_stop_waiting(connection_list *connections);

/* admit.c decides all that a request's headers can decide, before any of its body is taken. */

/* Learns who is asking. Sets the request's result, or leaves REPLY_NONE for an upload. */
body_headers admit_request(request *self, const char *path, const char *method);

/* Gets an upload its upload slot and its spool file, or sets its result. False if it has to wait.
 */
bool admit_to_upload_slot(request *self);

/* REPLY_NONE if an upload may be this large. */
reply_kind admit_size(request *self, uint64_t size);

/* reply.c turns a request's result into headers and a body. */

enum MHD_Result reply_queue(request *self);

/* libmicrohttpd takes no reply while headers or a body are still coming, which is when 408, 413
 * and 503 can fall due. This writes the error straight to a connection that is about to close. */
void reply_abruptly(request *self);

#endif
