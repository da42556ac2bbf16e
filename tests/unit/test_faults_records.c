/* Faults of record bodies and samples, and records that are sound but awkward. */
#include "support/fixtures/faults.h"

/* With no trailer, so that the record ends where its body does. */
static tw_recording *bare(fault *f) {
    f->r->events[0].attr.flags = 0;
    return between(f);
}

static void add_unterminated(fault *f, uint32_t type, size_t fixed_size) {
    tw_buffer *body = tw_begin(bare(f), type, 0);
    tw_fill(body, 0, fixed_size);
    tw_fill(body, 'A', 24 + fixed_size % 8);
    tw_end(f->r);
}

static void add_count(fault *f, uint32_t type, size_t offset, uint64_t count) {
    tw_buffer *body = tw_begin(between(f), type, 0);
    tw_fill(body, 0, offset);
    TW_PUT(body, "888", count, 1, 2);
    tw_end(f->r);
}

#define ADD(type, ...) TW_RECORD(between(f), PD_RECORD_##type, __VA_ARGS__)
#define WRAPS(width) (UINT64_MAX / (width) + 1) /* times `width`, this is next to nothing */

/* clang-format off */
FAULT(mmap_without_nul, "bad-record", ALL) { add_unterminated(f, PD_RECORD_MMAP, 32); }
FAULT(mmap2_without_nul, "bad-record", ALL) { add_unterminated(f, PD_RECORD_MMAP2, 64); }
FAULT(comm_without_nul, "bad-record", ALL) { add_unterminated(f, PD_RECORD_COMM, 8); }
FAULT(cgroup_without_nul, "bad-record", ALL) { add_unterminated(f, PD_RECORD_CGROUP, 8); }
FAULT(ksymbol_without_nul, "bad-record", ALL) { add_unterminated(f, PD_RECORD_KSYMBOL, 16); }
FAULT(build_id_without_nul, "bad-record", ALL) { add_unterminated(f, PD_RECORD_HEADER_BUILD_ID, 28); }
FAULT(event_update_without_nul, "bad-record", ALL) { add_unterminated(f, PD_RECORD_EVENT_UPDATE, 16); }
FAULT(aux_error_without_nul, "bad-record", ALL) { add_unterminated(f, PD_RECORD_AUXTRACE_ERROR, 32); }
FAULT(nul_only_in_the_trailer, "bad-record", ALL) { ADD(COMM, "448", 1, 1, UINT64_MAX); }

FAULT(namespaces_count, "bad-record", ALL) { add_count(f, PD_RECORD_NAMESPACES, 8, WRAPS(16)); }
FAULT(thread_map_count, "bad-record", ALL) { add_count(f, PD_RECORD_THREAD_MAP, 0, WRAPS(24)); }
FAULT(stat_config_count, "bad-record", ALL) { add_count(f, PD_RECORD_STAT_CONFIG, 0, WRAPS(16)); }
FAULT(id_index_count, "bad-record", ALL) { add_count(f, PD_RECORD_ID_INDEX, 0, WRAPS(32)); }
FAULT(bpf_metadata_count, "bad-record", ALL) { add_count(f, PD_RECORD_BPF_METADATA, 512, WRAPS(320)); }
FAULT(deferred_count, "bad-record", ALL) { add_count(f, PD_RECORD_CALLCHAIN_DEFERRED, 8, WRAPS(8)); }
FAULT(text_poke_lengths, "bad-record", ALL) { ADD(TEXT_POKE, "822", 0x1000, 65535, 65535); }
FAULT(cpu_list_count, "bad-record", ALL) { ADD(CPU_MAP, "222", 0, 65535, 1); }
FAULT(cpu_mask_count, "bad-record", ALL) { ADD(CPU_MAP, "2224", 1, 65535, 4, 1); }
FAULT(cpu_mask_word_size, "bad-record", ALL) { ADD(CPU_MAP, "2224", 1, 1, 3, 1); }
FAULT(cpu_range_backwards, "bad-record", ALL) { ADD(CPU_MAP, "21122", 2, 0, 0, 5, 4); }
FAULT(cpu_range_any_flag_is_no_count, SOUND, ALL) { ADD(CPU_MAP, "21122", 2, 255, 0, 0, 65535); }
FAULT(time_conv_short, SOUND, ALL) { ADD(TIME_CONV, "888", 1, 2, 3); }
FAULT(time_conv_half_extended, SOUND, ALL) { ADD(TIME_CONV, "8888", 1, 2, 3, 4); }
/* clang-format on */

