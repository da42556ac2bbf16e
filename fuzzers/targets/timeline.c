/* Threads, forks and maps, spread over ring buffers, rounds and directory parts: each sample gets
 * what a plain model gave it. The input is the story's script.
 *
 * fuzz: seeds=scripts max_len=2048 */
#include "harness/fuzz.h"
#include "support/story.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tw_dice dice = fuzz_script(data, size);
    bool cramped = tw_one_in(&dice, 8);
    test_story story = test_tell_story(&dice, 1 + tw_below(&dice, 200), cramped);
    const char *fault = test_check_story(&story, cramped ? 3 << 20 : 0);
    REQUIRE(!fault, fault);
    test_story_free(&story);
    return 0;
}
