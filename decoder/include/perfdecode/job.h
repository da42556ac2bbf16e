/* Whole commands: a recording in, the bytes of a result out. */
#ifndef PERFDECODE_JOB_H
#define PERFDECODE_JOB_H

#include <perfdecode/problem.h>
#include <perfdecode/recording.h>

/* The commands: PD_COMMAND_SUMMARY and so on. A new one goes last, so that the others keep their
 * numbers. PD_COMMAND_FLAMEGRAPH gives the data that the page shows, not the page. */
#define PD_COMMANDS(X)                                                                             \
    X(PD_COMMAND_SUMMARY, summary)                                                                 \
    X(PD_COMMAND_CHECK, check)                                                                     \
    X(PD_COMMAND_RECORDS, records)                                                                 \
    X(PD_COMMAND_REPAIR, repair)                                                                   \
    X(PD_COMMAND_SCRIPT, script)                                                                   \
    X(PD_COMMAND_FOLDED, folded)                                                                   \
    X(PD_COMMAND_REPORT, report)                                                                   \
    X(PD_COMMAND_PPROF, pprof)                                                                     \
    X(PD_COMMAND_FLAMEGRAPH, flamegraph)                                                           \
    X(PD_COMMAND_DIFF, diff)                                                                       \
    X(PD_COMMAND_BUILDID_LIST, buildid_list)                                                       \
    X(PD_COMMAND_PACK, pack)

#define PD_ENUMERATE(constant, name) constant,
typedef enum pd_command { PD_COMMANDS(PD_ENUMERATE) PD_COMMAND_COUNT } pd_command;
#undef PD_ENUMERATE

enum { PD_MAX_CHOICES = 64, PD_MAX_NAME = 256, PD_MAX_PATH = 4096 };

/* Numbers to keep. An empty choice keeps everything. */
typedef struct pd_choice {
    uint32_t count;
    struct {
        uint32_t first, last;
    } ranges[PD_MAX_CHOICES];
} pd_choice;

/* Which samples a profile takes. Zeros keep everything. */
typedef struct pd_filter {
    char event[PD_MAX_NAME]; /* its name, with or without modifiers such as ":u"; or "off-cpu" */
    char comm[PD_MAX_NAME];  /* thread names, separated by commas */
    pd_choice pids, tids, cpus;
    uint64_t from, to; /* nanoseconds on the samples' clock, both included; `to` 0 is no end */
    bool from_is_relative, to_is_relative; /* that end counts from the first sample */
    uint64_t reserved[15];
} pd_filter;

/* What the caller's users type to change each setting, such as "--max-memory". The library knows no
 * flags: its advice names an option only where the caller has given the name here. */
enum { PD_MAX_OPTION_NAME = 24 };

typedef struct pd_option_names {
    char max_memory[PD_MAX_OPTION_NAME], max_expansion[PD_MAX_OPTION_NAME];
    char event[PD_MAX_OPTION_NAME], rows[PD_MAX_OPTION_NAME], json[PD_MAX_OPTION_NAME];
    /* For giving symbol files, giving a kallsyms file, and using this machine's own files. */
    char symbols[PD_MAX_OPTION_NAME], kallsyms[PD_MAX_OPTION_NAME], local[PD_MAX_OPTION_NAME];
    char entry[PD_MAX_OPTION_NAME], max_spool[PD_MAX_OPTION_NAME];
    char weight[PD_MAX_OPTION_NAME]; /* with its value, for weighing by samples */
    char reserved[5][PD_MAX_OPTION_NAME];
} pd_option_names;

/* Whether inlined functions are frames. By default they are in flamegraph and pprof alone. */
typedef enum pd_inlining { PD_INLINE_DEFAULT, PD_INLINE_ON, PD_INLINE_OFF } pd_inlining;

/* What report can tell rows apart by. Further keys go by name, in pd_job.settings. */
typedef enum pd_sort_key {
    PD_BY_FUNCTION = 1,
    PD_BY_MODULE,
    PD_BY_THREAD, /* its name */
    PD_BY_PROCESS,
    PD_BY_CPU,
    PD_BY_FILE,
    PD_BY_LINE
} pd_sort_key;

/* Whether report counts a function's callees towards it. By default it shows both weights. */
typedef enum pd_children {
    PD_CHILDREN_DEFAULT,
    PD_CHILDREN_FIRST, /* rows go by their total weight */
    PD_CHILDREN_NONE   /* only rows with weight of their own, and in text only that weight */
} pd_children;

/* What script can print of a sample. Each has the meaning that it has in perf script. */
enum {
    PD_FIELD_COMM = 1 << 0,
    PD_FIELD_PID = 1 << 1,
    PD_FIELD_TID = 1 << 2,
    PD_FIELD_CPU = 1 << 3,
    PD_FIELD_TIME = 1 << 4,
    PD_FIELD_PERIOD = 1 << 5,
    PD_FIELD_EVENT = 1 << 6,
    PD_FIELD_TRACE = 1 << 7,
    PD_FIELD_IP = 1 << 8,
    PD_FIELD_SYM = 1 << 9,
    PD_FIELD_SYMOFF = 1 << 10,
    PD_FIELD_DSO = 1 << 11,
    PD_FIELD_SRCLINE = 1 << 12,
    PD_FIELD_ADDR = 1 << 13,
    PD_FIELD_DATA_SRC = 1 << 14,
    PD_FIELD_WEIGHT = 1 << 15,
    PD_FIELD_BRSTACK = 1 << 16,
    PD_FIELD_BRSTACKSYM = 1 << 17
};

