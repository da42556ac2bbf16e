/* Prints the fields of a tracepoint's sample as name=value, but for those that all have. */
#ifndef PD_WRITERS_SCRIPT_TRACE_FIELDS_H
#define PD_WRITERS_SCRIPT_TRACE_FIELDS_H

#include <perfdecode/reader.h>

#include "writers/format/out.h"

void pd_put_trace_fields(pd_out *out, const pd_reader *reader, const pd_event *event, pd_bytes raw);

#endif
