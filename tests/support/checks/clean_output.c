#include "support/checks/clean_output.h"

#include <ctype.h>
#include <string.h>

enum { NOT_UTF8 = 0x110000 }; /* the first number that is no code point */

typedef struct scanner {
    const uint8_t *at, *end;
} scanner;

/* `size` means nothing if the result is NOT_UTF8. */
static uint32_t decode_utf8(pd_bytes text, size_t *size) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    uint32_t point = text.data[0];
    *size = point < 0x80 ? 1 : point < 0xe0 ? 2 : point < 0xf0 ? 3 : 4;
    if (point < 0x80) return point;
    if (point < 0xc0 || point >= 0xf8 || *size > text.size) return NOT_UTF8;
    point &= 0x7fU >> *size;
    for (size_t i = 1; i < *size; i++) {
        if ((text.data[i] & 0xc0) != 0x80) return NOT_UTF8;
        point = point << 6 | (text.data[i] & 0x3f);
    }
    bool is_surrogate = point >= 0xd800 && point < 0xe000;
    return point < least[*size - 1] || is_surrogate || point > NOT_UTF8 ? NOT_UTF8 : point;
}

uint32_t test_take_code_point(pd_bytes *text) {
    size_t size;
    uint32_t point = decode_utf8(*text, &size);
    if (point == NOT_UTF8) size = 1;
    *text = (pd_bytes){text->data + size, text->size - size};
    return point;
}

bool test_is_forbidden(uint32_t point) {
    if (point < 0xa0) return (point < 0x20 && point != '\n' && point != '\t') || point >= 0x7f;
    return point == NOT_UTF8 || point == 0x61c || point == 0x200e || point == 0x200f ||
           (point >= 0x202a && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

bool test_is_clean_text(pd_bytes text) {
    while (text.size)
        if (test_is_forbidden(test_take_code_point(&text))) return false;
    return true;
}

static bool accept(scanner *s, char wanted) {
    if (s->at == s->end || *s->at != (uint8_t)wanted) return false;
    s->at++;
    return true;
}

static bool accept_token(scanner *s, const char *token) {
    while (accept(s, ' ')) {
    }
    const uint8_t *start = s->at;
    while (*token && accept(s, *token)) token++;
    if (*token) s->at = start;
    return !*token;
}

static bool accept_digits(scanner *s) {
    const uint8_t *start = s->at;
    while (s->at < s->end && *s->at >= '0' && *s->at <= '9') s->at++;
    return s->at > start;
}

static bool accept_number(scanner *s) {
    accept(s, '-');
    if (!accept(s, '0') && !accept_digits(s)) return false;
    if (accept(s, '.') && !accept_digits(s)) return false;
    if (!accept(s, 'e') && !accept(s, 'E')) return true;
    if (!accept(s, '+')) accept(s, '-');
    return accept_digits(s);
}

static bool accept_escape(scanner *s) {
    if (!accept(s, 'u')) return s->at < s->end && strchr("\"\\/bfnrt", *s->at++);
    for (int i = 0; i < 4; i++)
        if (s->at == s->end || !isxdigit(*s->at++)) return false;
    return true;
}

static bool accept_string_rest(scanner *s) {
    while (s->at < s->end) {
        uint8_t next = *s->at++;
        if (next == '"') return true;
        if (next < 0x20 || (next == '\\' && !accept_escape(s))) return false;
    }
    return false;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static bool accept_value(scanner *s, int depth) {
    if (accept_token(s, "\"")) return accept_string_rest(s);
    bool object = accept(s, '{');
    if (!object && !accept(s, '['))
        return accept_number(s) || accept_token(s, "true") || accept_token(s, "false") ||
               accept_token(s, "null");
    const char *close = object ? "}" : "]";
    if (accept_token(s, close)) return true;
    do {
        if (object && !(accept_token(s, "\"") && accept_string_rest(s) && accept_token(s, ":")))
            return false;
        if (depth == 64 || !accept_value(s, depth + 1)) return false;
    } while (accept_token(s, ","));
    return accept_token(s, close);
}

bool test_is_json_lines(pd_bytes text) {
    if (!text.size) return true;
    if (!test_is_clean_text(text)) return false;
    for (scanner s = {text.data, text.data + text.size}; s.at < s.end;)
        if (*s.at != '{' || !accept_value(&s, 0) || !accept(&s, '\n')) return false;
    return true;
}
