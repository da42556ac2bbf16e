/* Writes the members of an archive into one file, and then their index. No member's name is ever
 * given to the kernel. */
#ifndef SANDBOX_UNPACKER_UNPACK_H
#define SANDBOX_UNPACKER_UNPACK_H

#include <perfdecode/host.h>

#include "common/bundle_index.h"

typedef struct unpack_request {
    int input;
    uint64_t start, size; /* of the archive in it */
    const char *name;     /* of the archive; it names the content of a lone compressed file */
    int spool;            /* an empty file */
    pd_limits limits;
    uint64_t max_spool;                    /* for the members; the index comes on top */
    void (*progress)(uint64_t bytes_read); /* optional */
} unpack_request;

/* Returns 0, or the errno of a write that failed. Damage and limits are noted in the index. */
int unpack(const unpack_request *request);

#endif
