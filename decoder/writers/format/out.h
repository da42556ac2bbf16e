/* Buffered output. A failed write is reported and stops the run; what follows is dropped, so
 * callers check nothing. */
#ifndef PD_WRITERS_FORMAT_OUT_H
#define PD_WRITERS_FORMAT_OUT_H

#include <perfdecode/job.h>

#include "base/allocate.h"
#include "common/byte_writer.h"
#include "common/digits.h"
#include "common/sanitizer.h"

enum { PD_OUT_SMALLEST = 1024, PD_OUT_BLOCK = PD_OR_TINY(128 << 10, 61) };

typedef struct pd_out {
    pd_context *cx;
    pd_output sink;
    pd_byte_writer pending; /* not yet given to the sink */
    uint64_t flushed;
    bool failed;
    /* The buffer until pd_out_enlarge, so that a verdict can be written with no memory left. An
     * ordinary summary fits, and so takes one write. */
    uint8_t spare[8 * PD_OUT_SMALLEST];
} pd_out;

/* `out` must not move afterwards. */
void pd_out_open(pd_out *out, pd_context *cx, pd_output sink);

/* Takes a larger buffer from the budget. False if there is no memory. */
PD_MUST_USE bool pd_out_enlarge(pd_out *out, size_t capacity);

void pd_out_flush(pd_out *out);
void pd_out_overflow(pd_out *out, pd_bytes bytes);

/* For bytes that the buffer has space for. */
static inline void pd_out_fitting(pd_out *out, pd_bytes bytes) {
    pd_unpoison(out->pending.buffer + out->pending.used, bytes.size);
    pd_write_bytes(&out->pending, bytes);
}

/* Writes the bytes unescaped, so never use it for text from a file. */
static inline void pd_out_bytes(pd_out *out, pd_bytes bytes) {
    if (PD_UNLIKELY(bytes.size > pd_space_left(&out->pending)))
        pd_out_overflow(out, bytes);
    else
        pd_out_fitting(out, bytes);
}

static inline void pd_out_string(pd_out *out, const char *string) {
    pd_out_bytes(out, pd_string(string));
}

static inline void pd_out_char(pd_out *out, char character) {
    pd_out_bytes(out, pd_bytes_at(&character, 1));
}

/* Text from a file, escaped as common/escape.h says. */
void pd_out_text(pd_out *out, pd_bytes text);

void pd_out_repeat(pd_out *out, char character, size_t count);
void pd_out_decimal(pd_out *out, uint64_t number);
void pd_out_signed(pd_out *out, int64_t number);
void pd_out_hex(pd_out *out, uint64_t number);      /* with no 0x */
void pd_out_hex_bytes(pd_out *out, pd_bytes bytes); /* two digits each */

/* Like printf, for our own text only. The result is cut at PD_OUT_SMALLEST bytes. */
void pd_out_format(pd_out *out, const char *format, ...) PD_PRINTF(2);

#endif
