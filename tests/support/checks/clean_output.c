#include "support/checks/clean_output.h"

#include <ctype.h>
#include <string.h>

typedef struct scanner {
    const uint8_t *at, *end;
} scanner;

/* A code point, or UINT32_MAX for bytes that are not UTF-8. */
static uint32_t take_code_point(scanner *s) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    uint32_t point = *s->at++;
    if (point < 0x80) return point;
    if (point < 0xc0 || point >= 0xf8) return UINT32_MAX;
    size_t more = point < 0xe0 ? 1 : point < 0xf0 ? 2 : 3;
    point &= 0x3fU >> more;
    for (size_t i = 0; i < more; i++) {
        if (s->at == s->end || (*s->at & 0xc0) != 0x80) return UINT32_MAX;
        point = point << 6 | (*s->at++ & 0x3f);
    }
    return point < least[more] || (point >= 0xd800 && point < 0xe000) ? UINT32_MAX : point;
}

static bool is_forbidden(uint32_t point) {
    if (point < 0xa0) return (point < 0x20 && point != '\n' && point != '\t') || point >= 0x7f;
    return point > 0x10ffff || point == 0x61c || point == 0x200e || point == 0x200f ||
           (point >= 0x202a && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

bool test_is_clean_text(pd_bytes text) {
    if (!text.size) return true;
    for (scanner s = {text.data, text.data + text.size}; s.at < s.end;)
        if (is_forbidden(take_code_point(&s))) return false;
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
