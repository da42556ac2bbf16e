#include "harness/odd_recording.h"

#include "common/bytes.h"
#include "support/fixtures/fixture.h"

enum { CONTEXT_SWITCHES = 3, BPF_OUTPUT = 10, ATTR_CONTEXT_SWITCH = 1 << 26 };

pd_files fuzz_jit_map(void) {
    return fixture_jit_map("9000 10 f\n9010 10 f(int)\n9020 10 a;b\t\xff\n9030 10 f\n"
                           "9040 40 </script> \xe2\x80\xae a name that is longer than most are\n");
}

static const char *any_name(tw_recording *r, tw_choices *choices) {
    /* clang-format off */
    static const char *const names[] = {
        "", "app", "a,b", "#", " x;y\n", "\xc3\xa9\xff\xe2\x80\xae\n", "/bin/app", "/lib/libc.so.6",
        "/m/a-b.ko.xz", "[a_b]", "[vdso]", "//anon", "[heap]", "[kernel.kallsyms]_text", "[",
        "/boot/vmlinux", "[guest.kernel.kallsyms]_text"};
    /* clang-format on */
    if (!tw_one_in(choices, 6)) return TW_ANY(choices, names);
    char *name = tw_keep(r, NULL, 6);
    for (size_t i = 0; i < 6; i++) name[i] = (char)tw_below(choices, 256);
    return name;
}

static uint64_t any_address(tw_choices *choices) {
    static const uint64_t pages[] = {0x9000, 0x1000,         0x2000,
                                     0,      FIXTURE_KERNEL, FIXTURE_KERNEL + 0x800};
    uint64_t page = TW_ANY(choices, pages);
    return page + 16 * tw_below(choices, 6);
}

static int32_t any_pid(tw_choices *choices) {
    static const int32_t pids[] = {FIXTURE_PID, FIXTURE_PID, FIXTURE_PID, 11, 12, 13, 0, -1};
    return TW_ANY(choices, pids);
}

static void add_events(tw_recording *r, tw_choices *choices) {
    static const char *const names[] = {"cycles",    "cycles:u", "cpu/cycles/",
                                        "cycles/x/", "a b",      "offcpu-time"};
    static const uint64_t extras[] = {0,
                                      PD_SAMPLE_READ,
                                      PD_SAMPLE_BRANCH_STACK,
                                      PD_SAMPLE_RAW,
                                      PD_SAMPLE_REGS_USER | PD_SAMPLE_STACK_USER,
                                      PD_SAMPLE_READ | PD_SAMPLE_REGS_USER | PD_SAMPLE_STACK_USER};
    static const uint64_t configs[] = {0, 1, 2, CONTEXT_SWITCHES, BPF_OUTPUT};
    for (size_t left = 1 + tw_below(choices, 3); left; left--) {
        pd_attr attr = {.read_format = PD_READ_GROUP | PD_READ_ID, .sample_regs_user = 7 << 6};
        attr.type = (uint32_t)tw_below(choices, 2);
        attr.config = TW_ANY(choices, configs);
        attr.flags = tw_below(choices, 4) | (tw_one_in(choices, 2) ? ATTR_CONTEXT_SWITCH : 0);
        attr.branch_sample_type = tw_one_in(choices, 4) ? 0 : PD_BRANCH_CALL_STACK;
        attr.sample_type = TW_USUAL_FIELDS | TW_ANY(choices, extras);
        tw_add_event(r, TW_ANY(choices, names), &attr);
    }
    if (tw_one_in(choices, 3))
        tw_add_tracepoint(r, tw_one_in(choices, 2) ? "sched:sched_switch" : "sched:x", 7,
                          TW_FIELD("int n", 8, 4, 1) TW_FIELD("char s[4]", 12, 4, 0)
                              TW_FIELD("u16 v[2]", 16, 4, 0) TW_FIELD("void * p", 20, 8, 0)
                                  TW_FIELD("struct t b", 28, 3, 0));
}

