/* Builds a string in a buffer of fixed size. What does not fit is cut off. */
#ifndef SERVICE_TEXT_H
#define SERVICE_TEXT_H

#include <stddef.h>

typedef struct text {
    char *data;
    size_t size, capacity;
} text;

text text_in(char *buffer, size_t capacity);
void text_add(text *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds `"key":"value"`, and a comma before it unless it opens an object. `value` must be UTF-8. */
void text_add_member(text *out, const char *key, const char *value);

#endif
