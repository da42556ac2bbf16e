/* Holds `--scrub` to what docs/scrubbing.md promises. Each of these aborts on a fault. */
#ifndef TESTS_SUPPORT_SCRUBBED_H
#define TESTS_SUPPORT_SCRUBBED_H

#include "support/host/memory_host.h"

/* For any input: the output of `repair --scrub` is complete, has the input's samples, and has no
 * memory and no address outside its own maps. It passes if either reading reaches a limit. */
void test_check_scrubbed(test_source input, const test_result *repair, const pd_options *options);

/* Scrubs the recordings of two senders, which differ only in their secrets. The results must be the
 * same bytes, must hold no secret, and must give the stacks that the originals give. The last
 * two hold for their scrubbed bundles too. */
void test_check_secrets_are_gone(tw_choices choices);

#endif
