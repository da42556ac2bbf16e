#include "sandbox/unpacker/unpack.h"

#include <archive_entry.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/digits.h"
#include "common/file_kinds.h"
#include "common/paths.h"
#include "sandbox/unpacker/reader.h"

enum {
    LONGEST_NAME = PD_OR_TINY(4096, 600),
    PROGRESS_STEP = PD_OR_TINY(1 << 20, 256),
    MOST_HEADERS = PD_OR_TINY(1 << 21, 64)
};

typedef struct unpacking {
    const unpack_request *request;
    archive_reader *outer;
    pd_byte_writer index;
    pd_index_trailer trailer;
    size_t member_count;
    uint32_t headers;
    unsigned depth;    /* how many archives are open */
    uint64_t stored;   /* bytes in the spool */
    uint64_t reported; /* as progress */
    int write_error;
} unpacking;

static bool is_stopped(const unpacking *u) {
    pd_bundle_ending ending = u->trailer.ending;
    return u->write_error || (ending != PD_BUNDLE_WHOLE && ending != PD_BUNDLE_DAMAGED);
}

/* The first damage is the one to tell of, unless a limit follows. */
PD_PRINTF(3) static void note(unpacking *u, pd_bundle_ending ending, const char *format, ...) {
    if (is_stopped(u) || u->trailer.ending == ending) return;
    u->trailer.ending = ending;
    u->trailer.offset = u->outer ? reader_offset(u->outer) : 0;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(u->trailer.message, sizeof u->trailer.message, format, arguments);
    va_end(arguments);
}

static void note_no_memory(unpacking *u) {
    note(u, PD_BUNDLE_MEMORY_LIMIT, "cannot be unpacked within the memory limit");
}

static void note_expansion(unpacking *u, const char *where, const char *name) {
    uint64_t allowed = pd_ledger_allowance(&u->trailer.ledger, &u->request->limits);
    note(u, PD_BUNDLE_EXPANSION_LIMIT, "expands past the limit of %s bytes, %s%.120s",
         pd_group_digits(allowed).text, where, name);
}

