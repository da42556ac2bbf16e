/* Making and comparing pd_bytes. */
#ifndef PD_COMMON_BYTES_H
#define PD_COMMON_BYTES_H

#include <string.h>

#include <perfdecode/bytes.h>

#include "common/assert.h"
#include "common/checked.h"

static inline pd_bytes pd_bytes_at(const void *data, size_t size) {
    return (pd_bytes){data, size};
}

/* Initialises a constant from a string literal. */
#define PD_LITERAL(text)                                                                           \
    { (const uint8_t *)(text), sizeof(text) - 1 }

static inline pd_bytes pd_string(const char *string) {
    return pd_bytes_at(string, strlen(string));
}

static inline int pd_bytes_order(pd_bytes a, pd_bytes b) {
    size_t shared = pd_clamp(a.size, b.size);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : pd_order(a.size, b.size);
}

static inline bool pd_bytes_equal(pd_bytes a, pd_bytes b) {
    return a.size == b.size &&
           (a.size == 0 || a.data == b.data || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool pd_bytes_are(pd_bytes bytes, const char *string) {
    return pd_bytes_equal(bytes, pd_string(string));
}

static inline bool pd_starts_with(pd_bytes bytes, const char *prefix) {
    size_t size = strlen(prefix);
    return size <= bytes.size && pd_bytes_are(pd_bytes_at(bytes.data, size), prefix);
}

static inline bool pd_ends_with(pd_bytes bytes, const char *suffix) {
    size_t size = strlen(suffix);
    return size == 0 ||
           (size <= bytes.size && !memcmp(bytes.data + bytes.size - size, suffix, size));
}

/* Copies into a buffer of `capacity` bytes, which the caller knows to be enough. */
static inline void pd_copy_into(void *to, size_t capacity, pd_bytes from) {
    PD_ASSERT(from.size <= capacity);
    if (from.size) memcpy(to, from.data, from.size);
}

#endif
