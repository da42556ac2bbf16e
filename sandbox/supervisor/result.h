/* What the supervisor gives back after one run. */
#ifndef SANDBOX_SUPERVISOR_RESULT_H
#define SANDBOX_SUPERVISOR_RESULT_H

#include "sandbox/protocol/protocol.h"

/* Why a run ended. */
typedef enum sandbox_ending {
    SANDBOX_FINISHED,     /* the worker gave its verdict: any status but PD_FAILED */
    SANDBOX_CANCELLED,    /* PD_INVALID; nothing more is written or reported */
    SANDBOX_CANNOT_READ,  /* PD_INVALID: the input cannot be opened, listed or spooled */
    SANDBOX_CANNOT_WRITE, /* PD_INVALID; `error` may be ENOSPC, or EPIPE, which is not reported */
    SANDBOX_TIME_LIMIT,   /* PD_LIMIT, as are the next five */
    SANDBOX_OUTPUT_LIMIT,
    SANDBOX_SPOOL_LIMIT,
    SANDBOX_SPOOL_FULL, /* the disk, or its quota, has no room for a temporary file */
    SANDBOX_EXPANSION_LIMIT,
    SANDBOX_PART_LIMIT,
    SANDBOX_CANNOT_START, /* PD_FAILED, as are the rest */
    SANDBOX_CRASHED,      /* or was killed from outside */
    SANDBOX_VIOLATION,    /* made a system call that the policy forbids */
    SANDBOX_BAD_MESSAGE,  /* broke the protocol */
    SANDBOX_ENDING_COUNT
} sandbox_ending;

/* "finished", or the problem's code, such as "time-limit". */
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
    uint64_t input_size; /* the bytes that arrived */
    /* The fatal problem, such as "not-perf-data" or "time-limit"; empty if there is none. */
    char code[SANDBOX_MAX_CODE];
    char message[PD_MAX_MESSAGE];
} sandbox_result;

#endif
