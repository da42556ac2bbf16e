/* All that goes to standard error: errors, problems and the progress line. File names are escaped
 * like a recording's own text, since they too may come from a stranger. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include <perfdecode/problem.h>

#include "common/checked.h"

/* One line, after "perfdecode: ". */
void terminal_error(const char *format, ...) PD_PRINTF(1);
_Noreturn void terminal_usage_error(const char *format, ...) PD_PRINTF(1);

void terminal_problem(const char *input_name, const pd_problem *problem);

bool terminal_shows_progress(void);

/* `total` is 0 if unknown. */
void terminal_progress(uint64_t done, uint64_t total);

/* Safe in a signal handler. */
void terminal_clear_progress(void);

#endif
