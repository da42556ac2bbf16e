/* Which module an address belongs to, where maps are odd or lie over one another. */
#include "records/off_cpu.h"
#include "support/fixtures/fixture.h"
#include "support/host/memory_files.h"
#include "support/unit.h"
#include "support/writer/writer_elf.h"
#include <string.h>

enum { APP = 0x1000, LIBC = 0x2000, SPARE = 0x3000, JIT = 0x9000, HUGE_PAGE = 2 << 20 };
#define FOLDED ((pd_job){.command = PD_COMMAND_FOLDED})

/* Each frees the recording. */
static void expect_of(tw_recording *r, pd_job job, test_files files, const char *expected) {
    test_result result = test_run_with_files(r, job, &files);
    assert_string_equal(test_output(&result), expected);
    test_result_free(&result);
    tw_free(r);
}

static void expect_at(tw_recording *r, tw_sample sample, const char *expected) {
    fixture_sample(r, sample);
    test_files files = {
        .files = {{PD_FILE_PERF_MAP, NULL, TW_BYTES("1800 10 over_app\n9000 10 jitted\n")}}};
    expect_of(r, FOLDED, files, expected);
}

TEST(memory_over_a_programs_text_is_that_text_unless_a_jit_names_it) {
    for (int is_named = 0; is_named < 2; is_named++) {
        tw_recording *r = fixture_new();
        tw_mmap(r, FIXTURE_PID, APP, 0x1000, 0, "//anon");
        expect_at(r, (tw_sample){.ip = APP + (is_named ? 0x800 : 0)},
                  is_named ? "app;over_app 1\n" : "app;[app] 1\n");
    }
    tw_recording *r = fixture_new();
    const uint64_t top = 0 - 2 * (uint64_t)HUGE_PAGE;
    tw_mmap(r, FIXTURE_PID, top, 2 * HUGE_PAGE - 0x1000, 0, "/bin/high");
    tw_mmap(r, FIXTURE_PID, top, HUGE_PAGE, 0, "//anon");
    expect_at(r, (tw_sample){.ip = top, .misc = PD_CPUMODE_USER}, "app;[high] 1\n");
}

TEST(small_pages_beside_a_library_are_not_its_text) {
    tw_recording *r = fixture_new();
    tw_mmap(r, FIXTURE_PID, SPARE, 0x1000, 0, "//anon");
    expect_at(r, (tw_sample){.ip = SPARE}, "app;[perf-10.map] 1\n");
}

TEST(memory_that_cannot_be_executed_holds_no_jit_code) {
    enum { READ_WRITE = 3 };
    tw_recording *r = fixture_new();
    tw_add_map(r, PD_RECORD_MMAP2, PD_CPUMODE_USER,
               &(pd_mmap){FIXTURE_PID, FIXTURE_PID, JIT, 0x1000, .prot = READ_WRITE,
                          .filename = TW_BYTES("//anon")});
    expect_at(r, (tw_sample){.ip = JIT}, "app;[anon] 1\n");
}

TEST(a_parents_jit_map_does_not_name_what_a_child_has_mapped_itself) {
    tw_recording *r = fixture_new();
    tw_fork(r, 20, 20, FIXTURE_PID, FIXTURE_PID);
    tw_mmap(r, 20, 0xa000, 0x1000, 0, "//anon");
    fixture_sample(r, (tw_sample){.pid = 20, .ip = 0xa000});
    test_result result = fixture_run(r, FOLDED, "a000 10 of_parent\n");
    assert_string_equal(test_output(&result), "app;[perf-20.map] 1\n");
    test_result_free(&result);
    tw_free(r);
}

static void add_ksymbol(tw_recording *r, uint64_t address, uint32_t length, bool is_gone) {
    tw_buffer *body = tw_begin(r, PD_RECORD_KSYMBOL, 0);
    TW_PUT(body, "8422", address, length, 1, is_gone);
    tw_text(body, "bpf");
    tw_end(r);
}

