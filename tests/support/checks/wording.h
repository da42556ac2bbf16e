/* A check that some words are absent would pass for ever once they were reworded. So a program
 * that finds words absent must also find the same words present, or its last test fails. */
#ifndef TESTS_SUPPORT_WORDING_H
#define TESTS_SUPPORT_WORDING_H

#include <stdbool.h>

/* Notes the outcome of a search for `words`, and returns `is_found`. */
bool test_note_search(const char *words, bool is_found);

bool test_contains(const char *text, const char *words);

#endif
