/* Sets libarchive up to read a tar, a zip or one compressed file from a range of a descriptor. It
 * undoes the layers of compression itself, and charges every byte that they give. */
#ifndef SANDBOX_UNPACKER_READER_H
#define SANDBOX_UNPACKER_READER_H

#include <archive.h>

#include "common/bundle_index.h"
#include "sandbox/unpacker/decompressor.h"

enum { READER_BLOCK = PD_OR_TINY(128 << 10, 200), READER_MOST_JOINED = 64 };

typedef struct reader_source {
    int fd;
    uint64_t start, size;
    bool is_outermost; /* its bytes are the ones that arrived */
    bool is_cut;       /* it is a member whose end is known to be missing */
    pd_ledger *ledger;
    const pd_limits *limits;
} reader_source;

/* The first layer is the file as it is stored. Each other decompresses the one before it. */
typedef struct reader_layer {
    decompressor decompressor;
    uint64_t streams; /* that it has begun */
    uint64_t prepaid; /* bytes that were charged as it gave them, and not yet stored as a member */
    pd_cursor unread;
    uint8_t block[READER_BLOCK];
} reader_layer;

/* The place of a whole zip in the stored file. */
typedef struct reader_zip {
    uint64_t start, end_record, end;
} reader_zip;

typedef struct archive_reader {
    struct archive *archive;
    bool is_open; /* if not, `archive` has the error */
    reader_source source;
    uint64_t position, bytes_read;
    reader_layer layers[1 + PD_MAX_NESTING];
    size_t last_layer;

    const char *error; /* of the outermost layer that failed */
    bool lacks_memory, is_over_limit;
    la_int64_t skip_start;   /* in a zip, where the data that is being skipped began; else 0 */
    uint64_t trailing_zeros; /* of what libarchive has been given */

    /* Zips may follow one another, and each needs an `archive` of its own. */
    uint64_t archive_start; /* of the current one, in the stored file */
    reader_zip whole_zips[READER_MOST_JOINED];
    size_t whole_zip_count;
    const reader_zip *seekable; /* the current one, if it is among those */
    uint64_t given;             /* bytes, to the current `archive` */
    pd_bytes last_given;
    pd_cursor taken_back; /* the signature that showed the next zip, to be given first */
} archive_reader;

/* NULL if there is no memory. */
PD_MUST_USE archive_reader *reader_open(reader_source source);
void reader_close(archive_reader *r);

/* Charges bytes of a member, but for those that were charged when they were decompressed. False
 * past the limit. */
PD_MUST_USE bool reader_charge_member(archive_reader *r, uint64_t size);

/* Returns libarchive's status. ARCHIVE_EOF means that nothing but zeros was left unread. */
int reader_next_header(archive_reader *r, struct archive_entry **header);

/* Passes over the data of a member that is no file. Returns libarchive's status. */
int reader_skip_data(archive_reader *r);

/* How far the stored file has been used. */
uint64_t reader_offset(const archive_reader *r);

/* Whether it has only one file, and no archive. Call it after reading a header. */
bool reader_is_lone(const archive_reader *r);

static inline bool reader_decompresses(const archive_reader *r) {
    return r->last_layer > 0;
}

/* After the last header: whether it is a tar that lacks its closing block of zeros. */
bool reader_lacks_end(const archive_reader *r);

/* After a failed read of a zip member: whether the member is only packed in a way that libarchive
 * lacks. */
bool reader_lacks_method(const archive_reader *r);

/* Such as "tar.gz". */
void reader_describe(const archive_reader *r, char *text, size_t capacity);

#endif
