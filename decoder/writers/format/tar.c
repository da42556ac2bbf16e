#include "writers/format/tar.h"

#include <inttypes.h>

enum { BLOCK = 512, NAME_FIELD = 100, CHECKSUM_AT = 148, CHECKSUM_FIELD = 8 };
enum { FILE_TYPE = '0', LINK_TYPE = '1', LONG_NAME_TYPE = 'L', LONG_TARGET_TYPE = 'K' };

/* Every member is private, as a recording is. All have the first day of 2000, so that the same
 * files give the same archive; tar would warn of a time of 0. */
enum { MODE = 0600, MODIFIED = 946684800 };

static uint64_t position_of(const pd_out *out) {
    return out->flushed + out->pending.used;
}

static void write_name(pd_byte_writer *w, pd_bytes name) {
    name.size = pd_clamp(name.size, NAME_FIELD);
    pd_write_bytes(w, name);
    pd_write_zeros(w, NAME_FIELD - name.size);
}

static void write_octal(pd_byte_writer *w, uint64_t number, int width) {
    pd_write_format(w, "%0*" PRIo64, width - 1, number);
    pd_write_u8(w, 0);
}

/* Eleven octal digits end at 8 GiB. A larger size is in binary, marked by the first bit. */
static void write_size(pd_byte_writer *w, uint64_t size) {
    if (size >> 33) {
        pd_write_uint(w, 0x80000000, 4);
        pd_write_uint(w, size, 8);
    } else {
        write_octal(w, size, 12);
    }
}

static void put_header(pd_out *out, uint8_t type, pd_bytes name, pd_bytes target, uint64_t size) {
    uint8_t header[BLOCK] = {0};
    pd_byte_writer w = pd_byte_writer_over(header, sizeof header);
    w.big_endian = true;
    write_name(&w, name);
    write_octal(&w, MODE, 8);
    write_octal(&w, 0, 8); /* the owner */
    write_octal(&w, 0, 8); /* the group */
    write_size(&w, size);
    write_octal(&w, MODIFIED, 12);
    pd_write_string(&w, "        "); /* the checksum counts its own field as spaces */
    pd_write_u8(&w, type);
    write_name(&w, target);
    pd_write_string(&w, "ustar  ");

    uint64_t sum = 0;
    for (size_t i = 0; i < sizeof header; i++) sum += header[i];
    w = pd_byte_writer_over(&header[CHECKSUM_AT], CHECKSUM_FIELD);
    write_octal(&w, sum, CHECKSUM_FIELD - 1);
    pd_out_bytes(out, pd_bytes_at(header, sizeof header));
}

static void fill_block(pd_out *out, uint64_t size) {
    pd_out_repeat(out, 0, (size_t)((0 - size) % BLOCK));
}

/* A name that does not fit its field is the content of a member of its own, just before. */
static void put_if_long(pd_out *out, uint8_t type, pd_bytes name) {
    if (name.size <= NAME_FIELD) return;
    put_header(out, type, pd_string("././@LongLink"), (pd_bytes){0}, name.size + 1);
    pd_out_bytes(out, name);
    pd_out_char(out, 0);
    fill_block(out, name.size + 1);
}

void pd_tar_begin(pd_tar *tar, pd_bytes name, uint64_t size) {
    put_if_long(tar->out, LONG_NAME_TYPE, name);
    put_header(tar->out, FILE_TYPE, name, (pd_bytes){0}, size);
    *tar = (pd_tar){tar->out, name, position_of(tar->out), size};
}

void pd_tar_end(pd_tar *tar) {
    uint64_t written = position_of(tar->out) - tar->start;
    if (written != tar->size)
        pd_report(tar->out->cx, PD_CODE_CANNOT_PACK, pd_at(0),
                  "%.*s changed or failed while it was being packed: it gave %s bytes, and not %s",
                  PD_TEXT(tar->name), pd_group_digits(written).text,
                  pd_group_digits(tar->size).text);
    fill_block(tar->out, written);
}

static bool discard(void *context, pd_bytes bytes) {
    (void)context, (void)bytes;
    return true;
}

void pd_tar_add(pd_tar *tar, pd_bytes name, pd_tar_content *write, void *context) {
    pd_out counter;
    pd_out_open(&counter, tar->out->cx, (pd_output){.write = discard});
    write(context, &counter);
    pd_tar_begin(tar, name, position_of(&counter));
    write(context, tar->out);
    pd_tar_end(tar);
}

void pd_tar_link(pd_tar *tar, pd_bytes name, pd_bytes target) {
    put_if_long(tar->out, LONG_TARGET_TYPE, target);
    put_if_long(tar->out, LONG_NAME_TYPE, name);
    put_header(tar->out, LINK_TYPE, name, target, 0);
}

void pd_tar_close(pd_tar *tar) {
    pd_out_repeat(tar->out, 0, 2 * (size_t)BLOCK);
}
