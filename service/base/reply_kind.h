/* Every way in which a request can end. Replies, logs and metrics share these. */
#ifndef SERVICE_BASE_REPLY_KIND_H
#define SERVICE_BASE_REPLY_KIND_H

#include "sandbox/supervisor/result.h"

typedef enum reply_kind {
    REPLY_NONE,
    REPLY_OK,
    REPLY_COMPLETE,
    REPLY_DAMAGED,
    REPLY_BAD_OPTION,
    REPLY_BAD_REQUEST,
    REPLY_UNAUTHORIZED,
    REPLY_NOT_FOUND,
    REPLY_BAD_METHOD,
    REPLY_SLOW_CLIENT,
    REPLY_TOO_LARGE,
    REPLY_NOT_PERF_DATA,
    REPLY_INVALID,
    REPLY_LIMIT,
    REPLY_QUEUE_FULL,
    REPLY_TOO_MANY_CONNECTIONS,
    REPLY_FAILED,
    REPLY_DRAINING,
    REPLY_SPOOL_FULL,
    REPLY_NOT_READY,
    REPLY_ABANDONED,
    REPLY_COUNT
} reply_kind;

typedef struct reply_facts {
    unsigned status;
    const char *name;
    const char *detail; /* used unless the request has a more exact message */
} reply_facts;

extern const reply_facts reply_kinds[REPLY_COUNT];

reply_kind reply_to_decode(const sandbox_result *result);

#endif
