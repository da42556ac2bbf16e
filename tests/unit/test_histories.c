/* For any series of records, the timeline gives the samples that a plain replay does. The fuzz
 * target `timeline` goes on from here. */
#include "support/history/history.h"
#include "support/unit.h"

TEST(the_timeline_agrees_with_the_replay) {
    for (uint64_t seed = 1; seed <= 10000; seed++)
        history_check(&(tw_choices){.state = seed}, &(tw_choices){.state = seed << 32}, false);
}
