#include "sandbox/unpacker/unpack.h"

#include <archive_entry.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/digits.h"
#include "common/file_kinds.h"
#include "sandbox/unpacker/reader.h"

enum { LONGEST_NAME = 4096, PROGRESS_STEP = 1 << 20, MOST_HEADERS = 1 << 21 };

typedef struct unpacking {
    const unpack_request *request;
    archive_reader *outer;
    pd_byte_writer index;
    pd_index_trailer trailer;
    size_t member_count;
    uint64_t stored;   /* bytes in the spool */
    uint64_t charged;  /* to the expansion limit */
    uint64_t reported; /* as progress */
    int write_error;
} unpacking;

static bool is_stopped(const unpacking *u) {
    return u->write_error || u->trailer.ending > PD_BUNDLE_DAMAGED;
}

/* The first damage is the one to tell of, unless a limit follows. */
PD_PRINTF(3) static void note(unpacking *u, pd_bundle_ending ending, const char *format, ...) {
    if (is_stopped(u) || u->trailer.ending == ending) return;
    u->trailer.ending = ending;
    const archive_reader *r = u->outer;
    u->trailer.offset = !r || !r->is_open ? 0
                        : r->is_gzip      ? r->position - r->gzip.avail_in
                                          : (uint64_t)archive_filter_bytes(r->archive, -1);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(u->trailer.message, sizeof u->trailer.message, format, arguments);
    va_end(arguments);
}

static void note_no_memory(unpacking *u) {
    note(u, PD_BUNDLE_MEMORY_LIMIT, "cannot be unpacked within the memory limit");
}

static void note_error(unpacking *u, const archive_reader *r, const char *where, const char *name) {
    const char *cause = r->gzip_error ? r->gzip_error : archive_error_string(r->archive);
    if (archive_errno(r->archive) == ENOMEM) note_no_memory(u);
    note(u, PD_BUNDLE_DAMAGED, "is cut or corrupt %s%.120s: %s", where, name,
         cause ? cause : "it ends too soon");
}

static void write_spool(unpacking *u, uint64_t offset, pd_bytes bytes) {
    while (bytes.size && !u->write_error) {
        ssize_t written = pwrite(u->request->spool, bytes.data, bytes.size, (off_t)offset);
        if (written < 0) {
            u->write_error = errno;
            return;
        }
        offset += (uint64_t)written;
        bytes = pd_bytes_at(bytes.data + written, bytes.size - (size_t)written);
    }
}

static bool is_zeros(pd_bytes bytes) {
    return !bytes.size || (!bytes.data[0] && !memcmp(bytes.data, bytes.data + 1, bytes.size - 1));
}

/* A zip's members can overlap, so bytes that are read again earn nothing. A recording, or a part of
 * one, may expand further than other files, as its stack dumps are nearly alike. */
static bool grow(unpacking *u, pd_index_entry *entry, uint64_t size) {
    const unpack_request *request = u->request;
    uint64_t more = size - pd_min(size, entry->size),
             read = pd_min(u->outer->bytes_read, request->size);
    uint32_t part;
    bool is_recording = pd_content_of(entry->name, pd_bytes_at(entry->head, sizeof entry->head)) ==
                            PD_CONTENT_RECORDING ||
                        pd_is_numbered(pd_base_name(entry->name), "data.", "", &part);
    bool is_cheap = is_recording && request->limits.expansion_ratio;
    u->charged = pd_add_capped(u->charged, is_cheap ? more / PD_STACK_EXPANSION : more);
    uint64_t allowed = pd_add_capped(request->limits.max_expansion,
                                     pd_multiply_capped(read, request->limits.expansion_ratio));
    if (u->charged > allowed)
        note(u, PD_BUNDLE_EXPANSION_LIMIT, "expands past the limit of %s bytes, in %.*s",
             pd_group_digits(allowed).text, (int)pd_min(entry->name.size, 120), entry->name.data);
    if (pd_add_capped(u->stored, more) > pd_min(request->max_spool, INT64_MAX / 2))
        note(u, PD_BUNDLE_SPOOL_LIMIT, "unpacks to more than the limit of %s bytes",
             pd_group_digits(request->max_spool).text);
    if (is_stopped(u)) return false;
    u->stored += more;
    entry->size += more;
    return true;
}

