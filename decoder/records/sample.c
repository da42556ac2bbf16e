#include "records/sample.h"

enum { BRANCH_WORDS = 3, REGISTERS_HAVE_VECTORS = 1 << 2 };

static size_t words_per_counter(uint64_t format) {
    return 1u + !!(format & PD_READ_ID) + !!(format & PD_READ_LOST);
}

static size_t time_words(uint64_t format) {
    return 0u + !!(format & PD_READ_ENABLED) + !!(format & PD_READ_RUNNING);
}

pd_read_values pd_take_read_values(pd_cursor *c, uint64_t format) {
    /* A group has its times after the count; a lone event has them after its value. */
    pd_cursor times = pd_after(*c, 8);
    pd_read_values values = {.format = format, .count = 1};
    values.enabled = format & PD_READ_ENABLED ? pd_u64(&times) : 0;
    values.running = format & PD_READ_RUNNING ? pd_u64(&times) : 0;
    if (format & PD_READ_GROUP) {
        uint64_t count = pd_u64(c);
        pd_take_words(c, time_words(format));
        values.words = pd_take_words(c, pd_multiply_capped(count, words_per_counter(format)));
        values.count = values.words.count / words_per_counter(format);
    } else {
        values.words = pd_take_words(c, words_per_counter(format) + time_words(format));
    }
    return values;
}

pd_counter pd_counter_at(const pd_read_values *values, size_t index) {
    if (index >= values->count) return (pd_counter){0};
    pd_cursor c = pd_cursor_over_words(values->words);
    pd_take_array(&c, index, words_per_counter(values->format) * 8);
    pd_counter counter = {.value = pd_u64(&c)};
    if (!(values->format & PD_READ_GROUP)) pd_take_words(&c, time_words(values->format));
    counter.id = values->format & PD_READ_ID ? pd_u64(&c) : 0;
    counter.lost = values->format & PD_READ_LOST ? pd_u64(&c) : 0;
    return counter;
}

static pd_branch_stack take_branches(pd_cursor *c, uint64_t branch_type, unsigned quirks) {
    uint64_t count = pd_u64(c);
    pd_branch_stack stack = {0};
    stack.has_hw_index =
        (branch_type & PD_BRANCH_HW_INDEX) && (count || !(quirks & PD_QUIRK_NO_HW_INDEX));
    if (stack.has_hw_index) stack.hw_index = pd_u64(c);
    stack.entries = pd_take_words(c, pd_multiply_capped(count, BRANCH_WORDS));
    stack.count = stack.entries.count / BRANCH_WORDS;
    if ((branch_type & PD_BRANCH_COUNTERS) || (quirks & PD_QUIRK_GROUP_COUNTERS))
        stack.counters = pd_take_words(c, count);
    return stack;
}

pd_branch pd_branch_at(const pd_branch_stack *stack, size_t index) {
    pd_cursor c = pd_cursor_over_words(stack->entries);
    pd_take_array(&c, index, BRANCH_WORDS * 8);
    pd_branch branch = {.from = pd_u64(&c), .counters = pd_word_at(stack->counters, index)};
    branch.to = pd_u64(&c);
    uint64_t flags = pd_u64(&c);
#define FLAG(first, width) pd_bit_field(flags, 64, c.big_endian, first, width)
    branch.mispredicted = FLAG(0, 1);
    branch.predicted = FLAG(1, 1);
    branch.in_transaction = FLAG(2, 1);
    branch.aborted = FLAG(3, 1);
    branch.cycles = (uint16_t)FLAG(4, 16);
    branch.type = (uint8_t)FLAG(20, 4);
    branch.speculation = (uint8_t)FLAG(24, 2);
    branch.new_type = (uint8_t)FLAG(26, 4);
    branch.privilege = (uint8_t)FLAG(30, 3);
#undef FLAG
    return branch;
}

static pd_registers take_registers(pd_cursor *c, uint64_t mask) {
    pd_registers registers = {.abi = pd_u64(c)};
    if (!registers.abi) return registers;
    registers.mask = mask;
    registers.values = pd_take_words(c, pd_count_bits(mask));
    if (registers.abi & REGISTERS_HAVE_VECTORS) {
        uint64_t vectors = pd_u64(c), vector_words = pd_u64(c);
        uint64_t predicates = pd_u64(c), predicate_words = pd_u64(c);
        pd_take_words(c, pd_multiply_capped(vectors, vector_words));
        pd_take_words(c, pd_multiply_capped(predicates, predicate_words));
    }
    return registers;
}

bool pd_register_at(const pd_registers *registers, unsigned number, uint64_t *value) {
    if (number >= 64 || !(registers->mask >> number & 1)) return false;
    uint64_t lower = registers->mask & ((UINT64_C(1) << number) - 1);
    *value = pd_word_at(registers->values, pd_count_bits(lower));
    return true;
}

static void take_user_stack(pd_cursor *c, pd_sample *sample) {
    sample->user_stack_room = pd_u64(c);
    pd_cursor reserved = pd_take(c, sample->user_stack_room);
    sample->user_stack = pd_take_bytes(&reserved, sample->user_stack_room ? pd_u64(c) : 0);
    if (reserved.failed) pd_fail(c);
}

void pd_take_sample_tail(pd_cursor *c, const pd_attr *attr, unsigned quirks, pd_sample *sample) {
    uint64_t type = attr->sample_type;
    if (type & PD_SAMPLE_READ) sample->read = pd_take_read_values(c, attr->read_format);
    if (type & PD_SAMPLE_CALLCHAIN) sample->callchain = pd_take_words(c, pd_u64(c));
    if (type & PD_SAMPLE_RAW) {
        sample->raw = pd_take_bytes(c, pd_u32(c));
        if (quirks & PD_QUIRK_PADDED_RAW) pd_skip(c, (4 - sample->raw.size) % 8);
    }
    if (type & PD_SAMPLE_BRANCH_STACK)
        sample->branches = take_branches(c, attr->branch_sample_type, quirks);
    if (type & PD_SAMPLE_REGS_USER)
        sample->user_registers = take_registers(c, attr->sample_regs_user);
    if (type & PD_SAMPLE_STACK_USER) take_user_stack(c, sample);
    if (type & (PD_SAMPLE_WEIGHT | PD_SAMPLE_WEIGHT_STRUCT)) sample->weight = pd_u64(c);
    if (type & PD_SAMPLE_DATA_SRC) sample->data_src = pd_u64(c);
    if (type & PD_SAMPLE_TRANSACTION) sample->transaction = pd_u64(c);
    if (type & PD_SAMPLE_REGS_INTR)
        sample->interrupt_registers = take_registers(c, attr->sample_regs_intr);
    if (type & PD_SAMPLE_PHYS_ADDR) sample->phys_addr = pd_u64(c);
    if (type & PD_SAMPLE_CGROUP) sample->cgroup = pd_u64(c);
    if (type & PD_SAMPLE_DATA_PAGE_SIZE) sample->data_page_size = pd_u64(c);
    if (type & PD_SAMPLE_CODE_PAGE_SIZE) sample->code_page_size = pd_u64(c);
    if (type & PD_SAMPLE_AUX) sample->aux = pd_take_bytes(c, pd_u64(c));
}
