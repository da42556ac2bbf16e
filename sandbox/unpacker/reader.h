/* Sets libarchive up to read a tar, a zip or one compressed file from a range of a descriptor. */
#ifndef SANDBOX_UNPACKER_READER_H
#define SANDBOX_UNPACKER_READER_H

#include <archive.h>
#include <zlib.h>

#include "common/bytes.h"

enum { READER_BLOCK = 128 << 10 };

typedef struct archive_reader {
    struct archive *archive;
    bool is_open; /* if not, `archive` has the error */
    int fd;
    uint64_t start, size;
    uint64_t position, bytes_read;

    bool is_gzip, is_between_members;
    z_stream gzip;
    const char *gzip_error;
    uint8_t stored[READER_BLOCK], inflated[READER_BLOCK];
} archive_reader;

/* NULL if there is no memory. */
PD_MUST_USE archive_reader *reader_open(int fd, uint64_t start, uint64_t size);
void reader_close(archive_reader *r);

/* Whether it has only one file, and no archive. Call it after reading a header. */
bool reader_is_lone(const archive_reader *r);

bool reader_decompresses(const archive_reader *r);

/* Such as "tar.gz". */
void reader_describe(const archive_reader *r, char *text, size_t capacity);

#endif
