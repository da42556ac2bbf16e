/* Plays out the life of a small machine, in time order and with plain arrays, and records it the
 * way perf does: through a ring buffer for each CPU. So it knows what `script` must print. */
#ifndef TESTS_SUPPORT_STORY_H
#define TESTS_SUPPORT_STORY_H

#include "support/memory_host.h"

typedef struct test_story {
    tw_image image;
    tw_buffer script;
    uint64_t samples;
} test_story;

/* With `bursts`, some steps add thousands of samples. */
test_story test_tell_story(tw_dice *dice, size_t steps, bool bursts);
void test_story_free(test_story *story);

/* Runs `script` on the story. NULL if all is as told, else what is wrong. With little memory the
 * run may stop at the limit, but the order must hold. */
const char *test_check_story(const test_story *story, uint64_t max_memory);

#endif
