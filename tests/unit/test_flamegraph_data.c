/* The data inside a flame graph page. */
#include <string.h>

#include "records/off_cpu.h"
#include "support/fixtures/outputs.h"
#include "support/unit.h"

/* The samples lie in /lib/libc.so or in JIT code, as the letters say, and a millisecond apart. */
static size_t size_of_stacks(const char *letters) {
    tw_recording *r = fixture_new();
    for (uint64_t i = 0; letters[i]; i++)
        fixture_sample(r,
                       (tw_sample){.time = 1 + i * 1000000, .ip = letters[i] == 'l' ? LIBC : JIT});
    test_result result = test_run_with_symbols(r, FLAMEGRAPH);
    size_t size = result.output.size - strcspn(test_output(&result), "\n");
    test_result_free(&result);
    tw_free(r);
    return size;
}

TEST(the_graph_has_each_stack_once_with_a_row_for_each_time) {
    assert_true(size_of_stacks("lll") > size_of_stacks("ll"));
    assert_true(size_of_stacks("llj") > size_of_stacks("lll"));
    assert_int_equal(size_of_stacks("ljl"), size_of_stacks("llj"));
}

TEST(the_graph_names_the_cpus_that_were_chosen) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, INLINED);
    OMITS(r, FLAMEGRAPH, "\"cpu\": [");
    SAYS(r, JOB(FLAMEGRAPH, .filter.cpus.count = 1), "\"cpu\": [");
    SAYS(r, JOB(FLAMEGRAPH, .filter.cpus = {.count = 1, .ranges = {{0, 3}}}), "[[0, 3]]");
    tw_free(r);
}

TEST(the_time_of_perfs_last_off_cpu_samples_is_on_no_axis) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, "offcpu-time",
                 &(pd_attr){PD_TYPE_SOFTWARE, .config = 10, .sample_type = TW_USUAL_FIELDS});
    fixture_sample(r, (tw_sample){.time = PD_OFF_CPU_END_TIME});
    OMITS(r, SUMMARY_JSON, "\"activity\"");
    OMITS(r, FLAMEGRAPH, "\"buckets\"");
    SAYS(r, FLAMEGRAPH, "\"unit\": \"ns\"");
    tw_free(r);
    r = fixture_new();
    FIXTURE_STACK(r, LIBC);
    SAYS(r, SUMMARY_JSON, "\"activity\"");
    SAYS(r, FLAMEGRAPH, "\"buckets\"");
    tw_free(r);
}

TEST(switches_that_have_no_samples_give_the_graph_no_waits) {
    tw_recording *r = fixture_new();
    r->now.pid = r->now.tid = FIXTURE_PID;
    FIXTURE_STACK(r, LIBC);
    tw_begin(r, PD_RECORD_SWITCH, PD_MISC_SWITCH_OUT);
    tw_end(r);
    OMITS(r, FLAMEGRAPH, "off-cpu");
    enum { CONTEXT_SWITCHES = 3, RECORDS_SWITCHES = 1 << 26 };
    pd_attr switches = r->events[0].attr;
    switches.type = PD_TYPE_SOFTWARE;
    switches.config = CONTEXT_SWITCHES;
    switches.flags |= RECORDS_SWITCHES;
    tw_add_event(r, "context-switches", &switches);
    r->now.time += 9000;
    tw_begin(r, PD_RECORD_SWITCH, 0);
    tw_end(r);
    SAYS(r, FLAMEGRAPH, "off-cpu");
    tw_free(r);
}

TEST(losses_stop_at_the_largest_number) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, LIBC);
    TW_RECORD(r, PD_RECORD_LOST, "88", 0, UINT64_MAX);
    TW_RECORD(r, PD_RECORD_LOST_SAMPLES, "8", 2);
    SAYS(r, FLAMEGRAPH, "\"lost\": 18446744073709551615");
    tw_free(r);
}

TEST(both_software_clocks_count_time) {
    enum { PAGE_FAULTS = 2 };
    for (uint64_t config = 0; config <= PAGE_FAULTS; config++) {
        tw_recording *r = fixture_new();
        r->events[0].attr.type = PD_TYPE_SOFTWARE;
        r->events[0].attr.config = config;
        FIXTURE_STACK(r, LIBC);
        assert_int_equal(test_mentions(test_run_with_symbols(r, FLAMEGRAPH), "\"unit\": \"ns\""),
                         config < PAGE_FAULTS);
        tw_free(r);
    }
}
