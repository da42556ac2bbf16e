/* Reads a file that the caller provides, a range of one, or decompressed bytes in its place. Such
 * files are as hostile as the recording. */
#ifndef PD_BUNDLE_SYMBOL_FILE_H
#define PD_BUNDLE_SYMBOL_FILE_H

#include <perfdecode/job.h>

#include "base/allocate.h"

typedef struct pd_file_provider {
    pd_context *cx;
    pd_files files;
} pd_file_provider;

typedef struct pd_range {
    uint64_t start, size;
} pd_range;

static inline bool pd_range_holds(pd_range range, uint64_t address) {
    return address - range.start < range.size;
}

typedef struct pd_symbol_file {
    const pd_file_provider *provider;
    pd_file info;     /* its size is that of the range */
    uint64_t start;   /* of the range */
    bool owns_handle; /* false for a member of a bundle, whose spool stays open */
    pd_bytes content; /* if it has data, that is read instead, and released on closing */
} pd_symbol_file;

/* `request` gets the path. False if the caller has no such file. */
PD_MUST_USE bool pd_symbol_file_open(const pd_file_provider *provider, pd_file_request *request,
                                     pd_bytes path, pd_symbol_file *file);
void pd_symbol_file_close(const pd_symbol_file *file);

/* From now on the file is only this range of itself. A range that does not fit is cut. */
void pd_symbol_file_narrow(pd_symbol_file *file, pd_range range);

/* One read, which may be short. 0 at the end, and -1 on failure. */
int64_t pd_symbol_file_read_some(const pd_symbol_file *file, uint64_t offset, void *buffer,
                                 size_t size);

/* The caller releases the bytes that these return. They are empty unless everything could be
 * read, and a read that fails is reported. The second asks for fewer bytes if the file ends sooner.
 */
pd_bytes pd_symbol_file_read(const pd_symbol_file *file, uint64_t offset, uint64_t size);
pd_bytes pd_symbol_file_read_up_to(const pd_symbol_file *file, uint64_t offset, uint64_t size);
pd_bytes pd_symbol_file_read_all(const pd_symbol_file *file);

static inline void pd_release_bytes(pd_context *cx, pd_bytes block) {
    pd_release(cx, (void *)block.data);
}

#endif
