/* The events of a history, and the fields of their samples. */
#include "support/history/drawing.h"

enum { ATTR_INHERIT = 1 << 1, ATTR_CONTEXT_SWITCH = 1 << 26, IN_HARD_INTERRUPT = 8, ABI_64 = 2 };
enum { LINK_REGISTER = 1 << 30, KERNEL_PID_OFFSET = 50000 };

#define PID_FIELDS TW_FIELD("pid_t prev_pid", 16, 4, 1) TW_FIELD("pid_t next_pid", 20, 4, 1)
#define STATE_FIELD TW_FIELD("long prev_state", 24, 8, 1)
#define STATE_TABLE(entries)                                                                       \
    "\nprint fmt: \"%s\", __print_flags(REC->prev_state, \"|\", " entries ")\n"

/* The bits of prev_state as today's kernels have them, with and without the table that says so; as
 * another table has them; and not at all. */
static const struct {
    const char *fields;
    struct {
        uint64_t bits;
        const char *name;
    } states[7];
} switch_formats[] = {
    {PID_FIELDS STATE_FIELD,
     {{1, "sleeping"},
      {0, "preempted"},
      {2, "uninterruptible"},
      {0x100, "preempted"},
      {0x80, "sleeping"},
      {0x10, "dead"},
      {0x20, "dead"}}},
    {PID_FIELDS STATE_FIELD STATE_TABLE("{ 0x01, \"S\" }, { 0x02, \"D\" }, { 0x10, \"X\" }, "
                                        "{ 0x20, \"Z\" }, { 0x80, \"I\" }"),
     {{1, "sleeping"},
      {0, "preempted"},
      {2, "uninterruptible"},
      {0x100, "preempted"},
      {0x80, "sleeping"},
      {0x10, "dead"},
      {0x20, "dead"}}},
    {PID_FIELDS STATE_FIELD STATE_TABLE("{ 1, \"S\"} , { 2, \"D\" }, { 16, \"t\" }, { 64, \"x\" }, "
                                        "{ 128, \"K\" }, { 1024, \"N\" }"),
     {{1, "sleeping"},
      {0, "preempted"},
      {130, "uninterruptible"},
      {2048, "preempted"},
      {1026, "sleeping"},
      {64, "dead"},
      {16, "sleeping"}}},
    {PID_FIELDS TW_FIELD("char prev_state[8]", 24, 8, 0),
     {{1, ""}, {0, ""}, {2, ""}, {0x100, ""}, {0x80, ""}, {0x10, ""}, {0x20, ""}}}};

static const struct {
    const char *name;
    uint16_t config;
} events[ROLES] = {[ROLE_CLOCK] = {"cpu-clock", 0},
                   [ROLE_FAULTS] = {"sched:sched_waking/in name only/", 2},
                   [ROLE_BPF_OFF_CPU] = {"offcpu-time", 10},
                   [ROLE_CONTEXT_SWITCHES] = {"context-switches", 3},
                   [ROLE_SWITCH] = {"sched:sched_switch", 3},
                   [ROLE_WAKING] = {"sched:sched_waking", 21},
                   [ROLE_WAKEUP] = {"sched:sched_wakeup", 22},
                   [ROLE_WAKEUP_NEW] = {"sched:sched_wakeup_new", 23},
                   [ROLE_RUNTIME] = {"sched:sched_stat_runtime", 24},
                   [ROLE_ENTER] = {"raw_syscalls:sys_enter", 25},
                   [ROLE_EXIT] = {"raw_syscalls:sys_exit", 26},
                   [ROLE_ENTER_READ] = {"syscalls:sys_enter_read", 27},
                   [ROLE_EXIT_READ] = {"syscalls:sys_exit_read/period=1/", 28},
                   [ROLE_ENTER_STAT] = {"syscalls:sys_enter_new_stat:k", 29},
                   [ROLE_EXIT_STAT] = {"syscalls:sys_exit_new_stat", 30}};

