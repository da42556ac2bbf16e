/* The events of a story, and its samples, in each of the ways in which a stack can be recorded. */
#include "support/model/teller.h"

enum { ATTR_INHERIT = 1 << 1, REGISTERS_BP_SP_IP = 7 << 6, LINK_REGISTER = 1 << 30, ABI_64 = 2 };
enum { DEEPEST = 140, DEEPEST_UNWOUND = 7, STACK_ADDRESS = 0x7000 };
enum {
    ALWAYS = PD_SAMPLE_IDENTIFIER | PD_SAMPLE_IP | PD_SAMPLE_TID | PD_SAMPLE_TIME,
    UNWOUND = PD_SAMPLE_REGS_USER | PD_SAMPLE_STACK_USER
};

static const model_event known_events[] = {
    {"cycles", "", PD_TYPE_HARDWARE, .config = 0},
    {"cpu-clock:u", "cpu-clock", PD_TYPE_SOFTWARE, .config = 0},
    {"cpu_core/cycles/", "cycles cpu_core", PD_TYPE_HARDWARE, 0, .merged_name = "cycles"},
    {"cpu_atom/cycles/", "cycles cpu_atom", PD_TYPE_HARDWARE, 0, .merged_name = "cycles"},
    {"page faults\x1b", "", PD_TYPE_SOFTWARE, .config = 2},
    {"cycles:u", "cycles", PD_TYPE_HARDWARE, .config = 0},
    {"cpu_core/branches/P", "branches branches:P cpu_core", PD_TYPE_HARDWARE, 4,
     .merged_name = "branches:P"},
    {"cpu_atom/branches/P", "branches branches:P cpu_atom", PD_TYPE_HARDWARE, 4,
     .merged_name = "branches:P"},
    {"task-clock", "", PD_TYPE_SOFTWARE, .config = 1},
    {"test:point", "", PD_TYPE_TRACEPOINT, .config = 7}};

static const char test_format[] = TW_FIELD("int n", 8, 4, 1) TW_FIELD("char s[4]", 12, 4, 0)
    TW_FIELD("void * p", 16, 8, 0) TW_FIELD("u16 v[2]", 24, 4, 0);

static const char *const cgroups[] = {"", "/", "/a.slice/b c", "/\xff"};

static uint64_t any_fields(const struct teller *t) {
    static const uint64_t stacks[] = {
        PD_SAMPLE_CALLCHAIN,           PD_SAMPLE_CALLCHAIN,
        PD_SAMPLE_CALLCHAIN,           PD_SAMPLE_CALLCHAIN | PD_SAMPLE_BRANCH_STACK,
        PD_SAMPLE_CALLCHAIN | UNWOUND, 0,
        PD_SAMPLE_BRANCH_STACK};
    static const uint64_t accesses[] = {0, 0, PD_SAMPLE_DATA_SRC | PD_SAMPLE_WEIGHT,
                                        PD_SAMPLE_DATA_SRC | PD_SAMPLE_WEIGHT_STRUCT};
    size_t bits = tw_below(t->choices, 64);
    uint64_t stack = TW_ANY(t->choices, stacks);
    if (t->story->files.is_aarch64 && stack) stack = PD_SAMPLE_CALLCHAIN | PD_SAMPLE_REGS_USER;
    return ALWAYS | stack | TW_ANY(t->choices, accesses) | (bits % 4 == 3 ? 0 : PD_SAMPLE_CPU) |
           (bits / 4 % 4 == 3 ? 0 : PD_SAMPLE_PERIOD) | (bits & 16 ? PD_SAMPLE_ADDR : 0) |
           (bits & 32 ? PD_SAMPLE_CGROUP : 0);
}

