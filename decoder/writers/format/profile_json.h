/* What the commands that show stacks have in common. */
#ifndef PD_WRITERS_FORMAT_PROFILE_JSON_H
#define PD_WRITERS_FORMAT_PROFILE_JSON_H

#include "profile/totals.h"
#include "writers/format/json.h"
#include "writers/writers.h"

/* Opens the input too. NULL if there is no memory. */
pd_profile *pd_open_profile(const pd_running_job *run, pd_profile_options options);

/* Adds text from a file, escaped as common/escape.h says. The characters in `also` become \xNN too.
 */
void pd_add_escaped(pd_context *cx, pd_buffer *buffer, pd_bytes text, const char *also);

/* Text from a file, followed by as many spaces as fill `width` columns. */
void pd_out_padded(pd_out *out, pd_bytes text, size_t width);

/* The members "samples" and "period". */
void pd_json_weight(pd_json *json, pd_weight weight);

/* The members "name", "pid" and "tid". */
void pd_json_thread(pd_json *json, const pd_machine *machine, uint32_t named_thread);

/* The members "module", which is its path, and "build_id" if it has one. */
void pd_json_binary(pd_json *json, const pd_binary *binary);

/* The member "missing_symbols". */
void pd_json_missing_symbols(pd_json *json, const pd_profile *profile, pd_index_list missing);

/* What to ask of whoever made the recording, so that a binary's frames get names. */
typedef struct pd_advice {
    char text[80];
} pd_advice;
pd_advice pd_advice_for(const pd_context *cx, const pd_binary *binary);

enum { PD_MAX_VARINT = 10 };

/* LEB128, which is also protobuf's varint. Gives the end of what it wrote. */
static inline uint8_t *pd_put_varint(uint8_t *at, uint64_t number) {
    for (; number >= 0x80; number >>= 7) *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

#endif
