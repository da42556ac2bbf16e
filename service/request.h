/* The state of one request. */
#ifndef SERVICE_REQUEST_H
#define SERVICE_REQUEST_H

#include "service/server_state.h"

typedef struct request {
    http_server *server;
    connection *client;
    request_record record; /* its result is OUTCOME_NONE until the answer is known */
    uint64_t start_time;
    char detail[PD_MAX_MESSAGE]; /* replaces the outcome's own words */
    bool has_waited;             /* so its headers come a second time */
    bool is_upload;              /* admitted, and so waited for by a drain */
    bool was_decoded;
    bool has_replied; /* or has begun to */
    bool is_interrupted;
    job_format format;
    pool_task task;
} request;

#endif
