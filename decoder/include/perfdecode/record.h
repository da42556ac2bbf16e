/* One decoded record. The types that profiles are made of have members here; every field of every
 * type is reached through pd_visit_record. */
#ifndef PERFDECODE_RECORD_H
#define PERFDECODE_RECORD_H

#include <perfdecode/recording.h>

enum {
    PD_RECORD_MMAP = 1,
    PD_RECORD_LOST,
    PD_RECORD_COMM,
    PD_RECORD_EXIT,
    PD_RECORD_THROTTLE,
    PD_RECORD_UNTHROTTLE,
    PD_RECORD_FORK,
    PD_RECORD_READ,
    PD_RECORD_SAMPLE,
    PD_RECORD_MMAP2,
    PD_RECORD_AUX,
    PD_RECORD_ITRACE_START,
    PD_RECORD_LOST_SAMPLES,
    PD_RECORD_SWITCH,
    PD_RECORD_SWITCH_CPU_WIDE,
    PD_RECORD_NAMESPACES,
    PD_RECORD_KSYMBOL,
    PD_RECORD_BPF_EVENT,
    PD_RECORD_CGROUP,
    PD_RECORD_TEXT_POKE,
    PD_RECORD_AUX_OUTPUT_HW_ID,
    PD_RECORD_CALLCHAIN_DEFERRED,

    /* Made by the perf tool, not by the kernel. */
    PD_RECORD_HEADER_ATTR = 64,
    PD_RECORD_HEADER_EVENT_TYPE,
    PD_RECORD_HEADER_TRACING_DATA,
    PD_RECORD_HEADER_BUILD_ID,
    PD_RECORD_FINISHED_ROUND,
    PD_RECORD_ID_INDEX,
    PD_RECORD_AUXTRACE_INFO,
    PD_RECORD_AUXTRACE,
    PD_RECORD_AUXTRACE_ERROR,
    PD_RECORD_THREAD_MAP,
    PD_RECORD_CPU_MAP,
    PD_RECORD_STAT_CONFIG,
    PD_RECORD_STAT,
    PD_RECORD_STAT_ROUND,
    PD_RECORD_EVENT_UPDATE,
    PD_RECORD_TIME_CONV,
    PD_RECORD_HEADER_FEATURE,
    PD_RECORD_COMPRESSED,
    PD_RECORD_FINISHED_INIT,
    PD_RECORD_COMPRESSED2,
    PD_RECORD_BPF_METADATA,
    PD_RECORD_SCHEDSTAT_CPU,
    PD_RECORD_SCHEDSTAT_DOMAIN,

    /* Made by simpleperf. */
    PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL = 32769,
    PD_RECORD_SIMPLEPERF_DSO,
    PD_RECORD_SIMPLEPERF_SYMBOL,
    PD_RECORD_SIMPLEPERF_SPLIT,
    PD_RECORD_SIMPLEPERF_SPLIT_END,
    PD_RECORD_SIMPLEPERF_EVENT_ID,
    PD_RECORD_SIMPLEPERF_CALLCHAIN,
    PD_RECORD_SIMPLEPERF_UNWINDING_RESULT,
    PD_RECORD_SIMPLEPERF_TRACING_DATA,
    PD_RECORD_SIMPLEPERF_DEBUG
};

/* `misc & PD_MISC_CPUMODE`. */
typedef enum pd_cpumode {
    PD_CPUMODE_UNKNOWN,
    PD_CPUMODE_KERNEL,
    PD_CPUMODE_USER,
    PD_CPUMODE_HYPERVISOR,
    PD_CPUMODE_GUEST_KERNEL,
    PD_CPUMODE_GUEST_USER
} pd_cpumode;

/* Bits of pd_record.misc. Their meaning depends on the record's type. */
enum {
    PD_MISC_CPUMODE = 7,
    PD_MISC_MAPS_TIMED_OUT = 1 << 12,
    PD_MISC_MMAP_DATA = 1 << 13,
    PD_MISC_COMM_EXEC = 1 << 13,
    PD_MISC_FORK_SYNTHESIZED = 1 << 13,
    PD_MISC_SWITCH_OUT = 1 << 13,
    PD_MISC_EXACT_IP = 1 << 14,
    PD_MISC_MMAP_BUILD_ID = 1 << 14,
    PD_MISC_SWITCH_PREEMPTED = 1 << 14,
    PD_MISC_BUILD_ID_SIZE = 1 << 15,
    PD_MISC_LOST_SAMPLES_BPF = 1 << 15 /* a BPF filter dropped them on purpose */
};

