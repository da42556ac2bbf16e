/* Events with any attr, and their samples. */
#include "support/generator/generator_parts.h"

enum { TRACEPOINT_ID = 300, ID_POSITION_BITS = PD_SAMPLE_IDENTIFIER | PD_SAMPLE_ID };

enum {
    OF_ANY_SIZE = PD_SAMPLE_RAW | PD_SAMPLE_REGS_USER | PD_SAMPLE_STACK_USER | PD_SAMPLE_REGS_INTR |
                  PD_SAMPLE_AUX, /* and after the callchain, but for the branch stack */
    WITH_BRANCHES = PD_SAMPLE_KNOWN_BITS & ~OF_ANY_SIZE,
    BATCHED = TW_USUAL_FIELDS | PD_SAMPLE_ID | PD_SAMPLE_RAW
};

/* One field of each kind; put_tracepoint_raw fills them. */
static const char tracepoint_fields[] = TW_FIELD("unsigned long long count", 8, 8, 0) //
    TW_FIELD("short delta", 16, 2, 1)                                                 //
    TW_FIELD("u16 pair[2]", 18, 4, 0)                                                 //
    TW_FIELD("char comm[TASK_COMM_LEN]", 22, 10, 0)                                   //
    TW_FIELD("__data_loc char[] name", 32, 4, 0)                                      //
    TW_FIELD("__rel_loc char[] path", 36, 4, 0)                                       //
    TW_FIELD("void * caller", 40, 8, 0);

static pd_bytes any_tracepoint_raw(tw_generator *g, uint64_t id) {
    tw_buffer raw = {.big_endian = g->r->data.big_endian};
    tw_uint(&raw, 2, id);
    tw_put_shape(g, &raw, "1 1 pid 8 2 2 2 char10 4=0 4=0");
    tw_uint(&raw, 8, tw_any_address(g));
    for (size_t field = 32; field <= 36; field += 4) {
        size_t start = raw.size;
        tw_put_shape(g, &raw, "cstr");
        tw_set(&raw, field, 4, (raw.size - start) << 16 | (field == 32 ? start : start - 40));
    }
    pd_bytes kept = {tw_keep(g->r, raw.data, raw.size), raw.size};
    tw_release(&raw);
    return kept;
}

static uint64_t any_sample_type(tw_generator *g) {
    uint64_t bits = tw_below(g->choices, PD_SAMPLE_KNOWN_BITS + 1);
    if (g->wanted.easy_to_salvage) bits &= ~(uint64_t)PD_SAMPLE_STACK_USER;
    if (tw_is_unusual(g, 3)) return bits & (tw_one_in(g->choices, 2) ? BATCHED : WITH_BRANCHES);
    switch (tw_below(g->choices, 4)) {
    case 0: return bits;
    case 1: return bits & tw_noise(g->choices);
    case 2: return bits | TW_USUAL_FIELDS;
    default: return TW_USUAL_FIELDS & ~PD_SAMPLE_IDENTIFIER;
    }
}

static uint64_t any_register_mask(tw_generator *g) {
    uint64_t sparse = tw_noise(g->choices);
    sparse &= tw_noise(g->choices);
    return tw_one_in(g->choices, 2) ? 0xff0fff : sparse & tw_noise(g->choices);
}

