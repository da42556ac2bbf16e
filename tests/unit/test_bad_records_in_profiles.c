/* A record that does not fit its layout has no part in a profile, whatever it starts with. */
#include "support/fixtures/fixture.h"
#include "support/unit.h"

/* Frees the recording. */
static void expect_no_effect(tw_recording *r) {
    for (int i = 0; i < 3; i++) FIXTURE_STACK(r, 0x1000);
    test_result result = fixture_run(r, (pd_job){.command = PD_COMMAND_FOLDED}, NULL);
    assert_non_null(test_problem(&result, "bad-record"));
    assert_string_equal(test_output(&result), "app;[app] 3\n");
    test_result_free(&result);
    tw_free(r);
}

TEST(a_sample_whose_callchain_is_longer_than_itself) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, 0x2000);
    tw_set(&r->data, r->data.size - 16, 8, 2);
    expect_no_effect(r);
}

TEST(a_name_a_fork_and_a_map_that_end_too_soon) {
    const uint32_t types[] = {PD_RECORD_COMM, PD_RECORD_FORK, PD_RECORD_MMAP};
    for (size_t i = 0; i < TW_COUNT(types); i++) {
        tw_recording *r = fixture_new();
        tw_buffer *body = tw_begin(r, types[i], PD_CPUMODE_USER);
        TW_PUT(body, "44", FIXTURE_PID, FIXTURE_PID);
        if (types[i] == PD_RECORD_FORK) TW_PUT(body, "44", FIXTURE_PID, 77);
        if (types[i] == PD_RECORD_MMAP) TW_PUT(body, "88", 0x1000, 0x1000);
        tw_end_bare(r);
        expect_no_effect(r);
    }
}
