#include "service/text.h"

#include <stdarg.h>
#include <stdio.h>

text text_in(char *buffer, size_t capacity) {
    buffer[0] = '\0';
    return (text){.data = buffer, .capacity = capacity};
}

void text_add(text *out, const char *format, ...) {
    size_t room = out->capacity - out->size;
    va_list arguments;
    va_start(arguments, format);
    int wanted = vsnprintf(out->data + out->size, room, format, arguments);
    va_end(arguments);
    if (wanted > 0) out->size += (size_t)wanted < room ? (size_t)wanted : room - 1;
}

void text_add_member(text *out, const char *key, const char *value) {
    text_add(out, "%s\"%s\":\"", out->size && out->data[out->size - 1] != '{' ? "," : "", key);
    for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
        if (*at < ' ') {
            text_add(out, "\\u%04x", *at);
        } else {
            text_add(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
        }
    }
    text_add(out, "\"");
}
