/* Each scene gives the answer that it was drawn with. The fuzz target `profiles` goes on from here.
 */
#include "support/scenes/scene.h"
#include "support/unit.h"

static void play(scene_player *player, uint64_t count) {
    for (uint64_t seed = 1; seed <= count; seed++)
        scene_play(player, (scene){&(tw_choices){.state = seed},
                                   .refuses_each_allocation = seed % 100 == 0});
}

TEST(broken_and_cut_stacks_are_warned_of_from_their_thresholds_on) {
    play(scene_of_stacks, 1500);
}

TEST(outlying_periods_and_throttling_are_warned_of_from_their_thresholds_on) {
    play(scene_of_periods, 400);
    play(scene_of_throttling, 400);
}

TEST(the_longest_unfinished_waits_are_named) {
    play(scene_of_waits, 800);
}

TEST(a_merge_joins_what_different_builds_share) {
    play(scene_of_fleet, 600);
}

TEST(inlined_code_joins_one_copy_of_its_function) {
    play(scene_of_inlining, 500);
}

TEST(each_word_of_a_callchain_means_what_its_marker_says) {
    play(scene_of_callchains, 500);
}

TEST(a_counter_is_the_sum_of_its_latest_readings) {
    play(scene_of_counters, 500);
}

TEST(each_position_counts_for_its_own_function) {
    play(scene_of_positions, 1000);
}

TEST(jit_code_has_the_name_that_it_had_at_the_time) {
    play(scene_of_jit_code, 500);
}

TEST(any_range_of_buckets_has_the_samples_and_the_parts_of_waits_that_lie_in_it) {
    play(scene_of_time_axis, 1000);
}