void story_add_event(struct teller *t, const model_event *kind, uint64_t fields,
                     const char *format) {
    model_story *story = t->story;
    model_event *event = &story->events[story->event_count++];
    *event = (model_event){kind->name,   kind->other_names, kind->type,
                           kind->config, kind->merged_name, .fields = fields};
    story->recorded_event_count++;
    while (!event->fixed_period) event->fixed_period = story_any_period(t) + (1 << 16);
    tw_event *written =
        event->type == PD_TYPE_TRACEPOINT
            ? tw_add_tracepoint(t->draft, event->name, (uint16_t)event->config, format)
            : tw_add_event(t->draft, event->name,
                           &(pd_attr){.type = event->type, .config = event->config});
    if (event->type == PD_TYPE_TRACEPOINT) event->fields |= PD_SAMPLE_RAW;
    written->attr.sample_type = event->fields;
    written->attr.sample_period = event->fixed_period;
    if (fields & PD_SAMPLE_READ) written->attr.read_format = PD_READ_GROUP | PD_READ_ID;
    if (fields & PD_SAMPLE_BRANCH_STACK && fields & PD_SAMPLE_CALLCHAIN)
        written->attr.branch_sample_type = PD_BRANCH_CALL_STACK;
    if (fields & PD_SAMPLE_REGS_USER)
        written->attr.sample_regs_user =
            fields & PD_SAMPLE_STACK_USER ? REGISTERS_BP_SP_IP : LINK_REGISTER | 1;
    if (t->is_inherited) written->attr.flags |= ATTR_INHERIT;
    while (written->id_count < CPUS) written->ids[written->id_count++] = written->ids[0] + 2;
}

static size_t kind_of(const model_event *event) {
    size_t kind = 0;
    while (kind + 1 < TW_COUNT(known_events) && !model_equal(known_events[kind].name, event->name))
        kind++;
    return kind;
}

/* In a group, the first event takes the samples, and the second is read at each. */
void story_add_events(struct teller *t, const model_story *like) {
    size_t first = tw_below(t->choices, TW_COUNT(known_events));
    size_t count = 1 + tw_below(t->choices, 3);
    if (like && !tw_one_in(t->choices, 8)) first = kind_of(&like->events[0]);
    t->is_inherited = tw_one_in(t->choices, 2);
    t->plain_events = count;
    t->has_group = !t->switching && count > 1 && first + 2 < TW_COUNT(known_events) &&
                   tw_one_in(t->choices, 4);
    uint64_t fields = any_fields(t);
    for (size_t i = 0; i < count; i++) {
        bool is_in_group = t->has_group && i < 2;
        const model_event *kind = &known_events[(first + i) % TW_COUNT(known_events)];
        if (i && !is_in_group && !kind->merged_name && tw_one_in(t->choices, 2))
            fields = any_fields(t);
        story_add_event(t, kind, fields | (is_in_group ? PD_SAMPLE_READ : 0), test_format);
        if (is_in_group) t->draft->events[i].leader = 0;
    }
    (t->switching ? story_add_wait_events : story_add_branch_event)(t);
    for (size_t id = 1; id < TW_COUNT(cgroups); id++) {
        tw_buffer *body = tw_begin(t->draft, PD_RECORD_CGROUP, 0);
        tw_uint(body, 8, (uint64_t)id << 31);
        tw_text(body, cgroups[id]);
        tw_end(t->draft);
    }
}

/* A sample while it is made: as it is recorded, and as it is meant. */
struct making {
    struct teller *t;
    struct task *task;
    tw_sample recorded;
    model_sample *sample;
    model_place *stack;
    uint64_t *chain;
    tw_words deferred;
    bool has_other_cookie; /* so the deferred frames are those of another sample */
};

/* Most stacks share their callers with the thread's last one, and many recur. */
static tw_words any_user_stack(struct teller *t, struct task *task) {
    tw_words last = task->last_stack;
    size_t choice = tw_below(t->choices, 8);
    if (choice == 0 && last.count) return last;
    size_t kept = choice < 6 && last.count < 8 ? last.count - tw_least(choice / 2, last.count) : 0;
    size_t fresh = 1 + tw_below(t->choices, 2);
    if (choice == 7 && tw_one_in(t->choices, 64)) fresh = 124 + tw_below(t->choices, 5);
    uint64_t *words = MODEL_NEW(uint64_t, fresh + kept);
    for (size_t i = 0; i < kept; i++) words[fresh + i] = last.items[last.count - kept + i];
    for (size_t i = 0; i < fresh; i++)
        words[i] = i > 1                              ? words[i - 2]
                   : kept && tw_one_in(t->choices, 4) ? words[fresh + tw_below(t->choices, kept)]
                                                      : story_any_user_address(t);
    return task->last_stack = (tw_words){words, fresh + kept};
}

