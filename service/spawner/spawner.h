/* The process that does what the HTTP process may not: it makes spool files, and for each upload
 * forks a child that runs the supervisor. It sees no byte of an upload, and ends when its channel
 * is closed. */
#ifndef SERVICE_SPAWNER_SPAWNER_H
#define SERVICE_SPAWNER_SPAWNER_H

#include "service/spawner/resources.h"

/* The spawner's main loop. Call it in a process of its own. */
_Noreturn void spawner_serve(int channel, spawner_resources *resources);

#endif
