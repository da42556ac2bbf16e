/* What pd_run does under pd_job.lists_build_ids. */
#ifndef PD_WRITERS_BUILD_IDS_H
#define PD_WRITERS_BUILD_IDS_H

#include "writers/format/out.h"

void pd_list_build_ids(const pd_host *host, pd_out *out);

#endif
