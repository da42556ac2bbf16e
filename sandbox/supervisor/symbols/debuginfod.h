/* Fetches symbol files with elfutils' own client, debuginfod-find. That needs the network and its
 * cache, which the supervisor gives up. So a process is forked beforehand to run it. All that this
 * process ever gets from a recording is a build id, and its one descriptor is its channel. */
#ifndef SANDBOX_SUPERVISOR_SYMBOLS_DEBUGINFOD_H
#define SANDBOX_SUPERVISOR_SYMBOLS_DEBUGINFOD_H

#include "sandbox/supervisor/process/child.h"

/* For child_fork. All files together get --max-spool, and a fifth of --max-time. */
child_main debuginfod_serve;

/* False if it cannot be asked. Otherwise its channel can be read once it has an answer. */
PD_MUST_USE bool debuginfod_ask(const child *fetcher, const pd_file_request *request);

/* The file, or -1. Trouble other than a file that no server has becomes a warning, once for each
 * kind of trouble. */
PD_MUST_USE int debuginfod_take_answer(const child *fetcher);

#endif
