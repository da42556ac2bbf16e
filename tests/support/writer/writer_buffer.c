#include "support/writer/writer_buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *tw_resize(void *block, size_t size) {
    void *resized = realloc(block, size ? size : 1);
    if (!resized) abort();
    return resized;
}

static uint8_t *extend(tw_buffer *out, size_t size) {
    if (!out->data || size > out->capacity - out->size) {
        out->capacity = (out->size + size) * 2 + 64;
        out->data = tw_resize(out->data, out->capacity);
    }
    out->size += size;
    return out->data + out->size - size;
}

void tw_append(tw_buffer *out, const void *data, size_t size) {
    if (size) memcpy(extend(out, size), data, size);
}

void tw_fill(tw_buffer *out, uint8_t byte, size_t count) {
    memset(extend(out, count), byte, count);
}

void tw_pad(tw_buffer *out, size_t start, size_t unit) {
    tw_fill(out, 0, (unit - (out->size - start) % unit) % unit);
}

static bool holds(const tw_buffer *buffer, size_t offset, size_t width) {
    return offset <= buffer->size && width <= buffer->size - offset;
}

void tw_set(tw_buffer *out, size_t offset, size_t width, uint64_t value) {
    if (!holds(out, offset, width)) return;
    for (size_t i = 0; i < width; i++, value >>= 8)
        out->data[offset + (out->big_endian ? width - 1 - i : i)] = (uint8_t)value;
}

uint64_t tw_get(const tw_buffer *buffer, size_t offset, size_t width) {
    uint64_t value = 0;
    if (!holds(buffer, offset, width)) return 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | buffer->data[offset + (buffer->big_endian ? i : width - 1 - i)];
    return value;
}

void tw_uint(tw_buffer *out, size_t width, uint64_t value) {
    extend(out, width);
    tw_set(out, out->size - width, width, value);
}

void tw_put(tw_buffer *out, const char *widths, tw_words values) {
    if (strlen(widths) != values.count) abort();
    for (size_t i = 0; i < values.count; i++)
        tw_uint(out, (size_t)(widths[i] - '0'), values.items[i]);
}

void tw_put_words(tw_buffer *out, tw_words words) {
    for (size_t i = 0; i < words.count; i++) tw_uint(out, 8, words.items[i]);
}

void tw_print(tw_buffer *out, const char *format, ...) {
    static char text[64 << 10];
    va_list values;
    va_start(values, format);
    int size = vsnprintf(text, sizeof text, format, values);
    va_end(values);
    tw_append(out, text, tw_least((size_t)size, sizeof text - 1));
}

void tw_cstring(tw_buffer *out, const char *text) {
    tw_append(out, text, strlen(text) + 1);
}

void tw_text(tw_buffer *out, const char *text) {
    size_t start = out->size;
    tw_cstring(out, text);
    tw_pad(out, start, 8);
}

void tw_str(tw_buffer *out, const char *text) {
    tw_uint(out, 4, (strlen(text) + 64) / 64 * 64);
    size_t start = out->size;
    tw_cstring(out, text);
    tw_pad(out, start, 64);
}

void tw_splice(tw_buffer *out, size_t offset, size_t removed, pd_bytes inserted) {
    if (!holds(out, offset, removed)) abort();
    size_t tail = out->size - offset - removed;
    extend(out, inserted.size);
    memmove(out->data + offset + inserted.size, out->data + offset + removed, tail);
    if (inserted.size) memcpy(out->data + offset, inserted.data, inserted.size);
    out->size -= removed;
}

bool tw_same(pd_bytes a, pd_bytes b) {
    return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

void tw_release(tw_buffer *buffer) {
    free(buffer->data);
    *buffer = (tw_buffer){.big_endian = buffer->big_endian};
}

/* SplitMix64. */
uint64_t tw_noise(tw_choices *choices) {
    uint64_t bits = choices->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

size_t tw_below(tw_choices *choices, size_t count) {
    if (count < 2) return 0;
    if (!choices->script.size) return (size_t)(tw_noise(choices) % count);
    uint64_t value = 0;
    for (size_t range = count - 1; range && choices->script.size;
         range >>= 8, choices->script.size--)
        value = value << 8 | *choices->script.data++;
    return (size_t)(value % count);
}
