/* Faults of feature sections and of the tracing data. None of them may cost a sample. */
#include <string.h>

#include "support/fixtures/faults.h"

#define FEATURE(name, ...) TW_PUT(tw_feature(f->r, PD_FEATURE_##name), __VA_ARGS__)
#define MANY UINT32_MAX
#define WRAPS_32 0x20000001 /* times 8 or more, this is next to nothing on a 32-bit host */

/* clang-format off */
FAULT(string_length_zero, "bad-feature", ALL) { FEATURE(HOSTNAME, "48", 0, 0); }
FAULT(string_length_huge, "bad-feature", ALL) { FEATURE(HOSTNAME, "48", MANY, 0); }
FAULT(string_without_nul, "bad-feature", ALL) { FEATURE(HOSTNAME, "48", 8, UINT64_MAX); }
FAULT(read_past_the_section, "bad-feature", ALL) { FEATURE(NRCPUS, "4", 2); }
FAULT(command_line_count, "bad-feature", ALL) { FEATURE(CMDLINE, "444", MANY, 4, 0); }
FAULT(cpu_topology_count, "bad-feature", ALL) { FEATURE(CPU_TOPOLOGY, "444", WRAPS_32, 4, 0); }
FAULT(numa_topology_count, "bad-feature", ALL) { FEATURE(NUMA_TOPOLOGY, "4488", WRAPS_32, 0, 0, 0); }
FAULT(hybrid_topology_count, "bad-feature", ALL) { FEATURE(HYBRID_TOPOLOGY, "444", MANY, 4, 0); }
FAULT(cache_count, "bad-feature", ALL) { FEATURE(CACHE, "4488", 1, WRAPS_32, 0, 0); }
FAULT(pmu_count, "bad-feature", ALL) { FEATURE(PMU_MAPPINGS, "4444", MANY, 1, 4, 0); }
FAULT(capability_count, "bad-feature", ALL) { FEATURE(CPU_PMU_CAPS, "444", WRAPS_32, 4, 0); }
FAULT(pmu_capability_count, "bad-feature", ALL) { FEATURE(PMU_CAPS, "4444", 1, MANY, 4, 0); }
FAULT(group_count, "bad-feature", ALL) { FEATURE(GROUP_DESC, "44444", WRAPS_32, 4, 0, 0, 1); }
FAULT(bpf_program_count, "bad-feature", ALL) { FEATURE(BPF_PROG_INFO, "4448", MANY, 0, 0, 0); }
FAULT(bpf_type_size, "bad-feature", ALL) { FEATURE(BPF_BTF, "4448", 1, 1, MANY, 0); }
FAULT(build_id_entry_too_small, "bad-feature", ALL) { FEATURE(BUILD_ID, "42288", 0, 0, 4, 0, 0); }
FAULT(event_attr_size_zero, "bad-feature", ALL) { FEATURE(EVENT_DESC, "44444", 1, 0, 0, 4, 0); }
FAULT(event_attr_size_tiny, "bad-feature", ALL) { FEATURE(EVENT_DESC, "448444", 1, 8, 0, 0, 4, 0); }
FAULT(memory_bits_overflow, "bad-feature", ALL) { FEATURE(MEM_TOPOLOGY, "888888", 1, 1, 1, 0, 0, UINT64_MAX); }
FAULT(group_leader_out_of_range, "bad-feature", ALL) { FEATURE(GROUP_DESC, "44444", 1, 4, 0, MANY, 2); }
FAULT(cpu_numbers_are_no_indexes, SOUND, ALL) { FEATURE(CPU_TOPOLOGY, "444444", 0, 0, MANY, MANY, 9999, 9999); }
FAULT(domain_numbers_are_no_indexes, SOUND, ALL) { FEATURE(CPU_DOMAIN_INFO, "444444444", 15, 1, MANY, 1, MANY, 4, 0, 4, 0); }
FAULT(unknown_feature_number, "unknown-content", ALL) { tw_uint(tw_feature(f->r, 100), 8, 1); }
FAULT(end_mark_is_no_feature, SOUND, ALL) { f->layout.container = PD_CONTAINER_PIPE; }
/* clang-format on */

FAULT(build_id_name_longer_than_a_path, SOUND, ALL) {
    char name[3 * PD_MAX_PATH] = {0};
    memset(name, '/', sizeof name - 1);
    tw_add_build_id(f->r, name, PD_CPUMODE_USER, TW_BYTES("12345678"));
    tw_mmap(between(f), 10, 0x1000, 0x1000, 0, name);
}

static void move_last_record_to_init_map(tw_recording *r, size_t start) {
    tw_append(tw_feature(r, PD_FEATURE_INIT_MAP), r->data.data + start, r->data.size - start);
    r->data.size = start;
    r->record_count--;
}

FAULT(init_map_holds_a_map, SOUND, ALL) {
    size_t start = between(f)->data.size;
    tw_mmap(f->r, 10, 0x1000, 0x1000, 0, "/bin/app");
    move_last_record_to_init_map(f->r, start);
}

