/* Which thread and which modules each sample gets, as seen through `folded`. */
#include <string.h>

#include "support/fixtures/fixture.h"
#include "support/generator/simulation.h"
#include "support/unit.h"

#define K(offset) (FIXTURE_KERNEL + (offset))

static void expect_filtered(const tw_recording *r, pd_filter filter, const char *expected) {
    test_result result =
        fixture_run(r, (pd_job){.command = PD_COMMAND_FOLDED, .filter = filter}, NULL);
    assert_string_equal(test_output(&result), expected);
    assert_int_equal(result.status, PD_COMPLETE);
    assert_int_equal(test_problem(&result, "nothing-matched") != NULL, !*expected);
    test_result_free(&result);
}

static void expect_event(const tw_recording *r, const char *event, const char *expected) {
    pd_filter filter = {0};
    memcpy(filter.event, event, strlen(event) + 1);
    expect_filtered(r, filter, expected);
}

/* Frees the recording. */
static void expect_folded(tw_recording *r, const char *expected) {
    expect_filtered(r, (pd_filter){0}, expected);
    tw_free(r);
}

TEST(stories_are_retold_exactly) {
    for (uint64_t seed = 1; seed <= 300; seed++) {
        test_simulation simulation =
            test_simulate(&(tw_choices){.state = seed}, 200, seed % 10 == 0);
        const char *fault = test_check_simulation(&simulation, 0);
        if (!fault && seed % 10 == 0) fault = test_check_simulation(&simulation, 3 << 20);
        if (fault) fail_msg("seed %d: %s", (int)seed, fault);
        test_simulation_free(&simulation);
    }
}

TEST(equal_times_keep_file_order) {
    tw_recording *r = fixture_new();
    fixture_sample(r, (tw_sample){.ip = 0x1000, .time = 90});
    fixture_sample(r, (tw_sample){.ip = 0x1000, .time = 50, .period = 10});
    r->now.time = 50;
    tw_comm(r, 10, 10, "new", false);
    fixture_sample(r, (tw_sample){.ip = 0x1000, .time = 40, .period = 100});
    fixture_sample(r, (tw_sample){.ip = 0x1000, .time = 50, .period = 1000});
    expect_folded(r, "app;[app] 110\nnew;[app] 1001\n");
}

TEST(without_times_on_other_records_file_order_holds) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cycles", &(pd_attr){.sample_type = TW_USUAL_FIELDS})->attr.flags = 0;
    fixture_add_process(r);
    FIXTURE_STACK(r, 0x1000);
    tw_comm(r, 10, 10, "new", false);
    FIXTURE_STACK(r, 0x2000);
    expect_folded(r, "app;[app] 1\nnew;[libc.so] 1\n");
}

TEST(a_late_switch_record_does_not_matter_to_samples_alone) {
    tw_recording *r = fixture_new();
    for (int i = 0; i < 3; i++) FIXTURE_STACK(r, 0x1000);
    tw_round(r);
    tw_round(r);
    r->now.time = 1;
    (void)tw_begin(r, PD_RECORD_SWITCH, 0);
    tw_end(r);
    test_result result = fixture_run(r, (pd_job){.command = PD_COMMAND_FOLDED}, NULL);
    assert_null(test_problem(&result, "out-of-order"));
    test_result_free(&result);
    tw_free(r);
}

TEST(a_thread_outlives_its_exit_until_its_tid_is_used_again) {
    tw_recording *r = fixture_new();
    tw_exit(r, 10, 10);
    FIXTURE_STACK(r, 0x1000);
    tw_fork(r, 10, 10, 77, 77);
    FIXTURE_STACK(r, 0x1000);
    expect_folded(r, ":10;[unknown] 1\napp;[app] 1\n");
}

