#include "container/wrapper.h"

#include <inttypes.h>

#include "base/expansion.h"
#include "base/zlib_memory.h"
#include "common/file_kinds.h"
#include "common/sanitizer.h"
#include "container/zstd_stream.h"

enum { INPUT_SIZE = PD_OR_TINY(PD_ZSTD_BLOCK, 72) };
enum { CHUNK = PD_OR_TINY(64 << 10, 100), GZIP_ONLY = 16 + MAX_WBITS };

struct pd_unwrapper {
    pd_raw_input *raw;
    pd_wrapper kind;
    z_stream gzip;
    bool between_members;
    pd_zstd zstd;
    const char *error;
    bool ended;

    pd_cursor input;
    uint64_t raw_offset;                 /* of the byte after `input` */
    uint64_t position;                   /* in the content */
    uint64_t raw_charged, given_charged; /* a second pass is not charged again */
    uint64_t skipped; /* counted as stack dumps, until a read comes back for them */
    uint8_t input_buffer[INPUT_SIZE + PD_RED_ZONE], discarded[CHUNK];
};

pd_wrapper pd_wrapper_of(pd_bytes start) {
    pd_codec codec = pd_codec_of(start);
    return codec == PD_CODEC_GZIP   ? PD_WRAPPER_GZIP
           : codec == PD_CODEC_ZSTD ? PD_WRAPPER_ZSTD
                                    : PD_WRAPPER_NONE;
}

pd_unwrapper *pd_unwrapper_open(pd_raw_input *raw, pd_wrapper kind) {
    pd_unwrapper *u = pd_allocate(raw->cx, 1, sizeof *u);
    if (!u) return NULL;
    u->raw = raw;
    u->kind = kind;
    u->gzip = pd_zlib_stream(raw->cx);
    return kind != PD_WRAPPER_GZIP || inflateInit2(&u->gzip, GZIP_ONLY) == Z_OK ? u : NULL;
}

static void start_again(pd_unwrapper *u) {
    if (u->kind == PD_WRAPPER_GZIP) inflateReset(&u->gzip);
    pd_zstd_reset(u->raw->cx, &u->zstd);
    u->between_members = u->ended = false;
    u->error = NULL;
    u->input = (pd_cursor){0};
    u->raw_offset = u->position = 0;
}

static size_t decode_gzip(pd_unwrapper *u, void *buffer, size_t size) {
    if (u->between_members) {
        /* Tapes and block devices pad a file with zeros. */
        while (u->input.left && pd_peek(&u->input) == 0) pd_skip(&u->input, 1);
        if (!u->input.left) return 0;
        inflateReset(&u->gzip);
    }
    size = pd_clamp(size, UINT_MAX);
    u->gzip.next_in = u->input.at;
    u->gzip.avail_in = (uInt)u->input.left;
    u->gzip.next_out = buffer;
    u->gzip.avail_out = (uInt)size;
    int result = inflate(&u->gzip, Z_NO_FLUSH);
    pd_skip(&u->input, u->input.left - u->gzip.avail_in);
    u->between_members = result == Z_STREAM_END;
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
        u->error = u->gzip.msg ? u->gzip.msg : "bad data";
    return size - u->gzip.avail_out;
}

/* Adds to the input, which must not fill its buffer. */
static bool refill(pd_unwrapper *u) {
    size_t kept = u->input.left, space = INPUT_SIZE - kept;
    if (kept && u->input.at != u->input_buffer) memmove(u->input_buffer, u->input.at, kept);
    uint8_t *unfilled = u->input_buffer + kept;
    pd_unpoison(unfilled, space);
    size_t count = pd_raw_read(u->raw, 0, u->raw_offset, unfilled, space);
    pd_poison(unfilled + count, space - count + PD_RED_ZONE);
    u->input = pd_cursor_over(pd_bytes_at(u->input_buffer, kept + count), false);
    u->raw_offset += count;
    return count > 0;
}

/* What zstd gives of a corrupt block depends on the pieces in which it gets it. So it gets each
 * block whole, however the reads fall. */
static size_t decode_zstd(pd_unwrapper *u, void *buffer, size_t size) {
    size_t step = pd_clamp(pd_zstd_next_step(&u->zstd), INPUT_SIZE);
    while (!u->zstd.holds_output && u->input.left < step && refill(u)) continue;
    pd_cursor piece = pd_slice(u->input, 0, u->zstd.holds_output ? 0 : pd_min(step, u->input.left));
    size_t offered = piece.left;
    size_t given = pd_zstd_decode(u->raw->cx, &u->zstd, &piece, buffer, size);
    pd_skip(&u->input, offered - piece.left);
    u->error = u->zstd.error;
    return given;
}

static void end_content(pd_unwrapper *u) {
    u->ended = true;
    bool gzip = u->kind == PD_WRAPPER_GZIP;
    bool whole = !u->error && (gzip ? u->between_members : pd_zstd_between_frames(&u->zstd));
    if (whole || pd_reported(u->raw->cx, PD_CODE_BAD_WRAPPER)) return;
    pd_report(u->raw->cx, PD_CODE_BAD_WRAPPER, pd_at(u->position),
              "the %s wrapper is %s%s at its byte %" PRIu64 ", after %" PRIu64 " bytes of content",
              gzip ? "gzip" : "zstd", u->error ? "corrupt: " : "cut short",
              u->error ? u->error : "", u->raw_offset - u->input.left, u->position);
}

/* The features of a file lie after its samples, so its stack dumps are skipped before anything has
 * recognised them. Skipped bytes are therefore judged only when they are read. */
static void presume_stack_dumps(pd_unwrapper *u, size_t given, bool skips) {
    uint64_t fresh = u->position - pd_min(u->position, u->given_charged);
    uint64_t before = u->skipped;
    u->skipped = skips ? before + fresh : before - pd_min(before, given - fresh);
    u->raw->cx->ledger.stack_dumps += u->skipped - before;
}

static bool charge(pd_unwrapper *u) {
    uint64_t taken = pd_max(u->raw_charged, u->raw_offset - u->input.left);
    uint64_t given = pd_max(u->given_charged, u->position);
    pd_context *cx = u->raw->cx;
    uint64_t arrived = cx->input_is_unpacked ? 0 : taken - u->raw_charged;
    bool allowed = pd_charge_expansion(cx, arrived, given - u->given_charged);
    u->raw_charged = taken;
    u->given_charged = given;
    return allowed;
}

/* An error is reported only when a read needs the bytes after it, so reading ahead never changes
 * the verdict. */
static size_t decode(pd_unwrapper *u, void *buffer, size_t size) {
    while (!u->error && !u->ended && !u->raw->cx->stopped) {
        size_t given = u->kind == PD_WRAPPER_GZIP ? decode_gzip(u, buffer, size)
                                                  : decode_zstd(u, buffer, size);
        u->position += given;
        presume_stack_dumps(u, given, buffer == u->discarded);
        if (given) return charge(u) ? given : 0;
        if (!u->error && !u->input.left && !refill(u)) end_content(u);
    }
    if (u->error) end_content(u);
    return 0;
}

size_t pd_unwrapper_read(pd_unwrapper *u, uint64_t offset, void *buffer, size_t size) {
    if (offset < u->position) start_again(u);
    while (u->position < offset)
        if (!decode(u, u->discarded, pd_clamp(offset - u->position, sizeof u->discarded))) return 0;
    return decode(u, buffer, size);
}
