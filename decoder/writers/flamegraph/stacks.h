/* The stacks in the flame graph's data. */
#ifndef PD_WRITERS_FLAMEGRAPH_STACKS_H
#define PD_WRITERS_FLAMEGRAPH_STACKS_H

#include "writers/flamegraph/frames.h"
#include "writers/format/out.h"

/* Writes a stack for each row. `first_event` is the page's number for the profile's first event. */
void pd_page_put_stacks(pd_out *out, const pd_page_frames *frames, size_t first_event);

#endif