/* Holes and zeros are not written, so that they take no space. */
static void store_block(unpacking *u, pd_index_entry *entry, uint64_t offset, pd_bytes block) {
    if (offset < sizeof entry->head)
        pd_copy_into(entry->head + offset, sizeof entry->head - (size_t)offset,
                     pd_bytes_at(block.data, pd_clamp(sizeof entry->head - offset, block.size)));
    if (grow(u, entry, pd_add_capped(offset, block.size)) && !is_zeros(block))
        write_spool(u, entry->offset + offset, block);
    if (!u->request->progress || u->outer->bytes_read - u->reported < PROGRESS_STEP) return;
    u->reported = u->outer->bytes_read;
    u->request->progress(u->reported);
}

/* Returns libarchive's last status. */
static int store_data(unpacking *u, archive_reader *r, struct archive_entry *header,
                      pd_index_entry *entry) {
    int status = ARCHIVE_OK;
    while (status == ARCHIVE_OK && !is_stopped(u)) {
        const void *block = NULL;
        size_t size = 0;
        la_int64_t offset = 0;
        status = archive_read_data_block(r->archive, &block, &size, &offset);
        if (status >= ARCHIVE_WARN && size)
            store_block(u, entry, (uint64_t)offset, pd_bytes_at(block, size));
    }
    if (status == ARCHIVE_EOF && archive_entry_sparse_count(header))
        (void)grow(u, entry, (uint64_t)archive_entry_size(header));
    if (status >= ARCHIVE_OK) return status;
    entry->state = status == ARCHIVE_FATAL ? PD_MEMBER_CUT : PD_MEMBER_CORRUPT;
    note_error(u, r, "in ", (const char *)entry->name.data);
    return status;
}

static void count_member(unpacking *u) {
    if (++u->member_count > PD_MAX_MEMBERS)
        note(u, PD_BUNDLE_MEMBER_LIMIT, "has more than 100,000 members, which is a fixed limit");
}

static void add_to_index(unpacking *u, const pd_index_entry *entry) {
    size_t before = u->index.used;
    pd_write_index_entry(&u->index, entry);
    if (!u->index.failed) return;
    u->index.used = before;
    note(u, PD_BUNDLE_MEMBER_LIMIT, "has more than 32 MiB of names, which is a fixed limit");
}

/* A compressed module keeps its name and its form, since that is what the recording names. So does
 * an APK, which is mapped as it is. */