TEST(a_first_name_also_goes_to_the_samples_before_it) {
    tw_recording *r = fixture_new();
    fixture_sample(r, (tw_sample){.tid = 11, .ip = 0x1000});
    tw_comm(r, 10, 11, "first", false);
    fixture_sample(r, (tw_sample){.tid = 11, .ip = 0x1000});
    tw_comm(r, 10, 11, "second", false);
    fixture_sample(r, (tw_sample){.tid = 11, .ip = 0x1000});
    expect_folded(r, "first;[app] 2\nsecond;[app] 1\n");
}

TEST(a_synthesized_fork_copies_no_maps) {
    tw_recording *r = fixture_new();
    TW_PUT(tw_begin(r, PD_RECORD_FORK, PD_MISC_FORK_SYNTHESIZED), "44448", 11, 10, 11, 10, 0);
    tw_end(r);
    fixture_sample(r, (tw_sample){.pid = 11, .ip = 0x1000});
    expect_folded(r, "app;[unknown] 1\n");
}

TEST(an_exec_keeps_the_maps_that_execve_returns_into) {
    tw_recording *r = fixture_new();
    tw_comm(r, 10, 10, "next", true);
    FIXTURE_STACK(r, PD_CONTEXT_KERNEL, K(8), PD_CONTEXT_USER, 0x2008);
    expect_folded(r, "next;[libc.so];[kernel.kallsyms] 1\n");
}

static void ksymbol(tw_recording *r, uint64_t address, uint16_t flags) {
    tw_buffer *body = tw_begin(r, PD_RECORD_KSYMBOL, 0);
    TW_PUT(body, "8422", address, 0x100, 1, flags);
    tw_text(body, "bpf_prog_1_filter");
    tw_end(r);
}

TEST(kernel_modules_and_bpf_programs_come_and_go) {
    tw_recording *r = fixture_new();
    tw_mmap(r, -1, K(0x200000), 0x1000, 0, "/lib/modules/snd-pcm.ko.xz");
    ksymbol(r, K(0x300000), 0);
    FIXTURE_STACK(r, PD_CONTEXT_KERNEL, K(0x300010), K(0x200010), K(0x10));
    ksymbol(r, K(0x300000), 1);
    ksymbol(r, K(0x200000), 1);
    FIXTURE_STACK(r, PD_CONTEXT_KERNEL, K(0x300010), K(0x200010), K(0x10));
    expect_folded(r, "app;[kernel.kallsyms];[snd_pcm];[unknown] 1\n"
                     "app;[kernel.kallsyms];[snd_pcm];bpf_prog_1_filter 1\n");
}

TEST(guests_have_kernels_of_their_own) {
    tw_recording *r = fixture_new();
    pd_mmap map = {.start = K(0), .length = 0x1000};
    map.filename = TW_BYTES("[guest.kernel.kallsyms]_text");
    tw_add_map(r, PD_RECORD_MMAP, PD_CPUMODE_GUEST_KERNEL, &map);
    map.pid = 20;
    map.filename = TW_BYTES("[guest.kernel.kallsyms.20]_text");
    tw_add_map(r, PD_RECORD_MMAP, PD_CPUMODE_GUEST_KERNEL, &map);
    fixture_sample(r, (tw_sample){.misc = PD_CPUMODE_GUEST_KERNEL, .ip = K(8)});
    fixture_sample(r, (tw_sample){.misc = PD_CPUMODE_GUEST_KERNEL, .ip = K(8), .pid = 20});
    fixture_sample(r, (tw_sample){.misc = PD_CPUMODE_GUEST_USER, .ip = 0x1000});
    expect_folded(r, ":20;[guest.kernel.kallsyms.20] 1\n"
                     "app;[guest.kernel.kallsyms] 1\napp;[unknown] 1\n");
}

static void user_frames(tw_recording *r, uint64_t cookie, uint64_t frame) {
    r->now.pid = r->now.tid = FIXTURE_PID;
    TW_RECORD(r, PD_RECORD_CALLCHAIN_DEFERRED, "8888", cookie, 2, frame, 0x1000);
}