/* The fields of all the tracepoints lie at the same three offsets. */
static const char *format_of(const drawing *d, history_role role) {
    if (role == ROLE_SWITCH) return switch_formats[d->state_format].fields;
    if (history_is_sched(role))
        return TW_FIELD("pid_t pid", 20, 4, 1) TW_FIELD("u64 runtime", 24, 8, 0);
    if (history_is_raw_call(role))
        return TW_FIELD("long id", 16, 8, 1) TW_FIELD("long ret", 24, 8, 1);
    return d->h->has_numbers_of_calls ? TW_FIELD("int __syscall_nr", 20, 4, 1)
                                            TW_FIELD("long ret", 24, 8, 1)
                                      : TW_FIELD("long ret", 24, 8, 1);
}

static void add_event(drawing *d, history_role role) {
    history *h = d->h;
    pd_attr attr = {.type = PD_TYPE_SOFTWARE,
                    .config = events[role].config,
                    .sample_type = h->fields,
                    .read_format = PD_READ_GROUP | PD_READ_ID,
                    .sample_regs_user = (uint64_t)LINK_REGISTER << 1 | LINK_REGISTER | 1,
                    .branch_sample_type = h->has_call_stacks ? PD_BRANCH_CALL_STACK : 0};
    if (role == ROLE_BPF_OFF_CPU) attr.sample_type ^= PD_SAMPLE_RAW | PD_SAMPLE_CALLCHAIN;
    tw_event *event = history_is_tracepoint(role)
                          ? tw_add_tracepoint(d->recording, events[role].name, events[role].config,
                                              format_of(d, role))
                          : tw_add_event(d->recording, events[role].name, &attr);
    if (!(h->fields & PD_SAMPLE_CPU)) event->attr.sample_type &= ~(uint64_t)PD_SAMPLE_CPU;
    if (h->has_only_file_order) event->attr.flags = 0;
    if (d->is_inherited) event->attr.flags |= ATTR_INHERIT;
    if (h->has_group) event->leader = 0;
    event->ids[event->id_count++] = event->ids[0] + 2;
    h->event_of[role] = (uint32_t)h->event_count++;
}

static bool is_to_have(drawing *d, history_role role) {
    if (history_is_call(role) && d->h->theme != OF_CALLS) return false;
    if ((history_is_sched(role) || role == ROLE_CONTEXT_SWITCHES) && d->h->theme != OF_SCHEDULER)
        return false;
    switch (role) {
    case ROLE_BPF_OFF_CPU:
        return d->h->theme == OF_SCHEDULER && !d->h->has_odd_times && tw_one_in(d->choices, 16);
    case ROLE_SWITCH: return !tw_one_in(d->choices, 4);
    case ROLE_EXIT:
    case ROLE_EXIT_READ:
    case ROLE_EXIT_STAT: return history_has(d->h, role - 1) != tw_one_in(d->choices, 8);
    default: return d->h->has_group || !tw_one_in(d->choices, 2);
    }
}

void history_add_events(drawing *d) {
    static const uint64_t extras[] = {PD_SAMPLE_READ, PD_SAMPLE_BRANCH_STACK, PD_SAMPLE_REGS_USER,
                                      PD_SAMPLE_REGS_USER | PD_SAMPLE_STACK_USER};
    history *h = d->h;
    h->fields = TW_USUAL_FIELDS ^ (tw_one_in(d->choices, 6) ? PD_SAMPLE_CPU : 0);
    for (size_t i = 0; d->h->theme == OF_STACKS && i < TW_COUNT(extras); i++)
        h->fields |= tw_one_in(d->choices, 4) ? extras[i] : 0;
    h->has_group = h->fields & PD_SAMPLE_READ;
    h->has_call_stacks = h->fields & PD_SAMPLE_BRANCH_STACK && !tw_one_in(d->choices, 3);
    d->is_inherited = h->has_group && tw_one_in(d->choices, 2);
    h->has_numbers_of_calls = d->h->theme == OF_CALLS && !tw_one_in(d->choices, 3);
    if (d->h->theme == OF_SCHEDULER) {
        h->has_switch_records = tw_one_in(d->choices, 2);
        d->state_format = tw_below(d->choices, TW_COUNT(switch_formats));
        d->pid_offset = tw_one_in(d->choices, 8) ? KERNEL_PID_OFFSET : 0;
    }
    for (history_role role = 0; role < ROLES; role++) {
        h->event_of[role] = PD_NONE;
        if (is_to_have(d, role)) add_event(d, role);
    }
    if (!h->event_count) add_event(d, ROLE_FAULTS);
    if (h->has_switch_records)
        d->recording->events[tw_below(d->choices, h->event_count)].attr.flags |=
            ATTR_CONTEXT_SWITCH;
}

