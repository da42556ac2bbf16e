/* Runs one command on one input in a fresh, confined worker, and believes nothing that it says.
 *
 * The caller must be single-threaded, since the supervisor forks, and must ignore SIGPIPE and
 * SIGXFSZ. The worker is killed if the caller dies. No descriptor given here is closed. */
#ifndef SANDBOX_SUPERVISOR_SUPERVISOR_H
#define SANDBOX_SUPERVISOR_SUPERVISOR_H

#include "job/table.h"

enum { SANDBOX_MAX_CODE = 40 };

/* Where symbol files may come from. All zero lends nothing. */
typedef struct sandbox_symbols {
    unsigned directory_count;
    int directories[JOB_MAX_SYMBOL_DIRECTORIES]; /* O_PATH is enough */
    bool by_build_id_only;                       /* never use a path from the recording */
    bool has_kallsyms;
    int kallsyms;
    bool local; /* this machine's own files too */
} sandbox_symbols;

typedef struct sandbox_request {
    job_settings settings;
    int program; /* the perfdecode executable, which holds the worker; O_PATH is enough */
    int input;   /* a file, read from its current offset; or a directory, a pipe or a socket */
    int output;
    int cancel; /* the run ends once this can be read or is hung up; -1 for none */
    sandbox_symbols symbols;

    void *context;
    /* Optional. Gets each problem after the last of the output, checked and safe to show. */
    void (*problem)(void *context, const pd_problem *problem);
    /* Optional. Called a few times a second during a long run, with the input bytes read; `total`
     * is 0 if unknown. Both are 0 in a last call, before any output could reach a terminal. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
} sandbox_request;

/* Why a run ended. */
typedef enum sandbox_ending {
    SANDBOX_FINISHED,     /* the worker gave its verdict: any status but PD_FAILED */
    SANDBOX_CANCELLED,    /* PD_INVALID; nothing more is written or reported */
    SANDBOX_CANNOT_READ,  /* PD_INVALID: the input cannot be opened, listed or spooled */
    SANDBOX_CANNOT_WRITE, /* PD_INVALID; `error` may be ENOSPC, or EPIPE, which is not reported */
    SANDBOX_TIME_LIMIT,   /* PD_LIMIT, as are the next three */
    SANDBOX_OUTPUT_LIMIT,
    SANDBOX_SPOOL_LIMIT,
    SANDBOX_PART_LIMIT,
    SANDBOX_CANNOT_START, /* PD_FAILED, as are the rest */
    SANDBOX_CRASHED,      /* or was killed from outside */
    SANDBOX_VIOLATION,    /* made a system call that the policy forbids */
    SANDBOX_BAD_MESSAGE,  /* broke the protocol */
    SANDBOX_ENDING_COUNT
} sandbox_ending;

/* "finished", or the problem's code: "cancelled", "cannot-read", "write-failed", "time-limit",
 * "output-limit", "spool-limit", "part-limit", "sandbox-unavailable", "worker-crashed",
 * "policy-violation" or "protocol-violation". */
const char *sandbox_ending_name(sandbox_ending ending);

/* It holds no pointer, so it can be sent to a process. */
typedef struct sandbox_result {
    pd_status status;
    sandbox_ending ending;
    int error;  /* the errno behind the ending, or 0 */
    int signal; /* that ended the worker of its own accord, or 0 */
    /* The output is a whole result: always so for summary and check, unless it could not be
     * written, and otherwise under PD_COMPLETE and PD_DAMAGED. */
    bool output_is_whole;
    uint64_t output_bytes;
    /* The fatal problem, such as "not-perf-data" or "time-limit"; empty if there is none. */
    char code[SANDBOX_MAX_CODE];
    char message[PD_MAX_MESSAGE];
} sandbox_result;

/* Returns when the worker is gone. */
sandbox_result sandbox_run(const sandbox_request *request);

/* For an input that the caller could not open: writes and reports what sandbox_run would have. */
sandbox_result sandbox_refuse(const sandbox_request *request, int error, const char *message);

#endif
