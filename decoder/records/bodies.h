/* The custom fields of the record table: those whose layout depends on a value. */
#ifndef PD_RECORDS_BODIES_H
#define PD_RECORDS_BODIES_H

#include "container/fields.h"

/* Values of an EVENT_UPDATE's `kind`. */
enum { PD_UPDATE_UNIT, PD_UPDATE_SCALE, PD_UPDATE_NAME, PD_UPDATE_CPUS };

void pd_walk_attr(pd_walk *walk);
void pd_walk_auxtrace_error(pd_walk *walk);
void pd_walk_build_id(pd_walk *walk);
void pd_walk_cpu_map(pd_walk *walk);
void pd_walk_deferred_callchain(pd_walk *walk);
void pd_walk_event_update(pd_walk *walk);
void pd_walk_file_identity(pd_walk *walk);
void pd_walk_id_index(pd_walk *walk);
void pd_walk_poked_bytes(pd_walk *walk);
void pd_walk_protection(pd_walk *walk);
void pd_walk_lowest_address(pd_walk *walk);
void pd_walk_read_values(pd_walk *walk);
void pd_walk_tracing_payload(pd_walk *walk);
void pd_walk_unwound_stack(pd_walk *walk);

#endif