/* Only the fields that fit in `size` bytes are set. */
static pd_attr any_attr(tw_generator *g, size_t size) {
    static const uint32_t types[] = {PD_TYPE_SOFTWARE, PD_TYPE_HARDWARE,   PD_TYPE_HW_CACHE,
                                     PD_TYPE_RAW,      PD_TYPE_BREAKPOINT, 9};
    tw_choices *choices = g->choices;
    pd_attr a = {.type = TW_ANY(choices, types)};
    a.config = tw_noise(choices) & (a.type == PD_TYPE_HW_CACHE ? 0x010307 : 15);
    if (tw_is_unusual(g, 4)) a.config |= tw_noise(choices) & UINT64_C(0xf00020008);
    a.sample_period = 1 + tw_noise(choices) % 100000;
    if (tw_is_unusual(g, 8)) a.sample_period = tw_any_number(g, 8);
    a.sample_type = any_sample_type(g);
    a.read_format = tw_below(choices, PD_READ_KNOWN_BITS + 1);
    a.flags = tw_noise(choices) >> 24 & ~(uint64_t)PD_ATTR_WRITE_BACKWARD;
    a.wakeup_events = (uint32_t)tw_noise(choices);
    a.bp_type = (uint32_t)tw_noise(choices);
    a.config1 = tw_noise(choices);
    if (size >= 72) a.config2 = tw_noise(choices);
    if (size >= 80) a.branch_sample_type = tw_noise(choices) >> 44;
    if (size >= 96) a.sample_regs_user = any_register_mask(g);
    if (size >= 96) a.sample_stack_user = 8192;
    if (size >= 96) a.clockid = (int32_t)(tw_noise(choices) % 8) - 1;
    if (size >= 104) a.sample_regs_intr = any_register_mask(g);
    if (size >= 112) a.aux_watermark = (uint32_t)tw_noise(choices);
    if (size >= 112) a.sample_max_stack = (uint16_t)tw_noise(choices);
    if (size >= 120) a.aux_sample_size = (uint32_t)tw_noise(choices);
    if (size >= 120) a.aux_action = tw_noise(choices) & 7;
    if (size >= 128) a.sig_data = tw_noise(choices);
    if (size >= 136) a.config3 = tw_noise(choices);
    if (size >= 144) a.config4 = tw_noise(choices);
    return a;
}

static void add_event(tw_generator *g, size_t index) {
    static const char *const names[] = {"cycles:u", "cpu-clock", "page-faults", "pmu/event=1/"};
    static const char *const tracepoints[] = {"sched:one", "sched:two", "irq:three", "net:four"};
    pd_attr attr = any_attr(g, g->model->least_attr_size);
    tw_event *event;
    if (tw_one_in(g->choices, 4)) {
        event = tw_add_tracepoint(g->r, tracepoints[index], (uint16_t)(TRACEPOINT_ID + index),
                                  tracepoint_fields);
        attr.type = PD_TYPE_TRACEPOINT;
        attr.config = event->attr.config;
        attr.sample_type |= PD_SAMPLE_RAW;
    } else {
        event = tw_add_event(g->r, names[index], &attr);
    }
    event->attr = attr;
    event->id_count = 1 + tw_any_size(g, 4, TW_MAX_IDS - 1);
    for (size_t i = 0; i < event->id_count; i++) event->ids[i] = tw_noise(g->choices) | 1;
    if (index && tw_one_in(g->choices, 3)) event->leader = event[-1].leader;
}

static void copy_bits(uint64_t *to, uint64_t from, uint64_t mask) {
    *to = (*to & ~mask) | (from & mask);
}

void tw_generate_events(tw_generator *g) {
    static const size_t sizes[] = {136, 64, 72, 80, 96, 104, 112, 120, 128, 144};
    g->model->least_attr_size = TW_ANY(g->choices, sizes);
    size_t count = tw_one_in(g->choices, 2) ? 2 + tw_below(g->choices, 3) : 1;
    for (size_t i = 0; i < count; i++) add_event(g, i);

    /* Several events must agree on where the id is. */
    pd_attr *first = &g->r->events[0].attr;
    g->same_layouts = count == 1 || tw_one_in(g->choices, 2);
    if (!g->same_layouts) first->sample_type |= PD_SAMPLE_IDENTIFIER;
    if (count > 1 && !(first->sample_type & ID_POSITION_BITS)) first->sample_type |= PD_SAMPLE_ID;
    copy_bits(&first->flags, tw_one_in(g->choices, 6) ? 0 : UINT64_MAX, PD_ATTR_SAMPLE_ID_ALL);
    for (size_t i = 1; i < count; i++) {
        pd_attr *attr = &g->r->events[i].attr;
        copy_bits(&attr->sample_type, first->sample_type,
                  g->same_layouts ? UINT64_MAX : PD_SAMPLE_IDENTIFIER);
        copy_bits(&attr->flags, first->flags, PD_ATTR_SAMPLE_ID_ALL);
        copy_bits(&attr->branch_sample_type, first->branch_sample_type, PD_BRANCH_COUNTERS);
        if (!(first->flags & PD_ATTR_SAMPLE_ID_ALL)) attr->read_format = first->read_format;
    }

    /* A later kernel's field comes last. A known quirk could explain its bytes as well. */
    pd_attr *last = &g->r->events[count - 1].attr;
    if (tw_is_unusual(g, 8) && !(last->sample_type & (PD_SAMPLE_RAW | PD_SAMPLE_BRANCH_STACK)))
        last->sample_type |= (uint64_t)(PD_SAMPLE_KNOWN_BITS + 1) << tw_below(g->choices, 39);
}

