/* The keys and conditions that a job asks for, from its members and from its settings by name. */
#ifndef PD_PROFILE_SETTINGS_H
#define PD_PROFILE_SETTINGS_H

#include "profile/model.h"

/* All zeros asks for nothing. */
typedef struct pd_settings {
    pd_key_list sort, fields;
    PD_VECTOR(pd_condition) conditions;
    pd_key_list weight; /* the key that samples are weighed by, if any */
    pd_field_keys field_keys;
    bool hides_inlines; /* from the key `function`, even where their lines are wanted */
    bool lists_build_ids, is_for_perf;
    uint32_t shown_types; /* a bit for each type of record that script shows among the samples */
    bool has_max_growth;
    double max_growth; /* in percent */
    bool merges;
    pd_bytes home;          /* the sender's folder, whose name a scrubbed bundle must not hold */
    pd_bytes before, after; /* the recordings to compare, as pd_job.entry names one; or empty */
} pd_settings;

/* The settings own their text. A wrong one is reported, and stops the run. */
void pd_settings_of(pd_context *cx, const pd_job *job, pd_settings *settings);

#endif
