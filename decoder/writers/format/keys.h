/* Prints the value of any key. */
#ifndef PD_WRITERS_FORMAT_KEYS_H
#define PD_WRITERS_FORMAT_KEYS_H

#include "profile/keys.h"
#include "writers/format/json.h"

/* Adds the short form that tables show, which is not yet escaped. */
void pd_add_key_text(pd_buffer *text, const pd_profile *profile, uint8_t key, uint64_t value);

/* A member with the key's name. A module's build id follows it. */
void pd_json_key(pd_json *json, const pd_profile *profile, uint8_t key, uint64_t value);

#endif
