#include "service/base/route.h"

#include <stdio.h>
#include <string.h>

#include "job/table.h"

static const char *const other_paths[ROUTE_COUNT - ROUTE_PAGE] = {
    "/", "/healthz", "/readyz", "/metrics", "/openapi.json", "other"};

unsigned route_of(const char *path) {
    pd_command command;
    if (strncmp(path, "/v1/", 4) == 0 && job_command_named(path + 4, &command) &&
        job_is_served(command))
        return command;
    unsigned route = ROUTE_PAGE;
    while (route < ROUTE_OTHER && strcmp(path, other_paths[route - ROUTE_PAGE]) != 0) route++;
    return route;
}

route_name name_of_route(unsigned route) {
    route_name name;
    if (route_is_command(route)) {
        snprintf(name.text, sizeof name.text, "/v1/%s", job_commands[route].name);
    } else {
        snprintf(name.text, sizeof name.text, "%s", other_paths[route - ROUTE_PAGE]);
    }
    return name;
}
