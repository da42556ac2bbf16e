#include "common/words.h"

bool pd_is_word_in(pd_bytes word, const char *words) {
    for (pd_cursor c = pd_cursor_over(pd_string(words), false); c.left;)
        if (pd_bytes_equal(pd_take_until(&c, ' '), word)) return true;
    return false;
}

pd_bytes pd_take_word(pd_cursor *c, const char *separators) {
    pd_cursor end = *c;
    /* strchr would also find a NUL. */
    while (end.left && !(pd_peek(&end) && strchr(separators, pd_peek(&end)))) pd_skip(&end, 1);
    pd_bytes word = pd_take_bytes(c, c->left - end.left);
    if (c->left) pd_skip(c, 1);
    return word;
}

bool pd_parse_percentage(pd_bytes text, double *percent) {
    pd_cursor c = pd_cursor_over(text, false);
    *percent = (double)pd_take_number(&c, 10);
    if (pd_accept(&c, ".")) {
        size_t left = c.left;
        double fraction = (double)pd_take_number(&c, 10);
        for (; left > c.left; left--) fraction /= 10;
        *percent += fraction;
    }
    (void)pd_accept(&c, "%");
    return !c.failed && !c.left;
}

static bool is_identifier_byte(uint8_t byte) {
    uint8_t lower = byte | 0x20;
    return byte == '_' || (byte >= '0' && byte <= '9') || (lower >= 'a' && lower <= 'z');
}

pd_bytes pd_take_identifier(pd_cursor *c) {
    pd_cursor end = *c;
    while (is_identifier_byte(pd_peek(&end))) pd_skip(&end, 1);
    return pd_take_bytes(c, c->left - end.left);
}
