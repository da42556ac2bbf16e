/* How a worker hands over the files that a confined perf is to read.
 *
 * Its output is a series of files, each after a header. A header has no name in it, only a role and
 * a build id, so the worker cannot choose where a file goes. The recording comes last, and lasts
 * until the end. */
#ifndef PD_COMMON_PERF_FILES_H
#define PD_COMMON_PERF_FILES_H

#include <perfdecode/recording.h>

/* With this setting, repair writes that series. No option of the service sets it. */
#define PD_SETTING_FOR_PERF "for-perf"

typedef enum pd_perf_role {
    PD_PERF_RECORDING,
    PD_PERF_PROGRAM,
    PD_PERF_DEBUG_FILE,
    PD_PERF_KALLSYMS,
    PD_PERF_MODULE_LIST, /* as /proc/modules has it; it goes with the kallsyms */
    PD_PERF_ROLE_COUNT
} pd_perf_role;

/* perf's cache takes one byte of a build id for a folder, and the others for a name in it. */
enum { PD_PERF_SHORTEST_ID = 2 };

/* In the host's byte order, since both ends are one executable. */
typedef struct pd_perf_file_header {
    uint64_t size; /* 0 for the recording */
    uint16_t role;
    uint16_t build_id_size; /* 0 for the recording */
    uint8_t build_id[PD_MAX_BUILD_ID];
} pd_perf_file_header;

_Static_assert(sizeof(pd_perf_file_header) == 32, "it has no padding");

#endif
