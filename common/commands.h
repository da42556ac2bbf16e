/* What both the library and the command line need to know of a command. */
#ifndef PD_COMMON_COMMANDS_H
#define PD_COMMON_COMMANDS_H

#include <perfdecode/job.h>

/* Whether it takes a second recording. */
static inline bool pd_can_compare(pd_command command) {
    return command == PD_COMMAND_FOLDED || command == PD_COMMAND_FLAMEGRAPH ||
           command == PD_COMMAND_DIFF;
}

#endif
