/* The supervisor parses what a worker sends, and a worker may have been taken over. So between
 * starting the worker and reading from it, the supervisor gives up all that this run does not need.
 */
#ifndef SANDBOX_SUPERVISOR_RIGHTS_H
#define SANDBOX_SUPERVISOR_RIGHTS_H

#include <sys/types.h>

#include "sandbox/supervisor/request.h"

/* Afterwards the process can use its open descriptors and end `worker`. It can open files only to
 * read them, beneath the symbol directories and `input_directory`, which may be -1. It can change
 * names only beneath the request's output directory. Returns false and sets errno on failure. */
PD_MUST_USE bool rights_give_up(const sandbox_request *request, int input_directory, pid_t worker);

#endif
