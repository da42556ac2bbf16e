/* What --scrub leaves of generated recordings that are full of secrets. */
#include "support/checks/scrubbed.h"
#include "support/unit.h"

TEST(no_secret_is_left_and_every_stack_is) {
    for (uint64_t seed = 0; seed < 200; seed++)
        test_check_secrets_are_gone((tw_choices){.state = seed});
}
