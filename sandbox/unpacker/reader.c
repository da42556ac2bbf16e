#include "sandbox/unpacker/reader.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Starting a stream takes time even if the stream is empty, so each but the first costs this. */
enum { STREAM_COST = 4 << 10, TAR_BLOCK = 512 };

static bool charge(archive_reader *r, uint64_t size) {
    r->is_over_limit |= !pd_ledger_charge(r->source.ledger, r->source.limits, size);
    return !r->is_over_limit;
}

bool reader_charge_member(archive_reader *r, uint64_t size) {
    uint64_t paid = pd_min(size, r->layers[r->last_layer].prepaid);
    r->layers[r->last_layer].prepaid -= paid;
    return charge(r, size - paid);
}

static size_t read_stored(archive_reader *r, uint8_t block[READER_BLOCK]) {
    const reader_source *source = &r->source;
    size_t wanted = pd_clamp(source->size - pd_min(r->position, source->size), READER_BLOCK);
    ssize_t got =
        wanted ? pread(source->fd, block, wanted, (off_t)(source->start + r->position)) : 0;
    if (got < 0) {
        r->error = "reading it failed";
        return 0;
    }
    r->position += (uint64_t)got;
    r->bytes_read += (uint64_t)got;
    /* A zip's members can overlap, and bytes that are read again earn nothing. */
    if (source->is_outermost) source->ledger->arrived = pd_min(r->bytes_read, source->size);
    return (size_t)got;
}

static bool has_unread(archive_reader *r, size_t level);

/* NOLINTBEGIN(misc-no-recursion): each call goes one layer outwards. */

/* Tapes and block devices pad a file with zeros, and xz allows them between streams. */
static bool find_next_stream(archive_reader *r, size_t level) {
    pd_cursor *input = &r->layers[level].unread;
    while (has_unread(r, level) && !pd_peek(input)) pd_skip(input, 1);
    return input->left > 0;
}

/* Fills the layer's block, unless its data ends first. An error counts only once the bytes before
 * it have been handed on. */
static size_t decompress(archive_reader *r, size_t level) {
    decompressor *d = &r->layers[level].decompressor;
    pd_cursor *input = &r->layers[level - 1].unread;
    pd_byte_writer output = pd_byte_writer_over(r->layers[level].block, READER_BLOCK);
    while (pd_space_left(&output) && !d->error) {
        if (!d->is_in_stream) {
            if (!find_next_stream(r, level - 1)) break;
            if (r->layers[level].streams++ && !charge(r, STREAM_COST)) break;
        }
        size_t before = output.used;
        bool has_input = has_unread(r, level - 1);
        decompressor_step(d, input, &output);
        if (!has_input && output.used == before && d->is_in_stream && !d->error)
            d->error = "it ends too soon";
    }
    if (!output.used && !r->error) r->error = d->error;
    r->lacks_memory |= d->lacks_memory;
    if (!charge(r, output.used)) return 0;
    r->layers[level].prepaid += output.used;
    return output.used;
}

/* False at the end of the layer's data, after an error and past the limit. */
static bool has_unread(archive_reader *r, size_t level) {
    reader_layer *layer = &r->layers[level];
    if (!layer->unread.left && !r->is_over_limit) {
        size_t size = level ? decompress(r, level) : read_stored(r, layer->block);
        layer->unread = pd_cursor_over(pd_bytes_at(layer->block, size), false);
    }
    return layer->unread.left > 0;
}

/* NOLINTEND(misc-no-recursion) */

static void count_trailing_zeros(archive_reader *r, pd_bytes block) {
    size_t end = block.size;
    while (end && block.size - end < TAR_BLOCK && !block.data[end - 1]) end--;
    r->trailing_zeros = block.size - end + (end ? 0 : r->trailing_zeros);
}

/* In a zip even a folder can have data, which libarchive may have to inflate unseen to find its
 * end. So whatever is more than an empty member takes is charged at deflate's highest ratio. */
static void charge_skipped(archive_reader *r) {
    enum { EMPTY_MEMBER = 32, DEFLATE_RATIO = 1032 };
    la_int64_t position = archive_filter_bytes(r->archive, 0);
    if (!r->skip_start || position - r->skip_start <= EMPTY_MEMBER) return;
    PD_IGNORE(charge(r, pd_multiply_capped((uint64_t)(position - r->skip_start), DEFLATE_RATIO)));
    r->skip_start = position;
}

