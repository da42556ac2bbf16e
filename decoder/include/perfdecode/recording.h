/* What a recording says of itself. Names and numbers follow the kernel's perf_event interface. */
#ifndef PERFDECODE_RECORDING_H
#define PERFDECODE_RECORDING_H

#include <perfdecode/host.h>

/* Bits of pd_attr.sample_type. */
enum {
    PD_SAMPLE_IP = 1 << 0,
    PD_SAMPLE_TID = 1 << 1,
    PD_SAMPLE_TIME = 1 << 2,
    PD_SAMPLE_ADDR = 1 << 3,
    PD_SAMPLE_READ = 1 << 4,
    PD_SAMPLE_CALLCHAIN = 1 << 5,
    PD_SAMPLE_ID = 1 << 6,
    PD_SAMPLE_CPU = 1 << 7,
    PD_SAMPLE_PERIOD = 1 << 8,
    PD_SAMPLE_STREAM_ID = 1 << 9,
    PD_SAMPLE_RAW = 1 << 10,
    PD_SAMPLE_BRANCH_STACK = 1 << 11,
    PD_SAMPLE_REGS_USER = 1 << 12,
    PD_SAMPLE_STACK_USER = 1 << 13,
    PD_SAMPLE_WEIGHT = 1 << 14,
    PD_SAMPLE_DATA_SRC = 1 << 15,
    PD_SAMPLE_IDENTIFIER = 1 << 16,
    PD_SAMPLE_TRANSACTION = 1 << 17,
    PD_SAMPLE_REGS_INTR = 1 << 18,
    PD_SAMPLE_PHYS_ADDR = 1 << 19,
    PD_SAMPLE_AUX = 1 << 20,
    PD_SAMPLE_CGROUP = 1 << 21,
    PD_SAMPLE_DATA_PAGE_SIZE = 1 << 22,
    PD_SAMPLE_CODE_PAGE_SIZE = 1 << 23,
    PD_SAMPLE_WEIGHT_STRUCT = 1 << 24,
    PD_SAMPLE_KNOWN_BITS = (1 << 25) - 1
};

/* Bits of pd_attr.read_format. */
enum {
    PD_READ_ENABLED = 1 << 0,
    PD_READ_RUNNING = 1 << 1,
    PD_READ_ID = 1 << 2,
    PD_READ_GROUP = 1 << 3,
    PD_READ_LOST = 1 << 4,
    PD_READ_KNOWN_BITS = (1 << 5) - 1
};

/* Some bits of pd_attr.branch_sample_type. */
enum { PD_BRANCH_CALL_STACK = 1 << 11, PD_BRANCH_HW_INDEX = 1 << 17, PD_BRANCH_COUNTERS = 1 << 19 };

/* Some bits of pd_attr.flags. */
enum {
    PD_ATTR_EXCLUDE_USER = 1 << 4,
    PD_ATTR_EXCLUDE_KERNEL = 1 << 5,
    PD_ATTR_EXCLUDE_HV = 1 << 6,
    PD_ATTR_FREQ = 1 << 10,
    PD_ATTR_SAMPLE_ID_ALL = 1 << 18,
    PD_ATTR_WRITE_BACKWARD = 1 << 27
};

/* Values of pd_attr.type. Higher ones are PMU numbers of the recording machine. */
enum {
    PD_TYPE_HARDWARE,
    PD_TYPE_SOFTWARE,
    PD_TYPE_TRACEPOINT,
    PD_TYPE_HW_CACHE,
    PD_TYPE_RAW,
    PD_TYPE_BREAKPOINT
};

/* A perf_event_attr. Fields beyond the stored size are zero. Bit-fields are in their
 * little-endian places, whatever the writer's byte order. */
typedef struct pd_attr {
    uint32_t type, size;
    uint64_t config;
    uint64_t sample_period; /* a frequency in Hz under PD_ATTR_FREQ */
    uint64_t sample_type, read_format, flags;
    uint32_t wakeup_events, bp_type;
    uint64_t config1, config2;
    uint64_t branch_sample_type, sample_regs_user;
    uint32_t sample_stack_user;
    int32_t clockid;
    uint64_t sample_regs_intr;
    uint32_t aux_watermark;
    uint16_t sample_max_stack;
    uint32_t aux_sample_size, aux_action;
    uint64_t sig_data, config3, config4;
} pd_attr;

/* An event keeps its address until the reader is closed. In pipe mode its name and group can
 * arrive after it does. */
typedef struct pd_event {
    uint32_t index; /* its place in pd_recording.events */
    pd_attr attr;
    pd_bytes name;   /* never empty: made from the attr when the file gives none */
    uint32_t leader; /* index of its group's leader; its own when it is in no group */
    const uint64_t *ids;
    size_t id_count;
    uint64_t samples, period; /* totals over the SAMPLE records read so far */
} pd_event;