/* Changes to the fields that script prints by default. A field in both `added` and
 * `removed` is printed. */
typedef struct pd_field_changes {
    uint32_t added, removed;
} pd_field_changes;

/* Its strings end in a NUL. Its only pointers are `settings` and the executor, so without them it
 * can be sent to another process. */
typedef struct pd_job {
    pd_command command;
    pd_options options;
    char input_name[PD_MAX_PATH]; /* shown in the results; never opened */
    bool json;                    /* summary, check, report, script, diff */
    pd_choice record_types;       /* records */
    bool show_memory;             /* records: include user stack and AUX bytes */
    bool scrub;                   /* repair, pack */
    bool weigh_by_samples;        /* folded, report, flamegraph: instead of by period */
    uint32_t rows;                /* report: functions to list; 0 for the default */
    pd_filter filter;
    pd_option_names option_names;
    char entry[PD_MAX_NAME]; /* which of a bundle's recordings to read; may be empty */
    pd_inlining inlining;
    bool lines;                     /* script, folded: frames carry their source file and line */
    bool verbose;                   /* summary: also the build ids, and each event's attr */
    bool header;                    /* script: start with a description of the recording */
    bool nanoseconds;               /* script: in its times */
    bool hides_callchains;          /* script */
    bool schema_2;                  /* has no effect: flamegraph always gives schema 2 */
    pd_field_changes fields;        /* script */
    uint8_t sort[8];                /* report: pd_sort_keys, ended by 0 */
    pd_children children;           /* report */
    char function[PD_MAX_NAME * 2]; /* report: show the callers, callees and lines of this one */
    /* NULL, or further settings as "NAME=VALUE". Each ends in a NUL, and an empty one ends them
     * all, so "where=tid=813\0sort=cgroup\0" has two. docs/library.md lists the names. */
    const char *settings;
    void *reserved[224 / sizeof(void *) - 1];
} pd_job;

typedef struct pd_output {
    void *context;
    /* Writes all of the bytes. False ends the job with PD_INVALID. */
    bool (*write)(void *context, pd_bytes bytes);
    /* Optional. Called for each problem when the job ends. */
    void (*problem)(void *context, const pd_problem *problem);
    uint64_t reserved[4];
} pd_output;

typedef enum pd_file_kind {
    /* What a process mapped, or its separate debug file, by path and build id. Most are ELF files.
     * Some are compressed kernel modules, APKs or jitdumps. */
    PD_FILE_ELF,
    PD_FILE_KALLSYMS, /* kernel symbols as text; the build id is the kernel's */
    PD_FILE_PERF_MAP, /* perf-PID.map */
    /* A host may refuse these two. docs/library.md has the index's format. */
    PD_FILE_SYMBOL_BUNDLE, /* the index of a folder or an archive; `candidate` says which */
    PD_FILE_MEMBER         /* a file that such an index only lists, by the same number and `path` */
} pd_file_kind;

/* Where the host should look. The library tries them in this order. A host with only one place
 * should answer for PD_PLACE_GIVEN alone. */
typedef enum pd_file_place {
    PD_PLACE_GIVEN,   /* where the user said */
    PD_PLACE_MACHINE, /* this machine's own files */
    PD_PLACE_SERVER   /* a symbol server */
} pd_file_place;

/* The path and build id come from the recording: treat them as hostile. */
typedef struct pd_file_request {
    pd_file_kind kind;
    uint32_t candidate; /* 0 for the first file that might fit, 1 for the next, and so on */
    int32_t pid;
    pd_build_id build_id;
    char path[PD_MAX_PATH]; /* as recorded, such as "/usr/bin/ls" or "[vdso]"; may be empty */
    pd_file_place place;
} pd_file_request;

typedef struct pd_file {
    int32_t handle;
    uint64_t size; /* 0 if unknown, as for /proc/kallsyms: read until the end */
    /* For kallsyms and the vdso: the build id of their kernel, if the caller knows it. */
    pd_build_id build_id;
    uint64_t reserved[4];
} pd_file;

/* Gives the library symbol files. The library checks build ids itself, and asks for the next
 * candidate when one does not match or lacks symbols. It has at most PD_MAX_OPEN_FILES open at a
 * time. */
enum { PD_MAX_OPEN_FILES = 4 };

typedef struct pd_files {
    void *context;
    /* Returns false when there is no such candidate. If it is NULL, there are no symbol files at
     * all. */
    bool (*open)(void *context, const pd_file_request *request, pd_file *file);
    int64_t (*read)(void *context, int32_t handle, uint64_t offset, void *buffer, size_t size);
    void (*close)(void *context, int32_t handle);
    uint64_t reserved[4];
} pd_files;

typedef struct pd_host {
    pd_memory memory;
    pd_input input;
    pd_output output;
    pd_files files;
    /* Optional: a second recording, for diff, folded and flamegraph to compare with the first. It
     * is called with `input.context` when `input` is no longer needed. False ends the job.
     * With the setting "merge", it is called after each input, and false says that was the last. */
    bool (*next_input)(void *context, pd_input *next);
    void *reserved[128 / sizeof(void *) - 1];
} pd_host;

/* Runs one command to its end and frees all that it allocated. summary and check write their
 * result whatever the status. The output of the others is whole only under PD_COMPLETE and
 * PD_DAMAGED. */
PD_API pd_status pd_run(const pd_job *job, const pd_host *host);

#endif