static la_ssize_t give_block(struct archive *archive, void *context, const void **block) {
    archive_reader *r = context;
    if (r->skip_start) charge_skipped(r);
    if (!has_unread(r, r->last_layer) && (r->error || r->is_over_limit)) {
        archive_set_error(archive, EIO, "its bytes cannot be had");
        return ARCHIVE_FATAL;
    }
    pd_cursor *unread = r->taken_back.left ? &r->taken_back : &r->layers[r->last_layer].unread;
    pd_bytes bytes = pd_take_bytes(unread, unread->left);
    if (bytes.size) r->last_given = bytes;
    r->given += bytes.size;
    count_trailing_zeros(r, bytes);
    *block = bytes.data;
    return (la_ssize_t)bytes.size;
}

static la_int64_t seek(struct archive *archive, void *context, la_int64_t offset, int whence) {
    (void)archive;
    archive_reader *r = context;
    const reader_zip *zip = r->seekable;
    uint64_t from = whence == SEEK_SET ? zip->start : whence == SEEK_CUR ? r->position : zip->end;
    uint64_t target = from + (uint64_t)offset;
    if (target > INT64_MAX || target < zip->start) return ARCHIVE_FATAL;
    r->position = target;
    return (la_int64_t)(target - zip->start);
}

/* Text can start with "BZh" too. A stream goes on with a digit, and the magic number of a block or
 * of its end. */
static bool only_looks_like_bzip2(pd_bytes start) {
    pd_cursor c = pd_after(pd_cursor_over(start, false), 4);
    return pd_codec_of(start) == PD_CODEC_BZIP2 && !pd_accept(&c, "1AY&SY") &&
           !pd_accept(&c, "\x17\x72\x45\x38\x50\x90");
}

static void add_layers(archive_reader *r) {
    while (has_unread(r, r->last_layer) && r->last_layer < PD_MAX_NESTING) {
        pd_bytes start = pd_rest(&r->layers[r->last_layer].unread);
        if (!pd_is_compressed(start) || only_looks_like_bzip2(start)) return;
        r->layers[++r->last_layer].decompressor.codec = pd_codec_of(start);
    }
}

/* How far from the start of its zip an end record says that it lies. The directory ends where the
 * end record starts, or in zip64 the locator's record ends where the locator starts. */
static uint64_t distance_from_start(pd_cursor tail, size_t at, uint64_t offset_in_file) {
    enum { DIRECTORY_SIZE_AT = 12, LOCATOR_SIZE = 20, ZIP64_END_SIZE = 56 };
    pd_cursor locator = pd_after(tail, (uint64_t)at - LOCATOR_SIZE);
    if (pd_accept(&locator, "PK\6\7")) {
        pd_skip(&locator, 4);
        return pd_add_capped(pd_u64(&locator), ZIP64_END_SIZE + LOCATOR_SIZE);
    }
    pd_cursor end = pd_after(tail, at + DIRECTORY_SIZE_AT);
    uint32_t size = pd_u32(&end), offset = pd_u32(&end), distance = size + offset;
    /* Writers without zip64 let the offset wrap around. */
    return distance == (uint32_t)offset_in_file ? offset_in_file : distance;
}

/* Finds the last end record shortly before `end`, as libarchive will. */
static bool find_zip_before(const reader_source *source, uint64_t end, reader_zip *zip) {
    enum { SEARCHED = 16 << 10, END_SIZE = 22 };
    uint8_t bytes[SEARCHED];
    size_t size = pd_clamp(end, sizeof bytes);
    uint64_t offset = end - size;
    if (pread(source->fd, bytes, size, (off_t)(source->start + offset)) != (ssize_t)size)
        return false;
    pd_cursor tail = pd_cursor_over(pd_bytes_at(bytes, size), false);
    for (size_t left = size; left >= END_SIZE; left--) {
        size_t at = left - END_SIZE;
        if (bytes[at] != 'P' || !pd_starts_with(pd_bytes_at(bytes + at, END_SIZE), "PK\5\6"))
            continue;
        uint64_t record = offset + at, distance = distance_from_start(tail, at, record);
        *zip = (reader_zip){record - pd_min(distance, record), record, end};
        return distance <= record;
    }
    return false;
}

/* Only a zip's directory tells which members are symbolic links, and libarchive reads that only if
 * it can seek. But it then believes the last end record, which may be that of a zip joined on by
 * `cat`, or in a cut zip that of one stored inside. So the end records are followed backwards, and
 * libarchive may seek within a zip only if one of them leads to the zip's very start. */
