#include "repair/encoder.h"

enum { NAME_ALIGNMENT = 64 };

void pd_put_zeros(pd_encoder *e, size_t count) {
    pd_byte_writer w = pd_buffer_writer(e->cx, &e->buffer, count);
    pd_write_zeros(&w, count);
    pd_buffer_commit(&e->buffer, &w);
}

static pd_byte_writer writer_at(pd_encoder *e, size_t offset) {
    if (offset >= e->buffer.count) return pd_byte_writer_over(NULL, 0);
    pd_byte_writer w = pd_byte_writer_over(&PD_AT(&e->buffer, offset), e->buffer.count - offset);
    w.big_endian = e->big_endian;
    return w;
}

void pd_patch_bytes(pd_encoder *e, size_t offset, pd_bytes bytes) {
    pd_byte_writer w = writer_at(e, offset);
    pd_write_bytes(&w, bytes);
}

void pd_patch_uint(pd_encoder *e, size_t offset, uint64_t value, size_t width) {
    pd_byte_writer w = writer_at(e, offset);
    pd_write_uint(&w, value, width);
}

void pd_put_uint(pd_encoder *e, uint64_t value, size_t width) {
    size_t offset = e->buffer.count;
    pd_put_zeros(e, width);
    pd_patch_uint(e, offset, value, width);
}

void pd_put_hex(pd_encoder *e, uint64_t number) {
    pd_byte_writer w = pd_buffer_writer(e->cx, &e->buffer, PD_MAX_DIGITS);
    pd_write_digits(&w, number, 16, 1, '0');
    pd_buffer_commit(&e->buffer, &w);
}

void pd_put_string(pd_encoder *e, pd_bytes text) {
    pd_cursor c = pd_cursor_over(text, false);
    pd_put_bytes(e, pd_take_until(&c, 0));
    pd_put_zeros(e, 1);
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
