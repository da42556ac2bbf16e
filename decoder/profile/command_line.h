/* The recorder's command line, for results that are made to be passed on. */
#ifndef PD_PROFILE_COMMAND_LINE_H
#define PD_PROFILE_COMMAND_LINE_H

#include "reader/reader.h"

/* The recorder, its options and the name of the recorded program. That program's arguments may hold
 * passwords, so " ..." stands in their place. */
pd_bytes pd_command_without_arguments(pd_context *cx, const pd_reader *reader);

#endif