FAULT(bpf_metadata_without_nul, "bad-record", ALL) {
    tw_buffer *body = tw_begin(between(f), PD_RECORD_BPF_METADATA, 0);
    tw_fill(body, 'A', 512);
    tw_uint(body, 8, 0);
    tw_end(f->r);
}

FAULT(every_type_below_its_minimum, "bad-record", ALL) {
    static const struct {
        uint32_t type, minimum;
    } types[] = {{1, 41},  {2, 24},  {3, 17},   {4, 32},  {5, 32},  {6, 32},  {7, 32},  {8, 24},
                 {10, 73}, {11, 32}, {12, 16},  {13, 16}, {15, 16}, {16, 24}, {17, 25}, {18, 24},
                 {19, 17}, {20, 20}, {21, 16},  {22, 24}, {64, 72}, {65, 16}, {67, 37}, {69, 16},
                 {70, 16}, {72, 41}, {73, 16},  {74, 12}, {75, 16}, {76, 48}, {77, 24}, {78, 24},
                 {79, 32}, {80, 16}, {84, 528}, {85, 24}, {86, 24}};
    for (size_t i = 0; i < TW_COUNT(types); i++) {
        tw_fill(tw_begin(bare(f), types[i].type, 0), 0, types[i].minimum - 9);
        tw_end_bare(f->r);
    }
    f->occurrences = TW_COUNT(types);
}

FAULT(attr_record_shorter_than_its_attr, "bad-record", ALL) {
    tw_buffer *body = tw_begin(between(f), PD_RECORD_HEADER_ATTR, 0);
    TW_PUT(body, "44", 1, 200);
    tw_fill(body, 0, 128);
    tw_end(f->r);
}

FAULT(mmap2_build_id_above_20, "bad-record", ALL) {
    tw_add_map(between(f), PD_RECORD_MMAP2, 0, &(pd_mmap){.build_id.size = 21});
}

FAULT(build_id_record_above_20, "bad-record", ALL) {
    tw_buffer *body = tw_begin(between(f), PD_RECORD_HEADER_BUILD_ID, PD_MISC_BUILD_ID_SIZE);
    tw_fill(body, 0, 24);
    TW_PUT(body, "1128", 21, 0, 0, 0);
    tw_end(f->r);
}

FAULT(read_is_no_fixed_layout, "bad-record", ALL) {
    f->r->events[0].attr.read_format = PD_READ_GROUP | PD_READ_ID;
    ADD(READ, "44888", 1, 1, WRAPS(16), 0, 0);
}

FAULT(switch_has_nothing_before_its_trailer, SOUND, ALL) {
    tw_begin(between(f), PD_RECORD_SWITCH, 0);
    tw_end(f->r);
}

FAULT(trailer_longer_than_the_record, SOUND, ALL) {
    TW_PUT(tw_begin(between(f), PD_RECORD_BPF_EVENT, 0), "2248", 1, 0, 7, 0);
    tw_end_bare(f->r);
}

FAULT(trailer_inflated, SOUND, ALL) {
    ADD(BPF_EVENT, "2248", 1, 0, 7, 0);
    tw_fill(&f->r->data, 0xaa, 64);
    tw_end_bare(f->r);
}

/* Starts a sample up to its period. The caller puts the bytes of `fields`. */
static tw_buffer *begin_sample(fault *f, uint64_t fields) {
    f->r->events[0].attr.sample_type = fields | (TW_USUAL_FIELDS & ~PD_SAMPLE_CALLCHAIN);
    tw_buffer *body = tw_begin(between(f), PD_RECORD_SAMPLE, PD_CPUMODE_USER);
    TW_PUT(body, "88448448", f->r->events[0].ids[0], 0x1010, 10, 10, 1003, 0, 0, 1);
    return body;
}

#define SAMPLE(fields, ...) (TW_PUT(begin_sample(f, fields), __VA_ARGS__), tw_end_bare(f->r))

enum {
    LATE =
        PD_SAMPLE_PHYS_ADDR | PD_SAMPLE_CGROUP | PD_SAMPLE_DATA_PAGE_SIZE | PD_SAMPLE_CODE_PAGE_SIZE
};

