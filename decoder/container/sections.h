/* Loads the sections that lie around the data in file mode. */
#ifndef PD_CONTAINER_SECTIONS_H
#define PD_CONTAINER_SECTIONS_H

#include "container/header.h"
#include "container/metadata.h"

/* Where the records end when the header cannot tell: at the end of the input. */
#define PD_OPEN_END UINT64_MAX

/* Returns the offset at which the records end. It corrects a wrong data.size in `header`. */
uint64_t pd_load_sections(pd_source *source, pd_header *header, pd_metadata *meta);

#endif
