/* Events, samples, the other records and features, and the notes that they lead to. */
#include <string.h>

#include "support/generator/scrubbing/parts.h"

enum {
    DROPPED_FIELDS = PD_SAMPLE_ADDR | PD_SAMPLE_PHYS_ADDR | PD_SAMPLE_AUX | PD_SAMPLE_REGS_USER |
                     PD_SAMPLE_REGS_INTR | PD_SAMPLE_STACK_USER,
    LINK_REGISTER = 1 << 30,
    BPF_OUTPUT = 10,
    UNKNOWN_TRACEPOINT = 0x12345,
    MOST_FRAMES = 5
};

static const char secret[] = "hunter2hunter2";

struct pass {
    tw_scrubbing s;
    uint64_t fields; /* that the first event recorded */
    size_t dropped[PD_RECORD_FINISHED_INIT + 1];
};

static void add_first_event(struct pass *p) {
    static const uint64_t optional[] = {PD_SAMPLE_ADDR,
                                        PD_SAMPLE_PHYS_ADDR,
                                        PD_SAMPLE_AUX,
                                        PD_SAMPLE_REGS_USER,
                                        PD_SAMPLE_REGS_USER,
                                        PD_SAMPLE_REGS_INTR,
                                        PD_SAMPLE_STACK_USER,
                                        PD_SAMPLE_RAW,
                                        PD_SAMPLE_BRANCH_STACK,
                                        PD_SAMPLE_BRANCH_STACK,
                                        PD_SAMPLE_WEIGHT | PD_SAMPLE_DATA_SRC |
                                            PD_SAMPLE_TRANSACTION | PD_SAMPLE_READ,
                                        PD_SAMPLE_WEIGHT_STRUCT | PD_SAMPLE_CGROUP |
                                            PD_SAMPLE_DATA_PAGE_SIZE | PD_SAMPLE_CODE_PAGE_SIZE};
    tw_scrubbing *s = &p->s;
    p->fields = TW_USUAL_FIELDS;
    for (size_t left = tw_below(&s->choices, 4); left; left--)
        p->fields |= TW_ANY(&s->choices, optional);
    if (p->fields & PD_SAMPLE_WEIGHT) p->fields &= ~(uint64_t)PD_SAMPLE_WEIGHT_STRUCT;
    bool is_aarch64 = tw_one_in(&s->choices, 2);
    if (is_aarch64) tw_str(tw_feature(s->r, PD_FEATURE_ARCH), "aarch64");
    uint64_t registers = tw_one_in(&s->choices, 4) ? 3 : LINK_REGISTER | 1;
    pd_attr attr = {tw_one_in(&s->choices, 4) ? PD_TYPE_BREAKPOINT : PD_TYPE_SOFTWARE,
                    .sample_period = 99,
                    .sample_type = p->fields,
                    .wakeup_events = 5,
                    .bp_type = 2,
                    .clockid = -2,
                    .sample_max_stack = 0x17f};
    if (tw_one_in(&s->choices, 2)) attr.branch_sample_type = PD_BRANCH_HW_INDEX;
    if (s->is_scrubbed) {
        bool keeps_link = is_aarch64 && registers & LINK_REGISTER &&
                          p->fields & PD_SAMPLE_REGS_USER && !(p->fields & PD_SAMPLE_STACK_USER);
        attr.sample_type &= ~(uint64_t)DROPPED_FIELDS | (keeps_link ? PD_SAMPLE_REGS_USER : 0);
        attr.sample_regs_user = keeps_link ? LINK_REGISTER : 0;
    } else {
        attr.config1 = attr.config2 = attr.config3 = attr.sig_data = UINT64_MAX;
        attr.sample_regs_user = attr.sample_regs_intr = registers;
        attr.sample_stack_user = attr.aux_watermark = attr.aux_sample_size = 8;
    }
    const char *name = attr.type != PD_TYPE_BREAKPOINT || tw_one_in(&s->choices, 2)
                           ? tw_draw_name(s, true)
                       : s->is_scrubbed ? "breakpoint"
                                        : "mem:4198400";
    tw_add_event(s->r, name, &attr);
}

static void add_events(struct pass *p) {
    tw_scrubbing *s = &p->s;
    add_first_event(p);
    pd_attr attr = {.sample_type = (TW_USUAL_FIELDS | PD_SAMPLE_RAW) ^ PD_SAMPLE_CALLCHAIN};
    if (tw_one_in(&s->choices, 6)) {
        attr.type = PD_TYPE_SOFTWARE;
        attr.config = BPF_OUTPUT;
        tw_add_event(s->r, "offcpu-time", &attr);
    }
    if (!tw_one_in(&s->choices, 3)) return;
    tw_draw_tracepoint(s);
    attr.type = PD_TYPE_TRACEPOINT;
    attr.config = UNKNOWN_TRACEPOINT;
    if (tw_one_in(&s->choices, 6)) tw_add_event(s->r, "lost:format", &attr);
}

