#include "sandbox/unpacker/reader.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/file_kinds.h"

enum { GZIP_ONLY = 16 + MAX_WBITS };

static la_ssize_t read_stored(struct archive *archive, void *context, const void **block) {
    archive_reader *r = context;
    size_t wanted = pd_clamp(r->size - pd_min(r->position, r->size), sizeof r->stored);
    ssize_t got = wanted ? pread(r->fd, r->stored, wanted, (off_t)(r->start + r->position)) : 0;
    if (got < 0) {
        archive_set_error(archive, EIO, "reading it failed");
        return ARCHIVE_FATAL;
    }
    *block = r->stored;
    r->position += (uint64_t)got;
    r->bytes_read += (uint64_t)got;
    return got;
}

static la_int64_t seek(struct archive *archive, void *context, la_int64_t offset, int whence) {
    (void)archive;
    archive_reader *r = context;
    uint64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? r->position : r->size;
    uint64_t target = from + (uint64_t)offset;
    if (target > INT64_MAX) return ARCHIVE_FATAL;
    r->position = target;
    return (la_int64_t)target;
}

/* False at the end of the input. */
static bool feed_gzip(archive_reader *r) {
    z_stream *gzip = &r->gzip;
    for (;;) {
        /* Tapes and block devices pad a file with zeros. */
        for (; r->is_between_members && gzip->avail_in && !*gzip->next_in; gzip->avail_in--)
            gzip->next_in++;
        if (gzip->avail_in) return true;
        const void *block;
        la_ssize_t got = read_stored(r->archive, r, &block);
        if (got <= 0) return false;
        gzip->next_in = r->stored;
        gzip->avail_in = (uInt)got;
    }
}

/* libarchive's own gzip filter does not check the checksum, and tar has none for its members. */
static la_ssize_t read_gzip(struct archive *archive, void *context, const void **block) {
    archive_reader *r = context;
    z_stream *gzip = &r->gzip;
    *block = gzip->next_out = r->inflated;
    gzip->avail_out = sizeof r->inflated;
    while (gzip->avail_out == sizeof r->inflated && !r->gzip_error) {
        bool has_input = feed_gzip(r);
        if (r->is_between_members && !has_input) return 0;
        if (r->is_between_members) (void)inflateReset(gzip);
        int result = inflate(gzip, Z_NO_FLUSH);
        r->is_between_members = result == Z_STREAM_END;
        if (result != Z_OK && result != Z_STREAM_END)
            r->gzip_error = gzip->msg ? gzip->msg : "cut short";
    }
    if (gzip->avail_out < sizeof r->inflated)
        return (la_ssize_t)(sizeof r->inflated - gzip->avail_out);
    archive_set_error(archive, EINVAL, "gzip: %s", r->gzip_error);
    return ARCHIVE_FATAL;
}

static void choose_formats(struct archive *archive) {
    (void)archive_read_support_filter_bzip2(archive);
    (void)archive_read_support_filter_xz(archive);
    (void)archive_read_support_filter_zstd(archive);
    (void)archive_read_support_format_tar(archive);
    (void)archive_read_support_format_zip(archive);
    (void)archive_read_support_format_raw(archive);
    /* This reads on to the end, where the checksums of the compression are. */
    (void)archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
}

archive_reader *reader_open(int fd, uint64_t start, uint64_t size) {
    archive_reader *r = calloc(1, sizeof *r);
    if (!r) return NULL;
    r->fd = fd;
    r->start = start;
    r->size = size;
    uint8_t magic[2] = {0};
    r->is_gzip = pread(fd, magic, sizeof magic, (off_t)start) > 0 &&
                 pd_is_gzip(pd_bytes_at(magic, sizeof magic));
    r->archive = archive_read_new();
    if (!r->archive || inflateInit2(&r->gzip, GZIP_ONLY) != Z_OK) {
        reader_close(r);
        return NULL;
    }
    choose_formats(r->archive);
    (void)archive_read_set_callback_data(r->archive, r);
    (void)archive_read_set_read_callback(r->archive, r->is_gzip ? read_gzip : read_stored);
    if (!r->is_gzip) (void)archive_read_set_seek_callback(r->archive, seek);
    r->is_open = archive_read_open1(r->archive) == ARCHIVE_OK;
    return r;
}

void reader_close(archive_reader *r) {
    (void)archive_read_free(r->archive);
    (void)inflateEnd(&r->gzip);
    free(r);
}

bool reader_is_lone(const archive_reader *r) {
    return archive_format(r->archive) == ARCHIVE_FORMAT_RAW;
}

bool reader_decompresses(const archive_reader *r) {
    return r->is_gzip || archive_filter_count(r->archive) > 1;
}

void reader_describe(const archive_reader *r, char *text, size_t capacity) {
    int format = archive_format(r->archive) & ARCHIVE_FORMAT_BASE_MASK;
    const char *archive = format == ARCHIVE_FORMAT_TAR   ? "tar"
                          : format == ARCHIVE_FORMAT_ZIP ? "zip"
                                                         : "";
    int filter = archive_filter_code(r->archive, 0);
    const char *compression = r->is_gzip                       ? "gz"
                              : filter == ARCHIVE_FILTER_BZIP2 ? "bz2"
                              : filter == ARCHIVE_FILTER_XZ    ? "xz"
                              : filter == ARCHIVE_FILTER_ZSTD  ? "zst"
                              : *archive                       ? ""
                                                               : "packed";
    (void)snprintf(text, capacity, "%s%s%s", archive, *archive && *compression ? "." : "",
                   compression);
}
