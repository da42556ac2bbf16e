#include <stdlib.h>

#include "common/bytes.h"
#include "sandbox/supervisor/output/ascii_prefix.h"
#include "sandbox/supervisor/output/text_filter.h"
#include "support/unit.h"

enum { MOST = 600 };

/* Filters `text` in pieces of `step` bytes. The result lasts until the next call. */
static const char *filtered(bool json, pd_bytes text, size_t step) {
    static char result[TEXT_FILTER_MAX_OUTPUT(MOST) + 1];
    uint8_t *buffer = malloc(TEXT_FILTER_MAX_OUTPUT(step));
    text_filter filter = {.json = json};
    char *end = result;
    for (size_t at = 0; at < text.size; at += step) {
        pd_bytes piece = pd_bytes_at(text.data + at, pd_clamp(step, text.size - at));
        pd_bytes out = text_filter_piece(&filter, buffer, piece);
        end = mempcpy(end, out.data, out.size);
    }
    pd_bytes last = text_filter_end(&filter, buffer);
    *(char *)mempcpy(end, last.data, last.size) = 0;
    free(buffer);
    return result;
}

TEST(spells_out_what_is_unsafe_however_it_is_cut) {
    /* NOLINTBEGIN(misc-misleading-bidirectional): those marks are the subject */
    static const char *const cases[][3] = {
        {"plain\ttext\n", "plain\ttext\n", "plain\ttext\n"},
        {"\x1b[0m\r\x7f", "\\x1b[0m\\x0d\\x7f", "\\u001b[0m\\u000d\\u007f"},
        {"é€😀", "é€😀", "é€😀"},
        {"\xc2\x9b|\xe2\x80\xae|\xe2\x81\xa6", "\\u009b|\\u202e|\\u2066",
         "\\u009b|\\u202e|\\u2066"},
        {"\xc0\x9b", "\\xc0\\x9b", "\\\\xc0\\\\x9b"},
        {"\xed\xa0\x80", "\\xed\\xa0\\x80", "\\\\xed\\\\xa0\\\\x80"},
        {"\xf0\x9f\x98x", "\\xf0\\x9f\\x98x", "\\\\xf0\\\\x9f\\\\x98x"},
        {"\xe2\xe2\x82\xac\xf0\x9f", "\\xe2€\\xf0\\x9f", "\\\\xe2€\\\\xf0\\\\x9f"},
    };
    /* NOLINTEND(misc-misleading-bidirectional) */
    for (size_t i = 0; i < PD_COUNT_OF(cases); i++) {
        for (size_t step = 1; step <= 16; step++) {
            assert_string_equal(filtered(false, pd_string(cases[i][0]), step), cases[i][1]);
            assert_string_equal(filtered(true, pd_string(cases[i][0]), step), cases[i][2]);
        }
    }
}

TEST(the_worst_piece_fits_its_buffer) {
    uint8_t text[MOST] = {0xf0, 0x9f, 0x98};
    assert_int_equal(strlen(filtered(true, pd_bytes_at(text, MOST), 3)), 3 * 5 + (MOST - 3) * 6);
}

TEST(vectors_find_every_byte_at_every_place) {
    uint8_t text[300];
    for (unsigned byte = 0; byte < 256; byte++) {
        bool plain = (byte >= ' ' && byte <= '~') || byte == '\t' || byte == '\n';
        for (size_t at = 0; at < sizeof text; at++) {
            memset(text, '~', sizeof text);
            text[at] = (uint8_t)byte;
            size_t expected = plain ? sizeof text : at;
            assert_int_equal(text_ascii_prefix(pd_bytes_at(text, sizeof text)), expected);
            assert_int_equal(text_ascii_prefix_plain(pd_bytes_at(text, sizeof text)), expected);
        }
    }
}