enum { PD_MAX_BUILD_ID = 20 };

typedef struct pd_build_id {
    uint8_t size; /* 0 when there is none */
    /* Old writers stored no length: `size` is then 20, and a shorter id is padded with zeros. */
    bool padded;
    uint8_t bytes[PD_MAX_BUILD_ID];
} pd_build_id;

/* An entry of the BUILD_ID feature, or a HEADER_BUILD_ID record. */
typedef struct pd_file_id {
    pd_bytes filename;
    pd_build_id build_id;
    int32_t machine; /* -1 for the host, else the pid of a guest */
    uint8_t cpumode;
} pd_file_id;

/* Feature numbers. Those from 128 are simpleperf's; those from 192 are hiperf's. */
enum {
    PD_FEATURE_TRACING_DATA = 1,
    PD_FEATURE_BUILD_ID,
    PD_FEATURE_HOSTNAME,
    PD_FEATURE_OSRELEASE,
    PD_FEATURE_VERSION,
    PD_FEATURE_ARCH,
    PD_FEATURE_NRCPUS,
    PD_FEATURE_CPUDESC,
    PD_FEATURE_CPUID,
    PD_FEATURE_TOTAL_MEM,
    PD_FEATURE_CMDLINE,
    PD_FEATURE_EVENT_DESC,
    PD_FEATURE_CPU_TOPOLOGY,
    PD_FEATURE_NUMA_TOPOLOGY,
    PD_FEATURE_BRANCH_STACK,
    PD_FEATURE_PMU_MAPPINGS,
    PD_FEATURE_GROUP_DESC,
    PD_FEATURE_AUXTRACE,
    PD_FEATURE_STAT,
    PD_FEATURE_CACHE,
    PD_FEATURE_SAMPLE_TIME,
    PD_FEATURE_MEM_TOPOLOGY,
    PD_FEATURE_CLOCKID,
    PD_FEATURE_DIR_FORMAT,
    PD_FEATURE_BPF_PROG_INFO,
    PD_FEATURE_BPF_BTF,
    PD_FEATURE_COMPRESSED,
    PD_FEATURE_CPU_PMU_CAPS,
    PD_FEATURE_CLOCK_DATA,
    PD_FEATURE_HYBRID_TOPOLOGY,
    PD_FEATURE_PMU_CAPS,
    PD_FEATURE_CPU_DOMAIN_INFO,
    PD_FEATURE_E_MACHINE,
    PD_FEATURE_CLN_SIZE,
    PD_FEATURE_MEMORY_RANGES,
    PD_FEATURE_BOOT_ID,
    PD_FEATURE_FILE = 128,
    PD_FEATURE_META_INFO,
    PD_FEATURE_DEBUG_UNWIND,
    PD_FEATURE_DEBUG_UNWIND_FILE,
    PD_FEATURE_FILE2,
    PD_FEATURE_ETM_BRANCH_LIST,
    PD_FEATURE_INIT_MAP,
    PD_FEATURE_FIRST_HIPERF = 192,
    PD_FEATURE_COUNT = 256
};

typedef enum pd_container {
    PD_CONTAINER_FILE,
    PD_CONTAINER_PIPE,
    PD_CONTAINER_DIRECTORY
} pd_container;
typedef enum pd_wrapper { PD_WRAPPER_NONE, PD_WRAPPER_GZIP, PD_WRAPPER_ZSTD } pd_wrapper;
typedef enum pd_writer { PD_WRITER_PERF, PD_WRITER_SIMPLEPERF, PD_WRITER_HIPERF } pd_writer;

/* What the file does not say is empty or zero. In pipe mode this fills in as records arrive, and
 * the arrays move as they grow. */
typedef struct pd_recording {
    pd_container container;
    pd_wrapper wrapper;
    pd_writer writer;
    bool big_endian;

    pd_event *const *events;
    size_t event_count;
    const pd_file_id *file_ids;
    size_t file_id_count;

    pd_bytes hostname, os_release, version, arch, cpu_description;
    pd_bytes command_line; /* its words, joined by spaces */
    uint32_t cpus_available, cpus_online;
    uint64_t total_memory_kib;
    uint32_t elf_machine;
    /* One moment on the wall clock and on the clock of the samples, in nanoseconds. */
    uint64_t wall_clock, event_clock;
} pd_recording;

/* Such as "HOSTNAME"; NULL for a number that this version does not know. */
PD_API const char *pd_feature_name(uint32_t feature);

#endif
