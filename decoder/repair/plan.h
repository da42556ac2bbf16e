/* What the first reading learns about a recording, and what follows from that for the repaired
 * file. */
#ifndef PD_REPAIR_PLAN_H
#define PD_REPAIR_PLAN_H

#include "base/interner.h"
#include "container/metadata.h"
#include "repair/encoder.h"
#include "repair/scrub/scrubber.h"

/* An AUXTRACE record without its payload, from the start of the repaired data. */
typedef struct pd_trace_place {
    uint64_t offset, size;
} pd_trace_place;

typedef struct pd_repair_plan {
    pd_context *cx;
    pd_scrubber *scrubber; /* NULL unless the file is to be scrubbed */
    bool adds_identifiers; /* to every attr, and so to every record */
    const pd_metadata *input;
    pd_metadata output; /* its events match the input's, one for one */
    size_t attr_size;
    const pd_file_id *added_ids; /* listed after the input's build ids */
    size_t added_id_count;
    PD_VECTOR(pd_trace_place) traces;

    pd_interner deferred_stacks;
    pd_table deferred_stack_of; /* by thread and cookie */
} pd_repair_plan;

static inline pd_encoder pd_encoder_for(const pd_repair_plan *plan) {
    return (pd_encoder){.cx = plan->cx, .big_endian = plan->input->recording.big_endian};
}

/* attrs.c */
void pd_plan_events(pd_repair_plan *plan);

/* The header, the ids and the attr table. */
void pd_encode_head(const pd_repair_plan *plan, uint64_t data_size,
                    const bool features[PD_FEATURE_COUNT], pd_encoder *e);
uint64_t pd_head_size(const pd_repair_plan *plan);

/* features.c: the feature table and bodies, for `offset`. It says which features they are. */
void pd_encode_features(const pd_repair_plan *plan, uint64_t offset,
                        bool features[PD_FEATURE_COUNT], pd_encoder *e);

/* tracing_stub.c: tracing data that names each tracepoint and no more. False if there is none. */
PD_MUST_USE bool pd_encode_tracing_stub(const pd_repair_plan *plan, pd_encoder *e);

/* rewrite.c */
typedef enum pd_record_fate {
    PD_KEPT,
    PD_ABSORBED, /* what it held is elsewhere in the output */
    PD_DROPPED
} pd_record_fate;

void pd_note_deferred(pd_repair_plan *plan, const pd_record *record);

/* Replaces what `e` holds with the record's repaired form, if it is kept. */
pd_record_fate pd_rewrite_record(const pd_repair_plan *plan, const pd_record *record,
                                 pd_encoder *e);

#endif
