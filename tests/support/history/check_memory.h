/* Compares the timeline's address spaces with the replay's. Each function gives the property that
 * does not hold, or NULL. */
#ifndef TESTS_SUPPORT_HISTORY_CHECK_MEMORY_H
#define TESTS_SUPPORT_HISTORY_CHECK_MEMORY_H

#include "support/history/replay.h"

/* The versions of address spaces that samples have had. NULL is none. */
typedef struct history_version {
    uint64_t version;
    const replay_sample *sample;
    struct history_version *next;
} * history_versions;

const char *history_compare_memory(history_versions *seen, const history *h,
                                   const replay_sample *sample, const pd_process_table *processes,
                                   const pd_address_space *space);

/* Which files were replaced by others at their paths. */
const char *history_compare_files(const replay *r, const pd_images *images);

/* Each tree of maps is balanced, and each node is counted as often as it is used. */
const char *history_check_trees(const pd_process_table *processes);

#endif
