/* Compares a repaired file with its input, record by record, as docs/damaged-files.md describes. */
#ifndef TESTS_SUPPORT_REPAIRED_H
#define TESTS_SUPPORT_REPAIRED_H

#include "support/host/memory_host.h"

/* Aborts if the output of `repair` is not complete, or if it changes, adds or silently loses
 * anything. It passes if either reading reaches a limit. */
void test_check_repaired(test_source input, const test_result *repair, const pd_options *options);

/* Requires a note of repair's with these words if it is due, and none otherwise. */
void test_require_note(const test_result *repair, const char *words, bool is_due);

#endif
