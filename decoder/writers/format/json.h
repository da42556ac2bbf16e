/* Writes JSON on one line. `key` is the member's name in an object, and NULL anywhere else. */
#ifndef PD_WRITERS_FORMAT_JSON_H
#define PD_WRITERS_FORMAT_JSON_H

#include <perfdecode/record.h>

#include "writers/format/out.h"

/* Start one as `pd_json json = {.out = out}`. Objects and arrays nest up to 64 deep. */
typedef struct pd_json {
    pd_out *out;
    uint64_t in_array; /* a bit for each open level, innermost lowest */
    bool needs_comma;
    bool show_memory; /* write PD_VALUE_MEMORY; otherwise it is left out */
} pd_json;

void pd_json_object(pd_json *json, const char *key);
void pd_json_array(pd_json *json, const char *key);
void pd_json_end(pd_json *json);

/* Ends the outermost value and its line. */
void pd_json_end_line(pd_json *json);

void pd_json_unsigned(pd_json *json, const char *key, uint64_t number);
void pd_json_signed(pd_json *json, const char *key, int64_t number);
void pd_json_hex(pd_json *json, const char *key, uint64_t number); /* "0x1f" */
void pd_json_bool(pd_json *json, const char *key, bool value);
void pd_json_real(pd_json *json, const char *key, double number); /* null unless finite */
void pd_json_hex_bytes(pd_json *json, const char *key, pd_bytes bytes);

/* Control characters and bidi marks become JSON escapes. A byte that is not UTF-8 has none, so it
 * becomes the four characters \xNN. */
void pd_json_text(pd_json *json, const char *key, pd_bytes text);
void pd_json_string(pd_json *json, const char *key, const char *string);

/* Writes what it is given into the open object. */
pd_visitor pd_json_visitor(pd_json *json);

#endif
