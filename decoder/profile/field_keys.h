/* The fields of tracepoints, as the keys `field:NAME`.
 *
 * One name may be text in one tracepoint and a number in another. So a value is always one of the
 * profile's strings: the text itself, which has no NUL, or else a NUL, a pd_value_kind and a
 * number. */
#ifndef PD_PROFILE_FIELD_KEYS_H
#define PD_PROFILE_FIELD_KEYS_H

#include "profile/model.h"
#include "reader/reader.h"
#include "timeline/entry.h"

static inline bool pd_is_number(const pd_value *value) {
    return value->kind == PD_VALUE_UNSIGNED || value->kind == PD_VALUE_SIGNED ||
           value->kind == PD_VALUE_HEX;
}

/* False if the sample has no such field. */
PD_MUST_USE bool pd_read_field_key(const pd_profile *profile, pd_reader *reader,
                                   const pd_entry *sample, uint8_t key, pd_value *value);

/* Empty text if the sample has no such field. */
uint64_t pd_field_key_of(pd_profile *profile, pd_reader *reader, const pd_entry *sample,
                         uint8_t key);

pd_value pd_field_key_value(const pd_profile *profile, uint64_t value);

/* Warns if no tracepoint of the recording has the field, and lists those that there are. */
void pd_report_unknown_field(const pd_profile *profile, pd_reader *reader, uint8_t key);

#endif
