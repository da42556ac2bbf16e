/* Reads the lines of a text file, however its editor saved them. */
#ifndef PD_SYMBOLS_TEXT_LINES_H
#define PD_SYMBOLS_TEXT_LINES_H

#include "common/cursor.h"

/* Some editors start a file with a byte order mark. */
static inline pd_cursor pd_text_cursor(pd_bytes text) {
    pd_cursor c = pd_cursor_over(text, false);
    (void)pd_accept(&c, "\xef\xbb\xbf");
    return c;
}

static inline pd_cursor pd_take_line(pd_cursor *text) {
    pd_bytes line = pd_take_until(text, '\n');
    line.size -= pd_ends_with(line, "\r");
    return pd_cursor_over(line, false);
}

#endif