history_role history_any_role(drawing *d) {
    if (d->h->has_group) return ROLE_CLOCK;
    if (history_has(d->h, ROLE_SWITCH) && tw_one_in(d->choices, 3)) return ROLE_SWITCH;
    uint32_t event = (uint32_t)tw_below(d->choices, d->h->event_count);
    history_role role = 0;
    while (d->h->event_of[role] != event) role++;
    return role;
}

static uint64_t any_word(drawing *d) {
    static const uint64_t markers[] = {
        PD_CONTEXT_USER,       PD_CONTEXT_KERNEL, PD_CONTEXT_USER,      PD_CONTEXT_GUEST_KERNEL,
        PD_CONTEXT_GUEST_USER, PD_CONTEXT_FIRST,  PD_CONTEXT_FIRST - 1, PD_CONTEXT_USER_DEFERRED};
    return tw_one_in(d->choices, 3) ? TW_ANY(d->choices, markers) : history_any_address(d);
}

/* A long one is too long for the room in which callchains wait to be looked up together. */
tw_words history_any_callchain(drawing *d) {
    size_t count = tw_below(d->choices, d->h->theme == OF_STACKS ? 6 : 3);
    if (count == 5 && tw_one_in(d->choices, 16)) count = 60 + 20 * tw_below(d->choices, 4);
    uint64_t *words = MODEL_NEW(uint64_t, count + 2);
    for (size_t i = 0; i < count; i++) words[i] = i < 5 ? any_word(d) : words[i - 5];
    return (tw_words){words, count};
}

static void draw_stack(drawing *d, tw_sample *sample) {
    static const uint16_t modes[] = {PD_CPUMODE_USER, PD_CPUMODE_KERNEL, PD_CPUMODE_KERNEL,
                                     PD_CPUMODE_USER, PD_CPUMODE_GUEST_KERNEL};
    sample->misc = TW_ANY(d->choices, modes);
    sample->callchain = history_any_callchain(d);
    uint64_t *words = (uint64_t *)sample->callchain.items;
    size_t choice = tw_below(d->choices, 8);
    sample->ip = choice < 4 && words[choice % 2] < PD_CONTEXT_FIRST ? words[choice % 2]
                                                                    : history_any_address(d);
    if (choice != 7) return;
    words[sample->callchain.count++] = PD_CONTEXT_USER_DEFERRED;
    words[sample->callchain.count++] = tw_below(d->choices, 2);
}

static void draw_extras(drawing *d, tw_sample *sample) {
    static const size_t stack_sizes[] = {16, 0, 24, 2000};
    uint64_t fields = d->h->fields;
    if (fields & PD_SAMPLE_BRANCH_STACK) {
        pd_branch *branches = MODEL_NEW(pd_branch, 3);
        sample->branches = branches;
        sample->branch_count = tw_below(d->choices, 3);
        for (size_t i = 0; i < sample->branch_count; i++) {
            branches[i].from = history_any_address(d);
            branches[i].to = history_any_address(d);
            branches[i].mispredicted = tw_one_in(d->choices, 2);
        }
    }
    if (fields & PD_SAMPLE_REGS_USER && !tw_one_in(d->choices, 4)) {
        const uint64_t values[] = {d->drawn, history_any_address(d), d->time};
        sample->user_registers =
            (tw_registers){ABI_64, {(const uint64_t *)model_copy(values, sizeof values), 3}};
    }
    if (fields & PD_SAMPLE_STACK_USER) {
        size_t size = TW_ANY(d->choices, stack_sizes);
        sample->user_stack = (pd_bytes){memset(model_allocate(size, 1), (int)d->drawn, size), size};
    }
}

