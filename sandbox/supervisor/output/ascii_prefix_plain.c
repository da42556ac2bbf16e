#include "sandbox/supervisor/output/ascii_prefix.h"

static bool is_plain_ascii(uint8_t byte) {
    return (byte >= 0x20 && byte < 0x7f) || byte == '\n' || byte == '\t';
}

size_t text_ascii_prefix_plain(pd_bytes text) {
    size_t size = 0;
    /*@ loop invariant size <= text.size && ALL_PLAIN(text.data, size);
        loop assigns size; */
    while (size < text.size && is_plain_ascii(text.data[size])) size++;
    return size;
}
