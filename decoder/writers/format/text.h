/* Ways to show text from a file. Each escapes it as common/escape.h describes. */
#ifndef PD_WRITERS_FORMAT_TEXT_H
#define PD_WRITERS_FORMAT_TEXT_H

#include "base/vector.h"
#include "writers/format/out.h"

/* Adds the text to a buffer. The characters in `also` become \xNN too. */
void pd_add_escaped(pd_context *cx, pd_buffer *buffer, pd_bytes text, const char *also);

/* Follows the text with as many spaces as fill `width` columns. */
void pd_out_padded(pd_out *out, pd_bytes text, size_t width);

/* Cuts the text if it would fill the screen. */
void pd_out_shortened(pd_out *out, pd_bytes text);

#endif
