#include "service/outcome.h"

#include <stdio.h>
#include <string.h>

static const char *const other_paths[ROUTE_COUNT - ROUTE_PAGE] = {
    "/", "/healthz", "/readyz", "/metrics", "/openapi.json", "other"};

unsigned route_of(const char *path) {
    pd_command command;
    if (strncmp(path, "/v1/", 4) == 0 && job_command_named(path + 4, &command)) return command;
    unsigned route = ROUTE_PAGE;
    while (route < ROUTE_OTHER && strcmp(path, other_paths[route - ROUTE_PAGE]) != 0) route++;
    return route;
}

route_name name_of_route(unsigned route) {
    route_name name;
    if (route < ROUTE_PAGE) {
        snprintf(name.text, sizeof name.text, "/v1/%s", job_commands[route].name);
    } else {
        snprintf(name.text, sizeof name.text, "%s", other_paths[route - ROUTE_PAGE]);
    }
    return name;
}

/* clang-format off */
const outcome_facts outcomes[OUTCOME_COUNT] = {
    [OUTCOME_OK]            = {200, "ok",                 ""},
    [OUTCOME_COMPLETE]      = {200, "complete",           ""},
    [OUTCOME_DAMAGED]       = {200, "damaged",            ""},
    [OUTCOME_BAD_OPTION]    = {400, "bad-option",         "the query is too long, or holds a NUL"},
    [OUTCOME_BAD_REQUEST]   = {400, "bad-request",        "send one Content-Length, or Transfer-Encoding: chunked, and a body only to /v1/"},
    [OUTCOME_UNAUTHORIZED]  = {401, "unauthorized",       "send the service's token as Authorization: Bearer TOKEN"},
    [OUTCOME_NOT_FOUND]     = {404, "not-found",          "there is no such route; /openapi.json lists them"},
    [OUTCOME_BAD_METHOD]    = {405, "method-not-allowed", "the Allow header names the methods of this route"},
    [OUTCOME_SLOW_CLIENT]   = {408, "slow-client",        "the request came too slowly (--header-timeout, --idle-timeout, --min-rate)"},
    [OUTCOME_TOO_LARGE]     = {413, "upload-too-large",   ""},
    [OUTCOME_NOT_PERF_DATA] = {415, "not-perf-data",      "send the recording itself as the body, not a form: curl -T perf.data"},
    [OUTCOME_INVALID]       = {422, "invalid",            "the recording cannot be used"},
    [OUTCOME_LIMIT]         = {422, "limit",              "decoding reached a limit"},
    [OUTCOME_QUEUE_FULL]    = {429, "queue-full",         "every worker is busy and the queue is full (--workers, --queue); try again shortly"},
    [OUTCOME_TOO_MANY_CONNECTIONS] = {429, "too-many-connections", "this client has more than its share of the connections (--max-connections); try again shortly"},
    [OUTCOME_FAILED]        = {500, "failed",             "the worker failed"},
    [OUTCOME_DRAINING]      = {503, "draining",           "the service is shutting down"},
    [OUTCOME_SPOOL_FULL]    = {503, "spool-full",         "the service is out of spool space (--max-spool, or its disk); try again shortly"},
    [OUTCOME_NOT_READY]     = {503, "not-ready",          "the sandbox cannot start on this host, or no spool file can be made"},
    /* Never sent: the client left, or libmicrohttpd refused what it sent as not HTTP. */
    [OUTCOME_ABANDONED]     = {499, "abandoned",          ""},
};
/* clang-format on */

static http_outcome outcome_of_invalid(const char *code) {
    if (strcmp(code, "not-perf-data") == 0 || strcmp(code, "empty-input") == 0 ||
        strcmp(code, "unsupported-archive") == 0) {
        return OUTCOME_NOT_PERF_DATA;
    }
    return OUTCOME_INVALID;
}

http_outcome outcome_of_result(const sandbox_result *result) {
    if (result->ending == SANDBOX_SPOOL_FULL) return OUTCOME_SPOOL_FULL;
    switch (result->status) {
    case PD_COMPLETE: return result->output_is_whole ? OUTCOME_COMPLETE : OUTCOME_FAILED;
    case PD_DAMAGED: return result->output_is_whole ? OUTCOME_DAMAGED : OUTCOME_FAILED;
    case PD_LIMIT: return OUTCOME_LIMIT;
    case PD_INVALID:
        /* Any other ending is about our own files, and no fault of the upload. */
        if (result->ending == SANDBOX_FINISHED) return outcome_of_invalid(result->code);
        break;
    case PD_FAILED: break;
    }
    return OUTCOME_FAILED;
}
