/* The paths that the service answers, by number. */
#ifndef SERVICE_BASE_ROUTE_H
#define SERVICE_BASE_ROUTE_H

#include <perfdecode/job.h>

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

static inline bool route_is_command(unsigned route) {
    return route < PD_COMMAND_COUNT;
}

unsigned route_of(const char *path);

/* Its path, or "other". */
typedef struct route_name {
    char text[24];
} route_name;

route_name name_of_route(unsigned route);

#endif
