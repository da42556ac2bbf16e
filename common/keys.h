/* The keys that tell samples apart. --sort, --where, script's further fields, the JSON of rows,
 * pprof's labels, the help and the sample iterator are all made from this table.
 *
 * To add a key, add a row at the end, and a function key_NAME in decoder/profile/keys.c. */
#ifndef PD_COMMON_KEYS_H
#define PD_COMMON_KEYS_H

#include "common/bytes.h"
#include "common/compiler.h"

/* What a key is a property of. The later ones cost more to follow. */
typedef enum pd_key_scope {
    PD_OF_FRAME,
    PD_OF_THREAD,
    PD_OF_SAMPLE,    /* of the fields that are kept of every sample */
    PD_OF_PRODUCER,  /* of a sample that was worked out, to which its producer attaches the value */
    PD_OF_RECORD,    /* of any other field, so the sample's record must be kept */
    PD_OF_TRACEPOINT /* of its RAW data */
} pd_key_scope;

/* A key's value is a number. This says what it stands for, and so how it is printed. */
typedef enum pd_key_kind {
    PD_AS_NUMBER, /* signed; below 0 if it was not recorded */
    PD_AS_HEX,
    PD_AS_BOOL,
    PD_AS_TEXT,  /* one of the profile's strings; empty if it was not recorded */
    PD_AS_FIELD, /* one of those strings too, which may hold a number: see profile/field_keys.h */
    PD_AS_FUNCTION,
    PD_AS_MODULE,
    PD_AS_FILE,
    PD_AS_LINE /* a file in the high half, and a line number in the low one */
} pd_key_kind;

typedef struct pd_key {
    const char *name;
    pd_key_scope scope;
    pd_key_kind kind;
    const char *heading, *help;
    const char *aliases;     /* perf's names for it, separated by spaces; or NULL */
    const char *comes_with;  /* a key that stands beside it in JSON, or NULL */
    const char *label;       /* in pprof, if every profile has it; else NULL */
    uint64_t field;          /* PD_SAMPLE_ bits, of which it needs one; else 0 */
    const char *events;      /* whose samples have a producer's key, separated by spaces */
    const char *if_empty;    /* shown in text, where an empty value is a true one; else NULL */
    bool names_address;      /* its value is the function at an address that a producer attaches */
    const char *recorded_by; /* the option of perf record that gives it */
} pd_key;

/* clang-format off */
#define PD_KEYS(X)                                                                                 \
    X(function, PD_OF_FRAME, PD_AS_FUNCTION, "Function", "The function",                           \
      .aliases = "sym symbol", .comes_with = "module")                                             \
    X(module, PD_OF_FRAME, PD_AS_MODULE, "Module", "The program or library", .aliases = "dso")     \
    X(thread, PD_OF_THREAD, PD_AS_TEXT, "Thread", "The thread's name",                             \
      .aliases = "comm", .label = "thread")                                                        \
    X(process, PD_OF_THREAD, PD_AS_NUMBER, "Process", "The process id",                            \
      .aliases = "pid", .label = "pid")                                                            \
    X(cpu, PD_OF_SAMPLE, PD_AS_NUMBER, "CPU", "The CPU's number", .aliases = NULL)                 \
    X(file, PD_OF_FRAME, PD_AS_FILE, "File", "The source file", .aliases = "srcfile")              \
    X(line, PD_OF_FRAME, PD_AS_LINE, "Line", "The source line",                                    \
      .aliases = "srcline", .comes_with = "file")                                                  \
    X(tid, PD_OF_THREAD, PD_AS_NUMBER, "Tid", "The thread id", .label = "tid")                     \
    X(cgroup, PD_OF_RECORD, PD_AS_TEXT, "Cgroup", "The cgroup's path",                             \
      .field = PD_SAMPLE_CGROUP, .recorded_by = "--all-cgroups")                                   \
    X(address, PD_OF_RECORD, PD_AS_HEX, "Address", "The address of the data",                      \
      .field = PD_SAMPLE_ADDR, .recorded_by = "-d")                                                \
    X(latency, PD_OF_RECORD, PD_AS_NUMBER, "Latency", "A memory sample's own weight",              \
      .field = PD_SAMPLE_WEIGHT | PD_SAMPLE_WEIGHT_STRUCT, .recorded_by = "-W")                    \
    X(state, PD_OF_PRODUCER, PD_AS_TEXT, "State", "Why the thread waited",                         \
      .events = "off-cpu runqueue", .recorded_by = "--switch-events")                              \
    X(waker, PD_OF_PRODUCER, PD_AS_TEXT, "Waker", "The thread that ended the wait",                \
      .events = "off-cpu runqueue", .recorded_by = "-e sched:sched_waking")                        \
    X(ended, PD_OF_PRODUCER, PD_AS_TEXT, "Ended", "Whether the wait ended: yes or no",             \
      .events = "off-cpu", .recorded_by = "--switch-events")                                       \
    X(magnitude, PD_OF_SAMPLE, PD_AS_NUMBER, "Magnitude",                                          \
      "The period, rounded down to a power of two", .aliases = NULL)                               \
    X(recording, PD_OF_THREAD, PD_AS_TEXT, "Recording", "The input's or member's name",            \
      .label = "recording")                                                                        \
    X(host, PD_OF_THREAD, PD_AS_TEXT, "Host", "The recorded machine's name", .label = "host")      \
    X(syscall, PD_OF_PRODUCER, PD_AS_TEXT, "Syscall", "The system call",                           \
      .events = "syscalls", .recorded_by = "-e 'raw_syscalls:*'")                                  \
    X(error, PD_OF_PRODUCER, PD_AS_TEXT, "Error", "The errno of a system call that failed",        \
      .events = "syscalls", .recorded_by = "-e 'raw_syscalls:*'", .if_empty = "-")            \
    X(from, PD_OF_PRODUCER, PD_AS_TEXT, "From", "The function that a branch leaves",               \
      .aliases = "symbol_from", .events = "taken-branches", .recorded_by = "-b",                   \
      .names_address = true)                                                                       \
    X(to, PD_OF_PRODUCER, PD_AS_TEXT, "To", "The function that a branch leads to",                 \
      .aliases = "symbol_to", .events = "taken-branches", .recorded_by = "-b",                     \
      .names_address = true)                                                                       \
    X(mispredicted, PD_OF_PRODUCER, PD_AS_BOOL, "Mispredicted", "Of a branch: true or false",      \
      .aliases = "mispredict", .events = "taken-branches", .recorded_by = "-b")                    \
    X(memory, PD_OF_RECORD, PD_AS_TEXT, "Memory", "The cache or memory that served an access",     \
      .aliases = "mem", .field = PD_SAMPLE_DATA_SRC, .recorded_by = "-d")
