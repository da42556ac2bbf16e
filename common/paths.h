/* Takes paths and file names apart. */
#ifndef PD_COMMON_PATHS_H
#define PD_COMMON_PATHS_H

#include "common/bytes.h"

/* What follows the last slash. */
pd_bytes pd_base_name(pd_bytes path);

/* What comes before the last slash; empty if there is none. */
pd_bytes pd_directory_name(pd_bytes path);

/* Removes `suffix` from the end of `text`, if it is there. */
bool pd_drop_suffix(pd_bytes *text, const char *suffix);

/* Whether `name` is the prefix, a decimal number and the suffix, as in "perf-812.map". */
PD_MUST_USE bool pd_is_numbered(pd_bytes name, const char *prefix, const char *suffix,
                                uint32_t *number);

#endif
