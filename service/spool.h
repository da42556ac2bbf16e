/* Unlinked files for uploads and replies, under one limit on all their bytes. Space is charged as
 * bytes arrive, so a client cannot hold any by promising a large upload. */
#ifndef SERVICE_SPOOL_H
#define SERVICE_SPOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/compiler.h"

typedef struct spool_space {
    int spawner; /* which makes the files */
    uint64_t used, limit;
} spool_space;

/* Start from zeros. The descriptor's own offset stays at 0. */
typedef struct spool_file {
    bool is_open;
    int fd;
    uint64_t size;
} spool_file;

bool spool_has_space(const spool_space *space, uint64_t size);
PD_MUST_USE bool spool_file_open(spool_space *space, spool_file *file);

/* False when the limit or the disk has no space. */
PD_MUST_USE bool spool_file_append(spool_space *space, spool_file *file, const void *bytes,
                                   size_t size);

/* Does nothing to a file that is not open. */
void spool_file_close(spool_space *space, spool_file *file);

#endif
