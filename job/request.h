/* What a client of the service asks for: a command and its query parameters.
 *
 * The HTTP process parses a request to refuse a bad one early. The process that runs the job parses
 * it again, so that an attacker who controls the HTTP process still cannot lift a limit. */
#ifndef JOB_REQUEST_H
#define JOB_REQUEST_H

#include "common/compiler.h"
#include "job/table.h"

enum { JOB_MAX_QUERY = 4096 };

typedef struct job_request {
    uint32_t command;
    uint32_t size;
    char query[JOB_MAX_QUERY]; /* name, NUL, value, NUL, and so on */
} job_request;

/* False if the parameter does not fit, or holds a NUL. */
PD_MUST_USE bool job_request_add(job_request *request, pd_bytes name, pd_bytes value);

/* The request may hold any bytes. On failure, `error` gets a sentence in ASCII. */
PD_MUST_USE bool parse_job_request(const job_request *request, const service_config *config,
                                   job_settings *settings, char *error, size_t error_size);

#endif
