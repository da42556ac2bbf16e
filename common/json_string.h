/* Spells text as a JSON string. Control characters and bidi marks become JSON escapes. A byte that
 * is not UTF-8 has no such escape, so it becomes the four characters \xNN. */
#ifndef PD_COMMON_JSON_STRING_H
#define PD_COMMON_JSON_STRING_H

#include "common/byte_writer.h"
#include "common/escape.h"

/* Takes one character, and returns it unchanged or as an escape that it writes to `buffer`. */
pd_bytes pd_take_json_escaped(pd_cursor *text, char buffer[PD_MAX_ESCAPE]);

/* Writes the text with its quotes. */
void pd_write_json_string(pd_byte_writer *w, const char *string);

#endif