/* A counter may stand still, or start anew. The group also reads one that belongs to no event. */
static void read_group(drawing *d, history_step *step, size_t thread) {
    static const uint64_t steps[] = {1, 0, 500, UINT64_C(1) << 63};
    pd_counter *counters = MODEL_NEW(pd_counter, 3);
    for (size_t i = 0; i < 2; i++) {
        uint64_t *value = &d->counters[i][step->ring][d->is_inherited ? thread : 0];
        step->counted[i] = TW_ANY(d->choices, steps);
        if (step->counted[i] > UINT64_MAX - *value) *value = 0, step->counted[i] = 1;
        *value += step->counted[i];
        counters[2 * i] = (pd_counter){*value, d->recording->events[i].ids[step->ring], 0};
    }
    counters[1] = (pd_counter){d->drawn, 7, 0};
    step->at.counters = counters;
    step->at.counter_count = 3;
}

static int32_t kernel_pid(const drawing *d, int32_t tid) {
    return tid > 0 ? tid + d->pid_offset : 0;
}

/* A thread outside perf's PID namespace has the tid 0, and one that has exited -1. */
static void draw_scheduling(drawing *d, history_step *step) {
    static const int64_t runtimes[] = {500, 0, 1000, 200000, -1};
    size_t other = tw_below(d->choices, d->thread_count + 1);
    bool is_hidden = step->at.tid == -1 || (!step->at.tid && d->pid_offset && other % 2);
    step->leaving = kernel_pid(d, is_hidden ? history_tid(d, tw_below(d->choices, d->thread_count))
                                            : step->at.tid);
    if (tw_one_in(d->choices, d->pid_offset ? 16 : 256)) step->leaving = 0;
    step->coming = kernel_pid(d, history_tid(d, other));
    step->is_in_interrupt = tw_one_in(d->choices, 4);
    if (step->role != ROLE_SWITCH) {
        step->result = TW_ANY(d->choices, runtimes);
        return;
    }
    size_t state = tw_below(d->choices, 12) % TW_COUNT(switch_formats->states);
    step->result = (int64_t)switch_formats[d->state_format].states[state].bits;
    step->state = switch_formats[d->state_format].states[state].name;
}

/* Only the first calls of x86-64 have names in every build. rt_sigreturn leaves as call -1. */
static void draw_call(drawing *d, history_step *step) {
    static const int64_t numbers[] = {0, 0, 0, 0, 1, 9000, -1};
    static const int64_t results[] = {0,    -2,   1,    -1,   -34,  -35,   -41,   -133,
                                      -134, -511, -512, -516, -517, -4095, -4096, INT64_MIN};
    step->number = TW_ANY(d->choices, numbers);
    step->result = TW_ANY(d->choices, results);
}

static pd_bytes kept(tw_buffer *buffer) {
    pd_bytes bytes = {(const uint8_t *)model_copy(buffer->data, buffer->size), buffer->size};
    tw_release(buffer);
    return bytes;
}

static void draw_tracepoint(drawing *d, history_step *step) {
    (history_is_sched(step->role) ? draw_scheduling : draw_call)(d, step);
    tw_buffer raw = {.big_endian = d->recording->data.big_endian};
    TW_PUT(&raw, "21144", 0, step->is_in_interrupt ? IN_HARD_INTERRUPT | 1 : 0x11, 0, 0, 0);
    size_t choice = tw_below(d->choices, 32);
    step->is_cut = choice == 31;
    if (history_is_raw_call(step->role))
        TW_PUT(&raw, "48", 0, step->number);
    else
        TW_PUT(&raw, "444", 0, step->leaving,
               history_is_sched(step->role) ? step->coming : step->number);
    TW_PUT(&raw, "8", step->result);
    if (choice == 30) tw_fill(&raw, 1, 220 + 8 * tw_below(d->choices, 2));
    if (step->is_cut) raw.size = 12;
    step->at.raw = kept(&raw);
}

void history_draw_sample(drawing *d, history_step *step, size_t thread) {
    step->at.event = d->h->event_of[step->role];
    step->at.period = step->role == ROLE_SWITCH ? 1u + tw_one_in(d->choices, 64) : d->drawn;
    draw_stack(d, &step->at);
    draw_extras(d, &step->at);
    if (d->h->has_group) read_group(d, step, thread);
    if (history_is_tracepoint(step->role)) draw_tracepoint(d, step);
    if (step->role != ROLE_BPF_OFF_CPU) return;
    step->at.misc = PD_CPUMODE_USER;
    step->at.ip = step->at.callchain.count > 1 ? step->at.callchain.items[1] : 0;
}
