/* Everything that the worker and the unpacker give up, before they read the first byte of their
 * input. */
#ifndef SANDBOX_CHILD_CONFINE_H
#define SANDBOX_CHILD_CONFINE_H

#include "sandbox/protocol/protocol.h"

typedef struct confinement {
    bool is_unpacker;
    uint64_t max_heap; /* bytes of address space */
    uint64_t max_file_size;
    uint64_t max_time_ms;
    bool (*start_thread)(void); /* optional; says whether it did */
} confinement;

/* Tells the supervisor that this process is ready. If it cannot be confined, it says why, and
 * exits.
 */
void confine(confinement wanted);

#endif
