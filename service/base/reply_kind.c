#include "service/base/reply_kind.h"

#include <string.h>

/* clang-format off */
const reply_facts reply_kinds[REPLY_COUNT] = {
    [REPLY_OK]            = {200, "ok",                 ""},
    [REPLY_COMPLETE]      = {200, "complete",           ""},
    [REPLY_DAMAGED]       = {200, "damaged",            ""},
    [REPLY_BAD_OPTION]    = {400, "bad-option",         "the query is too long, or holds a NUL"},
    [REPLY_BAD_REQUEST]   = {400, "bad-request",        "send one Content-Length, or Transfer-Encoding: chunked, and a body only to /v1/"},
    [REPLY_UNAUTHORIZED]  = {401, "unauthorized",       "send the service's token as Authorization: Bearer TOKEN"},
    [REPLY_NOT_FOUND]     = {404, "not-found",          "there is no such route; /openapi.json lists them"},
    [REPLY_BAD_METHOD]    = {405, "method-not-allowed", "the Allow header names the methods of this route"},
    [REPLY_SLOW_CLIENT]   = {408, "slow-client",        "the request came too slowly (--header-timeout, --idle-timeout, --min-rate)"},
    [REPLY_TOO_LARGE]     = {413, "upload-too-large",   ""},
    [REPLY_NOT_PERF_DATA] = {415, "not-perf-data",      "send the recording itself as the body, not a form: curl -T perf.data"},
    [REPLY_INVALID]       = {422, "invalid",            "the recording cannot be used"},
    [REPLY_LIMIT]         = {422, "limit",              "decoding reached a limit"},
    [REPLY_QUEUE_FULL]    = {429, "queue-full",         "every worker is busy and the queue is full (--workers, --queue); try again shortly"},
    [REPLY_TOO_MANY_CONNECTIONS] = {429, "too-many-connections", "this client has more than its share of the connections (--max-connections); try again shortly"},
    [REPLY_FAILED]        = {500, "failed",             "the worker failed"},
    [REPLY_DRAINING]      = {503, "draining",           "the service is shutting down"},
    [REPLY_SPOOL_FULL]    = {503, "spool-full",         "the service is out of spool space (--max-spool, or its disk); try again shortly"},
    [REPLY_NOT_READY]     = {503, "not-ready",          "the sandbox cannot start on this host, or no spool file can be made"},
    /* Never sent: the client left, or libmicrohttpd refused what it sent as not HTTP. */
    [REPLY_ABANDONED]     = {499, "abandoned",          ""},
};
/* clang-format on */

static reply_kind reply_to_invalid(const char *code) {
    if (strcmp(code, "not-perf-data") == 0 || strcmp(code, "empty-input") == 0 ||
        strcmp(code, "unsupported-archive") == 0) {
        return REPLY_NOT_PERF_DATA;
    }
    return REPLY_INVALID;
}

reply_kind reply_to_decode(const sandbox_result *result) {
    if (result->ending == SANDBOX_SPOOL_FULL) return REPLY_SPOOL_FULL;
    switch (result->status) {
    case PD_COMPLETE: return result->output_is_whole ? REPLY_COMPLETE : REPLY_FAILED;
    case PD_DAMAGED: return result->output_is_whole ? REPLY_DAMAGED : REPLY_FAILED;
    case PD_LIMIT: return REPLY_LIMIT;
    case PD_INVALID:
        /* Any other ending is about our own files, and no fault of the upload. */
        if (result->ending == SANDBOX_FINISHED) return reply_to_invalid(result->code);
        break;
    case PD_FAILED: break;
    }
    return REPLY_FAILED;
}
