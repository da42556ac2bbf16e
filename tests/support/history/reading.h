/* What the files that read a history, and check the result, share. */
#ifndef TESTS_SUPPORT_HISTORY_READING_H
#define TESTS_SUPPORT_HISTORY_READING_H

#include "support/history/replay.h"

/* The versions of address spaces that samples have had. NULL is none. */
typedef struct history_version {
    uint64_t version;
    const replay_sample *sample;
    struct history_version *next;
} * history_versions;

/* One way to read a history. */
typedef struct reading {
    test_source source; /* first, because its own functions get this as their context too */
    const history *h;
    pd_filter filter;
    pd_timeline_options wanted;
    pd_options options;
    test_heap heap;
    bool foresees, has_small_queue, keeps_payloads;
    tw_buffer changed; /* what the file has become after the first pass; or empty */

    pd_context cx;
    pd_timeline timeline;
    size_t observed;
    replay *replay;
    replay_sample *due; /* the first that has not been given */
    history_versions versions;
    struct kept_payload *payloads;
    uint64_t given, digest;
    const char *fault; /* the first difference from the replay */
} reading;

/* A difference does not fail at once, because a later warning may excuse it. */
static inline void expect(reading *g, bool holds, const char *property) {
    if (!holds && !g->fault) g->fault = property;
}

static inline bool is_same_text(pd_bytes found, const char *expected) {
    return tw_same(found, model_bytes_of(expected));
}

/* check_sample.c. */
bool reading_chooses(const reading *g, const replay_sample *sample); /* by its filter */
void reading_skip_given(reading *g);
void reading_compare(reading *g, const pd_timed_sample *timed);

/* check_payloads.c. Release them when the timeline has ended, and only if the run has not stopped.
 */
void reading_keep_payload(reading *g, pd_payload *payload);
void reading_release_payloads(reading *g);

/* check_end.c. The message starts with `words`, and has `more_words`. */
bool reading_has_problem(const reading *g, const char *code, const char *words,
                         const char *more_words);
void reading_judge(reading *g);

/* check_memory.c. Each gives the property that does not hold, or NULL. */
const char *history_compare_memory(history_versions *seen, const history *h,
                                   const replay_sample *sample, const pd_process_table *processes,
                                   const pd_address_space *space);

/* Which files were replaced by others at their paths. */
const char *history_compare_files(const replay *r, const pd_images *images);

/* Each tree of maps is balanced, and each node is counted as often as it is used. */
const char *history_check_trees(const pd_process_table *processes);

#endif
