#include "repair/scrub/header.h"

#include "container/feature_layouts.h"

/* The parts of an attr that are kept. The others can hold a breakpoint's or a probe's address. */
enum { SAMPLE_TYPE_AT = 24, CONFIG1_AT = 56, BRANCH_TYPE_AT = 72, REGS_USER_AT = 80 };
enum { CLOCKID_AT = 92, MAX_STACK_AT = 108 };

/* These describe the kernel, the hardware, the clock and the groups of events. */
static const uint8_t kept_features[] = {
    PD_FEATURE_OSRELEASE,    PD_FEATURE_VERSION,         PD_FEATURE_ARCH,
    PD_FEATURE_NRCPUS,       PD_FEATURE_CPUDESC,         PD_FEATURE_CPUID,
    PD_FEATURE_TOTAL_MEM,    PD_FEATURE_CPU_TOPOLOGY,    PD_FEATURE_NUMA_TOPOLOGY,
    PD_FEATURE_BRANCH_STACK, PD_FEATURE_PMU_MAPPINGS,    PD_FEATURE_GROUP_DESC,
    PD_FEATURE_STAT,         PD_FEATURE_CACHE,           PD_FEATURE_SAMPLE_TIME,
    PD_FEATURE_CLOCKID,      PD_FEATURE_CPU_PMU_CAPS,    PD_FEATURE_CLOCK_DATA,
    PD_FEATURE_PMU_CAPS,     PD_FEATURE_HYBRID_TOPOLOGY, PD_FEATURE_CPU_DOMAIN_INFO,
    PD_FEATURE_E_MACHINE,    PD_FEATURE_CLN_SIZE};

bool pd_keeps_link_register(const pd_scrubber *scrubber, const pd_attr *attr) {
    return pd_architecture_of(&scrubber->meta->recording) == PD_ARCHITECTURE_AARCH64 &&
           (attr->sample_type & (PD_SAMPLE_REGS_USER | PD_SAMPLE_STACK_USER)) ==
               PD_SAMPLE_REGS_USER &&
           attr->sample_regs_user >> PD_LINK_REGISTER & 1;
}

static uint64_t number_at(const pd_encoder *e, size_t offset) {
    pd_cursor c = pd_after(pd_cursor_over(pd_buffer_bytes(&e->buffer), e->big_endian), offset);
    return pd_u64(&c);
}

void pd_scrub_attr(const pd_scrubber *scrubber, const pd_attr *attr, pd_encoder *e) {
    size_t size = e->buffer.count;
    uint64_t fields = number_at(e, SAMPLE_TYPE_AT) & PD_KEPT_SAMPLE_FIELDS;
    uint64_t branch_type = number_at(e, BRANCH_TYPE_AT);
    PD_TRUNCATE(&e->buffer, pd_clamp(CONFIG1_AT, size));
    pd_put_zeros(e, size - e->buffer.count);
    if (attr->sample_type & PD_SAMPLE_STACK_USER) fields |= PD_SAMPLE_CALLCHAIN;
    if (pd_keeps_link_register(scrubber, attr)) {
        fields |= PD_SAMPLE_REGS_USER;
        pd_patch_uint(e, REGS_USER_AT, UINT64_C(1) << PD_LINK_REGISTER, 8);
    }
    pd_patch_uint(e, SAMPLE_TYPE_AT, fields, 8);
    pd_patch_uint(e, BRANCH_TYPE_AT, branch_type, 8);
    pd_patch_uint(e, CLOCKID_AT, (uint32_t)attr->clockid, 4);
    pd_patch_uint(e, MAX_STACK_AT, attr->sample_max_stack, 2);
}

/* A breakpoint is named after its address, in any base. */
pd_bytes pd_scrub_event_name(pd_scrubber *scrubber, const pd_event *event) {
    if (event->attr.type == PD_TYPE_BREAKPOINT && pd_starts_with(event->name, "mem:"))
        return pd_string("breakpoint");
    return pd_keep(scrubber->cx, pd_scrub_name(&scrubber->paths, event->name));
}

/* The symbols of the kernel and of JIT code have run-time addresses, and those of a module may. */
static void put_embedded_file(pd_scrubber *scrubber, pd_bytes path, const pd_embedded_file *file,
                              pd_encoder *e) {
    pd_map_owner owner = pd_owner_of(scrubber, path);
    bool moves = pd_has_run_time_addresses(file);
    if (file->description.kind == PD_EMBEDDED_KERNEL) owner.mode = PD_CPUMODE_KERNEL;
    size_t size_at = e->buffer.count;
    pd_put_u32(e, 0);
    pd_put_string(e, pd_scrub_path(&scrubber->paths, path));
    pd_put_u32(e, (uint32_t)file->description.kind);
    pd_put_u64(e, moves ? 0 : file->description.lowest_address);
    size_t count_at = e->buffer.count, count = 0;
    pd_put_u32(e, 0);
    for (size_t i = 0; i < file->functions.count; i++) {
        const pd_symbol_entry *function = &PD_AT(&file->functions, i);
        uint64_t start = function->start;
        if (moves && !(start = pd_moved_address(&scrubber->mover, owner.mode, owner.pid, start)))
            continue;
        /* The last of the kernel's symbols may reach to the end of memory. */
        enum { LONGEST_FUNCTION = 1 << 24 };
        pd_put_u64(e, start);
        pd_put_u32(e, pd_min(function->end - function->start, LONGEST_FUNCTION));
        pd_put_string(e, pd_scrub_name(&scrubber->paths, pd_mangled_name_of(function)));
        count++;
    }
    if (file->description.kind == PD_EMBEDDED_DEX)
        pd_put_u32(e, 0); /* no offsets of dex files */
    else if (!moves && file->description.lowest_offset != PD_NO_OFFSET)
        pd_put_u64(e, file->description.lowest_offset);
    pd_patch_uint(e, count_at, count, 4);
    pd_patch_uint(e, size_at, e->buffer.count - size_at - 4, 4);
}

/* simpleperf has had three ways to embed symbols. All are written as the FILE feature. */
static bool put_embedded_files(pd_scrubber *scrubber, pd_encoder *e) {
    const pd_embedded *embedded = &scrubber->embedded;
    size_t start = e->buffer.count;
    for (size_t i = 0; i < embedded->files.count && !scrubber->cx->stopped; i++)
        if (PD_AT(&embedded->files, i)->functions.count)
            put_embedded_file(scrubber, PD_AT(&embedded->paths.strings, i),
                              PD_AT(&embedded->files, i), e);
    return e->buffer.count > start;
}

bool pd_scrub_feature(pd_scrubber *scrubber, size_t feature, pd_encoder *e) {
    const pd_metadata *meta = scrubber->meta;
    if (feature == PD_FEATURE_FILE) return put_embedded_files(scrubber, e);
    if (!meta->features[feature].present) return false;
    if (feature == PD_FEATURE_TRACING_DATA) {
        pd_scrub_tracing_data(&scrubber->tracepoints, e);
        return true;
    }
    if (!memchr(kept_features, (int)feature, sizeof kept_features)) {
        scrubber->dropped_features[feature] = feature != PD_FEATURE_FILE2;
        return false;
    }
    /* A newer writer may have added fields at the end. */
    pd_bytes body = meta->features[feature].bytes;
    pd_walk walk = {.c = pd_cursor_over(body, e->big_endian),
                    .cpu_count = meta->recording.cpus_available};
    pd_walk_fields(&walk, pd_feature_layout(feature));
    pd_put_bytes(e, pd_bytes_at(body.data, body.size - walk.c.left));
    return true;
}
