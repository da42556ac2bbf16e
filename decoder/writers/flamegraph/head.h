/* The line of JSON that starts the flame graph's data. */
#ifndef PD_WRITERS_FLAMEGRAPH_HEAD_H
#define PD_WRITERS_FLAMEGRAPH_HEAD_H

#include "writers/flamegraph/frames.h"
#include "writers/writers.h"

/* `before` is the recording that `shown` is compared with, or NULL. */
void pd_page_put_head(const pd_running_job *run, const pd_page_frames *shown,
                      const pd_page_frames *before);

#endif
