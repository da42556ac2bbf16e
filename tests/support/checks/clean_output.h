/* Judges output by the standards' own rules, sharing nothing with the code that wrote it. */
#ifndef TESTS_SUPPORT_CLEAN_OUTPUT_H
#define TESTS_SUPPORT_CLEAN_OUTPUT_H

#include <perfdecode/host.h>

/* Valid UTF-8 with no control but newline and tab, and no bidi mark. */
bool test_is_clean_text(pd_bytes text);

/* Clean text in which each line is one JSON object. */
bool test_is_json_lines(pd_bytes text);

#endif
