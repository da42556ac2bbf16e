/* Tells which files of a bundle belong to which of its recordings.
 *
 * A branch is a folder that has a recording somewhere beneath it. A file is in the innermost branch
 * that holds it, and belongs to the recordings beneath that. So of a/perf.data, a/bin/app,
 * b/perf.data and symbols/libc.so, `app` belongs to the first recording, and `libc.so` to both. */
#ifndef PD_BUNDLE_BRANCHES_H
#define PD_BUNDLE_BRANCHES_H

#include "bundle/index.h"

/* Deeper folders count as the one that holds them. */
enum { PD_MAX_BRANCH_DEPTH = 16 };

typedef struct pd_branches {
    pd_interner folders; /* the first is the bundle's root */
    /* Those that hold the chosen recording, from the root on. It works with PD_AT. */
    struct {
        uint32_t items[PD_MAX_BRANCH_DEPTH];
        size_t count;
    } chosen;
} pd_branches;

void pd_find_branches(pd_context *cx, const pd_bundle *bundle, pd_branches *branches);
void pd_choose_branches(const pd_context *cx, pd_branches *branches, const pd_member *recording);

uint32_t pd_branch_of(const pd_context *cx, const pd_branches *branches, const pd_member *member);

/* The larger, the nearer the branch is to the chosen recording. 0 if it is other recordings'. */
size_t pd_nearness(const pd_branches *branches, uint32_t branch);

#endif