FAULT(init_map_holds_a_sample, "bad-feature", ALL) {
    size_t start = between(f)->data.size;
    tw_add_sample(f->r, &(tw_sample){.pid = 10, .tid = 10, .period = 1});
    move_last_record_to_init_map(f->r, start);
}

FAULT(event_attr_size_inconsistent, "bad-feature", ALL) {
    tw_buffer *file = written(f);
    tw_set(file, f->image.feature_offsets[PD_FEATURE_EVENT_DESC] + 4, 4, FAULT_ATTR_SIZE + 8);
}

FAULT(cpu_topology_without_cpu_count, "bad-feature", ALL) {
    f->r->has_feature[PD_FEATURE_NRCPUS] = false;
    FEATURE(CPU_TOPOLOGY, "4444", 0, 0, 1, 1);
}

/* The offsets are never followed. */
FAULT(bpf_array_offsets_outside_their_data, SOUND, ALL) {
    tw_buffer *body = tw_feature(f->r, PD_FEATURE_BPF_PROG_INFO);
    TW_PUT(body, "4448", 1, 216, 8, UINT64_MAX);
    tw_fill(body, 0xff, 216 + 8);
}

FAULT(feature_repeated_in_a_pipe, SOUND, ALL) {
    f->layout.container = PD_CONTAINER_PIPE;
    TW_RECORD(between(f), PD_RECORD_HEADER_FEATURE, "844", PD_FEATURE_NRCPUS, 4096, 4096);
}

FAULT(feature_number_beyond_the_bitmap, "unknown-content", ALL) {
    f->layout.container = PD_CONTAINER_PIPE;
    TW_RECORD(between(f), PD_RECORD_HEADER_FEATURE, "88", UINT64_MAX, 1);
}

/* Places in the tracing data, from its start and from its end. */
enum {
    PAGE_SIZE_AT = 16,
    HEADER_PAGE_LENGTH_AT = 32,
    SAVED_NAMES_SIZE = 8 + 7,
    PRINTK_SIZE = 4 + 28
};

static tw_buffer *tracing_data(fault *f) {
    tw_add_tracepoint(f->r, "sched:one", 300, "");
    tw_buffer *body = tw_feature(f->r, PD_FEATURE_TRACING_DATA);
    tw_put_tracing_data(body, f->r, false);
    return body;
}

FAULT(tracing_length_of_64_bits_at_its_most, "bad-feature", ALL) {
    tw_set(tracing_data(f), HEADER_PAGE_LENGTH_AT, 8, UINT64_MAX);
}

FAULT(tracing_length_of_32_bits_at_its_most, "bad-feature", ALL) {
    tw_buffer *body = tracing_data(f);
    tw_set(body, body->size - SAVED_NAMES_SIZE - PRINTK_SIZE, 4, UINT32_MAX);
}

FAULT(tracing_name_unterminated, "bad-feature", ALL) {
    tracing_data(f)->size = HEADER_PAGE_LENGTH_AT - 1;
}

FAULT(tracing_page_size_zero, "bad-feature", ALL) {
    tw_set(tracing_data(f), PAGE_SIZE_AT, 4, 0);
}

static void add_tracepoint_sample(fault *f, const char *fields, pd_bytes raw) {
    tw_add_tracepoint(f->r, "sched:one", 300, fields);
    tw_add_sample(between(f), &(tw_sample){.event = 1, .raw = raw});
}

FAULT(tracepoint_without_format, SOUND, ALL + 1) {
    add_tracepoint_sample(f, "", TW_BYTES("12345678"));
    f->r->events[1].format.size = 0;
}

FAULT(tracepoint_field_outside_the_raw_data, SOUND, ALL + 1) {
    add_tracepoint_sample(
        f, TW_FIELD("long a", 9, 8, 1) TW_FIELD("char b[4]", 4294967295, 4294967295, 0),
        TW_BYTES("12345678"));
}

FAULT(tracepoint_data_loc_outside_the_raw_data, SOUND, ALL + 1) {
    add_tracepoint_sample(
        f, TW_FIELD("__data_loc char[] a", 8, 4, 0) TW_FIELD("__rel_loc char[] b", 12, 4, 0),
        TW_BYTES("12345678\x08\x00\xff\xff\xff\xff\x01\x00"));
}

FAULT(escapes_and_bad_utf8_in_every_string, SOUND, ALL + 1) {
    static const char hostile[] = "a:\x1b[2J\r\n\xff\xc2\x9b\xe2\x80\x8f";
    const uint32_t features[] = {PD_FEATURE_HOSTNAME, PD_FEATURE_OSRELEASE, PD_FEATURE_VERSION,
                                 PD_FEATURE_ARCH, PD_FEATURE_CPUDESC};
    for (size_t i = 0; i < TW_COUNT(features); i++) tw_str(tw_feature(f->r, features[i]), hostile);
    add_tracepoint_sample(f, TW_FIELD("char \x1b[8]", 8, 8, 0), TW_BYTES("12345678\x1b[2J\xff"));
    f->r->events[0].name = f->r->events[1].name = hostile;
    tw_comm(f->r, 10, 10, hostile, false);
    tw_mmap(f->r, 10, 0x1000, 0x1000, 0, hostile);
}
