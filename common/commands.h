/* What both the library and the command line need to know of a command. */
#ifndef PD_COMMON_COMMANDS_H
#define PD_COMMON_COMMANDS_H

#include <perfdecode/job.h>

/* Whether it takes a second recording. */
static inline bool pd_can_compare(pd_command command) {
    return command == PD_COMMAND_FOLDED || command == PD_COMMAND_FLAMEGRAPH ||
           command == PD_COMMAND_DIFF;
}

static inline bool pd_can_merge(pd_command command) {
    return command == PD_COMMAND_FOLDED || command == PD_COMMAND_FLAMEGRAPH ||
           command == PD_COMMAND_REPORT || command == PD_COMMAND_PPROF;
}

/* Why these settings do not go together, or NULL. */
static inline const char *pd_clash_of_inputs(pd_command command, bool merge, bool before,
                                             bool after) {
    if (merge && !pd_can_merge(command)) return "this command cannot merge";
    if (!before && !after) return NULL;
    if (merge || !pd_can_compare(command)) return "before and after are only for comparing";
    return before && after ? NULL : "before and after are needed together";
}

#endif