static bool may_be_archive(const pd_index_entry *entry) {
    pd_bytes head = pd_bytes_at(entry->head, sizeof entry->head);
    if (entry->type != PD_STORED_FILE || entry->state > PD_MEMBER_CUT ||
        pd_content_of(entry->name, head) == PD_CONTENT_PACKED_MODULE ||
        pd_starts_with(pd_base_name(entry->name), "._"))
        return false;
    return pd_is_compressed(head) || pd_ends_with(entry->name, ".tar") ||
           (pd_is_zip(head) && pd_ends_with(entry->name, ".zip"));
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

/* What an inner archive holds lies beside it, as if it had been unpacked there. */
static pd_bytes name_within(char buffer[LONGEST_NAME], pd_bytes directory, const char *name) {
    (void)snprintf(buffer, LONGEST_NAME, "%.*s%s%s", (int)directory.size,
                   (const char *)directory.data, directory.size ? "/" : "", name);
    return pd_string(buffer);
}

static pd_bytes name_of_content(char buffer[LONGEST_NAME], pd_bytes name) {
    (void)(pd_drop_suffix(&name, ".gz") || pd_drop_suffix(&name, ".bz2") ||
           pd_drop_suffix(&name, ".xz") || pd_drop_suffix(&name, ".zst"));
    (void)snprintf(buffer, LONGEST_NAME, "%.*s", (int)name.size, (const char *)name.data);
    return pd_string(buffer);
}

static void take_archive(unpacking *u, archive_reader *r, pd_bytes name);

/* NOLINTBEGIN(misc-no-recursion): only the outer archive is searched for inner ones. */

static void take_inner_archive(unpacking *u, const pd_index_entry *entry) {
    /* Zeros at its end have not been written, and must be there to be read. */
    write_spool(u, u->stored, pd_bytes_at("", 1));
    archive_reader *inner = reader_open(u->request->spool, entry->offset, entry->size);
    if (!inner) {
        note_no_memory(u);
        return;
    }
    take_archive(u, inner, entry->name);
    reader_close(inner);
}

/* Returns false if nothing more can be read. */
static bool take_member(unpacking *u, archive_reader *r, struct archive_entry *header,
                        pd_bytes archive_name) {
    char name[LONGEST_NAME], target[LONGEST_NAME];
    pd_bytes directory = r == u->outer ? pd_string("") : pd_directory_name(archive_name);
    pd_index_entry entry = {.offset = u->stored};
    entry.name = reader_is_lone(r)
                     ? name_of_content(name, archive_name)
                     : name_within(name, directory, or_empty(archive_entry_pathname(header)));
    int status = ARCHIVE_OK;
    if (archive_entry_filetype(header) == AE_IFDIR) return true;
    count_member(u);
    if (archive_entry_hardlink(header)) {
        entry.type = PD_HARD_LINK;
        entry.target = name_within(target, directory, archive_entry_hardlink(header));
    } else if (archive_entry_filetype(header) == AE_IFLNK) {
        entry.type = PD_SYMBOLIC_LINK;
        entry.target = name_within(target, pd_string(""), or_empty(archive_entry_symlink(header)));
    } else if (archive_entry_is_encrypted(header)) {
        entry.state = PD_MEMBER_ENCRYPTED;
    } else if (archive_entry_filetype(header) == AE_IFREG) {
        status = store_data(u, r, header, &entry);
    } /* A device or a FIFO stands as an empty file. */
    if (is_stopped(u)) return false;
    add_to_index(u, &entry);
    if (r == u->outer && !reader_is_lone(r) && may_be_archive(&entry))
        take_inner_archive(u, &entry);
    return status != ARCHIVE_FATAL;
}

static void take_archive(unpacking *u, archive_reader *r, pd_bytes name) {
    bool is_inner = r != u->outer;
    for (uint32_t headers = 0; !is_stopped(u); headers++) {
        struct archive_entry *header = NULL;
        int status = r->is_open ? archive_read_next_header(r->archive, &header) : ARCHIVE_FATAL;
        if (status == ARCHIVE_EOF) return;
        if (headers == MOST_HEADERS)
            note(u, PD_BUNDLE_MEMBER_LIMIT, "has too many folders and bad headers");
        /* A warning is about a name or an attribute. After a bad header, tar tries the next block.
         */
        if (status == ARCHIVE_RETRY || status < ARCHIVE_WARN) {
            note_error(u, r, is_inner ? "in " : "between members",
                       is_inner ? (const char *)name.data : "");
            if (status == ARCHIVE_FATAL) return;
            continue;
        }
        if (reader_is_lone(r) && !reader_decompresses(r)) {
            if (!is_inner)
                note(u, PD_BUNDLE_DAMAGED, "starts with a header that is cut or corrupt");
            return;
        }
        if (!take_member(u, r, header, name)) return;
    }
}

/* NOLINTEND(misc-no-recursion) */

int unpack(const unpack_request *request) {
    unpacking u = {.request = request,
                   .outer = reader_open(request->input, request->start, request->size)};
    /* Pages that are never written cost nothing. */
    void *index = malloc(PD_MAX_INDEX);
    u.index = pd_byte_writer_over(index, index ? PD_MAX_INDEX : 0);
    if (u.outer && index) {
        take_archive(&u, u.outer, pd_string(request->name));
        reader_describe(u.outer, u.trailer.format, sizeof u.trailer.format);
        u.trailer.is_lone = reader_is_lone(u.outer);
    } else {
        note_no_memory(&u);
    }
    if (u.outer) reader_close(u.outer);

    u.trailer.index_size = u.index.used;
    uint8_t trailer[PD_TRAILER_SIZE];
    pd_byte_writer w = pd_byte_writer_over(trailer, sizeof trailer);
    pd_write_index_trailer(&w, &u.trailer);
    write_spool(&u, u.stored, pd_written(&u.index));
    write_spool(&u, u.stored + u.index.used, pd_written(&w));
    free(index);
    return u.write_error;
}
