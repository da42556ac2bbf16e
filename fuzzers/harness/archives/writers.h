/* Writes tar and zip archives and compressed files. The choices select among all the ways in which
 * real tools store the same members. */
#ifndef FUZZERS_HARNESS_ARCHIVES_WRITERS_H
#define FUZZERS_HARNESS_ARCHIVES_WRITERS_H

#include "common/bundle_index.h"
#include "support/writer/writer_buffer.h"

typedef enum member_kind { REGULAR_FILE, FOLDER, SYMBOLIC_LINK, HARD_LINK, FIFO } member_kind;

typedef struct archive_member {
    member_kind kind;
    const char *name, *target;
    pd_bytes content;
    pd_member_state state; /* in a zip, a file may be encrypted or packed by an unknown method */
    size_t end; /* the writer sets this: how much of the archive holds the whole member */
} archive_member;

void write_tar(tw_buffer *out, archive_member *members, size_t count, tw_choices *choices);

/* A zip has no hard links or FIFOs. */
void write_zip(tw_buffer *out, archive_member *members, size_t count, tw_choices *choices);

typedef struct compression {
    const char *suffix; /* such as "gz" */
    size_t streams;
    bool has_checksum;
} compression;

/* Replaces the bytes, which must not be empty, by one or two streams of gzip, zstd, xz or bzip2. */
compression compress_any(tw_buffer *bytes, tw_choices *choices);

/* Appends deflate blocks with no header. */
void write_deflated(tw_buffer *out, pd_bytes plain, tw_choices *choices);

uint32_t crc_of(pd_bytes bytes);

#endif