static uint64_t moved_or_dead(tw_scrubbing *s, pd_cpumode mode, int32_t pid, uint64_t address) {
    uint64_t moved = address ? tw_moved(s, mode, pid, address) : 0;
    if (moved || !address) return moved;
    s->has_dead_address = true;
    return mode == PD_CPUMODE_KERNEL ? 0xffffe0000000dead : 0xdead;
}

static const struct context {
    uint64_t marker;
    pd_cpumode mode;
} contexts[] = {{PD_CONTEXT_USER, PD_CPUMODE_USER},
                {PD_CONTEXT_KERNEL, PD_CPUMODE_KERNEL},
                {PD_CONTEXT_USER, PD_CPUMODE_USER},
                {PD_CONTEXT_KERNEL, PD_CPUMODE_KERNEL},
                {PD_CONTEXT_GUEST_KERNEL, PD_CPUMODE_GUEST_KERNEL},
                {PD_CONTEXT_GUEST_USER, PD_CPUMODE_GUEST_USER},
                {PD_CONTEXT_HYPERVISOR, PD_CPUMODE_HYPERVISOR}};

static tw_words draw_callchain(tw_scrubbing *s, pd_cpumode mode, int32_t pid,
                               uint64_t chain[MOST_FRAMES]) {
    size_t count = tw_below(&s->choices, MOST_FRAMES + 1);
    for (size_t i = 0; i < count; i++) {
        struct context next = {tw_draw_address(s), PD_CPUMODE_UNKNOWN};
        if (tw_one_in(&s->choices, 3)) next = TW_ANY(&s->choices, contexts);
        bool is_marker = next.marker >= PD_CONTEXT_FIRST;
        if (is_marker) mode = next.mode;
        chain[i] = is_marker ? next.marker : moved_or_dead(s, mode, pid, next.marker);
    }
    return (tw_words){chain, count};
}

/* A branch has no mode. It is the process's if that has a map there. */
static uint64_t draw_branch_end(tw_scrubbing *s, int32_t pid) {
    uint64_t address = tw_draw_address(s);
    bool is_kernel = !tw_moved(s, PD_CPUMODE_USER, pid, address) &&
                     (address >> 63 || tw_moved(s, PD_CPUMODE_KERNEL, pid, address));
    return moved_or_dead(s, is_kernel ? PD_CPUMODE_KERNEL : PD_CPUMODE_USER, pid, address);
}

static void draw_raw(tw_scrubbing *s, const tw_event *event, tw_buffer *raw) {
    if (event->format.size) {
        tw_draw_trace_data(s, raw);
        return;
    }
    if (event->attr.config == BPF_OUTPUT) {
        int32_t pid = (int32_t)tw_below(&s->choices, TW_TASKS);
        uint64_t space[MOST_FRAMES];
        tw_words chain = draw_callchain(s, PD_CPUMODE_USER, pid, space);
        TW_PUT(raw, "4488", (uint32_t)pid, 9, 5000, chain.count);
        tw_put_words(raw, chain);
        tw_uint(raw, 8, 77);
    } else {
        s->has_dropped_raw = true;
    }
    if (!s->is_scrubbed)
        tw_cstring(raw, secret);
    else if (event->attr.config == UNKNOWN_TRACEPOINT)
        tw_uint(raw, 2, UNKNOWN_TRACEPOINT);
}