TEST(a_map_that_would_wrap_around_reaches_the_last_address) {
    tw_recording *r = fixture_new();
    tw_mmap(r, FIXTURE_PID, 0x20000, UINT64_MAX, 0, "/bin/long");
    expect_at(r, (tw_sample){.ip = 0x20000}, "app;[long] 1\n");
    r = fixture_new();
    add_ksymbol(r, UINT64_MAX - 0x10000, 0x20000, false);
    expect_at(r, (tw_sample){.ip = UINT64_MAX - 0x10000}, "app;bpf 1\n");
}

TEST(an_empty_map_changes_nothing) {
    const uint64_t program = FIXTURE_KERNEL + 0x200000;
    tw_recording *r = fixture_new();
    tw_mmap(r, -1, FIXTURE_KERNEL, 0, FIXTURE_KERNEL, "[kernel.kallsyms]_text");
    add_ksymbol(r, program, 0x100, false);
    add_ksymbol(r, program + 0x80, 0, false);
    add_ksymbol(r, program, 0x100, true);
    expect_at(r,
              (tw_sample){.callchain = TW_WORDS(PD_CONTEXT_KERNEL, FIXTURE_KERNEL, program + 0x90)},
              "app;[unknown];[kernel.kallsyms] 1\n");
}

TEST(the_kernel_has_no_address_of_the_hypervisor_and_none_below_its_text) {
    expect_at(fixture_new(), (tw_sample){.ip = FIXTURE_KERNEL, .misc = PD_CPUMODE_HYPERVISOR},
              "app;[unknown] 1\n");
    tw_recording *r = fixture_new();
    fixture_sample(r, (tw_sample){.ip = FIXTURE_KERNEL - 8, .misc = PD_CPUMODE_KERNEL});
    pd_bytes kallsyms = TW_BYTES("ffffffff80000000 T below\nffffffff81000000 T _text\n");
    expect_of(r, FOLDED, (test_files){.files = {{PD_FILE_KALLSYMS, NULL, kallsyms}}},
              "app;[unknown] 1\n");
}

TEST(the_lowest_marker_is_no_address) {
    tw_words stack =
        TW_WORDS(PD_CONTEXT_FIRST, PD_CONTEXT_USER, APP, PD_CONTEXT_FIRST, PD_CONTEXT_USER, LIBC);
    expect_at(fixture_new(), (tw_sample){.callchain = stack}, "app;[libc.so];[app] 1\n");
}

TEST(a_map_with_no_inode_is_no_sign_that_a_file_was_replaced) {
    tw_recording *r = fixture_new();
    tw_add_map(r, PD_RECORD_MMAP2, PD_CPUMODE_USER,
               &(pd_mmap){FIXTURE_PID, FIXTURE_PID, SPARE, 0x1000, .inode = 5,
                          .filename = TW_BYTES("/bin/app")});
    tw_mmap(r, FIXTURE_PID, 0x4000, 0x1000, 0, "/bin/app");
    FIXTURE_STACK(r, SPARE + TW_TEXT);
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_elf_symbol(&elf, "main", STB_GLOBAL, TW_TEXT, 16);
    expect_of(r, FOLDED, (test_files){.files = {{PD_FILE_ELF, "/bin/app", tw_elf_finish(&elf, r)}}},
              "app;main 1\n");
}

