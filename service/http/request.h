/* The state of one request. */
#ifndef SERVICE_HTTP_REQUEST_H
#define SERVICE_HTTP_REQUEST_H

#include "service/http/server_state.h"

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

#endif