static void note_error(unpacking *u, const archive_reader *r, const char *where, const char *name) {
    const char *cause = r->error ? r->error : archive_error_string(r->archive);
    if (r->is_over_limit) note_expansion(u, where, name);
    if (r->lacks_memory || archive_errno(r->archive) == ENOMEM) note_no_memory(u);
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

/* A member is known by its content. A tar shows that only past the head that the index keeps. */
typedef struct member {
    pd_index_entry entry;
    uint8_t start[PD_ARCHIVE_MAGIC_END];
    uint64_t stack_dumps; /* how much of it was presumed to be those */
} member;

static pd_bytes start_of(const member *m) {
    return pd_bytes_at(m->start, sizeof m->start);
}

/* Only the worker can tell stack dumps from other bytes. Until then, a recording or a part of one
 * is presumed to be full of them, and so is a tar until it has been opened. */
static bool may_hold_stack_dumps(const member *m) {
    return pd_content_of(m->entry.name, start_of(m)) == PD_CONTENT_RECORDING ||
           pd_is_bare_records(pd_bytes_at(m->start, PD_MEMBER_HEAD)) || pd_is_tar(start_of(m));
}

/* Holes count like any other bytes. */
static bool grow(unpacking *u, archive_reader *r, member *m, uint64_t size) {
    uint64_t more = size - pd_min(size, m->entry.size), max_spool = u->request->max_spool;
    pd_ledger *ledger = &u->trailer.ledger;
    if (may_hold_stack_dumps(m)) {
        m->stack_dumps += more;
        ledger->stack_dumps = pd_add_capped(ledger->stack_dumps, more);
    }
    if (!reader_charge_member(r, more)) note_expansion(u, "in ", (const char *)m->entry.name.data);
    if (pd_add_capped(u->stored, more) > pd_min(max_spool, INT64_MAX / 2))
        note(u, PD_BUNDLE_SPOOL_LIMIT, "unpacks to more than the limit of %s bytes",
             pd_group_digits(max_spool).text);
    if (is_stopped(u)) return false;
    u->stored += more;
    m->entry.size += more;
    return true;
}

/* Holes and zeros are not written, so that they take no space. */
static void store_block(unpacking *u, archive_reader *r, member *m, uint64_t offset,
                        pd_bytes block) {
    if (offset < sizeof m->start)
        pd_copy_into(m->start + offset, sizeof m->start - (size_t)offset,
                     pd_bytes_at(block.data, pd_clamp(sizeof m->start - offset, block.size)));
    if (grow(u, r, m, pd_add_capped(offset, block.size)) && !is_zeros(block))
        write_spool(u, m->entry.offset + offset, block);
    if (!u->request->progress || u->outer->bytes_read - u->reported < PROGRESS_STEP) return;
    u->reported = u->outer->bytes_read;
    u->request->progress(u->reported);
}

/* Returns libarchive's last status. */
static int store_data(unpacking *u, archive_reader *r, struct archive_entry *header, member *m) {
    int status = ARCHIVE_OK;
    while (status == ARCHIVE_OK && !is_stopped(u)) {
        const void *block = NULL;
        size_t size = 0;
        la_int64_t offset = 0;
        status = archive_read_data_block(r->archive, &block, &size, &offset);
        if (status >= ARCHIVE_WARN && size)
            store_block(u, r, m, (uint64_t)offset, pd_bytes_at(block, size));
    }
    /* A sparse member may end in a hole, or be nothing else. */
    if (status == ARCHIVE_EOF && archive_entry_size(header) > 0)
        (void)grow(u, r, m, (uint64_t)archive_entry_size(header));
    memcpy(m->entry.head, m->start, sizeof m->entry.head);
    /* A compressed file that is cut between two of its streams seems to end properly. */
    if (reader_is_lone(r) && r->source.is_cut) m->entry.state = PD_MEMBER_CUT;
    if (status >= ARCHIVE_OK) return status;
    if (status == ARCHIVE_FAILED && reader_lacks_method(r)) {
        m->entry.state = PD_MEMBER_UNSUPPORTED;
        return status;
    }
    m->entry.state = status == ARCHIVE_FATAL ? PD_MEMBER_CUT : PD_MEMBER_CORRUPT;
    note_error(u, r, "in ", (const char *)m->entry.name.data);
    return status;
}

/* For a member that is no file. Returns libarchive's status. */
static int skip_data(unpacking *u, archive_reader *r, const char *name) {
    int status = reader_skip_data(r);
    if (r->is_over_limit || status == ARCHIVE_FATAL) note_error(u, r, "in ", name);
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
static bool may_be_archive(const member *m) {
    const pd_index_entry *entry = &m->entry;
    pd_bytes start = start_of(m);
    pd_content content = pd_content_of(entry->name, start);
    if ((entry->state != PD_MEMBER_WHOLE && entry->state != PD_MEMBER_CUT) ||
        pd_starts_with(pd_base_name(entry->name), "._"))
        return false;
    if (content == PD_CONTENT_APK)
        return pd_ends_with(entry->name, ".zip") || pd_ends_with(entry->name, ".ZIP");
    return content == PD_CONTENT_OTHER &&
           (pd_is_compressed(start) || pd_is_tar(start) || pd_ends_with(entry->name, ".tar"));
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

static archive_reader *open_range(unpacking *u, int fd, uint64_t start, uint64_t size,
                                  bool is_cut) {
    archive_reader *r = reader_open((reader_source){fd, start, size, !u->outer, is_cut,
                                                    &u->trailer.ledger, &u->request->limits});
    if (!r) note_no_memory(u);
    return r;
}

/* Returns NULL at the end, and when nothing more can be read. */
static struct archive_entry *next_header(unpacking *u, archive_reader *r, pd_bytes name) {
    const char *where = r == u->outer ? "between members" : "in ";
    const char *which = r == u->outer ? "" : (const char *)name.data;
    while (!is_stopped(u)) {
        struct archive_entry *header = NULL;
        int status = reader_next_header(r, &header);
        if (status == ARCHIVE_EOF) {
            if (reader_lacks_end(r))
                note(u, PD_BUNDLE_DAMAGED,
                     "is cut %s%.120s: the block of zeros that ends a tar is missing, and any "
                     "later members with it",
                     where, which);
            break;
        }
        if (++u->headers > MOST_HEADERS)
            note(u, PD_BUNDLE_MEMBER_LIMIT, "has too many folders and bad headers");
        /* A warning is about a name or an attribute. */
        if (status == ARCHIVE_OK || status == ARCHIVE_WARN) return header;
        note_error(u, r, where, which);
        /* After a bad header, tar tries the next block. */
        if (status == ARCHIVE_FATAL) break;
    }
    return NULL;
}

static void take_members(unpacking *u, archive_reader *r, struct archive_entry *header,
                         pd_bytes name);

/* NOLINTBEGIN(misc-no-recursion): archives are opened only PD_MAX_NESTING deep. */

/* Lists a member that may be an archive, and then what it holds. A compressed file is no archive,
 * so it is opened at any depth. */
static void take_inner_archive(unpacking *u, member *m) {
    /* Zeros at its end have not been written, and must be there to be read. */
    write_spool(u, u->stored, pd_bytes_at("", 1));
    archive_reader *inner = open_range(u, u->request->spool, m->entry.offset, m->entry.size,
                                       m->entry.state == PD_MEMBER_CUT);
    struct archive_entry *first = inner ? next_header(u, inner, m->entry.name) : NULL;
    if (first && reader_is_lone(inner))
        m->entry.type = reader_decompresses(inner) ? PD_OPENED_ARCHIVE : PD_STORED_FILE;
    else if (first)
        m->entry.type = u->depth == PD_MAX_NESTING ? PD_CLOSED_ARCHIVE : PD_OPENED_ARCHIVE;
    add_to_index(u, &m->entry);
    if (m->entry.type == PD_OPENED_ARCHIVE) take_members(u, inner, first, m->entry.name);
    if (inner) reader_close(inner);
}

/* A tar holds no more stack dumps than its members do. */
static void settle_stack_dumps(unpacking *u, archive_reader *r, const member *m, uint64_t before) {
    pd_ledger *ledger = &u->trailer.ledger;
    uint64_t in_members = ledger->stack_dumps - before;
    ledger->stack_dumps -= m->stack_dumps - pd_min(m->stack_dumps, in_members);
    if (!reader_charge_member(r, 0)) note_expansion(u, "in ", (const char *)m->entry.name.data);
}

/* Returns false if nothing more can be read. */
static bool take_member(unpacking *u, archive_reader *r, struct archive_entry *header,
                        pd_bytes archive_name) {
    char name[LONGEST_NAME], target[LONGEST_NAME];
    pd_bytes directory = r == u->outer ? pd_string("") : pd_directory_name(archive_name);
    member m = {.entry.offset = u->stored};
    pd_index_entry *entry = &m.entry;
    entry->name = reader_is_lone(r)
                      ? name_of_content(name, archive_name)
                      : name_within(name, directory, or_empty(archive_entry_pathname(header)));
    if (archive_entry_filetype(header) == AE_IFDIR) return skip_data(u, r, name) != ARCHIVE_FATAL;
    count_member(u);
    bool is_file = false;
    if (archive_entry_hardlink(header)) {
        entry->type = PD_HARD_LINK;
        entry->target = name_within(target, directory, archive_entry_hardlink(header));
    } else if (archive_entry_filetype(header) == AE_IFLNK) {
        entry->type = PD_SYMBOLIC_LINK;
        entry->target = name_within(target, pd_string(""), or_empty(archive_entry_symlink(header)));
    } else if (archive_entry_is_encrypted(header)) {
        entry->state = PD_MEMBER_ENCRYPTED;
    } else {
        /* A device or a FIFO stands as an empty file. */
        is_file = archive_entry_filetype(header) == AE_IFREG;
    }
    int status = is_file                               ? store_data(u, r, header, &m)
                 : entry->state == PD_MEMBER_ENCRYPTED ? ARCHIVE_OK
                                                       : skip_data(u, r, name);
    if (is_stopped(u)) return false;
    if (is_file && !reader_is_lone(r) && may_be_archive(&m)) {
        uint64_t stack_dumps = u->trailer.ledger.stack_dumps;
        take_inner_archive(u, &m);
        settle_stack_dumps(u, r, &m, stack_dumps);
    } else {
        add_to_index(u, entry);
    }
    return status != ARCHIVE_FATAL;
}

static void take_members(unpacking *u, archive_reader *r, struct archive_entry *header,
                         pd_bytes name) {
    if (header && reader_is_lone(r) && !reader_decompresses(r)) {
        if (r == u->outer)
            note(u, PD_BUNDLE_DAMAGED, "starts with a header that is cut or corrupt");
        return;
    }
    bool is_inner = r != u->outer && !reader_is_lone(r);
    if (is_inner) add_to_index(u, &(pd_index_entry){.type = PD_ARCHIVE_START, .name = name});
    u->depth++;
    while (header && take_member(u, r, header, name)) header = next_header(u, r, name);
    if (is_inner) add_to_index(u, &(pd_index_entry){.type = PD_ARCHIVE_END, .name = name});
    u->depth--;
}

/* NOLINTEND(misc-no-recursion) */

int unpack(const unpack_request *request) {
    unpacking u = {.request = request, .trailer.has_ledger = true};
    u.outer = open_range(&u, request->input, request->start, request->size, false);
    /* Pages that are never written cost nothing. */
    void *index = malloc(PD_MAX_INDEX);
    u.index = pd_byte_writer_over(index, index ? PD_MAX_INDEX - PD_LEDGER_SIZE : 0);
    if (u.outer && index) {
        pd_bytes name = pd_string(request->name);
        take_members(&u, u.outer, next_header(&u, u.outer, name), name);
        reader_describe(u.outer, u.trailer.format, sizeof u.trailer.format);
        u.trailer.is_lone = reader_is_lone(u.outer);
    } else {
        note_no_memory(&u);
    }
    if (u.outer) reader_close(u.outer);

    u.trailer.index_size = u.index.used;
    uint8_t trailer[PD_LEDGER_SIZE + PD_TRAILER_SIZE];
    pd_byte_writer w = pd_byte_writer_over(trailer, sizeof trailer);
    pd_write_index_trailer(&w, &u.trailer);
    write_spool(&u, u.stored, pd_written(&u.index));
    write_spool(&u, u.stored + u.index.used, pd_written(&w));
    free(index);
    return u.write_error;
}
