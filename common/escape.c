#include "common/escape.h"

#include <stdio.h>

#include "common/byte_writer.h"

uint32_t pd_take_character(pd_cursor *text) {
    uint8_t lead = pd_u8(text);
    if (lead < 0x80) return lead;
    uint32_t stray = (uint32_t)PD_STRAY_BYTE + lead;
    if (lead < 0xc2 || lead > 0xf4) return stray;

    static const uint32_t lowest[] = {0, 0x80, 0x800, 0x10000};
    unsigned tail = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
    uint32_t character = lead & (0x3fu >> tail);
    pd_cursor rest = *text;
    /*@ loop invariant WITHIN(rest, *text);
        loop assigns MOVED(&rest), i, character; */
    for (unsigned i = 0; i < tail; i++) {
        uint8_t byte = pd_u8(&rest);
        if ((byte & 0xc0) != 0x80) return stray;
        character = character << 6 | (byte & 0x3fu);
    }
    bool surrogate = character >= 0xd800 && character <= 0xdfff;
    if (character < lowest[tail] || character > 0x10ffff || surrogate) return stray;
    *text = rest;
    return character;
}

bool pd_is_harmless(uint32_t character) {
    if (character < 0xa0) return character >= 0x20 && character < 0x7f;
    return character < PD_STRAY_BYTE && character != 0x61c && character != 0x200e &&
           character != 0x200f && !(character >= 0x2028 && character <= 0x202e) &&
           !(character >= 0x2066 && character <= 0x2069);
}

pd_bytes pd_take_escaped(pd_cursor *text, char buffer[PD_MAX_ESCAPE]) {
    pd_bytes before = pd_rest(text);
    uint32_t character = pd_take_character(text);
    if (pd_is_harmless(character)) return pd_bytes_at(before.data, before.size - text->left);
    if (character < 0x80 || character >= PD_STRAY_BYTE)
        (void)snprintf(buffer, PD_MAX_ESCAPE, "\\x%02x", (unsigned)(character & 0xff));
    else
        (void)snprintf(buffer, PD_MAX_ESCAPE, "\\u%04x", (unsigned)(character & 0xffff));
    return pd_string(buffer);
}

void pd_escape_into(char *buffer, size_t size, pd_bytes text) {
    pd_byte_writer w = pd_byte_writer_over(buffer, size - 1);
    char escape[PD_MAX_ESCAPE];
    pd_cursor c = pd_cursor_over(text, false);
    /*@ loop invariant READABLE(c) && w.used <= w.capacity < size;
        loop assigns c, w.used, w.capacity, w.failed, w.buffer[0 .. size - 2], escape[..]; */
    while (c.left && !w.failed) pd_write_bytes(&w, pd_take_escaped(&c, escape));
    buffer[w.used] = 0;
}