/* clang-format off */
FAULT(callchain_count_wraps, "bad-record", ALL) { SAMPLE(PD_SAMPLE_CALLCHAIN, "88", WRAPS(8) + 1, 0); }
FAULT(branch_count_wraps, "bad-record", ALL) { SAMPLE(PD_SAMPLE_BRANCH_STACK, "88", WRAPS(24), 0); }
FAULT(raw_past_the_record, "bad-record", ALL) { SAMPLE(PD_SAMPLE_RAW, "44", 12, 0); }
FAULT(raw_not_padded, "unpadded-raw", ALL + 1) { SAMPLE(PD_SAMPLE_RAW, "48", 8, 0); }
FAULT(stack_past_the_record, "bad-record", ALL) { SAMPLE(PD_SAMPLE_STACK_USER, "888", 16, 0, 8); }
FAULT(dyn_size_above_size, "bad-record", ALL) { SAMPLE(PD_SAMPLE_STACK_USER, "888", 8, 0, 16); }
FAULT(aux_past_the_record, "bad-record", ALL) { SAMPLE(PD_SAMPLE_AUX, "88", UINT64_MAX, 0); }
FAULT(late_fields_missing, "bad-record", ALL) { SAMPLE(LATE, "888", 1, 2, 3); }
FAULT(unknown_marker, SOUND, ALL + 1) { SAMPLE(PD_SAMPLE_CALLCHAIN, "888", 2, (uint64_t)-77, 0x1010); }
FAULT(deferred_without_cookie, SOUND, ALL + 1) { SAMPLE(PD_SAMPLE_CALLCHAIN, "88", 1, PD_CONTEXT_USER_DEFERRED); }
FAULT(deferred_never_arrives, SOUND, ALL + 1) { SAMPLE(PD_SAMPLE_CALLCHAIN, "888", 2, PD_CONTEXT_USER_DEFERRED, 7); }
/* clang-format on */

/* Its first field must not be taken for the size of AUX data, which would swallow the others. */
FAULT(sample_with_the_type_of_a_trace, "bad-record", ALL) {
    static const uint64_t chain[20] = {0x1000};
    f->layout.container = PD_CONTAINER_PIPE;
    tw_add_sample(between(f), &(tw_sample){.ip = 0x1000, .callchain = {chain, TW_COUNT(chain)}});
    tw_set(written(f), middle(f), 4, PD_RECORD_AUXTRACE);
}

FAULT(group_count_wraps, "bad-record", ALL) {
    f->r->events[0].attr.read_format = PD_READ_GROUP | PD_READ_ID;
    SAMPLE(PD_SAMPLE_READ, "888", WRAPS(16) + 1, 5, 100);
}

/* Other readers swap such entries in place before they check the count. */
FAULT(big_endian_count_past_the_record, "bad-record", ALL) {
    tw_free(f->r);
    f->r = tw_new(true);
    tw_add_event(f->r, "cycles", &(pd_attr){0});
    SAMPLE(PD_SAMPLE_BRANCH_STACK, "88", 1 << 24, 0);
}

FAULT(cpu_out_of_range, SOUND, ALL + 2) {
    tw_add_sample(between(f), &(tw_sample){.cpu = -1});
    tw_add_sample(f->r, &(tw_sample){.cpu = INT32_MAX});
}

FAULT(cpu_count_huge, SOUND, ALL) {
    TW_PUT(tw_feature(f->r, PD_FEATURE_NRCPUS), "44", UINT32_MAX, INT32_MAX);
}

FAULT(unknown_id, "sample-without-event", ALL + 1) {
    tw_add_event(f->r, "second", &f->r->events[0].attr);
    tw_add_sample(between(f), &(tw_sample){.id = 999});
}

FAULT(map_wraps_or_is_empty, SOUND, ALL) {
    tw_mmap(between(f), 10, 0x1000, UINT64_MAX, 0, "/wraps");
    tw_mmap(f->r, 10, 0x1010, 0, UINT64_MAX, "/empty");
}

FAULT(task_is_its_own_parent, SOUND, ALL) {
    tw_fork(between(f), 10, 10, 10, 10);
}

/* Copying the maps for each child would take hundreds of megabytes. */
FAULT(many_forks_of_many_overlapping_maps, SOUND, ALL) {
    enum { MANY = 3000 };
    for (uint64_t i = 0; i < MANY; i++)
        tw_mmap(between(f), 10, i * 4096, (MANY - i) * 8192, 0, "/a");
    for (int32_t child = 100; child < 100 + MANY; child++) tw_fork(f->r, child, child, 10, 10);
    f->options.limits = (pd_limits){.max_memory = 32 << 20};
}

FAULT(time_runs_backwards_with_no_rounds, SOUND, ALL + 1000) {
    for (uint64_t time = 1000; time; time--) tw_add_sample(between(f), &(tw_sample){.time = time});
}
