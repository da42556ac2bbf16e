/* The verdict on a recording, and the problems that explain it. */
#ifndef PERFDECODE_PROBLEM_H
#define PERFDECODE_PROBLEM_H

#include <perfdecode/host.h>

/* The values are the exit codes of the perfdecode program. */
typedef enum pd_status {
    PD_COMPLETE = 0, /* well formed and read to the end; there may be warnings */
    PD_INVALID = 1,  /* not a recording, too broken to give a record, or output failed */
    PD_DAMAGED = 3,  /* the results hold all that could be saved */
    PD_LIMIT = 4,    /* stopped by a limit */
    PD_FAILED = 5    /* the sandbox failed; the library itself never gives this */
} pd_status;

typedef enum pd_severity { PD_WARNING, PD_DAMAGE, PD_FATAL } pd_severity;

enum { PD_MAX_MESSAGE = 512 };

/* In place of the N of a `data.N`: the file itself, or a directory's `data`. */
#define PD_MAIN_PART UINT32_MAX

typedef struct pd_problem {
    const char *code; /* stable, such as "unfinished-recording"; docs/problems.md lists them */
    pd_severity severity;
    uint32_t part;   /* the N of `data.N`, or PD_MAIN_PART */
    uint64_t offset; /* of the first occurrence; in a gzip or zstd wrapper, within its content */
    uint64_t length; /* bytes skipped from there, or 0 */
    uint64_t count;  /* occurrences */
    char message[PD_MAX_MESSAGE]; /* one line of UTF-8 with no control characters */
} pd_problem;

/* "complete", "invalid", "damaged", "limit" or "failed". */
PD_API const char *pd_status_name(pd_status status);

/* "warning", "damage" or "fatal". */
PD_API const char *pd_severity_name(pd_severity severity);

#endif
