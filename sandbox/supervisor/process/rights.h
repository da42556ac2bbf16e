/* The supervisor parses what a worker sends, and a worker may have been taken over. So between
 * starting the worker and reading from it, the supervisor gives up all that this run does not need.
 */
#ifndef SANDBOX_SUPERVISOR_PROCESS_RIGHTS_H
#define SANDBOX_SUPERVISOR_PROCESS_RIGHTS_H

#include <sys/types.h>

#include "sandbox/supervisor/request.h"

enum { RIGHTS_MAX_CHILDREN = 80 };

/* Afterwards the process can use its open descriptors and end those `children` that are above 0. It
 * can open files only to read them, beneath the symbol directories and `input_directory`, which
 * may be -1. It can change names only beneath the request's output directory. Returns false and
 * sets errno on failure. */
PD_MUST_USE bool rights_give_up(const sandbox_request *request, int input_directory,
                                const pid_t *children, size_t count);

/* For the process that stores a worker's files for perf, and then reads what perf prints.
 * Afterwards it can use its open descriptors, and make files beneath `folder`. */
PD_MUST_USE bool rights_keep_only_folder(int folder);

#endif