TEST(deferred_frames_join_the_samples_with_their_cookie) {
    tw_recording *r = fixture_new();
    for (int i = 0; i < 2; i++) {
        FIXTURE_STACK(r, PD_CONTEXT_KERNEL, K(8), PD_CONTEXT_USER_DEFERRED, 0x2001);
        tw_round(r);
        tw_round(r);
    }
    user_frames(r, 0x2001, 0x2000);
    FIXTURE_STACK(r, PD_CONTEXT_KERNEL, K(8), PD_CONTEXT_USER_DEFERRED, 0x2002);
    user_frames(r, 0x2003, 0x2000);
    FIXTURE_STACK(r, PD_CONTEXT_KERNEL, K(8), PD_CONTEXT_USER_DEFERRED, 0x2004);
    expect_folded(r, "app;[app];[libc.so];[kernel.kallsyms] 2\napp;[kernel.kallsyms] 2\n");
}

TEST(a_hardware_call_stack_replaces_the_user_frames) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cycles",
                 &(pd_attr){.sample_type = TW_USUAL_FIELDS | PD_SAMPLE_BRANCH_STACK,
                            .branch_sample_type = PD_BRANCH_CALL_STACK});
    fixture_add_process(r);
    const pd_branch calls[] = {{.from = 0x9000, .to = 0x2000}, {.from = 0x1000, .to = 0x9000}};
    fixture_sample(r,
                   (tw_sample){.callchain = TW_WORDS(PD_CONTEXT_KERNEL, K(8), PD_CONTEXT_USER, 5),
                               .branches = calls,
                               .branch_count = 2});
    expect_folded(r, "app;[app];[perf-10.map];[libc.so];[kernel.kallsyms] 1\n");
}

TEST(each_member_of_a_group_gets_its_own_increase) {
    tw_recording *r = tw_new(false);
    pd_attr attr = {.sample_type = TW_USUAL_FIELDS | PD_SAMPLE_READ,
                    .read_format = PD_READ_GROUP | PD_READ_ID};
    uint64_t leader = tw_add_event(r, "cycles", &attr)->ids[0];
    uint64_t member = tw_add_event(r, "faults", &attr)->ids[0];
    fixture_add_process(r);
    const uint64_t readings[][3] = {{0x1000, 100, 3}, {0x9000, 250, 3}, {0x2000, 300, 10}};
    for (size_t i = 0; i < TW_COUNT(readings); i++) {
        pd_counter counters[] = {{readings[i][1], leader, 0}, {readings[i][2], member, 0}};
        fixture_sample(r,
                       (tw_sample){.ip = readings[i][0], .counters = counters, .counter_count = 2});
    }
    expect_event(r, "faults", "app;[app] 3\napp;[libc.so] 7\n");
    expect_folded(r, "app;[app] 100\napp;[libc.so] 50\napp;[perf-10.map] 150\n");
}

