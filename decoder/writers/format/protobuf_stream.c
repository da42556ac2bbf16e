#include "writers/format/protobuf_stream.h"

#include "base/protobuf.h"
#include "base/zlib_memory.h"

enum { BATCH = PD_OR_TINY(64 << 10, 48), GZIP_WINDOW = 16 + 15, DEEPEST = 2 };

struct pd_proto {
    pd_out *out;
    z_stream zlib;
    pd_buffer plain;        /* not yet compressed */
    size_t starts[DEEPEST]; /* of the open messages, in `plain` */
    size_t depth;
};

pd_proto *pd_proto_open(pd_out *out) {
    pd_proto *proto = pd_allocate(out->cx, 1, sizeof *proto);
    if (!proto) return NULL;
    proto->out = out;
    proto->zlib = pd_zlib_stream(out->cx);
    int result =
        deflateInit2(&proto->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY);
    return result == Z_OK ? proto : NULL;
}

static void compress_plain(pd_proto *proto, int flush) {
    pd_out *out = proto->out;
    if (out->cx->stopped) return;
    proto->zlib.next_in = proto->plain.items;
    proto->zlib.avail_in = (unsigned)proto->plain.count;
    do {
        uint8_t packed[PD_OR_TINY(4096, 16)];
        proto->zlib.next_out = packed;
        proto->zlib.avail_out = sizeof packed;
        (void)deflate(&proto->zlib, flush);
        pd_out_bytes(out, pd_bytes_at(packed, sizeof packed - proto->zlib.avail_out));
    } while (proto->zlib.avail_out == 0);
    PD_CLEAR(&proto->plain);
}

void pd_proto_close(pd_proto *proto) {
    compress_plain(proto, Z_FINISH);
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
    if (!proto->depth && plain->count >= BATCH) compress_plain(proto, Z_NO_FLUSH);
}

void pd_proto_bytes(pd_proto *proto, unsigned field, pd_bytes bytes) {
    pd_proto_begin(proto, field);
    PD_IGNORE(pd_buffer_add(proto->out->cx, &proto->plain, bytes));
    pd_proto_end(proto);
}