/* A callchain entry of PD_CONTEXT_FIRST or more is a marker, not an address. It says whether
 * kernel, user or guest addresses follow. */
#define PD_CONTEXT_FIRST ((uint64_t)-4095)
#define PD_CONTEXT_HYPERVISOR ((uint64_t)-32)
#define PD_CONTEXT_KERNEL ((uint64_t)-128)
#define PD_CONTEXT_USER ((uint64_t)-512)
#define PD_CONTEXT_USER_DEFERRED ((uint64_t)-640) /* a cookie follows */
#define PD_CONTEXT_GUEST ((uint64_t)-2048)
#define PD_CONTEXT_GUEST_KERNEL ((uint64_t)-2176)
#define PD_CONTEXT_GUEST_USER ((uint64_t)-2560)

/* The thread, CPU and time of a record. A sample has them among its own fields. Other records have
 * them in a trailer. */
typedef struct pd_sample_id {
    uint64_t fields;  /* the PD_SAMPLE_ bits that the record holds; 0 when it has no trailer */
    int32_t pid, tid; /* -1 when absent */
    int32_t cpu;      /* -1 when absent */
    uint64_t time, id, stream_id; /* 0 when absent */
} pd_sample_id;

typedef struct pd_counter {
    uint64_t value, id, lost;
} pd_counter;

/* Running totals of one event, or of each member of its group. */
typedef struct pd_read_values {
    uint64_t format; /* PD_READ_ bits */
    uint64_t enabled, running;
    size_t count;
    pd_words words; /* read with pd_counter_at */
} pd_read_values;

typedef struct pd_branch {
    uint64_t from, to, counters;
    bool mispredicted, predicted, in_transaction, aborted;
    uint16_t cycles;
    uint8_t type, speculation, new_type, privilege;
} pd_branch;

/* Newest branch first. */
typedef struct pd_branch_stack {
    size_t count;
    bool has_hw_index;
    uint64_t hw_index;
    pd_words entries, counters; /* read with pd_branch_at */
} pd_branch_stack;

typedef struct pd_registers {
    uint64_t abi;  /* 0 none, 1 for 32-bit code, 2 for 64-bit code */
    uint64_t mask; /* `values` has one word for each set bit, lowest first */
    pd_words values;
} pd_registers;

/* Members whose bit is not in sample_id.fields are zero, but for `period`. */
typedef struct pd_sample {
    uint64_t ip, addr;
    uint64_t period; /* without PD_SAMPLE_PERIOD: the attr's fixed period, else 1 */
    pd_read_values read;
    pd_words callchain; /* innermost first, with its PD_CONTEXT_ markers */
    pd_bytes raw;       /* with the padding that the kernel counts as part of it */
    pd_branch_stack branches;
    pd_registers user_registers, interrupt_registers;
    pd_bytes user_stack;      /* the valid bytes, from the stack pointer up */
    uint64_t user_stack_room; /* bytes that the record set aside for them */
    uint64_t weight, data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
    pd_bytes aux;
} pd_sample;

/* MMAP and MMAP2. MMAP has no file identity, and neither it nor an early MMAP2 has `prot` or
 * `flags`. */
typedef struct pd_mmap {
    int32_t pid, tid;
    uint64_t start, length, pgoff;
    uint32_t major, minor;
    uint64_t inode, inode_generation;
    pd_build_id build_id;
    uint32_t prot, flags;
    pd_bytes filename;
} pd_mmap;

typedef struct pd_comm {
    int32_t pid, tid;
    pd_bytes name;
} pd_comm;

/* FORK and EXIT. */
typedef struct pd_task {
    int32_t pid, ppid, tid, ptid;
    uint64_t time;
} pd_task;

/* LOST, and LOST_SAMPLES, which has no `id`. */
typedef struct pd_lost {
    uint64_t id, count;
} pd_lost;

