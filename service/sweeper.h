/* The kernel takes a long moment to free a large file. A process of its own spends that moment, so
 * that the HTTP thread does not. */
#ifndef SERVICE_SWEEPER_H
#define SERVICE_SWEEPER_H

#include "service/errand.h"

errand sweeper_start(void);

/* The caller still closes the file, which frees it if the sweeper could not be asked. */
void sweeper_empty(errand sweeper, int file);

#endif
