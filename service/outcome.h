/* The routes, and every way in which a request can end. Replies, logs and metrics share them. */
#ifndef SERVICE_OUTCOME_H
#define SERVICE_OUTCOME_H

#include "sandbox/supervisor/supervisor.h"

/* Each pd_command is a route too. */
enum {
    ROUTE_PAGE = PD_COMMAND_COUNT,
    ROUTE_HEALTH,
    ROUTE_READY,
    ROUTE_METRICS,
    ROUTE_OPENAPI,
    ROUTE_OTHER,
    ROUTE_COUNT
};

unsigned route_of(const char *path);

/* Its path, or "other". */
typedef struct route_name {
    char text[24];
} route_name;

route_name name_of_route(unsigned route);

typedef enum http_outcome {
    OUTCOME_NONE,
    OUTCOME_OK,
    OUTCOME_COMPLETE,
    OUTCOME_DAMAGED,
    OUTCOME_BAD_OPTION,
    OUTCOME_BAD_REQUEST,
    OUTCOME_UNAUTHORIZED,
    OUTCOME_NOT_FOUND,
    OUTCOME_BAD_METHOD,
    OUTCOME_SLOW_CLIENT,
    OUTCOME_TOO_LARGE,
    OUTCOME_NOT_PERF_DATA,
    OUTCOME_INVALID,
    OUTCOME_LIMIT,
    OUTCOME_QUEUE_FULL,
    OUTCOME_TOO_MANY_CONNECTIONS,
    OUTCOME_FAILED,
    OUTCOME_DRAINING,
    OUTCOME_SPOOL_FULL,
    OUTCOME_NOT_READY,
    OUTCOME_ABANDONED,
    OUTCOME_COUNT
} http_outcome;

typedef struct outcome_facts {
    unsigned status;
    const char *name;
    const char *detail; /* used unless the request has a more exact message */
} outcome_facts;

extern const outcome_facts outcomes[OUTCOME_COUNT];

http_outcome outcome_of_result(const sandbox_result *result);

#endif
