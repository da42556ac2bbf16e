/* The layout of each record type. */
#ifndef PD_RECORDS_TYPES_H
#define PD_RECORDS_TYPES_H

#include "container/fields.h"

typedef enum pd_ending {
    PD_ENDS_BARE,
    PD_ENDS_IN_TRAILER,
    /* The trailer is right after the body; some kernels left stale bytes after that. */
    PD_ENDS_IN_EARLY_TRAILER,
    /* Writers differ in how much they leave after the body. */
    PD_ENDS_LOOSELY
} pd_ending;

typedef struct pd_record_type {
    pd_ending ending;
    /* After the header; they give the minimum size too. PD_KEEP fields go to a pd_record. */
    const pd_field *fields;
} pd_record_type;

/* NULL for an unknown type. */
const pd_record_type *pd_record_type_of(uint32_t type);

#endif
