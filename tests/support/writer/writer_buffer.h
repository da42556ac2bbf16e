/* Growing buffers with a byte order, for the test-only writer. They abort when memory runs out. */
#ifndef TESTS_SUPPORT_WRITER_BUFFER_H
#define TESTS_SUPPORT_WRITER_BUFFER_H

#include <perfdecode/host.h>

/* All zeros is an empty little-endian one. */
typedef struct tw_buffer {
    uint8_t *data;
    size_t size, capacity;
    bool big_endian;
} tw_buffer;

typedef struct tw_words {
    const uint64_t *items;
    size_t count;
} tw_words;

#define TW_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TW_WORDS(...)                                                                              \
    ((tw_words){(const uint64_t[]){__VA_ARGS__}, TW_COUNT(((const uint64_t[]){__VA_ARGS__}))})

/* A string literal without its final NUL. */
#define TW_BYTES(literal) ((pd_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

/* Integers, with a digit for the width of each: TW_PUT(out, "448", pid, tid, time). */
#define TW_PUT(out, widths, ...) tw_put(out, widths, TW_WORDS(__VA_ARGS__))
void tw_put(tw_buffer *out, const char *widths, tw_words values);

void tw_uint(tw_buffer *out, size_t width, uint64_t value);
void tw_put_words(tw_buffer *out, tw_words words);
void tw_append(tw_buffer *out, const void *data, size_t size);
void tw_fill(tw_buffer *out, uint8_t byte, size_t count);

/* Zeros, until the bytes from `start` on are a multiple of `unit`. */
void tw_pad(tw_buffer *out, size_t start, size_t unit);

/* Text as printf gives it, without its NUL. */
__attribute__((format(printf, 2, 3))) void tw_print(tw_buffer *out, const char *format, ...);

void tw_cstring(tw_buffer *out, const char *text); /* with its NUL */
void tw_text(tw_buffer *out, const char *text);    /* as in a record: NUL, padded to 8 */
void tw_str(tw_buffer *out, const char *text);     /* as in a feature: u32 length, padded to 64 */

/* An integer that is already there. Beyond the end, nothing is set and 0 is got. */
void tw_set(tw_buffer *out, size_t offset, size_t width, uint64_t value);
uint64_t tw_get(const tw_buffer *buffer, size_t offset, size_t width);

/* Replaces `removed` bytes at `offset` by `inserted`, which must not lie in `out`. */
void tw_splice(tw_buffer *out, size_t offset, size_t removed, pd_bytes inserted);

void tw_release(tw_buffer *buffer);

static inline pd_bytes tw_view(const tw_buffer *buffer) {
    return (pd_bytes){buffer->data, buffer->size};
}

bool tw_same(pd_bytes a, pd_bytes b);

static inline size_t tw_least(uint64_t a, size_t b) {
    return a < b ? (size_t)a : b;
}

/* realloc that aborts on failure. */
void *tw_resize(void *block, size_t size);

/* A source of choices. All zeros but for `state` is a seeded generator; a fuzzer puts its input in
 * `script`, and then each choice follows the next bytes of that, for as long as they last. */
typedef struct tw_choices {
    uint64_t state;
    pd_bytes script;
} tw_choices;

/* A choice from 0 to `count` - 1. */
size_t tw_below(tw_choices *choices, size_t count);

static inline bool tw_one_in(tw_choices *choices, size_t count) {
    return tw_below(choices, count) == count - 1;
}

#define TW_ANY(choices, array) ((array)[tw_below(choices, TW_COUNT(array))])

/* Bits that decide nothing, and so use none of the script. */
uint64_t tw_noise(tw_choices *choices);

#endif