static void add_sample(struct pass *p) {
    tw_scrubbing *s = &p->s;
    pd_cpumode mode = TW_ANY(&s->choices, contexts).mode;
    int32_t pid = (int32_t)tw_below(&s->choices, TW_TASKS);
    pd_branch branch = {.cycles = 3, .predicted = true};
    tw_sample sample = {(uint32_t)tw_below(&s->choices, s->r->event_count),
                        (uint16_t)mode,
                        pid,
                        9,
                        1,
                        .time = s->r->now.time,
                        .addr = 1,
                        .period = 2,
                        .counters = &(pd_counter){.value = 3},
                        .counter_count = 1,
                        .branches = &branch,
                        .branch_count = 1,
                        .hw_index = 4,
                        .weight = 5,
                        .data_src = 6,
                        .transaction = 7,
                        .phys_addr = 8,
                        .cgroup = 9,
                        .data_page_size = 10,
                        .code_page_size = 11,
                        .aux = {(const uint8_t *)secret, 8}};
    const tw_event *event = &s->r->events[sample.event];
    uint64_t fields = sample.event ? event->attr.sample_type : p->fields, chain[MOST_FRAMES];
    sample.ip = moved_or_dead(s, mode, pid, tw_draw_address(s));
    if (fields & PD_SAMPLE_CALLCHAIN) sample.callchain = draw_callchain(s, mode, pid, chain);
    if (fields & PD_SAMPLE_BRANCH_STACK) {
        branch.from = draw_branch_end(s, pid);
        branch.to = draw_branch_end(s, pid);
    }
    /* A stack with registers would be unwound, which the checks of secrets.h cover. */
    uint64_t registers[] = {1, 0};
    if (fields & PD_SAMPLE_REGS_USER && !(fields & PD_SAMPLE_STACK_USER) &&
        !tw_one_in(&s->choices, 4)) {
        uint64_t link = registers[1] = tw_draw_address(s);
        if (tw_one_in(&s->choices, 2)) registers[1] ^= UINT64_C(1) << 48; /* a signature */
        if (s->is_scrubbed && event->attr.sample_regs_user)
            registers[0] = moved_or_dead(s, PD_CPUMODE_USER, pid, link << 16 >> 16);
        sample.user_registers = (tw_registers){2, {registers, s->is_scrubbed ? 1 : 2}};
    }
    tw_buffer raw = {.big_endian = s->r->data.big_endian};
    if (fields & PD_SAMPLE_RAW) draw_raw(s, event, &raw);
    sample.raw = tw_view(&raw);
    tw_add_sample(s->r, &sample);
    tw_release(&raw);
}

static void add_cgroup(tw_scrubbing *s) {
    static const char *const paths[] = {"/", "/user.slice/ann", "/user.slice", ""};
    const char *path = TW_ANY(&s->choices, paths);
    if (s->is_scrubbed && strcmp(path, "/") != 0)
        path = tw_format(s->r, "/cgroup%zu", tw_number_of(&s->cgroups, path));
    tw_buffer *body = tw_begin(s->r, PD_RECORD_CGROUP, 0);
    tw_uint(body, 8, 9);
    tw_text(body, path);
    tw_end(s->r);
}

/* Bytes after the known fields are cut from the kernel's records, and cleared in perf's own. */
static uint32_t add_other_record(tw_scrubbing *s) {
    static const struct other {
        uint32_t type, words;
        bool is_kept;
    } others[] = {{PD_RECORD_EXIT, 3, true},
                  {PD_RECORD_SWITCH, 0, true},
                  {PD_RECORD_SWITCH_CPU_WIDE, 1, true},
                  {PD_RECORD_LOST, 2, true},
                  {PD_RECORD_LOST_SAMPLES, 1, true},
                  {PD_RECORD_THROTTLE, 3, true},
                  {PD_RECORD_UNTHROTTLE, 3, true},
                  {PD_RECORD_READ, 2, true},
                  {PD_RECORD_ID_INDEX, 1, true},
                  {PD_RECORD_THREAD_MAP, 1, true},
                  {PD_RECORD_STAT_CONFIG, 1, true},
                  {PD_RECORD_STAT, 5, true},
                  {PD_RECORD_STAT_ROUND, 2, true},
                  {PD_RECORD_TIME_CONV, 6, true},
                  {PD_RECORD_FINISHED_INIT, 0, true},
                  {PD_RECORD_AUX, 3, false},
                  {PD_RECORD_ITRACE_START, 1, false},
                  {PD_RECORD_AUX_OUTPUT_HW_ID, 1, false},
                  {PD_RECORD_BPF_EVENT, 2, false}};
    const struct other *other = &TW_ANY(&s->choices, others);
    bool has_spare_bytes = other->is_kept && tw_one_in(&s->choices, 3);
    if (s->is_scrubbed && !other->is_kept) return other->type;
    tw_buffer *body = tw_begin(s->r, other->type, 0);
    /* Some of perf's own records start with a count. */
    tw_fill(body, other->type < PD_RECORD_HEADER_ATTR, 8 * (size_t)other->words);
    if (has_spare_bytes && !s->is_scrubbed) tw_append(body, secret, 8);
    if (has_spare_bytes && s->is_scrubbed && other->type >= PD_RECORD_HEADER_ATTR)
        tw_fill(body, 0, 8);
    tw_end(s->r);
    return 0;
}

static void add_build_id(tw_scrubbing *s) {
    const tw_path *path = &TW_ANY(&s->choices, s->paths);
    if (!*path->text) return;
    tw_note_program(s, path);
    const char *name = tw_path_text(s, path);
    tw_add_build_id(s->r, name, PD_CPUMODE_USER, TW_BYTES("some build"));
    enum { SIZE_AT = 6, NAME_AT = 36 };
    tw_buffer *entry = &s->r->features[PD_FEATURE_BUILD_ID];
    tw_pad(entry, NAME_AT, 64);
    tw_set(entry, SIZE_AT, 2, entry->size);
}

