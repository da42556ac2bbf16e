/* What the options decide. */
#ifndef JOB_SETTINGS_H
#define JOB_SETTINGS_H

#include <perfdecode/job.h>

#define JOB_NO_LIMIT UINT64_MAX

enum { JOB_MAX_SYMBOL_DIRECTORIES = 32, JOB_MAX_NAMED = 4096 };

/* One run of a command. It holds no pointer, so it can be sent to another process. */
typedef struct job_settings {
    pd_job job;
    char named[JOB_MAX_NAMED]; /* what job.settings points to, once it is in the worker */
    bool merges, names_before, names_after; /* `named` has these settings */
    uint64_t max_time_ms;
    /* Bytes as they leave the supervisor: max_output, plus output_ratio for each byte of input. */
    uint64_t max_output, output_ratio;
    uint64_t max_spool; /* bytes of an input that cannot seek, and of an unpacked archive */
} job_settings;

/* A command line: the settings, and the files that it names. */
typedef struct job_arguments {
    job_settings settings;
    const char *output; /* NULL for standard output */
    const char *symbols[JOB_MAX_SYMBOL_DIRECTORIES];
    unsigned symbol_count;
    const char *kallsyms;
    bool local, debuginfod;
    char **inputs;
    int input_count;
} job_arguments;

/* The options of `serve`. Times are in milliseconds. Sizes and times may be JOB_NO_LIMIT. */
typedef struct service_config {
    const char *listen;
    const char *token_file;      /* or NULL */
    const char *trusted_proxies; /* or NULL */
    const char *spool_directory; /* or NULL, for the first of the usual places that works */
    const char *symbols[JOB_MAX_SYMBOL_DIRECTORIES];
    unsigned symbol_count;

    uint64_t max_upload, max_spool;
    uint64_t workers, queue, max_connections;
    uint64_t header_timeout, idle_timeout, drain_timeout;
    uint64_t min_rate; /* bytes a second */
    /* For each decode. */
    uint64_t max_memory, max_time, max_output, max_unpacked;
    const char *max_expansion; /* as the command line takes it, or NULL */
} service_config;

#endif