/* Only the size of such a sample tells which quirks its branch stack has. */
static bool shows_branch_quirks(const pd_attr *attr) {
    return attr->sample_type & PD_SAMPLE_BRANCH_STACK && !(attr->sample_type & OF_ANY_SIZE);
}

/* The kernel writes branch counters for each event of a group if one of them asks for them. */
void tw_hide_branch_counters(tw_generator *g) {
    for (size_t i = 1; i < g->r->event_count; i++)
        if (shows_branch_quirks(&g->r->events[i].attr))
            g->r->events[i].attr.branch_sample_type &= ~(uint64_t)PD_BRANCH_COUNTERS;
}

void tw_generate_read_values(tw_generator *g, tw_sample *s) {
    uint64_t format = g->r->events[s->event].attr.read_format;
    s->counter_count = format & PD_READ_GROUP ? 1 + tw_any_size(g, 3, 17) : 1;
    pd_counter *counters = tw_keep(g->r, NULL, s->counter_count * sizeof *counters);
    for (size_t i = 0; i < s->counter_count; i++) {
        counters[i].value = g->clock + tw_noise(g->choices) % 1000;
        if (format & PD_READ_ID)
            counters[i].id = g->r->events[(s->event + i) % g->r->event_count].ids[0];
        if (format & PD_READ_LOST) counters[i].lost = tw_noise(g->choices);
    }
    s->counters = counters;
    if (format & PD_READ_ENABLED) s->enabled = tw_noise(g->choices);
    if (format & PD_READ_RUNNING) s->running = tw_noise(g->choices);
}

static tw_words any_callchain(tw_generator *g) {
    static const uint64_t contexts[] = {PD_CONTEXT_USER, PD_CONTEXT_KERNEL, PD_CONTEXT_USER,
                                        PD_CONTEXT_HYPERVISOR, PD_CONTEXT_GUEST_KERNEL};
    size_t count = tw_any_size(g, 9, 130);
    uint64_t *entries = tw_keep(g->r, NULL, count * sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i] =
            i % 4 ? tw_any_address(g) : contexts[tw_noise(g->choices) % TW_COUNT(contexts)];
    if (count >= 2 && tw_one_in(g->choices, 8)) {
        entries[count - 2] = PD_CONTEXT_USER_DEFERRED;
        entries[count - 1] = tw_noise(g->choices) % 3;
    }
    return (tw_words){entries, count};
}

static void any_branches(tw_generator *g, uint64_t kinds, tw_sample *s) {
    s->branch_count = tw_any_size(g, 4, 33);
    pd_branch *branches = tw_keep(g->r, NULL, s->branch_count * sizeof *branches);
    for (pd_branch *b = branches; b < branches + s->branch_count; b++) {
        uint64_t bits = tw_noise(g->choices);
        *b = (pd_branch){.counters = kinds & PD_BRANCH_COUNTERS ? ~bits : 0,
                         .mispredicted = bits & 1,
                         .predicted = bits & 2,
                         .in_transaction = bits & 4,
                         .aborted = bits & 8,
                         .cycles = (uint16_t)(bits >> 8),
                         .type = bits >> 24 & 15,
                         .speculation = bits >> 32 & 3,
                         .new_type = bits >> 40 & 15,
                         .privilege = bits >> 48 & 7};
        b->from = tw_any_address(g);
        b->to = tw_any_address(g);
    }
    s->branches = branches;
    if (kinds & PD_BRANCH_HW_INDEX) s->hw_index = tw_any_number(g, 8);
}

