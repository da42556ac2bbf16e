/* The fields of script that are read from a sample's whole record: those of a memory access, and
 * the branch stack. */
#ifndef PD_WRITERS_SCRIPT_RECORD_FIELDS_H
#define PD_WRITERS_SCRIPT_RECORD_FIELDS_H

#include "profile/builder.h"
#include "writers/format/json.h"

enum {
    PD_BRANCH_FIELDS = PD_FIELD_BRSTACK | PD_FIELD_BRSTACKSYM,
    PD_RECORD_FIELDS = PD_FIELD_ADDR | PD_FIELD_DATA_SRC | PD_FIELD_WEIGHT | PD_BRANCH_FIELDS
};

/* Start one with its first three members. */
typedef struct pd_record_fields {
    pd_out *out;
    pd_profile_builder *builder;
    uint32_t chosen; /* all PD_FIELD_ bits, since some change how these are printed */
    const pd_record *record;
    const pd_event *event; /* of the sample, which in a group may differ from the record's */
    size_t widest_source;
    uint64_t offered, left_out;
    uint32_t lacking; /* the fields that some sample was recorded without */
    bool has_branches;
} pd_record_fields;

/* Turns to the builder's current sample. False if it must be left out, because it lacks one of the
 * chosen fields of a memory access. */
PD_MUST_USE bool pd_read_record_fields(pd_record_fields *fields, const pd_timed_sample *sample);

/* In text, the first goes before the sample's frames, and the second after them. */
void pd_put_memory_fields(pd_record_fields *fields);
void pd_put_branch_fields(const pd_record_fields *fields);

void pd_record_fields_json(pd_json *json, const pd_record_fields *fields);

/* After the last sample: warns of the fields that were not recorded. */
void pd_report_record_fields(const pd_record_fields *fields);

#endif
