#include "sandbox/supervisor/output/ascii_prefix.h"

#include "common/bytes.h"

/* SSE2, NEON, or whatever the baseline has. */
enum { WIDTH = 16, BLOCK = 8 * WIDTH };
typedef uint8_t bytes __attribute__((vector_size(WIDTH)));
typedef int8_t lanes __attribute__((vector_size(WIDTH)));
typedef uint64_t words __attribute__((vector_size(WIDTH)));

/* Adding 1 makes 0x7f and above negative or zero, so one signed comparison covers both ends. */
static bool is_plain_block(const uint8_t block[BLOCK]) {
    lanes plain = ~(lanes){0};
#pragma GCC unroll 8
    for (size_t at = 0; at < BLOCK; at += WIDTH) {
        bytes v;
        memcpy(&v, block + at, WIDTH);
        plain &= ((lanes)(v + 1) > 0x20) | (lanes)(v == '\n') | (lanes)(v == '\t');
    }
    return (((words)plain)[0] & ((words)plain)[1]) == UINT64_MAX;
}

size_t text_ascii_prefix(pd_bytes text) {
    if (!text_ascii_prefix_plain(pd_bytes_at(text.data, pd_clamp(1, text.size)))) return 0;
    size_t size = 0;
    while (text.size - size >= BLOCK && is_plain_block(text.data + size)) size += BLOCK;
    return size + text_ascii_prefix_plain(pd_bytes_at(text.data + size, text.size - size));
}
