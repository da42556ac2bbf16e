/* repair, with PD_SETTING_FOR_PERF: writes the series of files that common/perf_files.h describes.
 */
#ifndef PD_COMMANDS_PERF_FILES_H
#define PD_COMMANDS_PERF_FILES_H

#include "commands/commands.h"

void pd_write_perf_files(const pd_running_job *run);

#endif