static void find_whole_zips(archive_reader *r) {
    uint64_t end = r->source.size;
    while (r->whole_zip_count < READER_MOST_JOINED &&
           find_zip_before(&r->source, end, &r->whole_zips[r->whole_zip_count]))
        end = r->whole_zips[r->whole_zip_count++].start;
}

static void open_archive(archive_reader *r, struct archive *archive) {
    r->archive = archive;
    r->given = 0;
    r->seekable = NULL;
    for (size_t i = 0; i < r->whole_zip_count; i++)
        if (r->whole_zips[i].start == r->archive_start) r->seekable = &r->whole_zips[i];
    if (r->seekable && r->archive_start) {
        r->position = r->archive_start;
        r->taken_back = r->layers[0].unread = (pd_cursor){0};
    }
    (void)archive_read_support_format_zip(archive);
    (void)archive_read_set_callback_data(archive, r);
    (void)archive_read_set_read_callback(archive, give_block);
    if (r->seekable) (void)archive_read_set_seek_callback(archive, seek);
    r->is_open = archive_read_open1(archive) == ARCHIVE_OK;
}

archive_reader *reader_open(reader_source source) {
    archive_reader *r = calloc(1, sizeof *r);
    struct archive *archive = r ? archive_read_new() : NULL;
    if (!archive) {
        free(r);
        return NULL;
    }
    r->source = source;
    add_layers(r);
    pd_bytes start = pd_rest(&r->layers[r->last_layer].unread);
    /* The test for a tar would have libarchive look further ahead than find_directory allows. */
    if (!pd_is_zip(start) || pd_is_tar(start)) {
        (void)archive_read_support_format_tar(archive);
        (void)archive_read_support_format_raw(archive);
        /* This reads on to the end, where the checksums of the compression are. */
        (void)archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
    } else if (!reader_decompresses(r)) {
        find_whole_zips(r);
    }
    open_archive(r, archive);
    return r;
}

void reader_close(archive_reader *r) {
    (void)archive_read_free(r->archive);
    for (size_t i = 1; i <= r->last_layer; i++) decompressor_close(&r->layers[i].decompressor);
    free(r);
}

static uint64_t stored_offset(const archive_reader *r) {
    return r->position - r->layers[0].unread.left;
}

uint64_t reader_offset(const archive_reader *r) {
    if (reader_decompresses(r)) return stored_offset(r);
    return r->archive_start + (r->is_open ? (uint64_t)archive_filter_bytes(r->archive, 0) : 0);
}

static int format_of(const archive_reader *r) {
    return archive_format(r->archive) & ARCHIVE_FORMAT_BASE_MASK;
}

/* The signatures of a zip's records. */
enum {
    LOCAL_HEADER = 0x04034b50,
    CENTRAL_HEADER = 0x02014b50,
    ZIP64_END = 0x06064b50,
    ZIP64_LOCATOR = 0x07064b50,
    ZIP_END = 0x06054b50
};

/* False if the data ends first. */
static bool pass_bytes(archive_reader *r, uint64_t count) {
    pd_cursor *unread = &r->layers[r->last_layer].unread;
    while (count && has_unread(r, r->last_layer))
        count -= pd_take_bytes(unread, pd_min(count, unread->left)).size;
    return !count;
}

/* Passes `gap` bytes, and takes the little-endian number after them. If the data ends first, the
 * number is UINT32_MAX, which is no signature, and more than is left as a size. */
static uint64_t take_after(archive_reader *r, uint64_t gap, unsigned width) {
    uint64_t number = 0;
    for (unsigned i = 0; i < width; i++) {
        if (!pass_bytes(r, i ? 0 : gap) || !has_unread(r, r->last_layer)) return UINT32_MAX;
        number |= (uint64_t)pd_u8(&r->layers[r->last_layer].unread) << 8 * i;
    }
    return number;
}

/* Goes back to where libarchive stopped using a zip, and on to the first record of the directory,
 * since an APK has its signatures in between. Returns the record's signature. libarchive looks only
 * a few bytes ahead, so at most the first entry of the directory began in an earlier block. */
static uint64_t find_directory(archive_reader *r) {
    pd_cursor *unread = &r->layers[r->last_layer].unread;
    if (r->seekable) {
        r->position = r->seekable->end_record;
    } else {
        uint64_t unused = r->given - (uint64_t)archive_filter_bytes(r->archive, 0);
        *unread = pd_cursor_over(r->last_given, false);
        pd_skip(unread, unread->left - pd_min(unread->left, unused));
    }
    uint64_t signature = 0;
    while (signature != CENTRAL_HEADER && signature != ZIP64_END && signature != ZIP_END &&
           has_unread(r, r->last_layer))
        signature = signature >> 8 | take_after(r, 0, 1) << 24;
    return signature;
}