static tw_words any_callchain(tw_recording *r, tw_choices *choices) {
    static const uint64_t markers[] = {PD_CONTEXT_USER,          PD_CONTEXT_KERNEL,
                                       PD_CONTEXT_USER_DEFERRED, PD_CONTEXT_GUEST_KERNEL,
                                       PD_CONTEXT_GUEST_USER,    PD_CONTEXT_HYPERVISOR};
    size_t count = tw_one_in(choices, 32) ? 150 : tw_below(choices, 6);
    uint64_t *words = tw_keep(r, NULL, count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = i >= 6                  ? words[i - 6]
                   : tw_one_in(choices, 3) ? TW_ANY(choices, markers)
                                           : any_address(choices);
    return (tw_words){words, count};
}

static void add_sample(tw_recording *r, tw_choices *choices) {
    static const uint16_t modes[] = {0, 0, 0, PD_CPUMODE_KERNEL, PD_CPUMODE_GUEST_KERNEL};
    static const uint8_t zeros[36];
    pd_counter counters[] = {{tw_below(choices, 4), r->events[0].ids[0], 0},
                             {r->now.time, r->events[tw_below(choices, 2)].ids[1], 0}};
    pd_branch call = {.from = 0x1000, .to = 0x9000};
    tw_sample sample = {.counters = counters,
                        .counter_count = 2,
                        .raw = {zeros, sizeof zeros},
                        .branches = &call,
                        .branch_count = counters[0].value % 2,
                        .user_registers = {counters[0].value ? 2 : 0, {0}},
                        .user_stack = {zeros, 32}};
    sample.event = (uint32_t)tw_below(choices, r->event_count);
    sample.misc = TW_ANY(choices, modes);
    sample.pid = any_pid(choices);
    sample.tid = tw_one_in(choices, 4) ? any_pid(choices) : 0;
    sample.cpu = (int32_t)tw_below(choices, 3) - 1;
    sample.period = tw_one_in(choices, 16) ? UINT64_MAX : tw_below(choices, 4);
    sample.ip = any_address(choices);
    sample.user_registers.values = TW_WORDS(0, 0x7000, sample.ip);
    sample.callchain = any_callchain(r, choices);
    fixture_sample(r, sample);
}

static void add_map(tw_recording *r, tw_choices *choices) {
    static const uint16_t modes[] = {PD_CPUMODE_USER, PD_CPUMODE_USER | PD_MISC_MMAP_DATA,
                                     PD_CPUMODE_KERNEL, PD_CPUMODE_GUEST_KERNEL};
    pd_mmap map = {.filename = pd_string(any_name(r, choices))};
    map.pid = map.tid = any_pid(choices);
    map.start = any_address(choices);
    map.length = tw_below(choices, 4) * 32;
    map.prot = (uint32_t)tw_below(choices, 6);
    map.build_id.size = tw_one_in(choices, 3) ? 20 : 0;
    uint32_t type = tw_one_in(choices, 3) && !map.build_id.size ? PD_RECORD_MMAP : PD_RECORD_MMAP2;
    tw_add_map(r, type, TW_ANY(choices, modes), &map);
}

static void add_ksymbol(tw_recording *r, tw_choices *choices) {
    uint64_t address = any_address(choices), kind = tw_below(choices, 8);
    tw_buffer *body = tw_begin(r, PD_RECORD_KSYMBOL, 0);
    TW_PUT(body, "8422", address, kind / 2 * 8, 1, kind % 2);
    tw_text(body, any_name(r, choices));
    tw_end(r);
}

static void add_user_frames(tw_recording *r, tw_choices *choices) {
    tw_words frames = any_callchain(r, choices);
    tw_buffer *body = tw_begin(r, PD_RECORD_CALLCHAIN_DEFERRED, 0);
    TW_PUT(body, "88", any_address(choices), frames.count);
    tw_put_words(body, frames);
    tw_end(r);
}

static void add_switch(tw_recording *r, tw_choices *choices) {
    r->now.time += 500;
    (void)tw_begin(r, PD_RECORD_SWITCH, tw_one_in(choices, 2) ? PD_MISC_SWITCH_OUT : 0);
    tw_end(r);
}

static uint64_t any_time(tw_choices *choices) {
    static const uint64_t times[] = {0, 1, INT64_MAX, UINT64_MAX << 32, UINT64_MAX - 2000};
    return TW_ANY(choices, times);
}

static void add_anything(tw_recording *r, tw_choices *choices) {
    int32_t pid = r->now.pid = r->now.tid = any_pid(choices);
    const char *name;
    switch (tw_below(choices, 18)) {
    case 1:
    case 2: add_map(r, choices); break;
    case 3: add_ksymbol(r, choices); break;
    case 4: add_user_frames(r, choices); break;
    case 5: tw_comm(r, pid, pid, any_name(r, choices), false); break;
    case 6: tw_fork(r, pid, tw_one_in(choices, 3) ? 14 : pid, FIXTURE_PID, FIXTURE_PID); break;
    case 7: tw_round(r); break;
    case 9: add_switch(r, choices); break;
    case 10: tw_exit(r, pid, pid); break;
    case 11: r->now.time = tw_one_in(choices, 4) ? any_time(choices) : r->now.time + 1; break;
    case 8:
        name = any_name(r, choices);
        tw_add_build_id(r, name, (pd_cpumode)(1 + tw_below(choices, 4)), TW_BYTES("build id"));
        break;
    default: add_sample(r, choices);
    }
}

tw_image fuzz_odd_recording(tw_choices *choices) {
    tw_recording *r = tw_new(tw_one_in(choices, 4));
    add_events(r, choices);
    if (!tw_one_in(choices, 8)) fixture_add_process(r);
    for (size_t left = tw_below(choices, 64); left; left--) add_anything(r, choices);
    tw_image image = tw_write(r, &(tw_layout){0});
    tw_free(r);
    return image;
}
