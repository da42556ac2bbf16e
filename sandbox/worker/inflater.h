/* libdeflate, which the worker lends to the library for compressed ELF sections. The library cannot
 * link it, because it calls malloc unless its allocator is replaced for the whole process. */
#ifndef SANDBOX_WORKER_INFLATER_H
#define SANDBOX_WORKER_INFLATER_H

#include <perfdecode/host.h>

/* A pd_inflater, for one thread at a time. */
bool inflater_run(void *scratch, pd_bytes stream, void *content, size_t size);

#endif