static void add_to_chain(struct making *m, tw_words words) {
    for (size_t i = 0; i < words.count; i++)
        m->chain[m->recorded.callchain.count++] = words.items[i];
}

/* The first address is where the code was interrupted. */
static void add_to_stack(struct making *m, tw_words addresses) {
    for (size_t i = 0; i < addresses.count; i++) {
        model_place *place = &m->stack[m->sample->depth++];
        *place = story_place(m->t, m->task, addresses.items[i]);
        place->is_return = i;
    }
}

static void add_kernel_frames(struct making *m) {
    uint64_t words[3];
    tw_words addresses = {words, 1 + tw_below(m->t->choices, TW_COUNT(words))};
    for (size_t i = 0; i < addresses.count; i++) words[i] = story_any_kernel_address(m->t);
    add_to_chain(m, TW_WORDS(PD_CONTEXT_KERNEL));
    add_to_chain(m, addresses);
    add_to_stack(m, addresses);
}

/* A guest's kernel has the same addresses as the host's. */
static void add_guest_frames(struct making *m) {
    add_to_chain(m, TW_WORDS(PD_CONTEXT_GUEST_KERNEL));
    for (size_t i = 0; i < 2; i++) {
        uint64_t address = model_kernel.start + 5 + i * MODEL_FUNCTION_SIZE;
        add_to_chain(m, TW_WORDS(address));
        m->stack[m->sample->depth++] =
            (model_place){story_module(m->t, &model_guest, 0), address, .position = address};
    }
}

/* The hardware's call stack replaces what the callchain says of user code. */
static void record_as_branches(struct making *m, tw_words user) {
    pd_branch *branches = MODEL_NEW(pd_branch, user.count);
    for (size_t i = 1; i < user.count; i++)
        branches[i - 1] = (pd_branch){.from = user.items[i], .to = user.items[i - 1]};
    m->recorded.branches = branches;
    m->recorded.branch_count = user.count - 1;
    add_to_chain(m, TW_WORDS(PD_CONTEXT_USER, user.items[0], 0xbad));
}

/* Lays the stack out for the unwinder. Most frames hold just a return address. The C library's
 * hold a frame record, by which the unwinder guesses the caller. Any other code ends the walk. */
static void record_as_memory(struct making *m, tw_words user) {
    tw_buffer memory = {.big_endian = m->t->story->big_endian};
    uint64_t *registers = MODEL_NEW(uint64_t, 3);
    registers[1] = STACK_ADDRESS;
    registers[2] = user.items[0];
    size_t last_record = SIZE_MAX;
    user.count = tw_least(user.count, DEEPEST_UNWOUND);
    bool is_guess = false;
    for (size_t i = 0; i < user.count && !m->sample->is_truncated; i++) {
        model_place *place = &m->stack[m->sample->depth++];
        *place = story_place(m->t, m->task, user.items[i] - (i > 0));
        place->is_guess = is_guess;
        uint64_t caller = i + 1 < user.count ? user.items[i + 1] : 0;
        is_guess = place->module->program == &model_libc && caller &&
                   story_place(m->t, m->task, caller - 1).module->program == &model_app;
        if (is_guess) {
            uint64_t record = STACK_ADDRESS + memory.size;
            if (last_record == SIZE_MAX) registers[0] = record;
            tw_set(&memory, tw_least(last_record, memory.size), 8, record);
            last_record = memory.size;
            tw_uint(&memory, 8, 0);
        }
        tw_uint(&memory, 8, caller);
        m->sample->is_truncated = !is_guess && place->module->program != &model_app &&
                                  place->module->program != &model_plugin;
    }
    /* Large dumps fill the queue that sorts the records, so that a small limit takes more passes.
     */
    if (tw_one_in(m->t->choices, 32)) tw_fill(&memory, 0, 16 << 10);
    m->sample->is_unwound = true;
    m->recorded.user_registers = (tw_registers){ABI_64, {registers, 3}};
    m->recorded.user_stack =
        (pd_bytes){(const uint8_t *)model_copy(memory.data, memory.size), memory.size};
    tw_release(&memory);
}

/* On aarch64, the app's functions make no frame record, so the callchain lacks their caller. In
 * code with no rules for unwinding, the link register means nothing. */
