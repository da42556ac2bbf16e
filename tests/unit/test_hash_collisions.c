/* A table must compare its keys, since two of them can share a hash. Chance seldom shows that, so
 * these tests take the seeds under which whole families of keys collide. */
#include "base/hash.h"
#include "support/fixtures/colliding_seeds.h"
#include "support/fixtures/fixture.h"
#include "support/unit.h"

TEST(the_seeds_make_keys_collide) {
    assert_int_equal(pd_hash_pair(WORST_FOR_PAIRS, 1, 0), pd_hash_pair(WORST_FOR_PAIRS, 2, 0));
    assert_int_equal(pd_hash_bytes(WORST_FOR_BYTES, TW_BYTES("one")),
                     pd_hash_bytes(WORST_FOR_BYTES, TW_BYTES("two")));
}

static void expect_no_change(const tw_recording *r, pd_command command, uint64_t seed) {
    static const char names[] = "9000 10 a\n9010 10 b\n9020 10 c\n";
    test_result usual = fixture_run(r, (pd_job){.command = command}, names);
    test_result worst = fixture_run(r, (pd_job){.command = command, .options.seed = seed}, names);
    assert_int_equal(worst.status, PD_COMPLETE);
    assert_true(usual.output.size && tw_same(tw_view(&usual.output), tw_view(&worst.output)));
    test_result_free(&usual);
    test_result_free(&worst);
}

TEST(collisions_change_no_output) {
    static const uint64_t addresses[] = {0x1000, 0x2000, 0x9000, 0x9010, 0x9020, FIXTURE_KERNEL};
    tw_choices choices = {.state = 1};
    tw_recording *r = fixture_new();
    for (int32_t pid = 11; pid < 14; pid++) tw_fork(r, pid, pid, FIXTURE_PID, FIXTURE_PID);
    for (int i = 0; i < 100; i++) {
        uint64_t stack[3];
        for (size_t k = 0; k < TW_COUNT(stack); k++) stack[k] = TW_ANY(&choices, addresses);
        fixture_sample(r, (tw_sample){.pid = FIXTURE_PID + i % 4, .callchain = {stack, 3}});
    }
    for (pd_command command = 0; command <= PD_COMMAND_FLAMEGRAPH; command++) {
        expect_no_change(r, command, WORST_FOR_PAIRS);
        expect_no_change(r, command, WORST_FOR_BYTES);
    }
    tw_free(r);
}

TEST(under_any_other_seed_each_byte_changes_the_hash) {
    uint8_t bytes[3 * PD_HASH_STEP] = {0};
    for (size_t size = 1; size <= sizeof bytes; size++) {
        uint64_t of_zeros = pd_hash_bytes(1, (pd_bytes){bytes, size});
        for (size_t at = 0; at < size; at++) {
            bytes[at] = 1;
            assert_int_not_equal(pd_hash_bytes(1, (pd_bytes){bytes, size}), of_zeros);
            bytes[at] = 0;
        }
    }
}
