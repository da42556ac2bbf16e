/* What scrubbing learns of a recording, before anything is written. */
#ifndef PD_REPAIR_SCRUB_SCRUBBER_H
#define PD_REPAIR_SCRUB_SCRUBBER_H

#include "repair/scrub/addresses.h"
#include "repair/scrub/paths.h"
#include "repair/scrub/stacks.h"
#include "repair/scrub/tracepoints.h"
#include "symbols/simpleperf/embedded.h"

/* In whose memory a file's run-time addresses lie. */
typedef struct pd_map_owner {
    int32_t pid;
    pd_cpumode mode; /* unknown if the file was never mapped */
} pd_map_owner;

typedef struct pd_scrubber {
    pd_context *cx;
    const pd_metadata *meta;
    pd_address_mover mover;
    pd_path_scrubber paths;
    pd_tracepoint_scrubber tracepoints;
    pd_unwound_stacks stacks;
    pd_embedded embedded; /* simpleperf's symbols */

    pd_interner mapped_paths;
    PD_VECTOR(pd_map_owner) owners; /* of the first map of each of those */

    pd_encoder raw, branches, registers; /* of the sample in hand */
    bool has_dropped_addresses, has_dropped_raw, dropped_features[PD_FEATURE_COUNT];
} pd_scrubber;

/* NULL if there is no memory. */
PD_MUST_USE pd_scrubber *pd_scrubber_open(pd_context *cx, const pd_metadata *meta);

/* Give it every record of the first reading, and then let it finish. That unwinds the stacks, with
 * the symbols that `sources` lead to. */
void pd_scrubber_take_record(pd_scrubber *scrubber, const pd_record *record);
void pd_scrubber_finish(pd_scrubber *scrubber, pd_profile_sources sources, const pd_job *job,
                        const pd_settings *settings);

pd_map_owner pd_owner_of(const pd_scrubber *scrubber, pd_bytes path);

/* After the last record has been written: says what is gone, and what remains. */
void pd_report_scrubbing(const pd_scrubber *scrubber);

#endif