static void record_with_link_register(struct making *m, tw_words user) {
    const model_program *program = story_place(m->t, m->task, user.items[0]).module->program;
    uint64_t *registers = MODEL_NEW(uint64_t, 2), caller = user.count > 1 ? user.items[1] : 0;
    registers[1] = program == &model_app || program == &model_plugin ? caller : 0xbad;
    m->recorded.user_registers = (tw_registers){ABI_64, {registers, 2}};
    size_t skipped =
        program == &model_app && caller && (user.count == 2 || user.items[2] != caller);
    add_to_chain(m, TW_WORDS(PD_CONTEXT_USER, user.items[0]));
    add_to_chain(m, (tw_words){user.items + 1 + skipped, user.count - 1 - skipped});
}

static void add_user_frames(struct making *m, bool may_defer) {
    uint64_t fields = m->sample->event->fields;
    tw_words user = any_user_stack(m->t, m->task);
    if (fields & PD_SAMPLE_STACK_USER) {
        record_as_memory(m, user);
        return;
    }
    size_t kernel_depth = m->sample->depth;
    add_to_stack(m, user);
    if (fields & PD_SAMPLE_REGS_USER) {
        record_with_link_register(m, user);
    } else if (fields & PD_SAMPLE_BRANCH_STACK && fields & PD_SAMPLE_CALLCHAIN && user.count > 1) {
        record_as_branches(m, user);
    } else if (may_defer && fields & PD_SAMPLE_CALLCHAIN && tw_one_in(m->t->choices, 6)) {
        add_to_chain(m, TW_WORDS(PD_CONTEXT_USER_DEFERRED, m->t->time));
        m->deferred = user;
        m->has_other_cookie = kernel_depth && tw_one_in(m->t->choices, 4);
        if (m->has_other_cookie) m->sample->depth = kernel_depth;
    } else {
        add_to_chain(m, TW_WORDS(PD_CONTEXT_USER));
        add_to_chain(m, user);
    }
}

/* Under precise sampling, the sampled address is a little beside the start of the callchain. */
static void add_stack(struct making *m, bool is_at_switch) {
    struct teller *t = m->t;
    uint64_t fields = m->sample->event->fields;
    size_t choice = t->stays_in_user_mode ? 0 : tw_below(t->choices, 12);
    if (t->focus == ON_KERNEL && choice % 4 == 1) choice = 8;
    bool in_kernel = choice >= 8 || is_at_switch;
    bool in_guest = choice == 11 && !is_at_switch && tw_one_in(t->choices, 3);
    if (in_kernel) (in_guest ? add_guest_frames : add_kernel_frames)(m);
    if (choice != 11) add_user_frames(m, !is_at_switch && !t->stays_in_user_mode);
    m->sample->ip = m->stack[0];
    if (choice == 7 && !in_kernel && !(fields & UNWOUND))
        m->sample->ip = story_place(t, m->task, story_any_user_address(t));
    if (!(fields & PD_SAMPLE_CALLCHAIN)) {
        m->stack[0] = m->sample->ip;
        m->sample->depth = 1;
    }
    m->recorded.ip = m->sample->ip.address;
    m->recorded.misc = in_guest    ? PD_CPUMODE_GUEST_KERNEL
                       : in_kernel ? PD_CPUMODE_KERNEL
                                   : PD_CPUMODE_USER;
}

static void add_field(struct trace *trace, model_field field) {
    field.next = trace->fields;
    trace->fields = (const model_field *)model_copy(&field, sizeof field);
}

static void show_field(struct trace *trace, const char *name, const char *value) {
    bool is_first = !*trace->keys;
    trace->text = MODEL_TEXT(trace->text, is_first ? "" : " ", name, "=", value);
    trace->keys = MODEL_TEXT(trace->keys, is_first ? "" : " ", name);
    trace->json = is_first ? value : MODEL_ROW(trace->json, value);
}

void story_number_field(struct trace *trace, const char *name, const char *digits) {
    add_field(trace, (model_field){name, digits, .is_number = true});
    show_field(trace, name, digits);
}

void story_text_field(struct trace *trace, const char *name, const char *text) {
    add_field(trace, (model_field){name, text, .is_number = false});
    show_field(trace, name, model_spelled(text));
}

