/* One request, from its first line to its log line: admit, spool, decode, reply. */
#ifndef SERVICE_REQUEST_H
#define SERVICE_REQUEST_H

#include "service/connection.h"
#include "service/log.h"
#include "service/pool.h"

typedef struct request {
    connection *client;
    request_record record; /* its result is OUTCOME_NONE until the answer is known */
    uint64_t start_time;
    char detail[PD_MAX_MESSAGE]; /* replaces the outcome's own words */
    bool is_upload;              /* admitted, and so waited for by a drain */
    bool was_decoded;
    bool is_interrupted;
    job_format format;
    pool_task task;
} request;

/* libmicrohttpd's callbacks. `request_advance` comes once for the headers, once for each piece of
 * the body, once at its end, and again after a suspension. */
void *request_begin(void *server, const char *uri, struct MHD_Connection *http);
enum MHD_Result request_advance(void *unused, struct MHD_Connection *http, const char *path,
                                const char *method, const char *version, const char *bytes,
                                size_t *size, void **context);
void request_end(void *unused, struct MHD_Connection *http, void **context,
                 enum MHD_RequestTerminationCode code);

/* Ends a request wherever it stands, and tells the client why if no reply has begun. The caller
 * sees to it that the connection is closed. */
void request_interrupt(request *self, http_outcome why);

#endif