/* clang-format on */

#define PD_NUMBER_KEY(name, ...) PD_KEY_##name,
enum { PD_KEYS(PD_NUMBER_KEY) PD_KEY_COUNT };

/* The keys `field:NAME` are numbered after those, in the order in which a job names them. */
#define PD_FIELD_KEY_PREFIX "field:"
enum { PD_MAX_FIELD_KEYS = 8, PD_KEY_ROWS = PD_KEY_COUNT + PD_MAX_FIELD_KEYS };

typedef struct pd_field_keys {
    pd_bytes items[PD_MAX_FIELD_KEYS]; /* their names, with the prefix */
    size_t count;
} pd_field_keys;

/* The names as one string, each after a space. */
#define PD_NAME_KEY(name, ...) " " #name
#define PD_KEY_NAMES PD_KEYS(PD_NAME_KEY) " " PD_FIELD_KEY_PREFIX "NAME"

extern const pd_key pd_keys[PD_KEY_ROWS];

/* By its name or an alias. */
PD_MUST_USE bool pd_key_named(pd_bytes name, uint8_t *key);

/* The same, or else a field's key. A new one is added to `fields`, which then points into `name`.
 */
PD_MUST_USE bool pd_key_or_field_named(pd_field_keys *fields, pd_bytes name, uint8_t *key);

static inline pd_bytes pd_key_name(const pd_field_keys *fields, uint8_t key) {
    return pd_keys[key].scope == PD_OF_TRACEPOINT ? fields->items[key - PD_KEY_COUNT]
                                                  : pd_string(pd_keys[key].name);
}

/* Whether --weight takes it. */
static inline bool pd_key_can_weigh(uint8_t key) {
    return key == PD_KEY_latency || pd_keys[key].scope == PD_OF_TRACEPOINT;
}

static inline bool pd_key_needs_lines(const pd_key *key) {
    return key->kind == PD_AS_FILE || key->kind == PD_AS_LINE;
}

/* Whether script prints the key on request. It has the other keys among its usual fields. */
static inline bool pd_key_is_field(const pd_key *key) {
    return key->scope == PD_OF_PRODUCER || key->scope == PD_OF_RECORD ||
           key->scope == PD_OF_TRACEPOINT;
}

/* A condition of --where, such as "tid=813". */
typedef struct pd_condition {
    uint8_t key;
    pd_bytes text;
    bool is_number;
    uint64_t number;
} pd_condition;

/* Returns NULL, or a phrase that says what is wrong. */
const char *pd_parse_condition(pd_field_keys *fields, pd_bytes text, pd_condition *condition);

#endif