typedef struct pd_ksymbol {
    uint64_t address;
    uint32_t length;
    uint16_t kind;  /* 1 BPF program, 2 out-of-line code */
    uint16_t flags; /* 1: the symbol goes away */
    pd_bytes name;
} pd_ksymbol;

typedef struct pd_deferred_callchain {
    uint64_t cookie;
    pd_words callchain;
} pd_deferred_callchain;

/* SIMPLEPERF_DSO. */
typedef struct pd_simpleperf_dso {
    uint64_t kind, id, lowest_address;
    pd_bytes name;
} pd_simpleperf_dso;

/* SIMPLEPERF_SYMBOL. */
typedef struct pd_simpleperf_symbol {
    uint64_t address, length, dso_id;
    pd_bytes name;
} pd_simpleperf_symbol;

typedef struct pd_record {
    uint32_t type;
    uint16_t misc;
    uint32_t part;   /* the N of `data.N`, or PD_MAIN_PART */
    uint64_t offset; /* for a record out of a compressed one, the offset of that one */
    bool compressed; /* it came out of a compressed record */
    /* False when only its frame is known: an unknown type, or a sample with an unknown layout. */
    bool decoded;
    pd_bytes bytes;        /* all of it, header included */
    uint64_t payload_size; /* bytes that follow an AUXTRACE or HEADER_TRACING_DATA record */
    size_t extra_size;     /* bytes that lie after its known fields, padding aside */

    const pd_event *event; /* NULL for the tool's records, and when no attr fits */
    pd_sample_id sample_id;
    pd_sample sample; /* for SAMPLE alone */
    union {
        pd_mmap mmap;
        pd_comm comm;
        pd_task task;
        pd_lost lost;
        pd_ksymbol ksymbol;
        pd_deferred_callchain deferred;
        pd_file_id file_id;    /* HEADER_BUILD_ID */
        pd_bytes kallsyms;     /* SIMPLEPERF_KERNEL_SYMBOL */
        pd_bytes tracing_data; /* HEADER_TRACING_DATA and SIMPLEPERF_TRACING_DATA */
        pd_simpleperf_dso dso;
        pd_simpleperf_symbol symbol;
    } as;
} pd_record;

/* These three give zeros for an index past the end. */
PD_API uint64_t pd_word_at(pd_words words, size_t index);
PD_API pd_counter pd_counter_at(const pd_read_values *values, size_t index);
PD_API pd_branch pd_branch_at(const pd_branch_stack *stack, size_t index);

/* Gets register `number`, as the kernel numbers them. False if it was not recorded. */
PD_API bool pd_register_at(const pd_registers *registers, unsigned number, uint64_t *value);

/* perf's name without PERF_RECORD_; NULL for a type that this version does not know. */
PD_API const char *pd_record_name(uint32_t type);

/* The reverse, in any letter case. It also takes "TYPE_200". */
PD_API bool pd_record_type_named(const char *name, uint32_t *type);

typedef enum pd_value_kind {
    PD_VALUE_UNSIGNED, /* number */
    PD_VALUE_SIGNED,   /* number, to be read as int64_t */
    PD_VALUE_HEX,      /* number: an address or a set of bits */
    PD_VALUE_BOOL,     /* number */
    PD_VALUE_REAL,     /* number: the bits of a double */
    PD_VALUE_TEXT,     /* bytes */
    PD_VALUE_BYTES,    /* bytes */
    PD_VALUE_MEMORY,   /* bytes of the recorded program's memory, which can hold secrets */
    PD_VALUE_OBJECT,   /* named values follow, up to the matching PD_VALUE_END */
    PD_VALUE_ARRAY,    /* unnamed values follow, up to the matching PD_VALUE_END */
    PD_VALUE_END
} pd_value_kind;

typedef struct pd_value {
    pd_value_kind kind;
    pd_bytes name; /* empty within an array; a tracepoint's field names come from the file */
    uint64_t number;
    pd_bytes bytes;
} pd_value;

/* Receives fields one by one. A value lasts only for the call. */
typedef struct pd_visitor {
    void *context;
    void (*visit)(void *context, const pd_value *value);
} pd_visitor;

#endif