/* Passes what follows the signature of a record that is no member. False for any other bytes, and
 * for a record that is cut. */
static bool pass_directory_record(archive_reader *r, uint64_t signature) {
    switch (signature) {
    case CENTRAL_HEADER: {
        uint64_t name = take_after(r, 24, 2), extra = take_after(r, 0, 2);
        uint64_t comment = take_after(r, 0, 2);
        return pass_bytes(r, 12 + name + extra + comment);
    }
    case ZIP64_END: return pass_bytes(r, take_after(r, 0, 8));
    case ZIP64_LOCATOR: return pass_bytes(r, 16);
    case ZIP_END: return pass_bytes(r, take_after(r, 16, 2)); /* its comment */
    default: return false;
    }
}

/* libarchive stops at the directory of a zip, so the reader itself goes on to the end of the data.
 * Returns ARCHIVE_OK if another zip follows, as after `cat`, and has been opened. */
static int open_next_zip(archive_reader *r) {
    uint64_t signature = find_directory(r);
    bool is_past_end = false;
    r->is_open = false;
    for (; pass_directory_record(r, signature); signature = take_after(r, 0, 4)) {
        is_past_end = signature == ZIP_END;
        bool has_more = !is_past_end || find_next_stream(r, r->last_layer);
        r->archive_start = stored_offset(r);
        if (!has_more) return r->error || r->is_over_limit ? ARCHIVE_FATAL : ARCHIVE_EOF;
    }
    if (!is_past_end || signature != LOCAL_HEADER) {
        if (!r->error)
            r->error = is_past_end
                           ? "the bytes after the end of the zip are no zip, and were not read"
                           : "the directory of the zip is not whole";
        return ARCHIVE_FATAL;
    }
    struct archive *next = archive_read_new();
    r->lacks_memory |= !next;
    if (!next) return ARCHIVE_FATAL;
    (void)archive_read_free(r->archive);
    r->taken_back = pd_cursor_over(pd_string("PK\3\4"), false);
    open_archive(r, next);
    return r->is_open ? ARCHIVE_OK : ARCHIVE_FATAL;
}

int reader_next_header(archive_reader *r, struct archive_entry **header) {
    int status = r->is_open ? archive_read_next_header(r->archive, header) : ARCHIVE_FATAL;
    if (status != ARCHIVE_EOF || format_of(r) != ARCHIVE_FORMAT_ZIP) return status;
    status = open_next_zip(r);
    return status == ARCHIVE_OK ? archive_read_next_header(r->archive, header) : status;
}

int reader_skip_data(archive_reader *r) {
    if (format_of(r) == ARCHIVE_FORMAT_ZIP) r->skip_start = archive_filter_bytes(r->archive, 0);
    int status = archive_read_data_skip(r->archive);
    charge_skipped(r);
    r->skip_start = 0;
    return status;
}

bool reader_is_lone(const archive_reader *r) {
    return format_of(r) == ARCHIVE_FORMAT_RAW;
}

/* Zeros at the end of the last member do not count, so the search for a header must have passed a
 * block too. */
bool reader_lacks_end(const archive_reader *r) {
    la_int64_t passed =
        archive_filter_bytes(r->archive, 0) - archive_read_header_position(r->archive);
    return format_of(r) == ARCHIVE_FORMAT_TAR &&
           (passed < TAR_BLOCK || r->trailing_zeros < TAR_BLOCK);
}

/* libarchive has no code for it. */
bool reader_lacks_method(const archive_reader *r) {
    const char *cause = archive_error_string(r->archive);
    return cause && pd_starts_with(pd_string(cause), "Unsupported ZIP compression method");
}

void reader_describe(const archive_reader *r, char *text, size_t capacity) {
    pd_byte_writer w = pd_byte_writer_over(text, capacity - 1);
    if (format_of(r) == ARCHIVE_FORMAT_TAR) pd_write_string(&w, "tar");
    if (format_of(r) == ARCHIVE_FORMAT_ZIP) pd_write_string(&w, "zip");
    for (size_t level = r->last_layer; level; level--) {
        if (w.used) pd_write_string(&w, ".");
        pd_write_string(&w, decompressor_suffix(&r->layers[level].decompressor));
    }
    if (!w.used) pd_write_string(&w, "packed");
    text[w.used] = 0;
}
