#include "sandbox/supervisor/output/ascii_prefix.h"

#include "common/bytes.h"

/* Defines a function that skips whole blocks of plain ASCII, `width` bytes to a vector. Adding 1
 * makes 0x7f and above negative or zero, so that one signed comparison covers both ends. */
#define DEFINE_SKIP(name, width)                                                                   \
    static size_t name(pd_bytes text) {                                                            \
        typedef uint8_t bytes __attribute__((vector_size(width)));                                 \
        typedef int8_t lanes __attribute__((vector_size(width)));                                  \
        typedef uint64_t words __attribute__((vector_size(width)));                                \
        size_t size = 0;                                                                           \
        for (; text.size - size >= BLOCK; size += BLOCK) {                                         \
            lanes plain = ~(lanes){0};                                                             \
            _Pragma("GCC unroll 8") for (size_t at = 0; at < BLOCK; at += (width)) {               \
                bytes v;                                                                           \
                memcpy(&v, text.data + size + at, width);                                          \
                plain &= ((lanes)(v + 1) > 0x20) | (lanes)(v == '\n') | (lanes)(v == '\t');        \
            }                                                                                      \
            uint64_t all = UINT64_MAX;                                                             \
            for (size_t i = 0; i < (width) / 8; i++) all &= ((words)plain)[i];                     \
            if (all != UINT64_MAX) break;                                                          \
        }                                                                                          \
        return size;                                                                               \
    }

enum { BLOCK = 128 };

DEFINE_SKIP(skip_by_16, 16) /* SSE2, NEON, or whatever the baseline has */

#ifdef __x86_64__
__attribute__((target("avx2"))) DEFINE_SKIP(skip_by_32, 32)
#endif

    static size_t skip_blocks(pd_bytes text) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) return skip_by_32(text);
#endif
    return skip_by_16(text);
}

size_t text_ascii_prefix(pd_bytes text) {
    if (!text_ascii_prefix_plain(pd_bytes_at(text.data, pd_clamp(1, text.size)))) return 0;
    size_t size = skip_blocks(text);
    return size + text_ascii_prefix_plain(pd_bytes_at(text.data + size, text.size - size));
}
