#include "repair/encoder.h"

enum { NAME_ALIGNMENT = 64 };

void pd_put_zeros(pd_encoder *e, size_t count) {
    pd_byte_writer w = pd_buffer_writer(e->cx, &e->buffer, count);
    pd_write_zeros(&w, count);
    pd_buffer_commit(&e->buffer, &w);
}

void pd_patch_uint(pd_encoder *e, size_t offset, uint64_t value, size_t width) {
    if (offset >= e->buffer.count) return;
    pd_byte_writer w = pd_byte_writer_over(&PD_AT(&e->buffer, offset), e->buffer.count - offset);
    w.big_endian = e->big_endian;
    pd_write_uint(&w, value, width);
}

void pd_put_uint(pd_encoder *e, uint64_t value, size_t width) {
    size_t offset = e->buffer.count;
    pd_put_zeros(e, width);
    pd_patch_uint(e, offset, value, width);
}

size_t pd_padded_name_size(pd_bytes name) {
    return (name.size / NAME_ALIGNMENT + 1) * NAME_ALIGNMENT;
}

void pd_put_padded_name(pd_encoder *e, pd_bytes name) {
    pd_put_bytes(e, name);
    pd_put_zeros(e, pd_padded_name_size(name) - name.size);
}

void pd_put_sized_string(pd_encoder *e, pd_bytes text) {
    pd_put_u32(e, pd_padded_name_size(text));
    pd_put_padded_name(e, text);
}
