#include "writers/format/protobuf_stream.h"

#include "base/protobuf.h"
#include "writers/format/gzip.h"

enum { BATCH = PD_OR_TINY(64 << 10, 48), DEEPEST = 2 };

struct pd_proto {
    pd_out *out;            /* compresses */
    pd_buffer plain;        /* not yet written, since a message's length comes before it */
    size_t starts[DEEPEST]; /* of the open messages, in `plain` */
    size_t depth;
};

pd_proto *pd_proto_open(pd_out *out) {
    pd_proto *proto = pd_allocate(out->cx, 1, sizeof *proto);
    if (!proto) return NULL;
    proto->out = pd_gzip_open(out);
    return proto->out ? proto : NULL;
}

static void write_plain(pd_proto *proto) {
    pd_out_bytes(proto->out, pd_buffer_bytes(&proto->plain));
    PD_CLEAR(&proto->plain);
}

void pd_proto_close(pd_proto *proto) {
    write_plain(proto);
    pd_gzip_close(proto->out);
}

void pd_proto_item(pd_proto *proto, uint64_t number) {
    pd_byte_writer w = pd_buffer_writer(proto->out->cx, &proto->plain, PD_MAX_LEB128);
    pd_write_uleb128(&w, number);
    pd_buffer_commit(&proto->plain, &w);
}

void pd_proto_ids(pd_proto *proto, const uint32_t *indexes, size_t count) {
    pd_byte_writer w = pd_buffer_writer(proto->out->cx, &proto->plain, count * PD_MAX_LEB128);
    for (size_t i = 0; i < count; i++) pd_write_uleb128(&w, (uint64_t)indexes[i] + 1);
    pd_buffer_commit(&proto->plain, &w);
}

void pd_proto_number(pd_proto *proto, unsigned field, uint64_t number) {
    if (!number) return;
    pd_proto_item(proto, field << 3 | PD_WIRE_VARINT);
    pd_proto_item(proto, number);
}

/* One byte is set aside for the length, which is nearly always enough. */
void pd_proto_begin(pd_proto *proto, unsigned field) {
    pd_proto_item(proto, field << 3 | PD_WIRE_LENGTH_DELIMITED);
    pd_proto_item(proto, 0);
    proto->starts[proto->depth++] = proto->plain.count;
}

/* Puts a length of several bytes in place of the one byte before `start`. */
static void insert_long_length(pd_context *cx, pd_buffer *plain, size_t start) {
    size_t size = plain->count - start;
    uint8_t length[PD_MAX_LEB128];
    pd_byte_writer w = pd_byte_writer_over(length, sizeof length);
    pd_write_uleb128(&w, size);
    if (!PD_EXTEND(cx, plain, plain->count + w.used - 1)) return;
    memmove(&PD_AT(plain, plain->count - size), &PD_AT(plain, start), size);
    pd_copy_into(&PD_AT(plain, start - 1), plain->count - size - (start - 1), pd_written(&w));
}

void pd_proto_end(pd_proto *proto) {
    pd_context *cx = proto->out->cx;
    pd_buffer *plain = &proto->plain;
    size_t start = proto->starts[--proto->depth], size = plain->count - start;
    if (cx->stopped) return;
    if (size < 0x80)
        PD_AT(plain, start - 1) = (uint8_t)size;
    else
        insert_long_length(cx, plain, start);
    if (!proto->depth && plain->count >= BATCH) write_plain(proto);
}

void pd_proto_bytes(pd_proto *proto, unsigned field, pd_bytes bytes) {
    pd_proto_begin(proto, field);
    PD_IGNORE(pd_buffer_add(proto->out->cx, &proto->plain, bytes));
    pd_proto_end(proto);
}
