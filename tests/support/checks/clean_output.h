/* Judges output by the standards' own rules, sharing nothing with the code that wrote it. */
#ifndef TESTS_SUPPORT_CLEAN_OUTPUT_H
#define TESTS_SUPPORT_CLEAN_OUTPUT_H

#include <perfdecode/host.h>

/* Takes one character from text that is not empty, or one byte if that starts no valid UTF-8. */
uint32_t test_take_code_point(pd_bytes *text);

/* Whether clean text never holds what test_take_code_point gave. */
bool test_is_forbidden(uint32_t point);

/* Valid UTF-8 with no control but newline and tab, and no bidi mark. */
bool test_is_clean_text(pd_bytes text);

/* Clean text in which each line is one JSON object. */
bool test_is_json_lines(pd_bytes text);

#endif
