/* The program and the folders that the spawner uses. They are opened once, at the start. */
#ifndef SERVICE_SPAWNER_RESOURCES_H
#define SERVICE_SPAWNER_RESOURCES_H

#include "sandbox/supervisor/request.h"
#include "service/base/config.h"

typedef struct spawner_resources {
    const service_config *config;
    int program;
    int spool_directory; /* or -1, for files in memory */
    sandbox_symbols symbols;
} spawner_resources;

/* Both exit on failure. Open them before giving up root, and check them afterwards. Without
 * --spool-dir, the check also chooses the spool's folder. */
spawner_resources resources_open(const service_config *config);
void resources_check(spawner_resources *resources);

void resources_close(const spawner_resources *resources);

#endif