TEST(events_are_chosen_by_name) {
    static const char *const names[] = {"cycles:k", "cycles", "faults:u", "sched:sched_switch",
                                        "cpu_core/branches/"};
    tw_recording *r = tw_new(false);
    for (size_t i = 0; i < TW_COUNT(names); i++)
        tw_add_event(r, names[i], &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    fixture_add_process(r);
    for (uint32_t i = 0; i < TW_COUNT(names); i++)
        fixture_sample(r, (tw_sample){.event = i, .ip = 0x1000, .period = i + 1});
    expect_event(r, "cycles:k", "app;[app] 1\n");
    expect_event(r, "cycles", "app;[app] 2\n");
    expect_event(r, "faults", "app;[app] 3\n");
    expect_event(r, "branches", "app;[app] 5\n");
    expect_event(r, "sched", "");
    expect_event(r, "fault", "");

    fixture_sample(r, (tw_sample){.event = 2, .ip = 0x1000});
    test_result result = fixture_run(r, (pd_job){.command = PD_COMMAND_FOLDED}, NULL);
    assert_string_equal(test_output(&result), "app;[app] 4\n");
    assert_non_null(strstr(test_problem(&result, "event-chosen")->message, "faults:u"));
    test_result_free(&result);
    tw_free(r);
}

TEST(filters_choose_samples) {
    tw_recording *r = fixture_new();
    tw_comm(r, 10, 11, "a,b", false);
    tw_comm(r, 20, 20, "other", false);
    fixture_sample(r, (tw_sample){.ip = 0x1000, .time = 100});
    fixture_sample(r, (tw_sample){.ip = 0x1000, .time = 200, .tid = 11, .cpu = 1});
    fixture_sample(r, (tw_sample){.ip = 0x1000, .time = 300, .pid = 20, .cpu = 5});
    expect_filtered(r, (pd_filter){.pids = {1, {{10, 10}}}}, "a,b;[app] 1\napp;[app] 1\n");
    expect_filtered(r, (pd_filter){.tids = {2, {{1, 2}, {11, 19}}}}, "a,b;[app] 1\n");
    expect_filtered(r, (pd_filter){.cpus = {1, {{2, 9}}}}, "other;[unknown] 1\n");
    expect_filtered(r, (pd_filter){.comm = "app,other"}, "app;[app] 1\nother;[unknown] 1\n");
    expect_filtered(r, (pd_filter){.comm = "a,b"}, "a,b;[app] 1\n");
    expect_filtered(r, (pd_filter){.from = 200, .to = 200}, "a,b;[app] 1\n");
    expect_filtered(r, (pd_filter){.from = 201}, "other;[unknown] 1\n");
    expect_filtered(r, (pd_filter){.from = 201, .comm = "app"}, "");
    tw_free(r);
}

/* Copying the maps at each fork would take 30 GB. */
TEST(a_hundred_thousand_forks_share_ten_thousand_maps) {
    tw_recording *r = fixture_new();
    for (uint64_t i = 0; i < 10000; i++) tw_mmap(r, 10, 0x10000 + i * 32, 16, 0, "/lib/many.so");
    for (int32_t child = 100; child < 100100; child++) {
        uint64_t address = 0x10000 + (uint64_t)child % 10000 * 32;
        tw_fork(r, child, child, 10, 10);
        tw_mmap(r, child, address + 4, 4, 0, "/lib/own.so");
        fixture_sample(r,
                       (tw_sample){.pid = child, .callchain = TW_WORDS(address + 4, address + 8)});
    }
    pd_job job = {.command = PD_COMMAND_FOLDED, .options = {.limits = {.max_memory = 256 << 20}}};
    test_result result = fixture_run(r, job, NULL);
    assert_string_equal(test_output(&result), "app;[many.so];[own.so] 100000\n");
    test_result_free(&result);
    tw_free(r);
}

/* Kept whole, the queue and the chains would each take more than the limit. */
TEST(memory_is_bounded_without_rounds) {
    for (int deferred = 0; deferred < 2; deferred++) {
        tw_recording *r = fixture_new();
        for (uint64_t i = 0; i < 100000; i++)
            FIXTURE_STACK(r, 0x1000, 0x100000 + i,
                          deferred ? PD_CONTEXT_USER_DEFERRED : PD_CONTEXT_USER, PD_CONTEXT_USER);
        pd_job job = {.command = PD_COMMAND_FOLDED, .options = {.limits = {.max_memory = 4 << 20}}};
        test_result result = fixture_run(r, job, NULL);
        assert_string_equal(test_output(&result), "app;[unknown];[app] 100000\n");
        assert_null(test_problem(&result, "out-of-order"));
        test_result_free(&result);

        fixture_sample(r, (tw_sample){.ip = 0x1000, .time = 1});
        result = fixture_run(r, job, NULL);
        assert_string_equal(test_output(&result), "app;[app] 1\napp;[unknown];[app] 100000\n");
        assert_null(test_problem(&result, "out-of-order"));
        test_result_free(&result);
        tw_free(r);
    }
}
