/* Reads and checks a recording's header. */
#ifndef PD_CONTAINER_READ_HEADER_H
#define PD_CONTAINER_READ_HEADER_H

#include "container/header.h"

/* False, reported, if the input is no recording. File mode leaves the source able to seek. */
PD_MUST_USE bool pd_read_header(pd_source *source, pd_header *header);

#endif
