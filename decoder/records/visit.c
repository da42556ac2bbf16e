/* Gives any decoded record's fields to a visitor. */
#include "records/decode.h"
#include "records/sample.h"
#include "records/types.h"

static const struct {
    const char *name;
    uint32_t type;
    uint16_t bit;
} misc_flags[] = {
    {"exact_ip", PD_RECORD_SAMPLE, PD_MISC_EXACT_IP},
    {"data", PD_RECORD_MMAP, PD_MISC_MMAP_DATA},
    {"data", PD_RECORD_MMAP2, PD_MISC_MMAP_DATA},
    {"exec", PD_RECORD_COMM, PD_MISC_COMM_EXEC},
    {"synthesized", PD_RECORD_FORK, PD_MISC_FORK_SYNTHESIZED},
    {"out", PD_RECORD_SWITCH, PD_MISC_SWITCH_OUT},
    {"preempted", PD_RECORD_SWITCH, PD_MISC_SWITCH_PREEMPTED},
    {"out", PD_RECORD_SWITCH_CPU_WIDE, PD_MISC_SWITCH_OUT},
    {"preempted", PD_RECORD_SWITCH_CPU_WIDE, PD_MISC_SWITCH_PREEMPTED},
};

static void emit_misc(const pd_visitor *visitor, const pd_record *record) {
    static const char *const cpumodes[PD_MISC_CPUMODE + 1] = {
        NULL, "kernel", "user", "hypervisor", "guest_kernel", "guest_user"};
    /* perf leaves `misc` uninitialised in compressed records. */
    if (pd_is_compressed_type(record->type)) return;
    pd_emit_unsigned(visitor, "misc", record->misc);
    const char *cpumode = cpumodes[record->misc & PD_MISC_CPUMODE];
    if (cpumode && record->type <= PD_RECORD_HEADER_BUILD_ID)
        pd_emit_text(visitor, "cpumode", pd_string(cpumode));
    for (size_t i = 0; i < PD_COUNT_OF(misc_flags); i++)
        if (misc_flags[i].type == record->type)
            pd_emit_bool(visitor, misc_flags[i].name, record->misc & misc_flags[i].bit);
}

static void emit_feature(const pd_visitor *visitor, const pd_metadata *meta, uint64_t feature,
                         pd_bytes body) {
    if (!body.size || !pd_walk_feature(meta, feature, body, NULL)) return;
    pd_emit_text(visitor, "name", pd_string(pd_feature_name((uint32_t)feature)));
    pd_emit_object(visitor, "value");
    PD_IGNORE(pd_walk_feature(meta, feature, body, visitor));
    pd_emit_end(visitor);
}

static void emit_body(const pd_visitor *visitor, const pd_metadata *meta, const pd_record *record) {
    pd_cursor body = pd_body_of(meta, record);
    if (pd_has_tracing_data(record)) {
        emit_feature(visitor, meta, PD_FEATURE_TRACING_DATA, record->as.tracing_data);
        return;
    }
    pd_walk walk = {.c = body, .visitor = visitor, .misc = record->misc};
    if (record->event) walk.read_format = record->event->attr.read_format;
    pd_walk_fields(&walk, pd_record_type_of(record->type)->fields);
    if (record->type == PD_RECORD_HEADER_FEATURE) {
        uint64_t feature = pd_u64(&body);
        emit_feature(visitor, meta, feature, pd_rest(&body));
    }
    if (record->sample_id.fields) {
        pd_emit_object(visitor, "sample_id");
        pd_emit_sample_id(visitor, &record->sample_id);
        pd_emit_end(visitor);
    }
}

void pd_emit_record(const pd_visitor *visitor, const pd_metadata *meta, const pd_record *record) {
    emit_misc(visitor, record);
    if (record->type == PD_RECORD_SAMPLE)
        pd_emit_sample(visitor, meta, record);
    else if (record->decoded)
        emit_body(visitor, meta, record);
    if (!record->decoded) pd_emit_bool(visitor, "decoded", false);
    if (record->extra_size) pd_emit_unsigned(visitor, "extra_size", record->extra_size);
}
