/* The writers of whole profiles. What goes wrong, they report to the context. */
#ifndef PD_WRITERS_WRITERS_H
#define PD_WRITERS_WRITERS_H

#include "bundle/input.h"
#include "profile/settings.h"
#include "queries/noise.h"
#include "writers/format/out.h"

typedef PD_VECTOR(pd_profile *) pd_profiles;

/* Each line has a weight for each profile. Their rows must keep thread names apart. */
void pd_write_folded(pd_out *out, const pd_profiles *profiles);

/* The rows must keep threads apart, and be grouped by their callers. */
void pd_write_pprof(pd_out *out, pd_profile *profile, bool has_inlines);

/* The data behind the flame graph page, which docs/flamegraph.md describes. The last profile is the
 * one that is shown, and it is compared with the one before it. The rows must be grouped by their
 * callers. */
void pd_write_flamegraph(pd_out *out, const pd_filter *filter, const pd_settings *settings,
                         const pd_job_input *input, const pd_profiles *profiles);

#endif
