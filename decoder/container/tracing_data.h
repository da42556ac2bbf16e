/* The TRACING_DATA feature: the kernel's format text for each recorded tracepoint. */
#ifndef PD_CONTAINER_TRACING_DATA_H
#define PD_CONTAINER_TRACING_DATA_H

#include "container/metadata.h"

/* A PD_CUSTOM field. If the walk's target is a pd_metadata, the formats are added to it, and the
 * walk's bytes must then last. */
void pd_walk_tracing_data(pd_walk *walk);

#endif
