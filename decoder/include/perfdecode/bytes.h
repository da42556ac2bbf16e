/* Pointers to bytes, with their size. They do not own the bytes. */
#ifndef PERFDECODE_BYTES_H
#define PERFDECODE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Text from a file comes this way too: it has no NUL at its end, need not be UTF-8, and may hold
 * newlines and terminal escapes. */
typedef struct pd_bytes {
    const uint8_t *data;
    size_t size;
} pd_bytes;

/* 64-bit words as they lie in the file: at any alignment, in the writer's byte order. */
typedef struct pd_words {
    const uint8_t *data;
    size_t count;
    bool big_endian;
} pd_words;

#endif