static void add_features(tw_scrubbing *s) {
    if (s->is_scrubbed) {
        tw_str(tw_feature(s->r, PD_FEATURE_HOSTNAME), "");
        s->r->has_feature[PD_FEATURE_HOSTNAME] = s->r->data.big_endian; /* perf needs its bit */
    }
    if (tw_one_in(&s->choices, 4)) {
        tw_str(tw_feature(s->r, PD_FEATURE_CPUDESC), "a processor");
        TW_PUT(tw_feature(s->r, PD_FEATURE_SAMPLE_TIME), "88", 1, 2);
        if (!s->is_scrubbed) tw_cstring(&s->r->features[PD_FEATURE_SAMPLE_TIME], secret);
    }
    if (s->field_count) tw_draw_kernel_strings(s);
    if (tw_one_in(&s->choices, 4)) add_build_id(s);
    if (s->is_simpleperf) tw_draw_symbols(s);
}

static void play(struct pass *p) {
    tw_scrubbing *s = &p->s;
    s->is_simpleperf = tw_one_in(&s->choices, 4);
    s->r = tw_new(!s->is_simpleperf && tw_one_in(&s->choices, 4));
    for (size_t i = 0; i < TW_PATHS; i++) s->paths[i] = tw_draw_path(s);
    add_events(p);
    if (s->is_simpleperf) tw_draw_symbol_files(s);
    for (size_t left = 1 + tw_below(&s->choices, TW_MOST_STEPS); left; left--) {
        s->r->now.time++;
        switch (tw_below(&s->choices, 12)) {
        case 0: p->dropped[tw_draw_ksymbol(s)]++; break;
        case 1: p->dropped[add_other_record(s)]++; break;
        case 2: (tw_one_in(&s->choices, 3) ? add_cgroup : tw_draw_task)(s); break;
        case 3: tw_draw_task(s); break;
        case 4:
        case 5:
        case 6: add_sample(p); break;
        default: p->dropped[tw_draw_map(s)]++;
        }
    }
    tw_round(s->r);
    add_features(s);
}

static void add_note(tw_scrubbed_pair *pair, const char *words, bool is_due) {
    pair->notes[pair->note_count++] = (struct tw_note){words, is_due};
}

static void predict_notes(struct pass *p, tw_scrubbed_pair *pair) {
    static const uint32_t types[] = {PD_RECORD_MMAP, PD_RECORD_MMAP2, PD_RECORD_KSYMBOL,
                                     PD_RECORD_AUX, PD_RECORD_SAMPLE};
    tw_scrubbing *s = &p->s;
    for (size_t i = 0; i < TW_COUNT(types); i++) {
        size_t count = p->dropped[types[i]];
        const char *words = tw_format(s->r, " %s record", pd_record_name(types[i]));
        add_note(pair,
                 count ? tw_format(s->r, "dropped %zu%s%s", count, words, count > 1 ? "s" : "")
                       : words,
                 count);
    }
    const char *cleared = "fields of tracepoints";
    for (size_t i = 0; i < s->cleared_fields.count; i++)
        cleared = tw_format(s->r, "%s%s %s", cleared, i ? "," : ":", s->cleared_fields.known[i]);
    add_note(pair, cleared, s->cleared_fields.count);
    add_note(pair, "0xdead", s->has_dead_address);
    add_note(pair, "RAW data", s->has_dropped_raw);
    add_note(pair, "stack memory", p->fields & PD_SAMPLE_STACK_USER);
    add_note(pair, "registers", p->fields & (PD_SAMPLE_REGS_USER | PD_SAMPLE_REGS_INTR));
    add_note(pair, "data addresses", p->fields & PD_SAMPLE_ADDR);
    add_note(pair, "physical addresses", p->fields & PD_SAMPLE_PHYS_ADDR);
    add_note(pair, "AUX data", p->fields & PD_SAMPLE_AUX);
    add_note(pair, tw_format(s->r, "the %s feature", pd_feature_name(PD_FEATURE_HOSTNAME)), true);
    add_note(pair, "feature, the", false);
    add_note(pair, "unwound", false);
    add_note(pair, "these remain", true);
}

tw_scrubbed_pair tw_generate_scrubbed_pair(tw_choices choices) {
    tw_scrubbing_facts facts = {.family = {0, 1, 2, 3}};
    struct pass first = {.s = {choices, .facts = &facts}};
    struct pass second = {.s = {choices, .facts = &facts, .is_scrubbed = true}};
    play(&first);
    tw_lay_out(&facts);
    play(&second);
    tw_scrubbed_pair pair = {first.s.r, .scrubbed = second.s.r};
    predict_notes(&second, &pair);
    return pair;
}
