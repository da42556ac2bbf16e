/* The index at the end of an unpacked bundle. The unpacker writes it, and the worker parses it.
 *
 *   the members' bytes | one entry for each member | the ledger | the trailer
 *
 * The ledger is there only if the trailer ends in PD_INDEX_MAGIC_WITH_LEDGER. Without it, the
 * members count as bytes that arrived.
 *
 * Numbers are little-endian, and come in the order of the structs' members. An enum takes a byte.
 */
#ifndef PD_COMMON_BUNDLE_INDEX_H
#define PD_COMMON_BUNDLE_INDEX_H

#include "common/byte_writer.h"
#include "common/ledger.h"

#define PD_INDEX_MAGIC "PDINDEX1"
#define PD_INDEX_MAGIC_WITH_LEDGER "PDINDEX2"

enum {
    PD_MAX_MEMBERS = PD_OR_TINY(100000, 40),
    PD_MAX_INDEX = PD_OR_TINY(32 << 20, 8192),
    PD_MAX_NESTING = 4
};
enum { PD_MEMBER_HEAD = 32, PD_INDEX_FORMAT = 24, PD_INDEX_MESSAGE = 256 };

typedef enum pd_entry_type {
    PD_STORED_FILE,
    PD_LISTED_FILE, /* its bytes are elsewhere, and the host provides it by name */
    PD_SYMBOLIC_LINK,
    PD_HARD_LINK,
    PD_CLOSED_ARCHIVE, /* stored, but nested deeper than PD_MAX_NESTING, and so not opened */
    PD_OPENED_ARCHIVE, /* stored, and followed by what it holds */
    /* No members: these two enclose the entries that came out of the archive that they name. */
    PD_ARCHIVE_START,
    PD_ARCHIVE_END,
    PD_ENTRY_TYPE_COUNT
} pd_entry_type;

typedef enum pd_member_state {
    PD_MEMBER_WHOLE,
    PD_MEMBER_CUT, /* its first bytes are there */
    PD_MEMBER_CORRUPT,
    PD_MEMBER_ENCRYPTED,
    PD_MEMBER_UNSUPPORTED, /* packed by a method that the unpacker lacks */
    PD_MEMBER_STATE_COUNT
} pd_member_state;

typedef struct pd_index_entry {
    pd_entry_type type;
    pd_member_state state;
    uint64_t offset, size;
    uint8_t head[PD_MEMBER_HEAD]; /* its first bytes, padded with zeros */
    pd_bytes name, target;        /* each ends in a NUL in the index; only a link has a target */
} pd_index_entry;

typedef enum pd_bundle_ending {
    PD_BUNDLE_WHOLE,
    PD_BUNDLE_DAMAGED,
    PD_BUNDLE_MEMBER_LIMIT,
    PD_BUNDLE_EXPANSION_LIMIT,
    PD_BUNDLE_SPOOL_LIMIT,
    PD_BUNDLE_MEMORY_LIMIT,
    PD_BUNDLE_ENDING_COUNT
} pd_bundle_ending;

typedef struct pd_index_trailer {
    uint64_t index_size;
    uint64_t
        offset; /* in the archive: how far it had been read at the first damage, or the limit */
    pd_bundle_ending ending;
    bool is_lone; /* one file, and no archive or folder of files. Its name may say nothing */
    char format[PD_INDEX_FORMAT];   /* such as "tar.gz" */
    char message[PD_INDEX_MESSAGE]; /* about the ending */
    bool has_ledger;
    pd_ledger ledger; /* what the unpacking earned and spent */
} pd_index_trailer;

/* The magic comes last. */
enum { PD_TRAILER_SIZE = 18 + PD_INDEX_FORMAT + PD_INDEX_MESSAGE + sizeof PD_INDEX_MAGIC - 1 };
enum { PD_LEDGER_SIZE = 24 };

void pd_write_index_entry(pd_byte_writer *w, const pd_index_entry *entry);
/* With the ledger, if it has one. */
void pd_write_index_trailer(pd_byte_writer *w, const pd_index_trailer *trailer);

#endif
