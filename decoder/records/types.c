#include "records/types.h"

#include "records/bodies.h"

#define KEEP(member) PD_KEEP(pd_record, as.member)
#define RECORD(ending, ...)                                                                        \
    { PD_ENDS_##ending, PD_FIELDS(__VA_ARGS__) }
#define KERNEL(name, ending, ...) [PD_RECORD_##name] = RECORD(ending, __VA_ARGS__)
#define TOOL(name, ending, ...)                                                                    \
    [PD_RECORD_##name - PD_RECORD_HEADER_ATTR] = RECORD(ending, __VA_ARGS__)
#define SIMPLEPERF(name, ...)                                                                      \
    [PD_RECORD_SIMPLEPERF_##name - PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL] = RECORD(BARE, __VA_ARGS__)

/* clang-format off */
#define THREAD   PD_S32("pid"), PD_S32("tid")
#define MAPPING  PD_S32("pid", KEEP(mmap.pid)), PD_S32("tid", KEEP(mmap.tid)),                     \
                 PD_HEX("start", KEEP(mmap.start)), PD_U64("length", KEEP(mmap.length)),           \
                 PD_HEX("pgoff", KEEP(mmap.pgoff))
#define TASK     PD_S32("pid", KEEP(task.pid)), PD_S32("ppid", KEEP(task.ppid)),                   \
                 PD_S32("tid", KEEP(task.tid)), PD_S32("ptid", KEEP(task.ptid)),                   \
                 PD_U64("time", KEEP(task.time))
#define THROTTLING      PD_U64("time"), PD_U64("id"), PD_U64("stream_id")
#define REST_AS_SIZE(name)  PD_FIELD(SIZED, UNSIGNED, 0, name)

static const pd_record_type kernel_types[] = {
    KERNEL(MMAP,         IN_TRAILER, MAPPING, PD_NAME("filename", KEEP(mmap.filename))),
    KERNEL(LOST,         IN_TRAILER, PD_U64("id", KEEP(lost.id)), PD_U64("lost", KEEP(lost.count))),
    KERNEL(COMM,         IN_TRAILER, PD_S32("pid", KEEP(comm.pid)), PD_S32("tid", KEEP(comm.tid)),
                                     PD_NAME("comm", KEEP(comm.name))),
    KERNEL(EXIT,         IN_TRAILER, TASK),
    KERNEL(THROTTLE,     IN_TRAILER, THROTTLING),
    KERNEL(UNTHROTTLE,   IN_TRAILER, THROTTLING),
    KERNEL(FORK,         IN_TRAILER, TASK),
    KERNEL(READ,         IN_TRAILER, THREAD, PD_CUSTOM(pd_walk_read_values)),
    KERNEL(SAMPLE,       BARE,       PD_PAD(0)), /* its attr gives its layout: see sample.c */
    KERNEL(MMAP2,        IN_TRAILER, MAPPING, PD_CUSTOM(pd_walk_file_identity),
                                     PD_CUSTOM(pd_walk_protection),
                                     PD_NAME("filename", KEEP(mmap.filename))),
    KERNEL(AUX,          IN_TRAILER, PD_U64("aux_offset"), PD_U64("aux_size"), PD_HEX("flags")),
    KERNEL(ITRACE_START, IN_TRAILER, THREAD),
    KERNEL(LOST_SAMPLES, IN_TRAILER, PD_U64("lost", KEEP(lost.count))),
    KERNEL(SWITCH,       IN_TRAILER, PD_PAD(0)),
    KERNEL(SWITCH_CPU_WIDE, IN_TRAILER, PD_S32("next_prev_pid"), PD_S32("next_prev_tid")),
    KERNEL(NAMESPACES,   IN_TRAILER, THREAD,
                                     PD_LIST("namespaces", 8, PD_U64("device"), PD_U64("inode"))),
    KERNEL(KSYMBOL,      IN_EARLY_TRAILER,
                                     PD_HEX("addr", KEEP(ksymbol.address)),
                                     PD_U32("length", KEEP(ksymbol.length)),
                                     PD_U16("kind", KEEP(ksymbol.kind)),
                                     PD_U16("flags", KEEP(ksymbol.flags)),
                                     PD_NAME("name", KEEP(ksymbol.name))),
    KERNEL(BPF_EVENT,    IN_EARLY_TRAILER,
                                     PD_U16("kind"), PD_U16("flags"), PD_U32("id"),
                                     PD_FIELD(FIXED, BYTES, 8, "tag")),
    KERNEL(CGROUP,       IN_TRAILER, PD_U64("id"), PD_NAME("path")),
    KERNEL(TEXT_POKE,    IN_EARLY_TRAILER, PD_HEX("addr"), PD_CUSTOM(pd_walk_poked_bytes)),
    KERNEL(AUX_OUTPUT_HW_ID, IN_TRAILER, PD_U64("hw_id")),
    KERNEL(CALLCHAIN_DEFERRED, IN_TRAILER, PD_HEX("cookie", KEEP(deferred.cookie)),
                                     PD_CUSTOM(pd_walk_deferred_callchain)),
};

static const pd_record_type tool_types[] = {
    TOOL(HEADER_ATTR,       BARE,    PD_CUSTOM(pd_walk_attr), PD_LIST("ids", 0, PD_U64(NULL))),
    TOOL(HEADER_EVENT_TYPE, BARE,    PD_U64("config"), PD_FIELD(SIZED, TEXT, 0, "name")),
    TOOL(HEADER_TRACING_DATA, BARE,  PD_CUSTOM(pd_walk_tracing_payload)),
    TOOL(HEADER_BUILD_ID,   LOOSELY, PD_CUSTOM(pd_walk_build_id)),
    TOOL(FINISHED_ROUND,    BARE,    PD_PAD(0)),
    TOOL(ID_INDEX,          BARE,    PD_CUSTOM(pd_walk_id_index)),
    TOOL(AUXTRACE_INFO,     BARE,    PD_U32("kind"), PD_PAD(4), PD_LIST("private", 0, PD_HEX(NULL))),
    TOOL(AUXTRACE,          BARE,    PD_U64("aux_size"), PD_U64("aux_offset"), PD_HEX("reference"),
                                     PD_U32("index"), PD_S32("tid"), PD_S32("cpu"), PD_PAD(4)),
    TOOL(AUXTRACE_ERROR,    LOOSELY, PD_U32("kind"), PD_U32("code"), PD_S32("cpu"), THREAD,
                                     PD_CUSTOM(pd_walk_auxtrace_error)),
    TOOL(THREAD_MAP,        BARE,    PD_LIST("threads", 8, PD_S64("pid"),
                                             PD_FIELD(FIXED, TEXT, 16, "comm"))),
    TOOL(CPU_MAP,           LOOSELY, PD_CUSTOM(pd_walk_cpu_map)),
    TOOL(STAT_CONFIG,       BARE,    PD_LIST("settings", 8, PD_U64("tag"), PD_U64("value"))),
    TOOL(STAT,              BARE,    PD_U64("id"), PD_S32("cpu"), PD_S32("thread"), PD_U64("value"),
                                     PD_U64("enabled"), PD_U64("running")),
    TOOL(STAT_ROUND,        BARE,    PD_U64("kind"), PD_U64("time")),
    TOOL(EVENT_UPDATE,      LOOSELY, PD_CUSTOM(pd_walk_event_update)),
    TOOL(TIME_CONV,         BARE,    PD_U64("time_shift"), PD_U64("time_mult"), PD_U64("time_zero"),
                                     PD_IF_LEFT(18), PD_U64("time_cycles"), PD_HEX("time_mask"),
                                     PD_U8("cap_user_time_zero"), PD_U8("cap_user_time_short")),
    TOOL(HEADER_FEATURE,    BARE,    PD_U64("feature"), REST_AS_SIZE("feature_size")),
    TOOL(COMPRESSED,        BARE,    REST_AS_SIZE("data_size")),
    TOOL(FINISHED_INIT,     BARE,    PD_PAD(0)),
    TOOL(COMPRESSED2,       BARE,    PD_U64("data_size"), REST_AS_SIZE("padded_size")),
    TOOL(BPF_METADATA,      LOOSELY, PD_FIELD(STRING, TEXT, 512, "program"),
                                     PD_LIST("entries", 8, PD_FIELD(STRING, TEXT, 64, "key"),
                                             PD_FIELD(STRING, TEXT, 256, "value"))),
    TOOL(SCHEDSTAT_CPU,     BARE,    PD_U64("time"), PD_U32("cpu"), PD_U16("version"), PD_PAD(2),
                                     PD_IF_LEFT(48), PD_U32("yields"), PD_PAD(4),
                                     PD_U32("schedules"), PD_U32("went_idle"), PD_U32("wakeups"),
                                     PD_U32("local_wakeups"), PD_U64("run_time"),
                                     PD_U64("wait_time"), PD_U64("time_slices")),
    TOOL(SCHEDSTAT_DOMAIN,  BARE,    PD_U64("time"), PD_U32("cpu"), PD_U16("version"),
                                     PD_U16("domain"), PD_LIST("counters", 0, PD_U32(NULL))),
};

static const pd_record_type simpleperf_types[] = {
    SIMPLEPERF(KERNEL_SYMBOL,    PD_FIELD(SIZED, TEXT, 4, "kallsyms", KEEP(kallsyms))),
    SIMPLEPERF(DSO,              PD_U64("kind", KEEP(dso.kind)), PD_U64("id", KEEP(dso.id)),
                                 PD_CUSTOM(pd_walk_lowest_address),
                                 PD_NAME("name", KEEP(dso.name))),
    SIMPLEPERF(SYMBOL,           PD_HEX("addr", KEEP(symbol.address)),
                                 PD_U64("length", KEEP(symbol.length)),
                                 PD_U64("dso_id", KEEP(symbol.dso_id)),
                                 PD_NAME("name", KEEP(symbol.name))),
    SIMPLEPERF(SPLIT,            REST_AS_SIZE("slice_size")),
    SIMPLEPERF(SPLIT_END,        PD_PAD(0)),
    SIMPLEPERF(EVENT_ID,         PD_LIST("ids", 8, PD_U64("event"), PD_U64("id"))),
    SIMPLEPERF(CALLCHAIN,        THREAD, PD_U64("kind"), PD_U64("time"),
                                 PD_CUSTOM(pd_walk_unwound_stack)),
    SIMPLEPERF(UNWINDING_RESULT, PD_U64("time"), PD_FIELD(SIZED, MEMORY, 0, "data")),
    SIMPLEPERF(TRACING_DATA,     PD_CUSTOM(pd_walk_tracing_payload)),
    SIMPLEPERF(DEBUG,            PD_U64("time"), PD_FIELD(SIZED, TEXT, 0, "message")),
};
/* clang-format on */

static const struct family {
    const pd_record_type *types;
    uint32_t first, count;
} families[] = {
    {kernel_types, 0, PD_COUNT_OF(kernel_types)},
    {tool_types, PD_RECORD_HEADER_ATTR, PD_COUNT_OF(tool_types)},
    {simpleperf_types, PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL, PD_COUNT_OF(simpleperf_types)},
};

const pd_record_type *pd_record_type_of(uint32_t type) {
    for (const struct family *family = families; family < families + PD_COUNT_OF(families);
         family++)
        if (type && type >= family->first && type - family->first < family->count)
            return &family->types[type - family->first];
    return NULL;
}
