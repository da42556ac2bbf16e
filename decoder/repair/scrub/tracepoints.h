/* Scrubs tracepoints. Their fields can hold anything that passed through the kernel, so a field is
 * kept only if its name says that it is harmless. The others become zero or empty. */
#ifndef PD_REPAIR_SCRUB_TRACEPOINTS_H
#define PD_REPAIR_SCRUB_TRACEPOINTS_H

#include "base/interner.h"
#include "container/metadata.h"
#include "repair/encoder.h"
#include "repair/scrub/addresses.h"

typedef struct pd_tracepoint_scrubber {
    const pd_metadata *meta;
    const pd_address_mover *mover;
    PD_VECTOR(uint8_t *) rules; /* by tracepoint, one for each field; NULL until it has a sample */
    pd_interner cleared;        /* the names of the fields that have lost a value */
} pd_tracepoint_scrubber;

/* Fills `e`, which must be empty, with the new RAW data of a tracepoint's sample. */
void pd_scrub_tracepoint(pd_tracepoint_scrubber *scrubber, const pd_tracepoint *tracepoint,
                         pd_bytes data, pd_encoder *e);

/* The TRACING_DATA feature: the formats, and the kernel's strings at their new addresses. */
void pd_scrub_tracing_data(const pd_tracepoint_scrubber *scrubber, pd_encoder *e);

#endif
