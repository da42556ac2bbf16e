/* Builds bytes in the recording's own order. If memory runs out, the run stops. */
#ifndef PD_REPAIR_ENCODER_H
#define PD_REPAIR_ENCODER_H

#include "base/vector.h"
#include "common/cursor.h"

typedef struct pd_encoder {
    pd_context *cx;
    bool big_endian;
    pd_buffer buffer;
} pd_encoder;

static inline void pd_put_bytes(pd_encoder *e, pd_bytes bytes) {
    PD_IGNORE(pd_buffer_add(e->cx, &e->buffer, bytes));
}

static inline void pd_put_words(pd_encoder *e, pd_words words) {
    pd_put_bytes(e, pd_bytes_at(words.data, words.count * 8));
}

void pd_put_zeros(pd_encoder *e, size_t count);
void pd_put_uint(pd_encoder *e, uint64_t value, size_t width);
void pd_put_hex(pd_encoder *e, uint64_t number); /* as text, with no 0x */

/* The text up to any NUL in it, and a NUL. */
void pd_put_string(pd_encoder *e, pd_bytes text);

/* These overwrite what was put at `offset`. */
void pd_patch_bytes(pd_encoder *e, size_t offset, pd_bytes bytes);
void pd_patch_uint(pd_encoder *e, size_t offset, uint64_t value, size_t width);

static inline void pd_put_u32(pd_encoder *e, uint64_t value) {
    pd_put_uint(e, value, 4);
}

static inline void pd_put_u64(pd_encoder *e, uint64_t value) {
    pd_put_uint(e, value, 8);
}

/* Names in features end in a NUL and are padded to 64 bytes. */
size_t pd_padded_name_size(pd_bytes name);
void pd_put_padded_name(pd_encoder *e, pd_bytes name);
void pd_put_sized_string(pd_encoder *e, pd_bytes text);

#endif
