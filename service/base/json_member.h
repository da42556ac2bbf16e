/* Builds the flat JSON objects of log lines and error replies. */
#ifndef SERVICE_BASE_JSON_MEMBER_H
#define SERVICE_BASE_JSON_MEMBER_H

#include "common/json_string.h"

/* Writes `,"key":"value"`, so the object must already have a member. */
static inline void write_json_member(pd_byte_writer *w, const char *key, const char *value) {
    pd_write_format(w, ",\"%s\":", key);
    pd_write_json_string(w, value);
}

#endif
