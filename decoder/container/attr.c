#include "container/attr.h"

#include <inttypes.h>
#include <stdio.h>

#include "container/header.h"

enum { PRECISE_IP_AT = 15, PRECISE_IP_BITS = 2 };

#define MEMBER(as, member) as(#member, PD_KEEP(pd_attr, member))

/* clang-format off */
static const pd_field *const attr_fields = PD_FIELDS(
    MEMBER(PD_U32, type), MEMBER(PD_U32, size), MEMBER(PD_HEX, config),
    MEMBER(PD_U64, sample_period), MEMBER(PD_HEX, sample_type), MEMBER(PD_HEX, read_format),
    MEMBER(PD_HEX, flags), MEMBER(PD_U32, wakeup_events), MEMBER(PD_U32, bp_type),
    MEMBER(PD_HEX, config1), MEMBER(PD_HEX, config2), MEMBER(PD_HEX, branch_sample_type),
    MEMBER(PD_HEX, sample_regs_user), MEMBER(PD_U32, sample_stack_user), MEMBER(PD_S32, clockid),
    MEMBER(PD_HEX, sample_regs_intr), MEMBER(PD_U32, aux_watermark),
    MEMBER(PD_U16, sample_max_stack), PD_PAD(2), MEMBER(PD_U32, aux_sample_size),
    MEMBER(PD_U32, aux_action), MEMBER(PD_HEX, sig_data), MEMBER(PD_HEX, config3),
    MEMBER(PD_HEX, config4));
/* clang-format on */

uint32_t pd_attr_own_size(pd_cursor c) {
    pd_skip(&c, 4);
    uint32_t size = pd_u32(&c);
    return size ? size : PD_SMALLEST_ATTR;
}

size_t pd_attr_whole_size(size_t size) {
    size_t whole = 0;
    for (const pd_field *field = attr_fields; field->kind != PD_FIELD_END; field++) {
        if (field->size > size - whole) return whole;
        whole += field->size;
    }
    return size;
}

static uint64_t single_bits(uint64_t word, unsigned word_bits, bool big_endian) {
    uint64_t bits = 0;
    for (unsigned bit = 0; bit < word_bits; bit++)
        bits |= pd_bit_field(word, word_bits, big_endian, bit, 1) << bit;
    return bits;
}

pd_attr pd_parse_attr(pd_cursor stored) {
    pd_attr attr = {0};
    pd_walk walk = {.c = stored, .target = &attr};
    pd_walk_fields(&walk, attr_fields);

    bool big = stored.big_endian;
    uint64_t precise = pd_bit_field(attr.flags, 64, big, PRECISE_IP_AT, PRECISE_IP_BITS);
    attr.flags = single_bits(attr.flags, 64, big) & ~(UINT64_C(3) << PRECISE_IP_AT);
    attr.flags |= precise << PRECISE_IP_AT;
    attr.aux_action = (uint32_t)single_bits(attr.aux_action, 32, big);
    return attr;
}

void pd_emit_attr(const pd_visitor *visitor, const pd_attr *attr) {
    if (!visitor) return;
    pd_cursor members = pd_cursor_over(pd_bytes_at(attr, sizeof *attr), PD_HOST_BIG_ENDIAN);
    pd_emit_object(visitor, "attr");
    for (const pd_field *field = attr_fields; field->kind != PD_FIELD_END; field++) {
        if (!field->kept_at) continue;
        pd_walk walk = {.c = pd_after(members, field->kept_at - 1), .visitor = visitor};
        pd_walk_fields(&walk, PD_FIELDS(*field));
    }
    pd_emit_end(visitor);
}

/* clang-format off */
static const char *const hardware_names[] = {
    "cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses",
    "bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
static const char *const software_names[] = {
    "cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations", "minor-faults",
    "major-faults", "alignment-faults", "emulation-faults", "dummy", "bpf-output", "cgroup-switches"};
static const char *const cache_names[] = {
    "L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};
static const char *const cache_outcomes[][2] = {
    {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
/* clang-format on */

static int name_counter(const pd_attr *attr, char *name, size_t capacity) {
    /* On hybrid CPUs the upper half names a PMU. */
    uint32_t low = (uint32_t)attr->config;
    uint32_t cache = low & 0xff, operation = low >> 8 & 0xff, result = low >> 16;
    if (attr->type == PD_TYPE_HARDWARE && low < PD_COUNT_OF(hardware_names))
        return snprintf(name, capacity, "%s", hardware_names[low]);
    if (attr->type == PD_TYPE_SOFTWARE && attr->config < PD_COUNT_OF(software_names))
        return snprintf(name, capacity, "%s", software_names[low]);
    if (attr->type == PD_TYPE_HW_CACHE && cache < PD_COUNT_OF(cache_names) &&
        operation < PD_COUNT_OF(cache_outcomes) && result < 2)
        return snprintf(name, capacity, "%s-%s", cache_names[cache],
                        cache_outcomes[operation][result]);
    if (attr->type == PD_TYPE_TRACEPOINT)
        return snprintf(name, capacity, "tracepoint-%" PRIu64, attr->config);
    if (attr->type == PD_TYPE_RAW) return snprintf(name, capacity, "r%" PRIx64, attr->config);
    if (attr->type == PD_TYPE_BREAKPOINT)
        return snprintf(name, capacity, "mem:0x%" PRIx64, attr->config1);
    return snprintf(name, capacity, "pmu-%" PRIu32 "/config=0x%" PRIx64 "/", attr->type,
                    attr->config);
}

void pd_name_attr(const pd_attr *attr, char name[PD_ATTR_NAME_SIZE]) {
    size_t used = (size_t)name_counter(attr, name, PD_ATTR_NAME_SIZE);
    bool user = !(attr->flags & PD_ATTR_EXCLUDE_USER);
    bool kernel = !(attr->flags & PD_ATTR_EXCLUDE_KERNEL);
    int precise = (int)(attr->flags >> PRECISE_IP_AT & 3);
    const char *level = user == kernel ? "" : user ? "u" : "k";
    if (*level || precise)
        (void)snprintf(name + used, PD_ATTR_NAME_SIZE - used, ":%s%.*s", level, precise, "ppp");
}
