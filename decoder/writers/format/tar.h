/* Writes a tar archive in GNU's format, which limits neither a name's length nor a file's size. */
#ifndef PD_WRITERS_FORMAT_TAR_H
#define PD_WRITERS_FORMAT_TAR_H

#include "writers/format/out.h"

/* Set `out`, and leave the rest zero. */
typedef struct pd_tar {
    pd_out *out;
    pd_bytes name;        /* of the latest file */
    uint64_t start, size; /* of its bytes, in the output */
} pd_tar;

/* Between these two, write the file's bytes to `tar->out`. If they were not `size` bytes, the
 * second stops the run. `name` must last until then. */
void pd_tar_begin(pd_tar *tar, pd_bytes name, uint64_t size);
void pd_tar_end(pd_tar *tar);

/* Adds a file whose size is not known. `write` is called once to measure it, and once to write it.
 */
typedef void pd_tar_content(void *context, pd_out *out);
void pd_tar_add(pd_tar *tar, pd_bytes name, pd_tar_content *write, void *context);

/* Adds a second name for an earlier file. */
void pd_tar_link(pd_tar *tar, pd_bytes name, pd_bytes target);

void pd_tar_close(pd_tar *tar);

#endif
