/* The sections of a summary on the machine, the recorder and the totals. */
#ifndef PD_WRITERS_SUMMARY_OVERVIEW_H
#define PD_WRITERS_SUMMARY_OVERVIEW_H

#include "reader/reader.h"
#include "writers/format/json.h"

void pd_overview_text(pd_out *out, const pd_reader *reader);

/* Adds its members to the open object. */
void pd_overview_json(pd_json *json, const pd_reader *reader);

#endif
