/* What the supervisor is given for one run. */
#ifndef SANDBOX_SUPERVISOR_REQUEST_H
#define SANDBOX_SUPERVISOR_REQUEST_H

#include <linux/limits.h>

#include <perfdecode/recording.h>

#include "job/table.h"

/* A file in one of the directories, whose build id is known beforehand. */
typedef struct indexed_symbol_file {
    pd_build_id build_id;
    int directory;
    char name[NAME_MAX + 1];
} indexed_symbol_file;

/* Where symbol files may come from. If it is all zeros, the worker gets none. */
typedef struct sandbox_symbols {
    unsigned directory_count;
    int directories[JOB_MAX_SYMBOL_DIRECTORIES]; /* O_PATH is enough */
    unsigned file_count;
    struct {
        int fd;
        const char *name;
    } files[JOB_MAX_SYMBOL_DIRECTORIES];
    bool by_build_id_only; /* never use a path from the recording */
    const indexed_symbol_file *indexed;
    size_t indexed_count;
    bool has_kallsyms;
    int kallsyms;
    bool local; /* this machine's own files too */
    bool debuginfod;
} sandbox_symbols;

typedef struct sandbox_request {
    job_settings settings;
    int program; /* the perfdecode executable, which holds the worker; O_PATH is enough */
    int input;   /* a file, read from its current offset; or a directory, a pipe or a socket */
    /* If there are names, they are the inputs instead. Each is opened when its turn comes, perhaps
     * in another process, by a function that returns -1 and says `why` if it cannot be. */
    char *const *input_names;
    size_t input_count;
    int (*open_input)(const char *name, char why[PD_MAX_MESSAGE]);
    int output;
    int output_directory;   /* where the caller will name or remove the output afterwards, or -1 */
    int cancel;             /* the run ends once this can be read or is hung up; -1 for none */
    bool may_use_two_cores; /* the service does not, since it runs a worker on each */
    sandbox_symbols symbols;
    bool has_spool_directory; /* if not, TMPDIR decides */
    int spool_directory;      /* -1 for memory */

    void *context;
    /* Optional. Gets each problem after the last of the output, checked and safe to show. */
    void (*problem)(void *context, const pd_problem *problem);
    /* Optional. Called a few times a second during a long run, with the input bytes read; `total`
     * is 0 if unknown. Both are 0 in a last call, before any output could reach a terminal. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
} sandbox_request;

#endif
