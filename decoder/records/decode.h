/* Decodes the fields of one record. It changes no state and reports nothing, so salvage can try it
 * on any bytes. */
#ifndef PD_RECORDS_DECODE_H
#define PD_RECORDS_DECODE_H

#include "container/metadata.h"
#include "framing/frame.h"

/* How well the bytes fit the layout of their type. */
typedef enum pd_fit {
    PD_FITS,
    PD_FITS_AS_USUAL, /* with bytes to spare, or with unknown fields, as its attr or past explain */
    PD_FITS_LOOSELY,  /* with bytes to spare */
    PD_NO_LAYOUT,     /* an unknown type, or a sample of no known event */
    PD_MALFORMED
} pd_fit;

static inline bool pd_fits_well(pd_fit fit) {
    return fit == PD_FITS || fit == PD_FITS_AS_USUAL;
}

/* `bytes` is the whole record. It sets every member of `record` but its part and offset. */
pd_fit pd_decode(const pd_metadata *meta, const pd_frame *frame, pd_cursor bytes,
                 pd_record *record);

/* The event of the sample whose body is at `body`; NULL if none fits. */
const pd_event *pd_event_of_sample(const pd_metadata *meta, pd_bytes body);

/* visit.c */
void pd_emit_record(const pd_visitor *visitor, const pd_metadata *meta, const pd_record *record);

/* effects.c: takes in what a record says of the recording, as pipe mode's header records do. */
void pd_apply_record(pd_metadata *meta, const pd_record *record);

static inline bool pd_has_tracing_data(const pd_record *record) {
    return record->type == PD_RECORD_HEADER_TRACING_DATA ||
           record->type == PD_RECORD_SIMPLEPERF_TRACING_DATA;
}

static inline pd_cursor pd_body_of(const pd_metadata *meta, const pd_record *record) {
    return pd_after(pd_cursor_over(record->bytes, meta->recording.big_endian),
                    PD_RECORD_HEADER_SIZE);
}

#endif