struct trace story_begin_trace(const struct teller *t, const model_event *event, int32_t tid,
                               uint8_t flags) {
    struct trace trace = {{.big_endian = t->story->big_endian}, "", "", .json = ""};
    TW_PUT(&trace.raw, "2114", event->config, flags, 0, tid);
    add_field(&trace, (model_field){"common_pid", model_signed(tid), .is_number = true});
    return trace;
}

/* As a key, an array is the hex of its bytes. */
static struct trace any_test_trace(struct teller *t, const model_event *event) {
    static const int32_t numbers[] = {0, -3, INT32_MAX, INT32_MIN};
    int32_t number = TW_ANY(t->choices, numbers);
    struct trace trace = story_begin_trace(t, event, 0, 0);
    tw_uint(&trace.raw, 4, (uint32_t)number);
    tw_append(&trace.raw, "a\n\0x", 4);
    TW_PUT(&trace.raw, "822", t->time, 65535, t->cpu);
    story_number_field(&trace, "n", model_signed(number));
    story_text_field(&trace, "s", "a\n");
    story_number_field(&trace, "p", model_hex(t->time));
    pd_bytes array = {trace.raw.data + trace.raw.size - 4, 4};
    add_field(&trace, (model_field){"v", model_hex_bytes(array), .is_number = false});
    show_field(&trace, "v", MODEL_TEXT("[65535,", model_decimal(t->cpu), "]"));
    return trace;
}

static void add_trace(struct making *m, struct trace *trace) {
    m->recorded.raw =
        (pd_bytes){(const uint8_t *)model_copy(trace->raw.data, trace->raw.size), trace->raw.size};
    tw_release(&trace->raw);
    m->sample->trace_text = trace->text;
    m->sample->trace_keys = trace->keys;
    m->sample->trace_json = trace->json;
    m->sample->fields = trace->fields;
    m->sample->other_tid = trace->other_tid;
}

void story_count_record(struct teller *t, struct task *task, model_event *event, uint64_t period) {
    task->was_sampled = true;
    model_add_up_to_limit(&event->recorded, period);
    model_story *story = t->story;
    if (!story->sample_records++ || t->time < story->first_time) story->first_time = t->time;
    if (t->time > story->last_time) story->last_time = t->time;
}

void story_add_to_list(struct teller *t, const model_sample *sample) {
    model_sample *copy = *t->last_link = MODEL_NEW(model_sample, 1);
    *copy = *sample;
    copy->next = NULL;
    t->last_link = &copy->next;
    t->story->sample_count++;
}

/* Each member whose counter has advanced gets a sample. A counter that would overflow starts anew.
 */
static void read_group(struct making *m) {
    struct teller *t = m->t;
    pd_counter *counters = MODEL_NEW(pd_counter, 2);
    for (size_t i = 0; i < 2; i++) {
        uint64_t *value = &t->counters[i][t->cpu][t->is_inherited ? m->task - t->tasks : 0];
        model_sample member = *m->sample;
        member.event = member.taken_by = &t->story->events[i];
        member.period = story_any_period(t);
        if (member.period > UINT64_MAX - *value) {
            member.period = 1 << 16;
            *value = *value > member.period ? 0 : *value;
        }
        *value += member.period;
        counters[i] = (pd_counter){*value, t->draft->events[i].ids[t->cpu], 0};
        if (!member.period) continue;
        model_add_up_to_limit(&t->story->events[i].counted, member.period);
        story_add_to_list(t, &member);
        if (!i) story_take_branches(t, &member);
    }
    m->recorded.counters = counters;
    m->recorded.counter_count = 2;
}

