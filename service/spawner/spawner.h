/* The process that does what the HTTP process may not: it makes spool files, and for each upload
 * forks a child that runs the supervisor. It sees no byte of an upload, and ends when its channel
 * is closed. */
#ifndef SERVICE_SPAWNER_SPAWNER_H
#define SERVICE_SPAWNER_SPAWNER_H

#include "sandbox/supervisor/request.h"

/* The program and the folders that the spawner uses. They are opened once, at the start. */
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

/* Lists, by build id, the ELF files that lie directly in the --symbols folders, if one of those has
 * changed. A client's worker can then be given a file without learning any name. */
void symbol_index_refresh(spawner_resources *resources);

/* The spawner's main loop. Call it in a process of its own. */
_Noreturn void spawner_serve(int channel, spawner_resources *resources);

#endif
