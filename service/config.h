/* The operator's settings, from flags and from PERFDECODE_* variables. */
#ifndef SERVICE_CONFIG_H
#define SERVICE_CONFIG_H

#include "sandbox/supervisor.h"

/* Times are in milliseconds. Sizes and times may be SANDBOX_NO_LIMIT. */
typedef struct service_config {
    const char *listen;
    const char *token_file;      /* or NULL */
    const char *spool_directory; /* or NULL, for the first of the usual places that works */
    const char *symbols[SANDBOX_MAX_SYMBOL_DIRECTORIES];
    unsigned symbol_count;

    uint64_t max_upload, max_spool;
    uint64_t workers, queue, max_connections;
    uint64_t header_timeout, idle_timeout, drain_timeout;
    uint64_t min_rate; /* bytes a second */
    /* For each decode. */
    uint64_t max_memory, max_time, max_output;
    const char *max_expansion; /* as the command line takes it, or NULL */
} service_config;

/* Exits after --help, and with 2 after wrong usage. */
service_config config_read(int argc, char **argv);

/* Exits with 2. */
_Noreturn void config_refuse(const char *subject, const char *complaint);

#endif