static void add_fields(struct making *m) {
    static const uint64_t addresses[] = {0, 0x1000, UINT64_C(1) << 32, UINT64_MAX};
    tw_choices *choices = m->t->choices;
    model_sample *sample = m->sample;
    uint64_t fields = sample->event->fields;
    size_t cgroup = fields & PD_SAMPLE_CGROUP ? tw_below(choices, TW_COUNT(cgroups)) : 0;
    sample->cpu = fields & PD_SAMPLE_CPU ? m->recorded.cpu : -1;
    sample->period = m->recorded.period =
        fields & PD_SAMPLE_PERIOD ? story_any_period(m->t) : sample->event->fixed_period;
    sample->address = m->recorded.addr = fields & PD_SAMPLE_ADDR ? TW_ANY(choices, addresses) : 0;
    sample->data = story_place(m->t, m->task, sample->address == UINT64_MAX ? 0 : sample->address);
    if (fields & PD_SAMPLE_DATA_SRC) story_draw_access(m->t, &m->recorded, sample);
    if (fields & PD_SAMPLE_BRANCH_STACK && !(fields & PD_SAMPLE_CALLCHAIN))
        story_draw_branches(m->t, &m->recorded);
    sample->cgroup = cgroups[cgroup];
    m->recorded.cgroup = (uint64_t)cgroup << 31;
}

/* The user frames follow as the thread leaves the kernel. */
static void record_deferred_frames(struct making *m) {
    uint64_t cookie = m->t->time + m->has_other_cookie;
    story_advance(m->t, m->task);
    tw_buffer *body = tw_begin(m->t->draft, PD_RECORD_CALLCHAIN_DEFERRED, PD_CPUMODE_USER);
    TW_PUT(body, "88", cookie, m->deferred.count);
    tw_put_words(body, m->deferred);
    tw_end(m->t->draft);
}

model_sample *story_sample(struct teller *t, struct task *task, size_t index, struct trace *trace) {
    model_event *event = &t->story->events[index];
    story_advance(t, task);
    struct making m = {t,
                       task,
                       t->draft->now,
                       MODEL_NEW(model_sample, 1),
                       .stack = (model_place[DEEPEST]){{0}},
                       .chain = (uint64_t[DEEPEST]){0}};
    *m.sample = (model_sample){event, event, task->thread, task->thread->name, .time = t->time};
    m.recorded.event = (uint32_t)index;
    m.recorded.id = t->draft->events[index].ids[t->cpu];
    m.recorded.callchain.items = m.chain;
    add_fields(&m);
    add_stack(&m, index >= t->plain_events);
    m.sample->stack = (const model_place *)model_copy(m.stack, m.sample->depth * sizeof *m.stack);
    if (trace) add_trace(&m, trace);
    story_place_branches(t, task, &m.recorded, m.sample);
    if (event->fields & PD_SAMPLE_READ) {
        read_group(&m);
    } else {
        story_add_to_list(t, m.sample);
        story_take_branches(t, m.sample);
    }
    tw_add_sample(t->draft, &m.recorded);

    story_count_record(t, task, event, m.sample->period);
    if (m.deferred.count) record_deferred_frames(&m);
    return m.sample;
}

void story_plain_sample(struct teller *t, struct task *task, size_t index) {
    const model_event *event = &t->story->events[index];
    bool has_trace = event->type == PD_TYPE_TRACEPOINT;
    struct trace trace = has_trace ? any_test_trace(t, event) : (struct trace){0};
    (void)story_sample(t, task, index, has_trace ? &trace : NULL);
}

void story_sample_again(struct teller *t, struct task *task) {
    static const uint8_t zeros[64];
    tw_choices *choices = t->choices;
    t->choices = &(tw_choices){.script = {zeros, sizeof zeros}};
    story_plain_sample(t, task, 0);
    t->choices = choices;
}

void story_any_sample(struct teller *t) {
    size_t event = tw_below(t->choices, t->plain_events);
    struct task *task = tw_one_in(t->choices, 16) ? &t->tasks[IDLE] : story_any_task(t);
    story_plain_sample(t, task, t->has_group && event == 1 ? 0 : event);
}

void story_bare_sample(struct teller *t, uint64_t address) {
    model_event *event = t->story->events;
    struct task *task = t->tasks;
    story_advance(t, task);
    model_sample sample = {event,
                           event,
                           task->thread,
                           task->thread->name,
                           -1,
                           t->time,
                           1000,
                           .cgroup = "",
                           .ip = story_place(t, task, address),
                           .depth = 1};
    sample.stack = (const model_place *)model_copy(&sample.ip, sizeof sample.ip);
    tw_sample recorded = t->draft->now;
    recorded.ip = address;
    recorded.period = sample.period;
    tw_add_sample(t->draft, &recorded);
    story_count_record(t, task, event, sample.period);
    story_add_to_list(t, &sample);
}
