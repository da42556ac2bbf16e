/* One run of elfutils' client, debuginfod-find, within limits that no server can get round. */
#ifndef SANDBOX_SUPERVISOR_SYMBOLS_DEBUGINFOD_FIND_H
#define SANDBOX_SUPERVISOR_SYMBOLS_DEBUGINFOD_FIND_H

#include <linux/limits.h>
#include <stdint.h>

typedef struct find_limits {
    uint64_t bytes;
    uint64_t total_ms;
    uint64_t silence_ms; /* for a server that sends nothing, or next to nothing */
} find_limits;

typedef enum find_ending {
    FIND_FOUND,
    FIND_ABSENT, /* no server has the file */
    FIND_TOO_LARGE,
    FIND_TOO_SLOW,
    FIND_FAILED,
    FIND_ENDING_COUNT
} find_ending;

typedef struct find_result {
    find_ending ending;
    uint64_t elapsed_ms;
    uint64_t bytes_stored; /* in the client's cache: the file, or what an ended client left of it */
    char line[PATH_MAX];   /* the file's path, or else why there is none */
} find_result;

/* `kind` is "debuginfo" or "executable". Lower limits in the client's own variables also hold. */
void debuginfod_find(const char *kind, const char *build_id, find_limits limits,
                     find_result *result);

/* The user's DEBUGINFOD_TIMEOUT, or its default. UINT64_MAX if there is to be none. */
uint64_t debuginfod_find_usual_silence_ms(void);

#endif
