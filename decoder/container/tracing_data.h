/* The TRACING_DATA feature: the kernel's format text for each recorded tracepoint. */
#ifndef PD_CONTAINER_TRACING_DATA_H
#define PD_CONTAINER_TRACING_DATA_H

#include "container/metadata.h"

/* A PD_CUSTOM field. If the walk's target is a pd_metadata, the formats are added to it, and the
 * walk's bytes must then last. */
void pd_walk_tracing_data(pd_walk *walk);

/* A constant string of the kernel's, which a tracepoint's field may point at. */
typedef struct pd_kernel_string {
    uint64_t address;
    pd_bytes quoted; /* as the kernel wrote it, with its quotes */
    pd_bytes text;   /* without those, and without a final "\n" */
} pd_kernel_string;

/* Takes the next line such as `0xffffffff827aefb2 : "Begin"` from pd_metadata.printk_formats, and
 * passes over any line of another form. False at the end. */
PD_MUST_USE bool pd_take_kernel_string(pd_cursor *lines, pd_kernel_string *string);

#endif
