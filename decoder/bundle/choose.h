/* Finds the recording among a bundle's members. */
#ifndef PD_BUNDLE_CHOOSE_H
#define PD_BUNDLE_CHOOSE_H

#include "bundle/index.h"

/* A recording that `perf record --threads` or `--kcore` made is a directory, and goes by the name
 * of that. Any other goes by its own. */
bool pd_is_directory_data(const pd_member *member);
pd_bytes pd_recording_name(const pd_member *member);

typedef PD_VECTOR(pd_member *) pd_member_list;

/* `entry` is the user's choice, or empty. It may name a folder, and so the recording that the
 * folder would give alone. If there is no such recording, or several, it reports that and returns
 * NULL. */
pd_member *pd_choose_recording(pd_context *cx, pd_bundle *bundle, pd_bytes entry);

/* True if the bundle has exactly two recordings to compare. They come in the archive's order,
 * unless their names say otherwise. With `takes_old`, perf.data.old is one of them. */
PD_MUST_USE bool pd_choose_pair(pd_context *cx, pd_bundle *bundle, bool takes_old,
                                pd_member *pair[2]);

/* Adds all that a merge takes, in the archive's order. If there are none, it reports that. */
void pd_choose_all(pd_context *cx, pd_bundle *bundle, pd_member_list *chosen);

#endif