/* script reads ahead for replaced files. The empty map mentions the later file first. */
TEST(of_two_files_that_are_mapped_at_one_time_the_later_in_the_recording_has_the_path) {
    tw_recording *r = fixture_new();
    const pd_mmap maps[] = {{FIXTURE_PID, FIXTURE_PID, SPARE, 0, .inode = 6},
                            {FIXTURE_PID, FIXTURE_PID, 0x4000, 0x1000, .inode = 5},
                            {FIXTURE_PID, FIXTURE_PID, SPARE, 0x1000, .inode = 6}};
    for (size_t i = 0; i < TW_COUNT(maps); i++) {
        pd_mmap map = maps[i];
        map.filename = TW_BYTES("/bin/new");
        tw_add_map(r, PD_RECORD_MMAP2, PD_CPUMODE_USER, &map);
    }
    FIXTURE_STACK(r, SPARE + TW_TEXT);
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_elf_symbol(&elf, "main", STB_GLOBAL, TW_TEXT, 16);
    test_files files = {.files = {{PD_FILE_ELF, "/bin/new", tw_elf_finish(&elf, r)}}};
    test_result result = test_run_with_files(r, (pd_job){.command = PD_COMMAND_SCRIPT}, &files);
    assert_non_null(strstr(test_output(&result), " main+0x0 (/bin/new)"));
    test_result_free(&result);
    tw_free(r);
}

TEST(a_stack_is_not_unwound_by_a_later_file_even_if_that_has_no_names) {
    tw_recording *r = tw_new(false);
    tw_add_event(
        r, "cycles",
        &(pd_attr){.sample_type = TW_USUAL_FIELDS | PD_SAMPLE_REGS_USER | PD_SAMPLE_STACK_USER,
                   .sample_regs_user = 3 << 7});
    fixture_add_process(r);
    pd_mmap map = {FIXTURE_PID, FIXTURE_PID, SPARE,
                   0x1000,      .inode = 5,  .filename = TW_BYTES("/bin/new")};
    tw_add_map(r, PD_RECORD_MMAP2, PD_CPUMODE_USER, &map);
    fixture_sample(r, (tw_sample){.ip = SPARE + TW_TEXT,
                                  .user_registers = {2, TW_WORDS(0x7000, SPARE + TW_TEXT)},
                                  .user_stack = TW_BYTES("\x10\x20\0\0\0\0\0\0")});
    map.inode++;
    tw_add_map(r, PD_RECORD_MMAP2, PD_CPUMODE_USER, &map);
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_elf_frame(&elf, TW_UDATA4, TW_TEXT, 16, TW_BYTES(""));
    expect_of(r, FOLDED, (test_files){.files = {{PD_FILE_ELF, "/bin/new", tw_elf_finish(&elf, r)}}},
              "app;[truncated];[new] 1\n");
}

static void expect_with_stack_dump(tw_words callchain, const char *expected) {
    tw_recording *r = tw_new(false);
    tw_add_event(
        r, "cycles",
        &(pd_attr){.sample_type = TW_USUAL_FIELDS | PD_SAMPLE_REGS_USER | PD_SAMPLE_STACK_USER,
                   .sample_regs_user = 3 << 7 /* SP and IP */});
    fixture_add_process(r);
    expect_at(r,
              (tw_sample){.callchain = callchain,
                          .user_registers = {2, TW_WORDS(0x7000, APP)},
                          .user_stack = TW_BYTES("any word")},
              expected);
}

TEST(a_stack_that_the_recorder_has_unwound_is_not_unwound_again) {
    expect_with_stack_dump(TW_WORDS(PD_CONTEXT_USER, APP, LIBC), "app;[libc.so];[app] 1\n");
}

TEST(a_sample_with_an_unknown_field_among_the_known_ones_keeps_its_address) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cycles",
                 &(pd_attr){.sample_type = PD_SAMPLE_IP | PD_SAMPLE_TID | PD_SAMPLE_CALLCHAIN |
                                           UINT64_C(1) << 50});
    fixture_add_process(r);
    TW_PUT(tw_begin(r, PD_RECORD_SAMPLE, PD_CPUMODE_USER), "84488", APP, FIXTURE_PID, FIXTURE_PID,
           UINT64_MAX, 0);
    tw_end(r);
    expect_of(r, FOLDED, (test_files){0}, "app;[app] 1\n");
}

