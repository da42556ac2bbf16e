/* Holds `--scrub` to what docs/scrubbing.md promises. Each of these aborts on a fault. */
#ifndef TESTS_SUPPORT_SCRUBBED_H
#define TESTS_SUPPORT_SCRUBBED_H

#include "support/host/memory_host.h"

/* For any input: the output of `repair --scrub` is complete, has the input's samples, and has no
 * memory and no address outside its own maps. It passes if either reading reaches a limit. */
void test_check_scrubbed(test_source input, const test_result *repair, const pd_options *options);

/* These generate a recording that is full of secrets, and require that its scrubbed form has none.
 * The first scrubs the recordings of two senders, which differ only in their secrets, and requires
 * the same bytes. The others require the original's samples and stacks, of repair and of pack. */
void test_check_secrets_are_gone(tw_choices choices);
void test_check_scrubbed_samples(tw_choices choices);
void test_check_scrubbed_bundle(tw_choices choices);

/* Generates a recording of odd maps, paths and fields, and requires each byte and note that its
 * generator predicts. */
void test_check_scrubbed_values(tw_choices choices);

#endif
