/* Query: the modules that leave frames without names, and why. */
#ifndef PD_QUERIES_MISSING_SYMBOLS_H
#define PD_QUERIES_MISSING_SYMBOLS_H

#include "profile/model.h"

typedef enum pd_gap_reason {
    PD_GAP_MISSING,
    PD_GAP_STRIPPED,
    PD_GAP_DAMAGED,
    PD_GAP_ANOTHER_BUILD,
    PD_GAP_REPLACED,
    PD_GAP_INCOMPLETE, /* its symbols were found, and do not cover the addresses */
    PD_GAP_MAPS_LOST,  /* the last two are for the addresses that lie in no map */
    PD_GAP_UNMAPPED,
    PD_GAP_REASON_COUNT
} pd_gap_reason;

typedef struct pd_symbol_gap {
    uint32_t module;
    pd_gap_reason reason;
    /* Samples of all events: with a nameless innermost frame here, and with a nameless caller. */
    uint64_t samples, caller_samples;
    const char *ask_for; /* of whoever made the recording, so that the frames get names */
} pd_symbol_gap;

/* Whether a file would close the gap, rather than a new recording. */
static inline bool pd_gap_needs_file(const pd_symbol_gap *gap) {
    return gap->reason != PD_GAP_REPLACED && gap->reason != PD_GAP_MAPS_LOST &&
           gap->reason != PD_GAP_UNMAPPED;
}

typedef PD_VECTOR(pd_symbol_gap) pd_symbol_gaps;

/* The one with most samples comes first. Callers are known only from rows. */
pd_symbol_gaps pd_find_symbol_gaps(const pd_profile *profile);

/* Such as "another-build". */
const char *pd_gap_reason_name(pd_gap_reason reason);

/* Warns if more than 1% of the samples have no name for want of symbols. */
void pd_report_missing_symbols(const pd_profile *profile);

#endif