TEST(a_switch_is_not_a_map) {
    enum { SWITCHES = 3 };
    for (int wants_waits = 0; wants_waits < 2; wants_waits++) {
        tw_recording *r = fixture_new();
        r->events[0].attr.type = PD_TYPE_SOFTWARE;
        r->events[0].attr.config = SWITCHES;
        r->now.time = 1;
        tw_begin(r, PD_RECORD_SWITCH,
                 PD_CPUMODE_KERNEL | PD_MISC_SWITCH_OUT); /* of the idle task */
        tw_end(r);
        FIXTURE_STACK(r, FIXTURE_KERNEL);
        r->now.pid = r->now.tid = FIXTURE_PID;
        for (int is_in = 0; is_in < 2; is_in++, r->now.time++) {
            tw_begin(r, PD_RECORD_SWITCH, is_in ? 0 : PD_MISC_SWITCH_OUT);
            tw_end(r);
        }
        expect_of(r, wants_waits ? (pd_job){PD_COMMAND_FOLDED, .filter.event = "off-cpu"} : FOLDED,
                  (test_files){0}, "app;[kernel.kallsyms] 1\n");
    }
}

TEST(a_wait_does_not_last_until_perfs_last_samples) {
    tw_recording *r = fixture_new();
    r->now.pid = r->now.tid = FIXTURE_PID;
    r->now.time = 1;
    tw_begin(r, PD_RECORD_SWITCH, PD_MISC_SWITCH_OUT);
    tw_end(r);
    for (uint64_t i = 0; i < 3; i++)
        fixture_sample(r, (tw_sample){.time = PD_OFF_CPU_END_TIME + i});
    expect_of(r, (pd_job){PD_COMMAND_FOLDED, .filter.event = "off-cpu"}, (test_files){0},
              "app;[unknown] 0\n");
}

TEST(the_kernel_ends_with_its_map) {
    for (uint64_t less = 0; less < 2; less++)
        expect_at(fixture_new(), (tw_sample){.ip = FIXTURE_KERNEL + 0x100000 - less},
                  less ? "app;[kernel.kallsyms] 1\n" : "app;[unknown] 1\n");
}

TEST(a_jit_map_is_inherited_through_fifteen_forks) {
    for (int32_t forks = 15; forks <= 16; forks++) {
        tw_recording *r = fixture_new();
        tw_mmap(r, FIXTURE_PID - 1, JIT, 0x1000, 0, "//anon");
        for (int32_t pid = FIXTURE_PID - 1; pid < FIXTURE_PID + forks; pid++)
            tw_fork(r, pid + 1, pid + 1, pid, pid);
        fixture_sample(r, (tw_sample){.pid = FIXTURE_PID + forks, .ip = JIT});
        test_result result = fixture_run(r, FOLDED, "9000 10 jitted\n");
        assert_int_equal(strstr(test_output(&result), "jitted") != NULL, forks < 16);
        test_result_free(&result);
        tw_free(r);
    }
}

TEST(a_name_with_two_build_ids_has_neither) {
    tw_recording *r = fixture_new();
    tw_add_build_id(r, "/bin/app", PD_CPUMODE_USER, TW_BYTES("the first of the ids"));
    tw_add_build_id(r, "/bin/app", PD_CPUMODE_USER, TW_BYTES("the other of the ids"));
    FIXTURE_STACK(r, APP + TW_TEXT);
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_elf_build_id(&elf, TW_BYTES("a third build's id.."));
    tw_elf_symbol(&elf, "main", STB_GLOBAL, TW_TEXT, 16);
    expect_of(r, FOLDED, (test_files){.files = {{PD_FILE_ELF, "/bin/app", tw_elf_finish(&elf, r)}}},
              "app;main 1\n");
}

TEST(a_marker_with_no_frame_after_it_is_no_unwound_stack) {
    expect_with_stack_dump(TW_WORDS(PD_CONTEXT_KERNEL, FIXTURE_KERNEL, PD_CONTEXT_USER),
                           "app;[truncated];[app];[kernel.kallsyms] 1\n");
}