static tw_registers any_registers(tw_generator *g, uint64_t mask) {
    enum { HAS_VECTORS = 4, MOST_VECTOR_WORDS = 4 + 2 * 3 * 3 };
    uint64_t abi = tw_below(g->choices, 3);
    size_t count = abi ? (size_t)__builtin_popcountll(mask) : 0;
    uint64_t *values = tw_keep(g->r, NULL, (count + MOST_VECTOR_WORDS) * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = tw_any_address(g) + i;
    if (abi && tw_is_unusual(g, 4)) {
        /* The number and the words of the vector and the predicate registers, then their values. */
        uint64_t *sizes = values + count;
        for (size_t i = 0; i < 4; i++) sizes[i] = tw_below(g->choices, 4);
        count += (size_t)(4 + sizes[0] * sizes[1] + sizes[2] * sizes[3]);
        abi |= HAS_VECTORS;
    }
    return (tw_registers){abi, {values, count}};
}

static void any_raw(tw_generator *g, const tw_event *event, tw_sample *s) {
    s->raw = event->format.size ? any_tracepoint_raw(g, event->attr.config)
                                : tw_any_bytes(g, tw_any_size(g, 24, 72));
    s->raw_unpadded = tw_one_in(g->choices, 8);
}

static void any_user_stack(tw_generator *g, tw_sample *s) {
    s->user_stack_room = tw_any_size(g, 9, 33) * 8;
    s->user_stack = tw_any_bytes(g, tw_below(g->choices, s->user_stack_room + 1));
}

static uint64_t number_if(tw_generator *g, uint64_t present) {
    return present ? tw_any_number(g, 8) : 0;
}

/* Some drivers leave the index out of an empty branch stack. */
static void add_sample(tw_generator *g, tw_sample *s) {
    pd_attr *attr = &g->r->events[s->event].attr;
    uint64_t kinds = attr->branch_sample_type;
    if (shows_branch_quirks(attr) && !s->branch_count && tw_is_unusual(g, 2)) {
        attr->branch_sample_type &= ~(uint64_t)PD_BRANCH_HW_INDEX;
        s->hw_index = 0;
    }
    tw_add_sample(g->r, s);
    attr->branch_sample_type = kinds;
    if (attr->sample_type <= PD_SAMPLE_KNOWN_BITS) return;
    tw_uint(&g->r->data, 8, tw_noise(g->choices));
    tw_end_bare(g->r);
}

void tw_generate_sample(tw_generator *g) {
    tw_sample s = g->r->now;
    const tw_event *event = &g->r->events[s.event];
    const pd_attr *attr = &event->attr;
    uint64_t has = attr->sample_type;
    s.misc = (uint16_t)(1 + tw_noise(g->choices) % 7 % 5);
    if (has & PD_SAMPLE_IP) s.ip = tw_any_address(g);
    s.addr = number_if(g, has & PD_SAMPLE_ADDR);
    s.period = number_if(g, has & PD_SAMPLE_PERIOD) >> (tw_is_unusual(g, 8) ? 0 : 40);
    if (has & PD_SAMPLE_READ) tw_generate_read_values(g, &s);
    if (has & PD_SAMPLE_CALLCHAIN) s.callchain = any_callchain(g);
    if (has & PD_SAMPLE_RAW) any_raw(g, event, &s);
    if (has & PD_SAMPLE_BRANCH_STACK) any_branches(g, attr->branch_sample_type, &s);
    if (has & PD_SAMPLE_REGS_USER) s.user_registers = any_registers(g, attr->sample_regs_user);
    if (has & PD_SAMPLE_STACK_USER) any_user_stack(g, &s);
    s.weight = number_if(g, has & (PD_SAMPLE_WEIGHT | PD_SAMPLE_WEIGHT_STRUCT));
    s.data_src = number_if(g, has & PD_SAMPLE_DATA_SRC);
    s.transaction = number_if(g, has & PD_SAMPLE_TRANSACTION);
    if (has & PD_SAMPLE_REGS_INTR) s.interrupt_registers = any_registers(g, attr->sample_regs_intr);
    s.phys_addr = number_if(g, has & PD_SAMPLE_PHYS_ADDR);
    s.cgroup = number_if(g, has & PD_SAMPLE_CGROUP);
    s.data_page_size = number_if(g, has & PD_SAMPLE_DATA_PAGE_SIZE);
    s.code_page_size = number_if(g, has & PD_SAMPLE_CODE_PAGE_SIZE);
    if (has & PD_SAMPLE_AUX) s.aux = tw_any_bytes(g, tw_below(g->choices, 4) * 8);
    add_sample(g, &s);
}
